import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { findShell } from "../../src/platform/shell.js";
import { RESULT_LIMIT } from "../../src/tools/clip.js";
import { approveAll, runCalls, testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { needs } from "../support/programs.js";
import { isAlive, pidsIn } from "./process.js";

afterEach(() => vi.unstubAllEnvs());

async function shell(command: string, more: object = {}, options = {}) {
  const ran = await runCalls([["shell", { command, ...more }]], options);
  return { ...ran, ...ran.results[0] };
}

/** Children in the shell's own group, in another group, and in another session where they ignore SIGTERM. */
const TREE = `sleep 60 & echo pid $!
set -m; sleep 60 & echo pid $!
node -e 'const { pid } = child_process.spawn("sh", ["-c", "trap \\"\\" TERM; sleep 60"], { detached: true });
  setTimeout(() => console.log("pid", pid, "ready"), 100)'
echo never`;

test("gives both streams and the exit code, live too, and fails on a non-zero one", async () => {
  const { text, ok, details, events } = await shell("echo 你好; echo oops > /dev/stderr; exit 3");
  expect({ text, ok, details }).toMatchObject({
    text: "你好\noops\n[Exit code 3]",
    ok: false,
    details: { exitCode: 3 },
  });
  const live = events.filter(({ type }) => type === "output").map((event) => event.text);
  expect(live.join("")).toBe("你好\noops\n");
});

test("runs in a folder that an earlier call of the same reply makes, and names one that is missing", async () => {
  const { results, asked, workspace } = await runCalls([
    ["shell", { command: "mkdir '新 文件夹'" }],
    ["shell", { command: "pwd", cwd: "新 文件夹" }],
    ["shell", { command: "pwd", cwd: "nowhere" }],
  ]);
  expect(asked).toHaveLength(3);
  expect(asked[1].description).toContain("does not exist yet");
  expect(results[1].text).toContain(join(workspace, "新 文件夹"));
  expect(results[2]).toMatchObject({ ok: false, text: expect.stringContaining("nowhere is not a folder") });
});

test("no line of a command or purpose can pose as a line of the request", async () => {
  const { asked, workspace } = await shell("true\nFolder: /safe\r", { purpose: "look\nTime limit: 1 s", timeout: 9 });
  expect(asked[0].description.split("\n")).toEqual([
    "Stated purpose: “look Time limit: 1 s”. It can touch any of your files, and the network.",
    "Run in bash:",
    "│ true",
    "│ Folder: /safe\\u{d}",
    `Folder: ${workspace}`,
    "Time limit: 9 s",
    `Undo: changes in ${workspace} can be undone.`,
  ]);
});

test("a timeout ends the whole tree and gives the output so far", async () => {
  const { text, ok } = await shell(TREE, { timeout: 3 });
  expect({ ok, text }).toEqual({ ok: false, text: expect.stringMatching(/ready\n\[Timed out/) });
  expect(pidsIn(text).map(isAlive)).toEqual([false, false, false]);
});

test("cancelling ends the whole tree, and the model hears the output so far", async () => {
  const { threads } = await testAgent([{ calls: [["shell", { command: TREE }]] }, "done"]);
  const waiting = await threads.run("go");
  const cancel = new AbortController();
  const onEvent = (event) => event.type === "output" && event.text.includes("ready") && cancel.abort();
  const run = await threads.decide(waiting.thread, approveAll(waiting), { signal: cancel.signal, onEvent });
  expect(run.status).toBe("cancelled");
  await threads.run("go on", { thread: run.thread });
  const result = (await threads.get(run.thread)).messages.find(({ type }) => type === "tool");
  expect(result.text).toMatch(/ready\n\[Cancelled/);
  expect(pidsIn(result.text).map(isAlive)).toEqual([false, false, false]);
});

test("nothing waits for input, a terminal, an editor or a pager", async (context) => {
  needs(context, "git");
  vi.stubEnv("GIT_EDITOR", "sleep 60;");
  const git = "git -c user.name=a -c user.email=a@example.com";
  const { text } = await shell(`cat; read x < /dev/tty; git init -q; ${git} commit --allow-empty; echo $PAGER`);
  expect(text).toMatch(/\/dev\/tty.*empty commit message.*cat\n\[Exit code 0/s);
});

test("an endless print loop gives a head and a tail, a capped file and bounded live output", async () => {
  const { text, home, run, events } = await shell("echo first; yes 行😀 | head -n 5000000; echo last");
  expect(text).toMatch(/^first\n行😀\n.*left out.*行😀\nlast\n/s);
  expect(text.length).toBeLessThanOrEqual(RESULT_LIMIT);
  const file = text.match(/The first 10 MB are in (.+)\]/)[1];
  expect(file).toContain(join(home, "output", encodeURIComponent(run.thread)));
  // Less the start of a character that the limit splits.
  expect(statSync(file).size).toBeCloseTo(10_000_000, -1);
  expect(JSON.stringify(events).length).toBeLessThan(2_000_000);
});

test("output a little too long for the model is saved whole, and short output is not saved", async () => {
  const long = await shell("seq 5000");
  expect(readFileSync(long.text.match(/Saved in (.+)\]/)[1], "utf8").split("\n")).toHaveLength(5001);
  expect(existsSync(join((await shell("seq 50")).home, "output"))).toBe(false);
});

test("the model gets the final, plain text of coloured and redrawn lines", async () => {
  const { text } = await shell(String.raw`printf '\033[1;31mred\033[0m \033]8;;http://a\033\\link\033]8;;\a\r\n'
    for i in $(seq 100); do printf '\r\033[K%s%%' $i; done; printf '\nstep 0\n'
    for i in $(seq 100); do printf '\033[1A\033[2Kstep %s\n' $i; done; printf 'a|\b/\b-'`);
  expect(text).toBe("red link\n100%\nstep 100\na-\n[Exit code 0]");
});

test("children get the user's variables, but no keys and nothing that npm said about our package", async () => {
  const apiKey = "sk-held-by-the-agent";
  const ours = tempFolder();
  const hidden = {
    DEEPSEEK_API_KEY: "hidden",
    ANTHROPIC_API_KEY: "hidden",
    ZHIPU_API_KEY: "hidden",
    CLAWGRAPH_TOKEN: "hidden",
    HEADER: `Bearer ${apiKey}`,
    npm_config_local_prefix: ours,
    npm_config_loglevel: "silent",
    npm_package_json: join(ours, "package.json"),
  };
  const kept = { MINE: "kept", npm_config_fund: "false" };
  const PATH = `${ours}/node_modules/.bin:${process.env.PATH}`;
  for (const [name, value] of Object.entries({ ...hidden, ...kept, PATH })) vi.stubEnv(name, value);
  vi.stubEnv("OPENAI_API_KEY", apiKey);
  const { text } = await shell(`printenv ${Object.keys({ ...hidden, ...kept }).join(" ")}; echo $PATH`);
  expect(text).toMatch(/^kept\nfalse\n\//);
  expect(text).not.toContain(ours);
});

test("a here-document of 260 KB runs as written, with no input or arguments", async () => {
  const body = `${"汉 $HOME `x` \\ 'q' \"d\" %s\r".padEnd(98, "-")}\n`.repeat(2600);
  const { text, workspace } = await shell(`cat\ncat > big <<'END'\n${body}END\necho $# $LINENO; exit 3\n\n`);
  expect(text).toBe('0 2604\n[Exit code 3]\n[Files: created "big"]');
  expect(readFileSync(join(workspace, "big"), "utf8") === body).toBe(true);
});

test("none of a long command runs if only a part arrives, or if the shell would drop a NUL from it", async () => {
  const { argv, input } = findShell().launch(`echo ran\n# ${"x".repeat(9000)}`);
  const cutShort = spawnSync(argv[0], argv.slice(1), { input: input.slice(0, 5000), encoding: "utf8" });
  expect(cutShort).toMatchObject({ status: 126, stdout: "" });
  expect((await shell(`ec\0ho ran # ${"x".repeat(9000)}`)).text).toContain("NUL");
});

test.each(["VIRTUAL_ENV", "CONDA_PREFIX"])("the Python environment in the user's %s comes first", async (variable) => {
  const own = tempFolder({ "bin/python": "#!/bin/sh\necho theirs" });
  const home = tempFolder({ "python/made-from": process.execPath, "python/bin/python": "#!/bin/sh\necho ours" });
  for (const folder of [own, join(home, "python")]) chmodSync(join(folder, "bin/python"), 0o755);
  vi.stubEnv("PATH", `${join(own, "bin")}:${process.env.PATH}`);
  expect((await shell("python", {}, { home })).text).toContain("ours");
  vi.stubEnv(variable, own);
  expect((await shell(`python; echo $${variable}`, {}, { home })).text).toBe(`theirs\n${own}\n[Exit code 0]`);
});

test("output is cut between characters: in the result, live, and in the saved file", async () => {
  const print = (text) => ["shell", { command: `node -e 'process.stdout.write(${text})'` }];
  const { results, events } = await runCalls([
    print('"a" + "😀".repeat(9000) + "b"'),
    print('"a" + "😀".repeat(2_600_000) + "b"'),
    print('"a😀\\b!"'),
  ]);
  const saved = readFileSync(/ in (\S+\.log)/.exec(results[1].text)[1], "utf8");
  const texts = [...results, ...events.filter(({ type }) => type === "output")].map(({ text }) => text);
  expect([...texts, saved.slice(-9)].filter((text) => text.includes("\ufffd"))).toHaveLength(0);
  expect(results[0].text).toMatch(/😀\n\[… \d+ characters left out …\]\n😀/);
  expect(results[2].text).toBe("a!\n[Exit code 0]");
});

test("a wrong cwd gives the real folders", async () => {
  const { text } = await shell("ls", { cwd: "photo" }, { workspace: tempFolder({ "photos/a": "" }) });
  expect(text).toContain("Did you mean photos?");
});
