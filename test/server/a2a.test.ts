import { StreamResponse } from "@a2a-js/sdk";
import { TaskNotCancelableError, TaskNotFoundError } from "@a2a-js/sdk/errors";
import { expect, test, vi } from "vitest";
import { mark, marks } from "../support/counter.js";
import { gate } from "../support/gate.js";
import { testServer } from "../support/server.js";
import { a2aServer, clientOf, decisionsFor, pendingOf, requestOf } from "./a2a.js";

const inState = (state: string) => ({ status: { state: `TASK_STATE_${state}` } });
const answered = (text: string) => ({ ...inState("COMPLETED"), artifacts: [{ parts: [{ text }] }] });
const marking = [{ calls: [mark("a")] }, "done"];

async function collect(stream: AsyncIterable<StreamResponse>) {
  const events = [];
  for await (const event of stream) events.push(StreamResponse.toJSON(event));
  return events;
}

test("nothing is published unless the settings say so, and nothing without a token", async () => {
  const plain = await testServer([]);
  expect((await plain.call("/.well-known/agent-card.json")).status).toBe(404);
  expect((await plain.call("/a2a", {})).status).toBe(404);
  const { url } = await a2aServer([]);
  await expect(clientOf(url, "wrong")).rejects.toThrow("401");
  expect((await fetch(`${url}/a2a`, { method: "POST", body: "{}" })).status).toBe(401);
});

test("the official client completes a task, and the next one in its context remembers it", async () => {
  const { operator, model } = await a2aServer(["Hello, Ann.", "You are Ann."]);
  const { send, get } = await operator();
  const first = await send("I am Ann");
  expect(first).toMatchObject(answered("Hello, Ann."));
  const second = await send({ data: { question: "who?" } }, { contextId: first.contextId });
  expect(second).toMatchObject({ ...answered("You are Ann."), contextId: first.contextId });
  expect(JSON.stringify(model.requests[1].messages)).toMatch(/I am Ann.*who\?/);
  expect(await get(first)).toEqual(first);
});

test("a streamed task sends its answer in pieces, which replace the words before a call", async () => {
  const answer = "The folder holds nothing at all.";
  const { operator } = await a2aServer([
    { text: "Let me look.", calls: [["list_directory", {}]], delayMs: 200 },
    answer,
  ]);
  const events = await collect((await operator()).client.sendMessageStream(requestOf("look")));
  expect(events[0]).toHaveProperty("task.id");
  expect(events.at(-1).statusUpdate).toMatchObject(inState("COMPLETED"));
  expect(JSON.stringify(events)).toContain("Calling list_directory");
  const updates = events.flatMap(({ artifactUpdate }) => artifactUpdate ?? []);
  expect(updates.pop()).toMatchObject({ lastChunk: true, artifact: { parts: [{ text: answer }] } });
  expect(updates.length).toBeGreaterThan(2);
  expect(updates.reduce((text, { append, artifact }) => (append ? text : "") + artifact.parts[0].text, "")).toBe(
    answer,
  );
});

test("a pending approval is input-required, and a person's token runs the command once", async () => {
  const ann = await (await a2aServer(marking)).user("ann");
  const task = await ann.send("go");
  expect(task).toMatchObject(inState("INPUT_REQUIRED"));
  expect(pendingOf(task)).toMatchObject([{ name: "shell", args: mark("a")[1] }]);
  await expect(ann.send("yes, approve", { taskId: task.id })).rejects.toThrow("Words do not answer");
  await expect(ann.send(decisionsFor(task, "approve"))).rejects.toThrow("need the taskId");
  await expect(ann.send({ data: { decisions: { old: "approve" } } }, { taskId: task.id })).rejects.toThrow(
    "not waiting",
  );
  expect(marks(ann.workspace)).toEqual([]);

  await Promise.allSettled([ann.answer(task, "approve"), ann.answer(task, "approve")]);
  expect(await ann.get(task)).toMatchObject({ ...answered("done"), id: task.id });
  await expect(ann.answer(task, "approve")).rejects.toThrow("takes no message");
  expect(marks(ann.workspace)).toEqual(["a"]);
});

test("a stream ends at an approval, and a streamed rejection carries its reason to the model", async () => {
  const { operator, model, workspace } = await a2aServer(marking);
  const { client } = await operator();
  const { statusUpdate: waiting } = (await collect(client.sendMessageStream(requestOf("go")))).at(-1);
  expect(waiting).toMatchObject(inState("INPUT_REQUIRED"));
  const no = requestOf(decisionsFor(waiting, { type: "reject", message: "not today" }), { taskId: waiting.taskId });
  expect((await collect(client.sendMessageStream(no))).at(-1).statusUpdate).toMatchObject(inState("COMPLETED"));
  expect(model.requests[1].messages.at(-1).content).toContain("not today");
  expect(marks(workspace)).toEqual([]);
});

test("an agent's token answers no approval, and its task goes on once the operator does", async () => {
  const { user, call } = await a2aServer(marking);
  const bot = await user("bot", { agent: true });
  const task = await bot.send("go");
  await expect(bot.answer(task, "approve")).rejects.toThrow("Only a person's token");
  const [path, { data }] = [`/api/threads/${task.contextId}/decisions`, decisionsFor(task, "approve")];
  expect((await call(path, data, { headers: { "x-api-key": bot.token } })).status).toBe(403);
  expect(await bot.get(task)).toEqual(task);
  expect(marks(bot.workspace)).toEqual([]);

  expect((await call(path, data)).status).toBe(200);
  await expect.poll(() => bot.get(task)).toMatchObject(answered("done"));
  expect(marks(bot.workspace)).toEqual(["a"]);
});

