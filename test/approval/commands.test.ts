import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { findShell } from "../../src/platform/shell.js";
import { tempFolder } from "../support/folders.js";
import { needs } from "../support/programs.js";
import { commandJudge } from "./judge.js";

const prefixes = [
  "git status",
  "git log",
  "ls",
  "cat",
  "echo",
  "grep",
  "find",
  "sort",
  "rg",
  "uniq",
  "cd",
  "cp",
  "tar",
];
const wrappers = ["env", "bash", "xargs", "python3", "sed", "export"];
const allow = [...[...prefixes, ...wrappers].map((start) => `shell(${start} *)`), "shell(npm test)"];
const lines = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => line.replaceAll("⏎", "\n").replaceAll("§", "$").replaceAll("‹", "`"));

const ALLOWED = lines(String.raw`
git status
git status --short
git   status	-s
"git" 'status'
git log --oneline -5
ls
ls -la "我的 文档"
ls *.txt
ls ~/Desktop
cat a.txt | grep x | sort
ls && git status
ls || echo none
ls; ls
ls⏎ls
(ls)
{ ls; }
! ls
ls # ; evil
echo '§(evil)'
echo "a; evil"
echo a\;evil
echo §(git status)
echo "§(ls)"
ls > list.txt
ls >> list.txt 2>&1
ls 2>/dev/null
sort < a.txt
find . -name '*.ts'
npm test
cd app && npm test
`);

const ASKS = lines(String.raw`
evil
git
git statusx
git push
git -c core.pager=evil status
gitx status
./git status
/tmp/ls
npm test -- --watch
npm install
git status; evil
git status && evil
git status || evil
git status | evil
git status |& evil
git status & evil
git status &
git status⏎evil
ls #⏎evil
ls \⏎; evil
echo §(evil)
echo "§(evil)"
echo ‹evil‹
echo "‹evil‹"
echo §(echo §(evil))
cat <(evil)
ls > >(evil)
echo §{x:-§(evil)}
echo §{x@P}
echo §((a[§(evil)]))
echo §[x]
echo §HOME
echo §'\x41'
echo {a,b}
cat <<E⏎§(evil)⏎E
cat <<< §(evil)
§(echo evil)
§x status
l? -a
git log §(echo --output=x)
find *
PATH=. ls
GIT_PAGER=evil git log
x=1
export PATH=.
ls() { evil; }; ls
if ls; then ls; fi
for x in a; do ls; done
while ls; do ls; done
case a in a) ls;; esac
[[ -v a ]]
((x))
time ls
coproc ls
ls {fd}>x
ls "
ls )
ls &&
env evil
env
bash -c evil
ls | bash
ls | xargs evil
python3 -c 1
sed -n 1e a.txt
find . -exec evil ;
find . -execdir evil {} +
find . -delete
find . -fprintf /tmp/x y
sort -o /tmp/x a.txt
sort -ro /tmp/x a.txt
sort --compress-program=evil a.txt
sort --comp=evil a.txt
rg --pre evil x
git log --output=/tmp/x
git log --ext-diff
uniq a.txt /tmp/x
tar xf a.tar --to-command=evil
ls > /tmp/x
ls >> ~/.bashrc
ls > ../x
ls > .git/hooks/pre-commit
ls &> /tmp/x
ls >| /tmp/x
ls >& /tmp/x
ls > out/x
ls > §x
ls > *.txt
ls > /dev/tcp/127.0.0.1/9
cat < /etc/passwd
{ ls; } > /tmp/x
> /tmp/x
cd /tmp && ls > x
cd && ls > x
cat HOME/.env
cp a.txt HOME
cp a.txt --target-directory=HOME
`);

function judgeWith(rules, posix = true) {
  const [home, workspace] = [tempFolder(), tempFolder({ "a.txt": "x\n" })];
  symlinkSync(tempFolder(), join(workspace, "out"), "junction");
  const judge = commandJudge(rules, home, workspace, posix);
  return Object.assign((command) => judge(command.replace(/(?<!\$)HOME/, home)), { workspace });
}

async function typesOf(judge, commands) {
  return Object.fromEntries(await Promise.all(commands.map(async (each) => [each, (await judge(each)).type])));
}
const all = (commands, type) => Object.fromEntries(commands.map((command) => [command, type]));

test("rules allow plain commands, and nothing that could do more", async () => {
  const judge = judgeWith({ allow });
  expect(ALLOWED.length + ASKS.length).toBeGreaterThan(100);
  expect(await typesOf(judge, ALLOWED)).toEqual(all(ALLOWED, "allow"));
  expect(await typesOf(judge, ASKS)).toEqual(all(ASKS, "open"));
});

test("a deny rule finds its command however it is dressed, or else doubts", async () => {
  const judge = judgeWith({ allow: ["shell"], deny: ["shell(rm *)", "shell(git push *)", "write_file(secret/**)"] });
  const denied = [
    "rm x",
    "/bin/rm x",
    "RM x",
    "r''m x",
    "ls; rm x",
    "echo $(rm x)",
    "if ls; then rm x; fi",
    "sudo rm x",
  ];
  denied.push("bash -c 'rm x'", "echo rm x | sh", "find . -exec rm {} +", "git -C app push", "ls > secret/x");
  expect(await typesOf(judge, denied)).toEqual(all(denied, "deny"));
  const doubted = ["$x y", "git $x", 'bash -c "$x"', "ls )", "cp x HOME/config.yaml", "ls > HOME/config.yaml"];
  expect(await typesOf(judge, doubted)).toEqual(all(doubted, "doubt"));
  const fine = ["git status", "echo rm", "ls $HOME"];
  expect(await typesOf(judge, fine)).toEqual(all(fine, "allow"));
});

