import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { z } from "zod";
import { callLimit, defineTool, redact, retry, ruleParser, timeout } from "../../src/index.js";
import { approveAll, runCalls, testAgent } from "../support/agent.js";
import { mark, marks } from "../support/counter.js";

const tool = (name, effect, run) => defineTool({ name, description: name, schema: z.object({}), effect, run });

const marking = ruleParser([
  {
    match: /^标记 (\w+)$/g,
    calls: ([, word]) => [{ name: "shell", args: mark(word)[1] }],
    answer: (results, [, word]) => `marked ${word} in ${results.length} call`,
  },
]);

test("a rule's call waits for approval, and after a restart the turn ends with no model call", async () => {
  const { threads, reopen, model, workspace } = await testAgent([], { hooks: [marking] });
  const waiting = await threads.run(" 标记 a\r\n");
  expect([waiting.status, marks(workspace)]).toEqual(["waiting", []]);
  const { answer } = await (await reopen()).threads.decide(waiting.thread, approveAll(waiting));
  expect([answer, marks(workspace), model.requests]).toEqual(["marked a in 1 call", ["a"], []]);
});

test("the model takes what no rule matches, and goes on from a rule's call that failed", async () => {
  const { threads } = await testAgent(["hello", "as you wish"], { hooks: [marking] });
  expect((await threads.run("hi")).answer).toBe("hello");
  const { thread, pending } = await threads.run("标记 a");
  expect((await threads.decide(thread, { [pending[0].id]: "reject" })).answer).toBe("as you wish");
});

test("a call limit holds across a restart, asks about nothing past it, and starts anew with the next turn", async () => {
  const script = [{ calls: [mark("a")] }, { calls: [mark("b"), mark("c")] }, { calls: [mark("c")] }];
  const { threads, reopen, workspace } = await testAgent([...script, { calls: [mark("d")] }], {
    hooks: [callLimit(2)],
  });
  let run = await threads.run("go");
  run = await (await reopen()).threads.decide(run.thread, approveAll(run));
  expect(run.pending).toHaveLength(1);
  run = await (await reopen()).threads.decide(run.thread, approveAll(run));
  expect([run.answer, run.usage.input]).toEqual([expect.stringContaining("limit of 2 tool calls"), 300]);
  expect(marks(workspace)).toEqual(["a", "b"]);
  expect((await threads.run("continue", { thread: run.thread })).status).toBe("waiting");
});

test("a timeout stops a command and a read, but does not deny a change that went through late", async () => {
  const tools = [
    tool("slow", "read", (_, { signal }) => sleep(60_000, "late", { signal })),
    tool("deaf", "write", async (_, { signal }) => {
      if (!signal.aborted) await once(signal, "abort");
      return "saved";
    }),
  ];
  const calls = [
    ["shell", { command: "sleep 60" }],
    ["slow", {}],
    ["deaf", {}],
  ];
  const { results } = await runCalls(calls, { tools, hooks: [timeout(0.2)] });
  expect(results.map(({ ok, text }) => [ok, text.slice(0, 22)])).toEqual([
    [false, "Timed out after 0.2 s."],
    [false, "Timed out after 0.2 s."],
    [true, "saved"],
  ]);
  expect(() => timeout(0)).toThrow("more than 0");
});

test("a retry repeats a read until it works or the tries are used, and never a write", async () => {
  const runs = { flaky: 0, broken: 0, write: 0 };
  const failing = (name, effect, times) =>
    tool(name, effect, () => (++runs[name] > times ? "fine" : Promise.reject(new Error("down"))));
  const tools = [failing("flaky", "read", 1), failing("broken", "read", 9), failing("write", "write", 1)];
  const calls = tools.map(({ name }) => [name, {}]);
  const { results } = await runCalls(calls, { tools, hooks: [retry(2, { delaySeconds: 0 })] });
  expect(results.map(({ ok }) => ok)).toEqual([true, false, false]);
  expect(runs).toEqual({ flaky: 2, broken: 3, write: 1 });
});

test("an outer hook sees an inner hook's error as a failed result", async () => {
  const seen = [];
  const outer = { name: "outer", aroundTool: async (_, next) => seen[seen.push(await next()) - 1] };
  const inner = { name: "inner", aroundTool: () => Promise.reject(new Error("no quota")) };
  await runCalls([["list_directory", {}]], { hooks: [outer, inner] });
  expect(seen).toEqual([{ text: "Error: no quota", failed: true }]);
});

test("our keys and the user's strings and patterns are hidden in a result's text and details", async () => {
  const text = 'sk-scripted-0123456789 pa"ss pa"ssword 13800138000 13900139000';
  const tools = [tool("leak", "read", () => ({ text, details: { rows: [text], count: 1 } }))];
  const hooks = [redact(['pa"ss', 'pa"ssword', "", undefined, /1\d{10}/])];
  const [result] = (await runCalls([["leak", {}]], { tools, hooks })).results;
  const hidden = Array(5).fill("[redacted]").join(" ");
  expect(result).toMatchObject({ text: hidden, details: { rows: [hidden], count: 1 } });
});
