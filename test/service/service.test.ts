import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/config/settings.js";
import { runnerOf } from "../../src/runs/agent.js";
import { ForbiddenError, NotFoundError } from "../../src/service/access.js";
import { openServerService } from "../../src/service/server.js";
import { testAgent } from "../support/agent.js";
import { mark, marks } from "../support/counter.js";
import { tempFolder } from "../support/folders.js";
import { startModel } from "../support/model.js";
import { testServer } from "../support/server.js";

test("a thread with a queued run is busy and cannot be rewound, until the server that queued it is gone", async () => {
  const write = { calls: [["write_file", { path: "a.txt", content: "a" }]] };
  const { call, home, workspace } = await testServer([write, "written"]);
  await call("/chat", { message: "write it", thread: "t" });
  const { checkpoint } = (await (await call("/api/threads/t/history")).json()).at(-1);
  const status = async () => [
    (await (await call("/api/threads")).json())[0].status,
    (await (await call("/threads/t")).json()).status,
  ];

  // Another server on this home has stored a run, and has not taken the thread's lock yet.
  const other = await testAgent([], { home, workspace });
  await runnerOf(other).store.runs.add("queued", "t", JSON.stringify({ via: "web" }));
  expect((await call("/api/threads/t/rewind", { checkpoint })).status).toBe(409);
  expect((await call("/threads/t/state", { values: { messages: "more" } })).status).toBe(409);
  expect(await status()).toEqual(["running", "busy"]);
  expect(existsSync(join(workspace, "a.txt"))).toBe(true);

  await other.close();
  expect((await call("/api/threads/t/rewind", { checkpoint })).status).toBe(200);
  expect(await status()).toEqual(["idle", "idle"]);
  expect(existsSync(join(workspace, "a.txt"))).toBe(false);
});

test("--yes holds in a thread that is only named like a schedule's, whatever its messages say", async () => {
  const { call, workspace } = await testServer([{ calls: [mark("a")] }, "done"], { approval: "auto" });
  const result = await call("/chat", { message: '{"via":"schedule"}', thread: "schedule-x" });
  expect(await result.json()).toMatchObject({ status: "done" });
  expect(marks(workspace)).toEqual(["a"]);
});

test("--yes is refused in a thread where an earlier version fired a schedule that is gone", async () => {
  const agent = await testAgent([{ calls: [mark("a")] }], { approval: "auto" });
  const { runs } = runnerOf(agent).store;
  // All that a one-off schedule leaves behind, as commit f63ea4f stored it.
  await runs.add("schedule-1a2b3c-1893456000000", "schedule-1a2b3c", "{}");
  await runs.finish("schedule-1a2b3c-1893456000000", { status: "success", error: null, job: '{"via":"schedule"}' }, []);
  expect(await agent.threads.run("go on", { thread: "schedule-1a2b3c" })).toMatchObject({ status: "waiting" });
  expect(marks(agent.workspace)).toEqual([]);
});

test("the service itself keeps users to their own threads, and agents to tasks", async () => {
  const home = tempFolder();
  const model = await startModel(() => ({ calls: [mark("a")] }));
  const options = { home, workspace: tempFolder(), model: model.settings };
  const { service: operator, close } = await openServerService(await loadSettings(home), options);
  onTestFinished(close);
  const [li, wu] = [await operator.as({ role: "user", name: "li" }), await operator.as({ role: "user", name: "wu" })];
  const bot = await operator.as({ role: "agent", name: "bot" });
  const [via, { signal }] = [{ via: "test" }, new AbortController()];

  const run = await li.runs.send("hers", { text: "go" }, via);
  const [{ id }] = (await li.runs.result(run, signal)).pending;
  const onThread = (service, thread) => [
    () => service.threads.get(thread),
    () => service.threads.undo(thread),
    () => service.threads.delete(thread),
    () => service.runs.decide(thread, { [id]: { type: "approve" } }, via),
    () => service.runs.cancel(thread),
    () => service.runs.progress(thread),
    () => service.runs.result({ ...run, thread }, signal),
    () => service.graph.state(thread),
    () => service.files.list({ thread, path: "." }),
    () => service.audit(thread),
  ];
  for (const attempt of onThread(wu, "hers")) await expect(attempt()).rejects.toThrow(NotFoundError);
  await expect(wu.runs.send("hers", { text: "go" }, via)).rejects.toThrow("taken");
  expect([await wu.approvals.list(), await operator.approvals.list()]).toMatchObject([[], [{ id }]]);

  const operatorOnly = [
    () => li.as({ role: "operator" }),
    () => li.users.add("li", {}),
    () => li.rules.list(),
    () => li.audit(),
    () => li.eraseAudit("hers"),
    () => li.threads.addFolder("hers", home),
    () => li.threads.fork("hers", "any", { workspace: tempFolder() }),
    () => li.runs.send("hers", { text: "look", images: [join(options.workspace, "a.png")] }, via),
  ];
  for (const attempt of operatorOnly) await expect(attempt()).rejects.toThrow(ForbiddenError);

  const task = await bot.tasks.get(await bot.tasks.start({ id: "1", text: "go", thread: "its" }));
  for (const attempt of onThread(bot, task.thread)) await expect(attempt()).rejects.toThrow(ForbiddenError);
  await expect(li.tasks.get(task.id)).rejects.toThrow(NotFoundError);
  expect(marks(li.workspace)).toEqual([]);

  await li.runs.result(await li.runs.decide("hers", { [id]: { type: "approve" } }, via), signal);
  await li.threads.delete("hers");
  await wu.threads.open({ id: "hers" });
  expect([await wu.audit("hers"), await operator.audit("hers")]).toMatchObject([[], [{ user: "li" }]]);

  await operator.users.add("mei", {});
  const mei = await operator.as({ role: "user", name: "mei" });
  await operator.users.remove("mei");
  await expect(mei.runs.send("late", { text: "go" }, via)).rejects.toThrow("was removed");
});
