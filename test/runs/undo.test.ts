import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fillableDisk, GIT } from "../store/snapshots.js";
import { approveAll, testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { needs } from "../support/programs.js";
import { readTree } from "../support/tree.js";

const thread = "t";

/** Runs a message that starts with `$` as a command, and only talks otherwise. */
function obey({ messages }) {
  const { role, content } = messages.at(-1);
  return role === "user" && content.startsWith("$")
    ? { calls: [["shell", { command: content.slice(1).split("\n")[0] }]] }
    : "done";
}

async function agentIn(files = {}, options = {}) {
  const agent = await testAgent(obey, { approval: "auto", workspace: tempFolder(files), ...options });
  const notices: string[] = [];
  const onEvent = ({ type, text }) => type === "notice" && notices.push(text);
  const send = (message: string) => agent.threads.run(message, { thread, onEvent });
  return { ...agent, notices, onEvent, send, names: () => readdirSync(agent.workspace, { recursive: true }).sort() };
}

test("a 60 MB file that was compressed comes back, and the request named the one way in which it could not", async () => {
  const { threads, send, workspace, notices, onEvent } = await agentIn({ "big.bin": "start" }, { approval: "ask" });
  truncateSync(join(workspace, "big.bin"), 60e6);
  const start = readTree(workspace, { dates: true });
  const run = await send("$gzip -1 big.bin");
  expect(run.pending[0].description).toMatch(/except for:\n.*overwriting these large files in place.*"big\.bin"/);
  await threads.decide(thread, approveAll(run), { onEvent });
  expect(notices.join()).toMatch(/Keeping a copy of .*big\.bin \(60\.0 MB\)/);
  expect((await threads.undo(thread)).skipped).toEqual([]);
  expect(readTree(workspace, { dates: true })).toEqual(start);
});

test("a file that mv brought in from elsewhere goes back there", async () => {
  const elsewhere = tempFolder({ "照片 1.jpg": "only copy", "album/b.jpg": "too" });
  const { threads, send, names } = await agentIn();
  const start = readTree(elsewhere);
  await send(`$mv -f '${elsewhere}/照片 1.jpg' '${elsewhere}/album' .`);
  expect(await threads.undo(thread)).toMatchObject({ skipped: [], kept: [] });
  expect([names(), readTree(elsewhere)]).toEqual([[], start]);
});

test.for(["r/sub", "linked"])(
  "a commit in %s, whose repository lies outside it, is taken back",
  async (place, context) => {
    needs(context, "git");
    const root = tempFolder({ "r/sub/a": "1\n" });
    const sh = (command: string, cwd = join(root, place)) =>
      execFileSync("bash", ["-ec", command], { cwd, env: { ...process.env, ...GIT }, encoding: "utf8" });
    sh("git init -q; git add .; git commit -qm 1; git worktree add -q ../linked", join(root, "r"));
    const { threads, send } = await agentIn({}, { workspace: join(root, place) });
    await send("$echo 2 > new; git add .; git -c user.name=A -c user.email=a@example.com commit -qm 2");
    expect(sh("git log --format=%s")).toBe("2\n1\n");
    expect((await threads.undo(thread)).skipped).toEqual([]);
    expect(sh("git log --format=%s; git status -s")).toBe("1\n");
  },
);

test("a request names the hidden entries of the home folder and links that lead out, and follows a linked workspace", async () => {
  mkdirSync(join(homedir(), ".ssh"), { recursive: true });
  const inHome = await agentIn({}, { approval: "ask", workspace: homedir() });
  expect((await inHome.threads.run("$ls")).pending[0].description).toMatch(/except for:.*hidden entries: .*"\.ssh"/s);

  const root = tempFolder({ "here/a": "1" });
  symlinkSync(tempFolder(), join(root, "here/photos"));
  const { threads, send } = await agentIn({}, { approval: "ask", workspace: join(root, "here") });
  renameSync(join(root, "here"), join(root, "there"));
  symlinkSync("there", join(root, "here"));
  const run = await send("$rm a");
  expect(run.pending[0].description).toMatch(/there, except for:\n.*links lead to: "photos"$/);
  await threads.decide(thread, approveAll(run));
  await threads.undo(thread);
  expect(readFileSync(join(root, "there/a"), "utf8")).toBe("1");
});

test("an approval asks again if its folder has since become too large to record", async () => {
  const { threads, send, workspace } = await agentIn({ a: "1" }, { approval: "ask" });
  const run = await send("$rm a");
  execFileSync("bash", ["-c", "truncate -s 49M $(seq 500)"], { cwd: workspace });
  const { pending } = await threads.decide(thread, approveAll(run));
  expect([run.pending[0].description, pending[0].description]).toEqual([
    expect.stringContaining("can be undone"),
    expect.stringContaining("cannot be undone"),
  ]);
});

test("some files of a turn go back; the conversation stays, the model is told once, and time travel keeps it so", async () => {
  const { threads, send, names, model } = await agentIn({ a: "1", b: "2", "d/c": "3" });
  await send("$mkdir new; mv a new/moved; rm -r b d; touch e");
  const before = (await threads.get(thread)).messages.map(({ text }) => text);
  await expect(threads.undo(thread, { only: ["b", "nothing"] })).rejects.toThrow(/changed nothing at .*nothing, so/);
  const { left } = await threads.undo(thread, { only: ["new/moved", "D/"] });
  const partly = ["a", "d", join("d", "c"), "e", "new"];
  expect(names()).toEqual(partly);
  expect((await threads.get(thread)).messages.map(({ text }) => text)).toEqual(before);
  expect(await threads.diff(thread)).toHaveLength(3);

  await send("$touch f");
  await send("hello");
  expect(JSON.stringify(model.requests.at(-1).messages).match(/The user undid your changes to .*?d\/c/g)).toHaveLength(
    1,
  );
  await threads.undo(thread);
  await threads.undo(thread);
  expect(names()).toEqual(partly);
  await threads.undo(thread);
  expect(names()).toEqual(["a", "b", "d", join("d", "c")]);
  await threads.rewind(thread, left);
  expect(names()).toEqual(["e", "new", join("new", "moved")]);
});

test("taking back a file while a request waits leaves the request waiting", async () => {
  const script = [
    { calls: [["write_file", { path: "a", content: "1" }]] },
    { calls: [["shell", { command: "ls" }]] },
    "done",
  ];
  const { threads, model } = await testAgent(script);
  await threads.run("go", { thread });
  const undone = await threads.undo(thread, { only: ["a"] });
  expect((await threads.decide(thread, approveAll(undone))).status).toBe("done");
  expect(model.requests.at(-1).messages.at(-1).content).toContain('The user undid your changes to "a"');
});

test("a rewind does only what its preview showed", async () => {
  const { threads, send, names, workspace } = await agentIn();
  await send("$touch a b");
  const { checkpoint, plan } = await threads.undo(thread, { dryRun: true });
  await send("only words");
  const second = await threads.rewind(thread, checkpoint, { plan });
  writeFileSync(join(workspace, "a"), "mine");
  const third = await threads.rewind(thread, checkpoint, { plan: second.plan });
  expect([second.outdated, third.outdated, third.restored.length, names()]).toEqual([true, true, 1, ["a", "b"]]);
  expect((await threads.get(thread)).messages).toHaveLength(6);
  expect((await threads.rewind(thread, checkpoint, { plan: third.plan })).outdated).toBeUndefined();
  expect(names()).toEqual(["a"]);
});

test.for(["a message", "resume", "undo"])(
  "an undo that was cut short is finished by %s, which goes no further back",
  async (next) => {
    const { threads, send, names, notices, onEvent, reopen } = await agentIn({ 1: "1", 2: "2", 3: "3", 4: "4" });
    await send("$touch first");
    await send("$rm 1 2 3 4");
    const failFrom = fillableDisk();
    failFrom(4);
    await expect(threads.undo(thread)).rejects.toThrow(/space/);
    failFrom();
    expect(names()).not.toContain("4");

    const again = (await reopen()).threads;
    if (next === "a message") await again.run("hello", { thread, onEvent });
    else await again[next](thread, { onEvent });
    expect(names()).toEqual(["1", "2", "3", "4", "first"]);
    expect(JSON.stringify((await again.get(thread)).messages)).not.toContain("rm 1");
    expect(notices).toEqual(next === "undo" ? [] : [expect.stringContaining("is now finished")]);
  },
);

test("what the user saved during a call can be got back after an undo, and outlives the thread under its own name", async () => {
  const { threads, workspace, home, notices, onEvent } = await agentIn({ "文稿/论文.txt": "draft" });
  const paper = join(workspace, "文稿/论文.txt");
  const save = ({ type }) => type === "output" && writeFileSync(paper, "a day's work");
  await threads.run("$echo up; until grep -q work 文稿/论文.txt; do sleep 0.02; done", { thread, onEvent: save });
  await threads.rewind(thread, (await threads.undo(thread)).left);
  expect(readFileSync(paper, "utf8")).toBe("a day's work");

  await threads.undo(thread);
  await threads.delete(thread, { onEvent });
  const [, copy] = /are kept: (.*论文\.txt)$/.exec(notices[0]);
  expect([readFileSync(paper, "utf8"), readFileSync(copy, "utf8")]).toEqual(["draft", "a day's work"]);
  expect(readdirSync(join(home, "snapshots"))).toEqual([]);
});

test.skipIf(process.platform === "win32")(
  "an undo names a job that lives on, with a command that stops it",
  async () => {
    const { send, reopen } = await agentIn();
    await send("$sleep 500 &");
    await send("$sleep 600 &");
    const { threads } = await reopen();
    const { running } = await threads.undo(thread, { dryRun: true });
    expect(running).toMatchObject([{ command: "sleep 600 &" }]);
    execFileSync("sh", ["-c", running[0].stop]);
    await expect.poll(async () => (await threads.undo(thread, { dryRun: true })).running).toEqual([]);
  },
);
