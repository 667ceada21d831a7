import { mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { testAgent } from "../support/agent.js";
import { testCli } from "../support/cli.js";
import { mark, marks } from "../support/counter.js";
import { tempFolder } from "../support/folders.js";
import { inTerminal } from "./terminal.js";

/** Runs a message that starts with `$` as a command, marks a single word, and only talks otherwise. */
function obey({ messages }) {
  const { role, content } = messages.at(-1);
  if (role !== "user") return "done";
  if (content.startsWith("$")) return { calls: [["shell", { command: content.slice(1) }]] };
  return content.includes(" ") ? "Type /undo." : { calls: [mark(content)] };
}

const named = { env: { CLAWGRAPH_COMMAND: "cg" } };
const hinted = (text: string, label: string) => text.match(new RegExp(`${label}.*: +cg (.*)`))[1].split(" ");

test("undo says that a renamed workspace is gone, and works once it is back; fork names a file as no folder", async () => {
  const root = tempFolder({ "here/a": "1\n" });
  const [here, there] = [join(root, "here"), join(root, "there")];
  const { clawgraph, json } = await testCli(obey, { workspace: root });
  await clawgraph(["run", "$echo 2 > a; echo new > b", "-t", "t", "--yes", "-w", here]);
  renameSync(here, there);
  const refused = await clawgraph(["undo", "t"]);
  expect(refused).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(`${here} is gone`) });
  renameSync(there, here);
  const { checkpoint } = await json("undo", "t");
  expect([readdirSync(here), readFileSync(join(here, "a"), "utf8")]).toEqual([["a"], "1\n"]);

  const fork = await clawgraph(["fork", "t", checkpoint, "-w", join(here, "a")]);
  expect(fork).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("is not a folder") });
});

test("undo needs no model, previews, names every conflict, and prints the command that finishes it", async () => {
  const { clawgraph: withModel, home, workspace } = await testCli(obey);
  await withModel(["run", "$for n in $(seq 50); do echo agent > f$n; done", "-t", "t", "--yes"]);
  for (let n = 1; n <= 25; n++) writeFileSync(join(workspace, `f${n}`), "mine");
  const { clawgraph, json } = await testCli(undefined, { home, ...named });

  expect((await json("undo", "t", "--dry-run")).restored).toHaveLength(25);
  expect(readdirSync(workspace)).toHaveLength(50);
  const { stdout, exitCode } = await clawgraph(["undo", "t"]);
  expect([exitCode, stdout.match(/^ {2}f\d+/gm).length]).toEqual([1, 25 + 20]);
  expect(stdout).toMatch(/^25 files went back; 25 cannot.*\nLeft alone.*… and 5 more.*stays done:\n {2}shell for n/s);

  const forced = await clawgraph(hinted(stdout, "To restore those too"));
  expect([forced.exitCode, readdirSync(workspace)]).toEqual([0, []]);
  expect(readFileSync(forced.stdout.match(/f1 → (.*)/)[1], "utf8")).toBe("mine");
});

test("a rewind says how to answer, go on or return; fork, export and delete follow", async () => {
  const { clawgraph, json, workspace } = await testCli(obey, named);
  await clawgraph(["run", "a", "-t", "t"]);
  await clawgraph(["approve", "t"]);
  const history = JSON.parse((await clawgraph(["history", "t", "--json"])).stdout);
  const first = (kind: string) => history.findLast((entry) => entry.kind === kind).checkpoint.slice(-8);
  expect((await clawgraph(["diff", "t"])).stdout).toMatch(/^created runs\.txt\n.*^\+a$/ms);

  const paused = await clawgraph(["rewind", "t", first("message")]);
  expect([hinted(paused.stdout, "go on"), marks(workspace)]).toEqual([["resume", "t"], []]);
  await clawgraph(hinted(paused.stdout, "To take this back"));
  expect(marks(workspace)).toEqual(["a"]);
  const waiting = await clawgraph(["rewind", "t", first("reply")]);
  await clawgraph(hinted(waiting.stdout, "To approve"));
  expect(marks(workspace)).toEqual(["a"]);

  const fork = await json("fork", "t", first("result"), "--workspace", join(tempFolder(), "副本"));
  expect(marks(fork.workspace)).toEqual(["a"]);
  expect((await clawgraph(["export", "t"])).stdout).toContain("echo a >> runs.txt");
  await clawgraph(["delete", "t"]);
  expect(await clawgraph(["history", "t"])).toMatchObject({ exitCode: 2 });
});