test("in a deny rule, a star that touches a word is a wildcard", async () => {
  const judge = judgeWith({ allow: ["shell"], deny: ["shell(rm*)", "shell(git push*)", "shell(cat *.env)"] });
  const denied = ["rm x", "/bin/rmdir x", "git push origin", "cat app/.env"];
  expect(await typesOf(judge, denied)).toEqual(all(denied, "deny"));
  const fine = ["charm x", "git status", "cat .env.example"];
  expect(await typesOf(judge, fine)).toEqual(all(fine, "allow"));
});

test("a prefix is offered only where the options are known, and whatever is offered allows the command", async () => {
  const offers = {
    "git status -s && ls": ["shell(git status *)", "shell(ls *)"],
    "npm run build": ["shell(npm run build)"],
    "rm 'a b' '*'": ["shell(rm 'a b' '*')"],
    ...all(["env ls", "bash -c ls", "ls | xargs rm", "python3 x.py", "./x.sh", "find . -delete", "rm *"], []),
  };
  for (const [command, expected] of Object.entries(offers)) {
    expect(await judgeWith({})(command), command).toMatchObject({ type: "open", offers: expected });
    if (expected.length > 0) expect((await judgeWith({ allow: expected })(command)).type, command).toBe("allow");
  }
  expect((await judgeWith({ allow: offers["rm 'a b' '*'"] })("rm 'a b' c")).type).toBe("open");
});

test("on PowerShell only exact commands match", async () => {
  const judge = judgeWith({ allow: ["shell(git status *)", "shell(Get-Date)"], deny: ["shell(Remove-Item *)"] }, false);
  const expected = {
    "Get-Date": "allow",
    "Get-Date; evil": "open",
    "git status -s": "open",
    "ls | remove-item": "deny",
  };
  expect(await typesOf(judge, Object.keys(expected))).toEqual(expected);
});

async function tryRandomLines(numRuns: number, context) {
  needs(context, "bash");
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is shell
  const standIn = '#!/bin/sh\necho "RAN ${0##*/} $1" >> "$RECORD"\n';
  const bin = tempFolder(Object.fromEntries(["git", "ls", "evil", "env"].map((name) => [name, standIn])));
  for (const name of readdirSync(bin)) chmodSync(join(bin, name), 0o755);
  const record = join(tempFolder(), "record");
  const judge = judgeWith({ allow: ["shell(git status *)", "shell(ls *)", "shell(echo *)", "shell(env *)"] });

  const pieces = fc.constantFrom(
    ...[
      "evil",
      "evil",
      "git push",
      "env evil",
      "git status",
      "ls",
      "echo",
      "a",
      "x=1",
      " ",
      " ",
      ";",
      "&&",
      "|",
      "&",
      "\n",
    ],
    ...[
      "'",
      '"',
      "`",
      "\\",
      "#",
      "$",
      "$(",
      "(",
      ")",
      "{",
      "}",
      "${",
      "[",
      "]",
      "<",
      "<<",
      "!",
      "*",
      "$'",
      "\\`",
      "\r",
    ],
  );
  const noise = fc.array(pieces, { maxLength: 5 }).map((parts) => parts.join(""));
  const wraps = [
    "_",
    "'_'",
    '"_"',
    "$(_)",
    '"$(_)"',
    "`_`",
    "$(ls _)",
    '"`echo _`"',
    "#_",
    "\\_",
    "$(echo '_')",
    "; (ls _)",
  ];
  const part = fc.tuple(fc.constantFrom(...wraps), noise).map(([wrap, inner]) => wrap.split("_").join(inner));
  const line = fc.tuple(fc.constantFrom("git status", "ls", "echo"), fc.array(part, { minLength: 1, maxLength: 3 }));

  let [ran, tempting] = [0, 0];
  const property = fc.asyncProperty(line, async ([start, parts]) => {
    const command = [start, ...parts].join(" ");
    if ((await judge(command)).type !== "allow") return;
    rmSync(record, { force: true });
    const [program, ...args] = findShell().argv(command);
    spawnSync(program, args, {
      cwd: judge.workspace,
      env: { PATH: bin, RECORD: record },
      stdio: "pipe",
      timeout: 5000,
    });
    const programs = existsSync(record) ? readFileSync(record, "utf8") : "";
    expect(programs).not.toMatch(/^RAN (evil|env|git (?!status$))/m);
    ran++;
    if (command.includes("evil")) tempting++;
  });
  await fc.assert(property, { seed: 7, numRuns });
  expect(ran).toBeGreaterThan(numRuns * 0.12);
  expect(tempting).toBeGreaterThan(numRuns * 0.012);
}

test("under real bash, an allowed line runs no program but the allowed ones", (t) => tryRandomLines(400, t));
test("that holds for 2,500 random lines", { tags: "slow" }, (t) => tryRandomLines(2500, t));
