# Recorded from the released commit. Do not edit: see ../README.md.
chat:
  - /diff
  - /exit
  - /folder
  - /fork
  - /help
  - /history
  - /image
  - /model
  - /new
  - /resume
  - /rewind
  - /skills
  - /threads
  - /undo