test("history shows every checkpoint once, two levels deep however branches nest", async () => {
  const { threads, home } = await testAgent(() => "ok");
  await threads.run("first", { thread: "t" });
  const [root] = await threads.history("t");
  for (let depth = 0; depth < 4; depth++) {
    await threads.run("abandoned", { thread: "t" });
    await threads.undo("t");
  }
  await threads.rewind("t", root.checkpoint);
  const { stdout } = await (await testCli(undefined, { home })).clawgraph(["history", "t"]);
  const shown = [...stdout.matchAll(/^(?:●|[├│].○) (\w{8}) /gm)].map(([, id]) => id);
  expect(shown.sort()).toEqual((await threads.history("t")).map(({ checkpoint }) => checkpoint.slice(-8)).sort());
  expect(stdout).toMatch(/^● \w+ {2}> first$.*^│ from \w{8}:$.*^● .* ← now$/ms);
});

test.skipIf(process.platform === "win32")("a file's name can neither drive the terminal nor fake a line", async () => {
  const workspace = tempFolder({ "a\x1b[2J\ndeleted b": "x\x1b[2J" });
  const { clawgraph } = await testCli(obey, { workspace });
  await clawgraph(["run", "$rm a*", "-t", "t", "--yes"]);
  for (const command of ["history", "diff", "undo"]) {
    const { stdout } = await clawgraph([command, "t"]);
    expect(stdout).toContain("a\\u{1b}[2J\\ndeleted b");
    expect(stdout).not.toMatch(/^deleted b/m);
    expect(stdout).not.toContain("\x1b");
  }
});

test("/undo offers the last turn that changed files, in folders added before the first message", async (context) => {
  const [flagged, typed] = [tempFolder({ a: "" }), join(tempFolder(), "我的 文件")];
  mkdirSync(typed);
  const chat = await inTerminal(context, await testCli(obey), ["--yes", "--folder", flagged]);
  await chat.send(`/folder "${typed}"`);
  await chat.see("now counts");
  await chat.send(`$mv '${flagged}/a' '${typed}'`);
  await chat.see("done");
  await chat.send("take that back");
  await chat.see("Type /undo.");
  await chat.send("/undo");
  await chat.see(/changed no files.*only the last turn$/s);
  expect(readdirSync(typed)).toEqual(["a"]);
  await chat.type("y");
  await chat.see("1 file went back");
  expect([readdirSync(flagged), readdirSync(typed)]).toEqual([["a"], []]);
});

test("/undo does nothing if the files change after its preview, and takes back only a named file", async (context) => {
  const cli = await testCli(obey);
  const chat = await inTerminal(context, cli, ["--yes"]);
  await chat.send("$touch a b '我的 文件'");
  await chat.see("done");
  await chat.send("/undo --only 我的 文件");
  await chat.see(/1 file goes back.*\[2\/n\] no$/s);
  await chat.type("y");
  await chat.see("1 file went back");
  expect(readdirSync(cli.workspace)).toEqual(["a", "b"]);

  await chat.send("/undo");
  await chat.see(/2 files go back.*\[2\/n\] no$/s);
  writeFileSync(join(cli.workspace, "a"), "mine");
  await chat.type("y");
  await chat.see(/nothing was done.*1 file goes back; 1 cannot.*keeping copies$/s);
  expect(readdirSync(cli.workspace)).toEqual(["a", "b"]);
});