test("a message that is sent again is one task", async () => {
  const { operator, model } = await a2aServer([{ text: "once", delayMs: 200 }]);
  const { send } = await operator();
  const again = () => send("go", { messageId: "m1" });
  const [first, ...others] = [...(await Promise.all([again(), again()])), await again()];
  expect(first).toMatchObject(answered("once"));
  expect(others).toEqual([first, first]);
  expect(model.requests).toHaveLength(1);
});

test("cancel stops a working task, and its context takes the next one", async () => {
  const { operator, model } = await a2aServer([{ text: "Thinking", end: "hang" }, "next"]);
  const { start, send, get, cancel } = await operator();
  const task = await start("go");
  await expect.poll(() => model.requests).toHaveLength(1);
  expect(await get(task)).toMatchObject(inState("WORKING"));
  expect(await cancel(task)).toMatchObject(inState("CANCELED"));
  const next = await send("again", { contextId: task.contextId });
  expect(next).toMatchObject(answered("next"));
  expect(await get(task)).toMatchObject(inState("CANCELED"));
  await expect(cancel(next)).rejects.toThrow(TaskNotCancelableError);
});

test("cancel withdraws a waiting task's requests, so that nobody can approve them", async () => {
  const { user, call, model } = await a2aServer(marking);
  const bot = await user("bot", { agent: true });
  const task = await bot.send("go");
  expect(await bot.cancel(task)).toMatchObject(inState("CANCELED"));
  expect((await call(`/api/threads/${task.contextId}/decisions`, decisionsFor(task, "approve").data)).status).toBe(409);
  expect(marks(bot.workspace)).toEqual([]);
  expect(model.requests).toHaveLength(1);
});

test("a new task in the same context cancels the one that waits", async () => {
  const { operator, workspace } = await a2aServer(marking);
  const { send, get, answer } = await operator();
  const task = await send("go");
  expect(await send("never mind", { contextId: task.contextId })).toMatchObject(answered("done"));
  expect(await get(task)).toMatchObject(inState("CANCELED"));
  await expect(answer(task, "approve")).rejects.toThrow("takes no message");
  expect(marks(workspace)).toEqual([]);
});

test("a task outlives restarts, while it works and while it waits", async () => {
  let restarted = false;
  const { operator, restart, model, workspace } = await a2aServer(async ({ messages }) => {
    await vi.waitUntil(() => restarted, 30_000);
    return marking[messages.at(-1).role === "user" ? 0 : 1];
  });
  const { start, get, answer } = await operator();
  const started = await start("go");
  await expect.poll(() => model.requests).toHaveLength(1);
  await restart();
  restarted = true;
  await expect.poll(() => get(started)).toMatchObject(inState("INPUT_REQUIRED"));
  const task = await get(started);
  await restart();
  await expect.poll(() => get(task)).toEqual(task);
  expect(await answer(task, "approve")).toMatchObject(answered("done"));
  expect(marks(workspace)).toEqual(["a"]);
});

test("a client that comes back can follow a task to its end", async () => {
  const following = gate();
  const { operator } = await a2aServer(() => following.opened.then(() => "late"));
  const { client, start } = await operator();
  const { id } = await start("go");
  const follow = () => client.resubscribeTask({ id, tenant: "" });
  const events = follow();
  await events.next();
  following.open();
  expect((await collect(events)).at(-1).statusUpdate).toMatchObject(inState("COMPLETED"));
  await expect(collect(follow())).rejects.toThrow("has ended");
});

test("another user's task does not exist", async () => {
  const { user } = await a2aServer([{ calls: [mark("a")] }, "Bo's own"]);
  const [ann, bo] = [await user("ann"), await user("bo")];
  const task = await ann.send("go", { messageId: "m1" });
  await expect(bo.get(task)).rejects.toThrow(TaskNotFoundError);
  await expect(bo.cancel(task)).rejects.toThrow(TaskNotFoundError);
  await expect(bo.answer(task, "approve")).rejects.toThrow(TaskNotFoundError);
  await expect(collect(bo.client.resubscribeTask({ id: task.id, tenant: "" }))).rejects.toThrow("no task");
  await expect(bo.send("mine", { contextId: task.contextId })).rejects.toThrow("is taken");
  expect(await bo.send("go", { messageId: "m1" })).toMatchObject(answered("Bo's own"));
  expect(await ann.get(task)).toEqual(task);
  expect(marks(ann.workspace)).toEqual([]);
});

test("a model's failure fails the task, with the reason", async () => {
  const { operator } = await a2aServer([{ status: 400, body: { error: { message: "No such model." } } }]);
  const task = await (await operator()).send("go");
  expect(task).toMatchObject(inState("FAILED"));
  expect(task.status.message.parts[0].text).toContain("No such model.");
});

test("what is not supported is refused, and starts nothing", async () => {
  const { operator, call, model, url } = await a2aServer([]);
  const { send } = await operator();
  await expect(send(" ")).rejects.toThrow("empty");
  await expect(send({ url: `${url}/ok` })).rejects.toThrow("not files");
  await expect(send("go", { role: "ROLE_AGENT" })).rejects.toThrow("ROLE_USER");
  await expect(send("go", {}, { taskPushNotificationConfig: { url: `${url}/ok` } })).rejects.toThrow(/push/i);
  const errorOf = async (body: string) => (await (await call("/a2a", {}, { body })).json()).error;
  expect(await errorOf("{")).toMatchObject({ code: -32700 });
  // A request without the version header is one of A2A 0.3.
  expect((await errorOf('{"jsonrpc":"2.0","id":1,"method":"message/send"}')).message).toContain("0.3");
  expect(await (await call("/api/threads")).json()).toEqual([]);
  expect(model.requests).toEqual([]);
});
