import { AIMessage, HumanMessage, SystemMessage, ToolMessage } from "@langchain/core/messages";
import { FakeListChatModel } from "@langchain/core/utils/testing";
import { ChatOpenAICompletions } from "@langchain/openai";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import type { AgentOptions } from "../../src/index.js";
import { approveAll, testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { type Reply, startModel } from "../support/model.js";

/** An agent with one tool, `note`, which records what it was called with. */
async function noting(script: Reply[], options: AgentOptions = {}, effect: "read" | "execute" = "read") {
  const ran: unknown[] = [];
  const run = ({ path = "none" }) => `noted ${ran.push(path) && path}`;
  const note = {
    name: "note",
    description: "Notes a path.",
    schema: z.object({ path: z.string().optional() }),
    effect,
    run,
  };
  const agent = await testAgent(script, { builtinTools: [], tools: [note], ...options });
  const sent = (role: string) => agent.model.requests.at(-1).messages.filter((message) => message.role === role);
  return { ...agent, ran, sent };
}

const piece = (call: object, name: string | undefined, args: string) => ({
  tool_calls: [{ ...call, function: { name, arguments: args } }],
});
const thread = { configurable: { thread_id: "t" } };

describe("a call that cannot be trusted does not run, and the model is told why", () => {
  test.each<[string, Reply, RegExp]>([
    ["cut, with finish reason length", { calls: [["note", '{"path":"docs/old']], finish: "length" }, /cut off.*less/],
    ["cut, with finish reason stop", { calls: [["note", '{"path":"docs/old']], finish: "stop" }, /cut off/],
    ["cut, with the stream closed", { calls: [["note", '{"path":"a}b"']], end: "close" }, /cut off/],
    ["cut before its arguments", { calls: [["note", ""]], finish: "length" }, /cut off/],
    ["not JSON", { calls: [["note", "{path: 'a'}"]] }, /not a JSON object/],
    ["not an object", { calls: [["note", '["a"]']] }, /not a JSON object/],
    ["against the schema", { calls: [["note", { path: 1 }]] }, /path/],
    ["of an unknown tool with a name that providers refuse", { calls: [["functions.删除", {}]] }, /note/],
  ])("%s", async (_, reply, told) => {
    const { threads, ran, sent } = await noting([reply, "done"]);
    expect(await threads.run("go")).toMatchObject({ status: "done", answer: "done" });
    expect(ran).toEqual([]);
    expect(sent("tool")).toMatchObject([{ content: expect.stringMatching(told) }]);
  });
});

test("empty arguments are an empty object", async () => {
  const { threads, ran } = await noting([{ calls: [["note", ""]] }, "done"]);
  await threads.run("go");
  expect(ran).toEqual(["none"]);
});

describe("both calls run whole, from a stream with no role that finishes with stop", () => {
  const [open, a, b] = ['{"path":', '"a"}', '"b"}'];
  const twice = (first: object, second: object, later: object, name?: string) => [
    piece(first, "note", open),
    piece({ ...first, ...later }, name, a),
    piece(second, "note", open),
    piece({ ...second, ...later }, name, b),
  ];
  test.each([
    ["later pieces with an empty id and name", twice({ index: 0, id: "x" }, { index: 1, id: "y" }, { id: "" }, "")],
    ["the id and name in every piece", twice({ index: 0, id: "x" }, { index: 1, id: "y" }, {}, "note")],
    ["no ids", twice({ index: 0 }, { index: 1 }, {})],
    ["no indexes", twice({ id: "x" }, { id: "y" }, { id: undefined })],
    ["neither", twice({}, {}, {})],
    ["one index", twice({ index: 0, id: "x" }, { index: 0, id: "y" }, { id: null })],
    ["one id", twice({ index: 0, id: "x" }, { index: 1, id: "x" }, {})],
    [
      "interleaved pieces",
      [
        piece({ index: 0 }, "note", open),
        piece({ index: 1 }, "note", open),
        piece({ index: 0 }, "", a),
        piece({ index: 1 }, "", b),
      ],
    ],
  ])("%s", async (_, deltas) => {
    const { threads, ran } = await noting([{ deltas, finish: "stop" }, "done"]);
    expect(await threads.run("go")).toMatchObject({ answer: "done" });
    expect(ran).toEqual(["a", "b"]);
  });
});

test("two rounds with the same ids both stay, and each needs its own approval", async () => {
  const reply = { deltas: [piece({ index: 0, id: "shell:0" }, "note", '{"path":"a"}')] };
  const { threads, ran, sent } = await noting([reply, reply, "done"], {}, "execute");
  const first = await threads.run("go");
  const second = await threads.decide(first.thread, approveAll(first));
  expect([second.status, ran]).toEqual(["waiting", ["a"]]);
  expect(await threads.decide(first.thread, approveAll(second))).toMatchObject({ answer: "done" });
  expect(ran).toEqual(["a", "a"]);
  expect(sent("assistant")).toHaveLength(2);
});

test("reasoning goes back to its provider after a restart, and to no other", async () => {
  const extra_content = { google: { thought_signature: "c2ln" } };
  const text = { type: "reasoning.text", index: 0 };
  const sealed = { type: "reasoning.encrypted", index: 0, data: "ZGF0YQ" };
  const deltas = [
    { reasoning_content: "先想", reasoning_details: [{ ...text, text: "先想" }] },
    { reasoning_content: "一想", reasoning_details: [{ ...text, text: "一想", signature: "s" }, sealed] },
    piece({ index: 0, id: "x", extra_content }, "note", "{}"),
  ];
  const { threads, close, reopen, sent } = await noting([{ deltas }, "done"], {}, "execute");
  const events = [];
  const run = await threads.run("go", { onEvent: (event) => events.push(event) });
  expect(events.filter(({ type }) => type === "reasoning").map(({ text }) => text)).toEqual(["先想", "一想"]);
  await close();
  await (await reopen()).threads.decide(run.thread, approveAll(run));
  expect(sent("assistant")).toMatchObject([
    {
      reasoning_content: "先想一想",
      reasoning_details: [{ ...text, text: "先想一想", signature: "s" }, sealed],
      tool_calls: [{ extra_content }],
    },
  ]);

  const other = await startModel(["hello"]);
  const moved = await reopen({ model: other.settings });
  expect(await moved.threads.run("again", { thread: run.thread })).toMatchObject({ answer: "hello" });
  expect(JSON.stringify(other.requests)).not.toMatch(/reasoning_|extra_content/);
});

test.each([
  ["deepseek", { reasoning_content: " " }],
  [
    "gemini",
    { tool_calls: [{ extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } }] },
  ],
])("%s gets what it demands with calls that another provider made", async (provider, expected) => {
  const model = await startModel(["done"]);
  const home = tempFolder({ "config.yaml": JSON.stringify({ model: { provider, ...model.settings } }) });
  const { graph } = await testAgent([], { home, model: undefined });
  const messages = [
    new HumanMessage("go"),
    new AIMessage({
      content: [{ type: "thinking", thinking: "hm" }],
      tool_calls: [{ id: "x", name: "note", args: {} }],
    }),
    new ToolMessage({ content: "", tool_call_id: "x" }),
    new SystemMessage("Be brief."),
  ];
  await graph.invoke({ messages }, thread);
  expect(model.requests[0].messages[2]).toMatchObject({ content: "", ...expected });
});

