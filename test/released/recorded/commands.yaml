# Recorded from the released commit. Do not edit: see ../README.md.
clawgraph:
  - --folder VALUE
  - --help
  - --model VALUE
  - --sandbox
  - --thread VALUE
  - --verbose
  - --version
  - --workspace VALUE
  - --yes
  - -V is --version
  - -h is --help
  - -t is --thread
  - -w is --workspace
  - -y is --yes
  - works with 0 arguments
clawgraph run:
  - --folder VALUE
  - --help
  - --image VALUE
  - --json
  - --model VALUE
  - --sandbox
  - --thread VALUE
  - --verbose
  - --workspace VALUE
  - --yes
  - -h is --help
  - -t is --thread
  - -w is --workspace
  - -y is --yes
  - argument 1 may be repeated
  - takes argument 1
  - works with 0 arguments
  - works with 1 arguments
clawgraph approve:
  - --help
  - --json
  - --model VALUE
  - --request VALUE
  - --sandbox
  - --verbose
  - --yes
  - -h is --help
  - -y is --yes
  - takes argument 1
  - works with 1 arguments
clawgraph reject:
  - --help
  - --json
  - --message VALUE
  - --model VALUE
  - --request VALUE
  - --sandbox
  - --verbose
  - --yes
  - -h is --help
  - -m is --message
  - -y is --yes
  - takes argument 1
  - works with 1 arguments
clawgraph resume:
  - --help
  - --json
  - --model VALUE
  - --sandbox
  - --verbose
  - --yes
  - -h is --help
  - -y is --yes
  - takes argument 1
  - works with 1 arguments
clawgraph threads:
  - --help
  - --json
  - --usage
  - --verbose
  - -h is --help
  - works with 0 arguments
clawgraph history:
  - --help
  - --json
  - --verbose
  - -h is --help
  - takes argument 1
  - works with 1 arguments
clawgraph diff:
  - --help
  - --json
  - --verbose
  - -h is --help
  - takes argument 1
  - takes argument 2
  - takes argument 3
  - works with 1 arguments
  - works with 2 arguments
  - works with 3 arguments
clawgraph undo:
  - --dry-run
  - --force
  - --help
  - --json
  - --verbose
  - -h is --help
  - takes argument 1
  - works with 1 arguments
clawgraph rewind:
  - --dry-run
  - --force
  - --help
  - --json
  - --verbose
  - -h is --help
  - takes argument 1
  - takes argument 2
  - works with 2 arguments
clawgraph fork:
  - --help
  - --json
  - --verbose
  - --workspace VALUE
  - -h is --help
  - -w is --workspace
  - takes argument 1
  - takes argument 2
  - works with 2 arguments
clawgraph export:
  - --help
  - --json
  - --verbose
  - -h is --help
  - takes argument 1
  - works with 1 arguments
clawgraph delete:
  - --help
  - --verbose
  - -h is --help
  - takes argument 1
  - works with 1 arguments
clawgraph audit:
  - --help
  - --json
  - --verbose
  - -h is --help
  - takes argument 1
  - works with 0 arguments
  - works with 1 arguments
clawgraph rules:
  - --help
  - --verbose
  - -h is --help
  - works with 0 arguments
clawgraph rules list:
  - --help
  - --json
  - --thread VALUE
  - --verbose
  - -h is --help
  - -t is --thread
  - works with 0 arguments
clawgraph rules remove:
  - --help
  - --thread VALUE
  - --verbose
  - -h is --help
  - -t is --thread
  - takes argument 1
  - works with 1 arguments
clawgraph rules explain:
  - --help
  - --json
  - --thread VALUE
  - --verbose
  - --workspace VALUE
  - -h is --help
  - -t is --thread
  - -w is --workspace
  - takes argument 1
  - works with 1 arguments
clawgraph skills:
  - --help
  - --verbose
  - -h is --help
  - works with 0 arguments
clawgraph skills list:
  - --help
  - --json
  - --verbose
  - --workspace VALUE
  - -h is --help
  - -w is --workspace
  - works with 0 arguments
clawgraph skills find:
  - --help
  - --json
  - --verbose
  - -h is --help
  - argument 1 may be repeated
  - takes argument 1
  - works with 1 arguments
clawgraph skills add:
  - --help
  - --json
  - --project
  - --skill VALUE
  - --verbose
  - --workspace VALUE
  - --yes
  - -h is --help
  - -s is --skill
  - -w is --workspace
  - -y is --yes
  - takes argument 1
  - works with 1 arguments
clawgraph skills remove:
  - --help
  - --json
  - --project
  - --verbose
  - --workspace VALUE
  - -h is --help
  - -w is --workspace
  - takes argument 1
  - works with 1 arguments
clawgraph skills check:
  - --help
  - --json
  - --verbose
  - --workspace VALUE
  - -h is --help
  - -w is --workspace
  - takes argument 1
  - works with 0 arguments
  - works with 1 arguments
clawgraph schedules:
  - --help
  - --verbose
  - -h is --help
  - works with 0 arguments
clawgraph schedules list:
  - --help
  - --json
  - --verbose
  - -h is --help
  - works with 0 arguments
clawgraph schedules remove:
  - --help
  - --verbose
  - -h is --help
  - takes argument 1
  - works with 1 arguments
clawgraph serve:
  - --help
  - --host VALUE
  - --model VALUE
  - --port VALUE
  - --sandbox
  - --verbose
  - --workspace VALUE
  - --yes
  - -h is --help
  - -w is --workspace
  - -y is --yes
  - works with 0 arguments
clawgraph pair:
  - --help
  - --remove VALUE
  - --verbose
  - -h is --help
  - takes argument 1
  - works with 0 arguments
  - works with 1 arguments
clawgraph users:
  - --help
  - --verbose
  - -h is --help
  - works with 0 arguments
clawgraph users list:
  - --help
  - --json
  - --verbose
  - -h is --help
  - works with 0 arguments
clawgraph users add:
  - --agent
  - --help
  - --verbose
  - --workspace VALUE
  - -h is --help
  - takes argument 1
  - works with 1 arguments
clawgraph users remove:
  - --help
  - --verbose
  - -h is --help
  - takes argument 1
  - works with 1 arguments
clawgraph worker:
  - --concurrency VALUE
  - --help
  - --model VALUE
  - --sandbox
  - --verbose
  - --yes
  - -h is --help
  - -y is --yes
  - works with 0 arguments
clawgraph migrate:
  - --help
  - --verbose
  - -h is --help
  - works with 0 arguments
clawgraph setup:
  - --help
  - --verbose
  - -h is --help
  - takes argument 1
  - works with 0 arguments
  - works with 1 arguments
clawgraph doctor:
  - --help
  - --json
  - --model VALUE
  - --verbose
  - -h is --help
  - works with 0 arguments
clawgraph demo:
  - --help
  - --port VALUE
  - --verbose
  - --web
  - --yes
  - -h is --help
  - -y is --yes
  - works with 0 arguments
