// The ways to write one option, so that a deny or ask rule stops them all. Allow rules never use this: a spelling that
// is wrongly listed here must cost a refusal, and never run something unasked.

/**
 * By program or subcommand, its options, each with all its spellings. A spelling in two options means both, and a
 * letter with `=` takes a value, which may follow it without a space.
 */
const OPTIONS: Record<string, string> = {
  rm: "-r -R --recursive, -f --force, -d --dir, -v --verbose, --no-preserve-root",
  cp: "-r -R -a --recursive --archive, -a --archive, -f --force, -t= --target-directory",
  mv: "-f --force, -t= --target-directory",
  ln: "-s --symbolic, -f --force",
  chmod: "-R --recursive",
  chown: "-R --recursive",
  chgrp: "-R --recursive",
  shred: "-u --remove, -f --force, -z --zero",
  sed: "-i --in-place, -e= --expression",
  tar: "-x --extract --get, -c --create, -f= --file, -P --absolute-names, --remove-files",
  rsync: "-r -a --recursive --archive, -a --archive, -e= --rsh, --delete",
  crontab: "-r, -e",
  curl: "-X= --request, -d= --data, -F= --form, -T= --upload-file, -o= --output, -H= --header, -k --insecure",
  wget: "-O= --output-document, -r --recursive",
  "git push": "-f --force +ref, -d --delete :ref, -u --set-upstream, -o= --push-option, --mirror",
  "git clean": "-f --force, -d, -x, -X, -n --dry-run, -e= --exclude",
  "git reset": "--hard",
  "git branch": "-d -D --delete, -f -D -M --force, -m -M --move",
  "git checkout": "-f --force, -b=",
  "git switch": "-f --force --discard-changes, -c= --create",
  "git commit": "-n --no-verify, -a --all, -m= --message, --amend",
  "git add": "-f --force, -A --all",
  "git rm": "-f --force, -r",
  "git tag": "-d --delete, -f --force, -m= --message",
  "git rebase": "-i --interactive",
  "docker rm": "-f --force, -v --volumes",
  "docker rmi": "-f --force",
  "docker prune": "-f --force, -a --all",
  "docker down": "-v --volumes",
  "docker run": "-v= --volume, -p= --publish, -u= --user",
  kubectl: "-A --all-namespaces, --all, -n= --namespace, -f= --filename",
  npm: "-g --global, -f --force",
  pip: "-U --upgrade, -y --yes, -r= --requirement, -i= --index-url",
  apt: "-y --yes --assume-yes",
  "apt-get": "-y --yes --assume-yes",
};

/** Their options are whole words after one dash: `-name` is not `-n -a -m -e`. */
const WORD_OPTIONS =
  /^(find|java|go|gcc|g\+\+|clang|ffmpeg|magick|convert|openssl|terraform|xcodebuild|powershell|pwsh)$/;
/** Of a program that is not listed above, anything longer is taken for one word. */
const JOINED_LETTERS = /^-[a-z]{1,4}$/i;

const CMDLET = /^(add|clear|copy|disable|format|get|invoke|move|new|out|remove|rename|restart|set|start|stop)-\w+$/;
const CMDLET_ALIASES: Record<string, string[]> = {
  "remove-item": ["rm", "ri", "del", "erase", "rd", "rmdir"],
  "move-item": ["mv", "mi", "move"],
  "copy-item": ["cp", "cpi", "copy"],
  "rename-item": ["ren", "rni"],
  "get-content": ["cat", "gc", "type"],
  "get-childitem": ["ls", "gci", "dir"],
  "stop-process": ["kill", "spps"],
  "start-process": ["start", "saps"],
  "invoke-expression": ["iex"],
  "invoke-webrequest": ["iwr"],
  "invoke-restmethod": ["irm"],
};

/** The cmdlet that a name stands for in PowerShell, or else the name. */
export function cmdletOf(program: string): string {
  return Object.keys(CMDLET_ALIASES).find((cmdlet) => CMDLET_ALIASES[cmdlet]?.includes(program)) ?? program;
}

/** Tells whether a word of a rule is among a command's `args` in some spelling. `ruleArgs` may name a subcommand. */
export function spelledIn(args: string[], program: string, ruleArgs: string[]): (wanted: string) => boolean {
  if (WORD_OPTIONS.test(program)) return () => false;
  if (CMDLET.test(program)) {
    const given = args.flatMap(parametersIn);
    // Either side may be the one that is cut short.
    const isGiven = (name: string): boolean => given.some((each) => each.startsWith(name) || name.startsWith(each));
    return (wanted) => parametersIn(wanted).length > 0 && parametersIn(wanted).every(isGiven);
  }
  const key = [...ruleArgs.map((word) => `${program} ${word}`), program].find((each) => Object.hasOwn(OPTIONS, each));
  const options = (key && OPTIONS[key]?.split(", ").map((option) => option.split(" "))) || [];
  const given = new Set(args.flatMap((word) => meaningOf(word, options)));
  return (wanted) => meaningOf(wanted, options).every((part) => given.has(part));
}

/** A word as the options and values that it holds, with each option in one spelling. */
function meaningOf(word: string, options: string[][]): string[] {
  const named = (spelling: string): string[] => {
    const found = options.filter((option) => option.includes(spelling));
    return found.length > 0 ? found.map(String) : [spelling];
  };
  const spellings = options.flat();
  if (/^--./.test(word)) {
    const [name = "", ...value] = word.split(/=(.*)/s, 2);
    const longer = spellings.filter((each) => each.startsWith(name));
    // A long option may be cut short, as long as it stays the only one that begins so.
    const [whole = name] = new Set(longer).size === 1 ? longer : [];
    return [...named(whole), ...value];
  }
  // Git forces with `+main`, and deletes with `:main`.
  if (word.length > 1 && spellings.includes(`${word[0]}ref`)) return [...named(`${word[0]}ref`), word.slice(1)];
  if (!(options.length > 0 ? /^-[a-z\d]/i : JOINED_LETTERS).test(word)) return [word];
  const letters = [...word.slice(1)];
  const valued = letters.findIndex((letter) => spellings.includes(`-${letter}=`));
  const flags = (valued < 0 ? letters : letters.slice(0, valued)).flatMap((letter) => named(`-${letter}`));
  if (valued < 0) return flags;
  return [...flags, ...named(`-${letters[valued]}=`), letters.slice(valued + 1).join("")].filter(Boolean);
}

/** The PowerShell parameters that a word names. People write `rm -rf` in a rule on Windows too. */
function parametersIn(word: string): string[] {
  const name = /^[-–—―]{1,2}([a-z]+)(:|$)/.exec(word.toLowerCase())?.[1];
  if (!name) return [];
  if (/^(rf|fr)v?$/.test(name)) return ["recurse", "force"];
  if (name === "r" || name === "recursive") return ["recurse"];
  return [name === "f" ? "force" : name];
}