test("half an emoji is never sent, whoever wrote it", async () => {
  const half = "😀"[0];
  const reply = { text: half, reasoning: half, calls: [["note", { path: half }]] } as Reply;
  const { threads, sent } = await noting([reply, "done"], { systemPrompt: half });
  expect(await threads.run(half)).toMatchObject({ answer: "done" });
  expect(sent("tool")[0].content).toBe("noted \ufffd");
});

test("a request holds only the options that were set", async () => {
  const { model, threads, reopen } = await testAgent(["a", "b"], { builtinTools: [] });
  await threads.run("go");
  expect(Object.keys(model.requests[0]).sort()).toEqual(["messages", "model", "stream", "stream_options"]);
  const tuned = await reopen({ model: { ...model.settings, temperature: 0, maxTokens: 9, extraBody: { top_k: 2 } } });
  await tuned.threads.run("go");
  expect(model.requests[1]).toMatchObject({ temperature: 0, max_tokens: 9, top_k: 2 });
});

test.each([{ prompt_tokens_details: { cached_tokens: 4 } }, { prompt_cache_hit_tokens: 4 }, { cached_tokens: 4 }])(
  "cached tokens are counted from %j",
  async (cached) => {
    const { threads } = await noting([{ text: "hi", usage: { prompt_tokens: 9, completion_tokens: 2, ...cached } }]);
    expect((await threads.run("go")).usage).toEqual({ input: 9, cached: 4, output: 2 });
  },
);

function langChainModel({ name, baseURL, apiKey }: { name: string; baseURL: string; apiKey: string }) {
  return new ChatOpenAICompletions({ model: name, apiKey, configuration: { baseURL }, maxRetries: 0 });
}

test.each([
  ["an endpoint", (settings) => settings],
  ["a LangChain model", langChainModel],
])("the chunks of %s in the messages stream add up to the stored replies", async (_, modelOf) => {
  const calls: Reply = {
    text: "Let me look at that.",
    calls: [
      ["note", { path: "a" }],
      ["note", '{"path":"docs/old'],
    ],
  };
  const { settings } = await startModel([calls, "It is a long answer."]);
  const { graph, ran } = await noting([], { model: modelOf(settings) });
  const streamed = new Map();
  let chunks = 0;
  for await (const [chunk] of await graph.stream({ messages: ["go"] }, { ...thread, streamMode: "messages" })) {
    if (chunk.type !== "ai") continue;
    chunks++;
    streamed.set(chunk.id, streamed.get(chunk.id)?.concat(chunk) ?? chunk);
  }
  const stored = (await graph.getState(thread)).values.messages.filter(({ type }) => type === "ai");
  const gist = ({ id, text, tool_calls }) => ({ id, text, calls: tool_calls.map(({ id, args }) => ({ id, args })) });
  expect([...streamed.values()].map(gist)).toEqual(stored.map(gist));
  expect(stored.map(({ text }) => text)).toEqual(["Let me look at that.", "It is a long answer."]);
  expect(chunks).toBeGreaterThan(4);
  expect(ran).toEqual(["a"]);
});

test("a LangChain model that does not stream, and repeats its ids, works too", async () => {
  const call = () =>
    new AIMessage({ id: "same", content: "", tool_calls: [{ id: "x", name: "note", args: { path: "a" } }] });
  const replies = [call(), call(), new AIMessage({ id: "same", content: "done" })];
  class Whole extends FakeListChatModel {
    override disableStreaming = true;
    override bindTools = () => this as never;
    override _generate = async () => ({ generations: [{ text: "", message: replies.shift() }] });
  }
  const { threads, ran } = await noting([], { model: new Whole({ responses: [] }) });
  expect(await threads.run("go")).toMatchObject({ answer: "done" });
  expect(ran).toEqual(["a", "a"]);
});