test("undo --only may be repeated, and prints the command that takes it back", async () => {
  const { clawgraph, workspace } = await testCli(obey, named);
  await clawgraph(["run", "$touch a b c", "-t", "t", "--yes"]);
  const { stdout, exitCode } = await clawgraph(["undo", "t", "--only", "a", "--only", "./c"]);
  expect([exitCode, readdirSync(workspace)]).toEqual([0, ["b"]]);
  await clawgraph(hinted(stdout, "To take this back"));
  expect(readdirSync(workspace)).toEqual(["a", "b", "c"]);
});

test("after a kill and a resume, undo takes back the call's work and leaves what the user did since", async () => {
  const { spawn, clawgraph, json, home, workspace } = await testCli(obey);
  const run = spawn(["run", "$echo 1 > made; sleep 60", "-t", "t", "--yes"]);
  const dateOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.mtimeMs;
  const lastBeat = () =>
    dateOf(
      join(
        home,
        "snapshots",
        readdirSync(join(home, "snapshots")).find((name) => name.endsWith(".alive")),
      ),
    );
  await expect.poll(() => lastBeat() > dateOf(join(workspace, "made"))).toBe(true);
  run.kill("SIGKILL");
  await run;
  // The user goes on working until the call can no longer have been alive.
  await expect
    .poll(() => writeFileSync(join(workspace, "mine"), "x") ?? dateOf(join(workspace, "mine")) - lastBeat())
    .toBeGreaterThan(500);
  await clawgraph(["resume", "t"]);
  expect(await json("undo", "t")).toMatchObject({ skipped: [{ cause: "crash" }], kept: [], exitCode: 1 });
  expect(readdirSync(workspace)).toEqual(["mine"]);
});

test("undo waits for another process's call in the folder, and says for which", async () => {
  const { spawn, clawgraph, home, workspace } = await testCli(obey);
  await clawgraph(["run", "a", "-t", "t", "--yes"]);
  const { threads } = await testAgent(obey, { home, workspace, approval: "auto" });
  const go = join(tempFolder(), "go");
  let other: Promise<{ status: string }>;
  await new Promise((up) => {
    const onEvent = ({ type }) => type === "output" && up();
    other = threads.run(`$echo up; until [ -e '${go}' ]; do sleep 0.05; done`, { thread: "other", onEvent });
  });
  const undo = spawn(["undo", "t"]);
  undo.stderr.on("data", (text) => /thread other: shell echo up/.test(text) && writeFileSync(go, ""));
  expect([(await undo).exitCode, (await other).status, marks(workspace)]).toEqual([0, "done", []]);
});

test("/rewind asks again about a request, /model changes the model, and /fork moves on", async (context) => {
  const cli = await testCli(obey);
  await cli.clawgraph(["run", "a", "-t", "t"]);
  await cli.clawgraph(["approve", "t"]);
  const chat = await inTerminal(context, cli, ["-t", "t"]);
  await chat.send("/model other");
  await chat.see("Now using other");
  await chat.send("/rewind");
  await chat.see("Before “a”");
  for (const key of ["Down", "Down", "Down", "Enter"]) await chat.press(key);
  await chat.see(/\[2\/n\] no$/);
  await chat.type("y");
  await chat.see(/\[4\/m\]/);
  await chat.type("n");
  await chat.see(/→ no.*done/s);
  expect([marks(cli.workspace), cli.model.requests.at(-1).model]).toEqual([[], "other"]);

  await chat.send("/fork");
  await chat.see("Fork from where?");
  await chat.press("Enter");
  await chat.see("Forked.");
  await chat.send("a new idea");
  await chat.see("Type /undo.");
  expect((await cli.clawgraph(["export", "t"])).stdout).not.toContain("a new idea");
});
