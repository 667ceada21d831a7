import { readdirSync, truncateSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { sequence } from "../../src/index.js";
import { approveAll, testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { testServer } from "../support/server.js";
import { storeOf } from "../support/store.js";

const shell = (command: string) => ({ calls: [["shell", { command }]] });
const write = (path: string) => ({ calls: [["write_file", { path, content: "new" }]] });
const listed = ({ changes }, workspace: string) =>
  changes.map(({ change, path, folder }) => `${change} ${relative(workspace, path)}${folder ? "/" : ""}`);

test("changes are the turn's net effect so far, without folders that hold files, less what was taken back", async () => {
  const workspace = tempFolder({ "a.txt": "a", "b.txt": "b", "video.mp4": "" });
  truncateSync(join(workspace, "video.mp4"), 60 * 2 ** 20);
  const sort = shell("mkdir -p docs/old empty; mv a.txt docs/old; rm b.txt scratch; echo x >> video.mp4");
  const script = [write("scratch"), sort, write("c.txt"), shell("true"), "Sorted.", "Hello."];
  const { threads } = await testAgent(script, { workspace });
  const first = await threads.run("sort");
  const { thread } = first;
  expect(first.changes).toEqual([{ path: join(workspace, "scratch"), change: "created" }]);
  const second = await threads.decide(thread, approveAll(first));
  const rest = ["created c.txt", "moved docs/old/a.txt", "created empty/", "changed video.mp4"];
  expect(listed(second, workspace)).toEqual(["deleted b.txt", ...rest]);

  const turn = (await threads.get(thread)).messages[0].id;
  await threads.undo(thread, { only: ["b.txt"], turn });
  const last = await threads.decide(thread, approveAll(await threads.get(thread)));
  expect([last.status, listed(last, workspace)]).toEqual(["done", rest]);
  expect((await threads.run("hello", { thread })).changes).toEqual([]);
  await expect(threads.undo(thread, { turn })).rejects.toThrow("no longer the thread's last");
});

test("a cancelled call's changes count, and so do those of a workflow's member that waits or fails", async () => {
  const script = [shell("echo a > a; echo started; sleep 60"), write("b"), shell("echo c > c"), { status: 400 }];
  const agent = await testAgent(script);
  const { threads, workspace } = agent;
  const asked = await threads.run("go");
  const stop = new AbortController();
  const onEvent = ({ type }) => type === "output" && stop.abort();
  const cancelled = await threads.decide(asked.thread, approveAll(asked), { signal: stop.signal, onEvent });
  expect([cancelled.status, listed(cancelled, workspace)]).toEqual(["cancelled", ["created a"]]);

  const workflow = sequence([agent]).threads;
  const waiting = await workflow.run("go");
  expect([waiting.status, listed(waiting, workspace)]).toEqual(["waiting", ["created b"]]);
  const failed = await workflow.decide(waiting.thread, approveAll(waiting));
  expect([failed.status, listed(failed, workspace)]).toEqual(["failed", ["created b", "created c"]]);
});

test("a program gets the changes from /chat, undoes that turn only once, and is not taken for the page", async () => {
  const { call, workspace, home } = await testServer([write("a"), "One.", write("b"), "Two."]);
  const json = async (path: string, body?: object) => (await call(path, body)).json();
  expect(listed(await json("/chat", { message: "one", thread: "t" }), workspace)).toEqual(["created a"]);
  const { run } = await json("/api/threads/t/messages", { message: "two" });
  await json(`/threads/t/runs/${run}/join`);
  expect(await (await storeOf(home)).audit.ofThreads()).toMatchObject([{ via: "api" }, { via: "api" }]);
  const { turn } = await json("/api/threads/t/review");
  expect((await json("/api/threads/t/undo", { turn })).restored).toHaveLength(1);
  expect((await json("/api/threads/t/undo", { turn })).message).toContain("no longer the thread's last");
  expect(readdirSync(workspace)).toEqual(["a"]);
});
