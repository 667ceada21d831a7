import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "@langchain/langgraph";
import { expect, test } from "vitest";
import { ThreadBusyError } from "../../src/index.js";
import { approveAll, testAgent } from "../support/agent.js";
import { mark, marks } from "../support/counter.js";

const config = { configurable: { thread_id: "t1" } };
const input = { messages: [{ role: "user", content: "go" }] };
const results = (request) => request.messages.filter(({ role }) => role === "tool").map(({ content }) => content);

test("each call of a reply is approved, edited or rejected by itself", async () => {
  const { threads, model, workspace } = await testAgent([{ calls: [mark("a"), mark("b"), mark("c")] }, "done"]);
  const { thread, pending } = await threads.run("go");
  const run = await threads.decide(thread, {
    [pending[0].id]: "approve",
    [pending[1].id]: { type: "edit", editedAction: { name: "shell", args: mark("edited")[1] } },
    [pending[2].id]: { type: "reject", message: "not c" },
  });
  expect(run).toEqual({
    thread,
    changes: [{ path: expect.stringMatching(/runs\.txt$/), change: "created" }],
    status: "done",
    answer: "done",
    pending: [],
    usage: { input: 200, cached: 0, output: 20 },
  });
  expect(marks(workspace)).toEqual(["a", "edited"]);
  expect(results(model.requests[1]).slice(1)).toEqual([
    expect.stringContaining("The user edited"),
    expect.stringContaining("not c"),
  ]);
  expect(JSON.stringify(model.requests[1])).not.toContain("echo b");
});

test("requests can be answered one at a time, across restarts", async () => {
  const { threads, reopen, workspace } = await testAgent([{ calls: [mark("a"), mark("b")] }, "done"]);
  const { thread, pending } = await threads.run("go");
  expect((await threads.decide(thread, { [pending[1].id]: "approve" })).pending).toEqual([pending[0]]);
  expect(marks(workspace)).toEqual([]);
  expect((await (await reopen()).threads.decide(thread, { [pending[0].id]: "reject" })).status).toBe("done");
  expect(marks(workspace)).toEqual(["b"]);
});

test("a late decision cannot approve a later call", async () => {
  const { threads, workspace } = await testAgent([{ calls: [mark("a")] }, { calls: [mark("a")] }]);
  const first = await threads.run("go");
  await threads.decide(first.thread, approveAll(first));
  await expect(threads.decide(first.thread, approveAll(first))).rejects.toThrow("is not waiting");
  expect(marks(workspace)).toEqual(["a"]);
});

test("resume answers nothing", async () => {
  const { threads, workspace } = await testAgent([{ calls: [mark("a")] }]);
  const first = await threads.run("go");
  expect(await threads.resume(first.thread)).toEqual(first);
  expect(await threads.list()).toMatchObject([{ thread: first.thread, title: "go", status: "waiting", workspace }]);
  expect(marks(workspace)).toEqual([]);
});

test.for(["threads", "graph"])("a new message through %s rejects what was pending and goes on", async (door) => {
  const { threads, graph, model, workspace } = await testAgent([{ calls: [mark("a")] }, "as you wish"]);
  await graph.invoke(input, config);
  if (door === "graph") await graph.invoke({ messages: [{ role: "user", content: "never mind" }] }, config);
  else await threads.run("never mind", { thread: "t1" });
  const { messages, status } = await threads.get("t1");
  expect(messages.map(({ type }) => type)).toEqual(["human", "ai", "tool", "human", "ai"]);
  expect(status).toBe("idle");
  expect(results(model.requests[1])).toEqual([expect.stringContaining("Rejected")]);
  expect(marks(workspace)).toEqual([]);
});

test.for([["yes"], [true], [{ decisions: [] }], [{ decisions: [{ type: "sure" }] }]])(
  "the unreadable answer %j is a no",
  async ([resume]) => {
    const { graph, workspace } = await testAgent([{ calls: [mark("a")] }, "done"]);
    await graph.invoke(input, config);
    const { messages } = await graph.invoke(new Command({ resume }), config);
    expect(messages[2].text).toContain("rejected");
    expect(marks(workspace)).toEqual([]);
  },
);

test("control characters cannot disguise a request", async () => {
  const command = "rm -rf x\r\u001b[2Kecho \u202eharmless";
  const { threads } = await testAgent([{ calls: [["shell", { command, purpose: "\u001b[8m" }]] }]);
  const [{ description }] = (await threads.run("go")).pending;
  expect(description).toContain("rm -rf x\\u{d}\\u{1b}[2Kecho \\u{202e}harmless");
  expect(description).not.toContain("\u001b");
});

test("editing the state forges no approval", async () => {
  const { graph, workspace } = await testAgent([{ calls: [mark("a")] }]);
  const { messages } = await graph.invoke(input, config);
  const { id } = messages[1].tool_calls[0];
  await graph.updateState(config, { requests: [], answers: { [id]: { grant: id } } }, "approval");
  expect((await graph.invoke(null, config)).__interrupt__).toHaveLength(1);

  messages[1].tool_calls[0].args = mark("swapped")[1];
  const { __interrupt__ } = await graph.invoke(new Command({ resume: "approve", update: { messages } }), config);
  expect(__interrupt__[0].value.actionRequests[0].description).toContain("swapped");
  expect(marks(workspace)).toEqual([]);
});

test("two agents that answer at once run the call once", async () => {
  const slow = ["shell", { command: "until [ -e go ]; do sleep 0.02; done; echo a >> runs.txt" }];
  const { graph, reopen, workspace } = await testAgent([{ calls: [slow] }, "done", "done"]);
  await graph.invoke(input, config);
  const both = [graph, (await reopen()).graph].map((one) => one.invoke(new Command({ resume: "approve" }), config));
  // The call lasts until the other agent has been refused.
  await Promise.race(both).catch(() => writeFileSync(join(workspace, "go"), ""));
  const failures = (await Promise.allSettled(both)).flatMap(({ reason }) => reason ?? []);
  expect(failures).toEqual([expect.any(ThreadBusyError)]);
  expect(marks(workspace)).toEqual(["a"]);
});
