import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AIMessage, type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { describe, expect, test } from "vitest";
import { loadSettings } from "../../src/config/settings.js";
import { createModel } from "../../src/model/ask.js";
import { ChatEndpoint } from "../../src/model/endpoint.js";
import { faultOf } from "../../src/model/types.js";
import { approveAll, testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { type Reply, type Script, startModel } from "../support/model.js";
import { anthropicFormat } from "../support/model-anthropic.js";
import { responsesFormat } from "../support/model-responses.js";

const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const read = (path: string): [string, object] => ["read_file", { path }];
const refuse = (message: string, status = 400): Reply => ({
  status,
  headers: { "retry-after": "0" },
  body: { error: { message } },
});

/** `proof` matches what each format must be sent back of a reply's reasoning. */
const apis = {
  chat: { format: undefined, name: "deepseek-flash", proof: /"reasoning_content":"Think/ },
  responses: { format: responsesFormat, name: "gpt-6-astra", proof: /"encrypted_content":"sealed:/ },
  anthropic: { format: anthropicFormat, name: "claude-sonnet-5-6", proof: /"signature":"signed:/ },
};
type Api = keyof typeof apis;
const names = Object.keys(apis) as Api[];

async function serve(api: Api, script: Script, more = {}) {
  const { settings, requests } = await startModel(script, apis[api].format);
  return { model: { ...settings, api, name: apis[api].name, vision: true, ...more }, requests };
}

/** A model without an agent around it, with one tool on offer. */
async function connect(api: Api, script: Script, more = {}) {
  const { model, requests } = await serve(api, script, more);
  const connected = createModel(model, await loadSettings());
  const notices: string[] = [];
  const tools = [{ name: "note", description: "Notes.", parameters: { type: "object", properties: { path: {} } } }];
  const ask = (messages: BaseMessage[] = [new HumanMessage("go")]) =>
    connected.ask(
      { system: "Be brief.", messages, tools },
      { signal: new AbortController().signal, onProgress: ({ type, text }) => type === "notice" && notices.push(text) },
    );
  return { ask, requests, notices };
}

const answered = (reply: AIMessage) => [
  new HumanMessage("go"),
  reply,
  ...reply.tool_calls.map(({ id }) => new ToolMessage({ tool_call_id: id, content: "noted" })),
];
const thinkAndCall: Reply = { reasoning: "Think.", text: "Noting.", calls: [["note", { path: "a" }]] };

test.each(names)(
  "%s: a turn with parallel calls, reasoning, an image, an approval across a restart, compaction and a rate limit",
  async (api) => {
    const long = "A line that only takes up room.\n".repeat(300);
    const workspace = tempFolder({ "a.txt": `苹果\n${long}`, "b.txt": "pear" });
    const image = join(tempFolder(), "图.png");
    writeFileSync(image, Buffer.from(png, "base64"));
    const tooLong = {
      chat: "This model's maximum context length is 4500 tokens.",
      responses: "Your input exceeds the context window of this model.",
      anthropic: "prompt is too long: 5000 tokens > 4500 maximum",
    };
    const steps: Reply[] = [
      refuse("Slow down.", 429),
      { reasoning: "Think of both files.", calls: [read("a.txt"), read("b.txt")] },
      { reasoning: "Think of a command.", text: "Joining.", calls: [["shell", { command: "echo joined> c.txt" }]] },
      refuse(tooLong[api]),
      { reasoning: "Think it over.", text: "Done." },
    ];
    const { model, requests } = await serve(api, (body) => (body.tools ? steps.shift() : "The files were read."));
    const { threads, close, reopen } = await testAgent([], { workspace, model });
    const events = [];
    const onEvent = (event) => events.push(event);
    const said = (type: string) => events.flatMap((event) => (event.type === type ? event.text : [])).join("");

    const waiting = await threads.run("Join the files", { images: [image], onEvent });
    expect(waiting).toMatchObject({ status: "waiting", pending: [{ name: "shell" }] });
    await close();
    const run = await (await reopen()).threads.decide(waiting.thread, approveAll(waiting), { onEvent });

    expect(run).toMatchObject({ status: "done", answer: "Done." });
    expect(readFileSync(join(workspace, "c.txt"), "utf8").trim()).toBe("joined");
    expect(said("notice")).toMatch(/Slow down.*Trying again in 0 s/s);
    expect(said("notice")).not.toMatch(/without/);
    expect(said("reasoning")).toBe("Think of both files.Think of a command.Think it over.");
    const sent = requests.filter(({ tools }) => tools).map((body) => JSON.stringify(body));
    expect(sent).toHaveLength(5);
    expect(sent[1]).toContain(png);
    expect(sent[2]).toMatch(/苹果.*pear/);
    expect(sent[3].split(apis[api].proof)).toHaveLength(3);
    expect(sent[4]).toMatch(apis[api].proof);
    expect(sent[4].length).toBeLessThan(sent[3].length - long.length / 2);
  },
);

test("one thread moves across all three formats and back, and reasoning goes only to the model that wrote it", async () => {
  const { reopen } = await testAgent([], { workspace: tempFolder({ "a.txt": "apple" }) });
  const turn: Reply[] = [
    { reasoning: "Think first.", calls: [read("a.txt")] },
    { reasoning: "Think again.", text: "Read." },
  ];
  const servers = await Promise.all(names.map((api) => serve(api, [...turn, ...turn])));
  for (const { model } of [...servers, ...servers]) {
    const { threads, close } = await reopen({ model });
    expect(await threads.run("Read it", { thread: "t" })).toMatchObject({ status: "done", answer: "Read." });
    await close();
  }
  for (const { model, requests } of servers) {
    expect(requests).toHaveLength(4);
    const sent = JSON.stringify(requests[2]);
    const proofs = names.map((api) => sent.split(apis[api].proof).length - 1);
    expect(proofs).toEqual(names.map((api) => (api === model.api ? 2 : 0)));
    expect(sent.match(/apple/g).length).toBeGreaterThanOrEqual(3);
  }
});

describe.each(["responses", "anthropic"] as const)("%s", (api) => {
  test("the chunks in the messages stream add up to the stored replies", async () => {
    const { model } = await serve(api, [{ ...thinkAndCall, calls: [read("a.txt")] }, "It is a long answer."]);
    const { graph } = await testAgent([], { model });
    const thread = { configurable: { thread_id: "t" } };
    const streamed = new Map();
    for await (const [chunk] of await graph.stream({ messages: ["go"] }, { ...thread, streamMode: "messages" })) {
      if (chunk.type === "ai") streamed.set(chunk.id, streamed.get(chunk.id)?.concat(chunk) ?? chunk);
    }
    const stored = (await graph.getState(thread)).values.messages.filter(({ type }) => type === "ai");
    const gist = ({ id, text, tool_calls, additional_kwargs }) => [
      [id, text, additional_kwargs.reasoning_content],
      tool_calls.map(({ id, args }) => [id, args]),
    ];
    expect([...streamed.values()].map(gist)).toEqual(stored.map(gist));
    expect(stored.map(({ text }) => text)).toEqual(["Noting.", "It is a long answer."]);
  });

  test("cached tokens are counted, as part of the input", async () => {
    const { ask } = await connect(api, ["Hi."]);
    const usage = { input_tokens: 100, output_tokens: 10, input_token_details: { cache_read: 64 } };
    expect((await ask()).usage_metadata).toMatchObject(usage);
  });

  test("a call that the output limit cut does not run", async () => {
    const finish = api === "anthropic" ? "max_tokens" : "max_output_tokens";
    const { ask, notices } = await connect(api, [{ calls: [["note", '{"path":"docs/old']], finish }]);
    const reply = await ask();
    expect(faultOf(reply, reply.tool_calls[0].id)).toMatch(/cut off/);
    expect(notices).toEqual([expect.stringMatching(/output limit/)]);
  });

  test("the calls of a reply that the provider's filter stopped are dropped", async () => {
    const finish = api === "anthropic" ? "refusal" : "content_filter";
    const { ask, notices } = await connect(api, [{ ...thinkAndCall, finish }]);
    expect((await ask()).tool_calls).toEqual([]);
    expect(notices).toEqual([expect.stringMatching(/content filter/)]);
  });

  test("a reply whose calls a hook took away, and a history from elsewhere, are accepted", async () => {
    const { ask, notices } = await connect(api, [{ ...thinkAndCall, text: "" }, "Fine."]);
    const reply = await ask();
    reply.tool_calls = [];
    const foreign = new AIMessage({ content: " ", tool_calls: [{ id: "删除:0", name: "删除", args: {} }] });
    const file = { type: "file", source_type: "base64", mime_type: "application/pdf", data: png };
    const last = new HumanMessage({ content: [{ ...file, metadata: { filename: "a.pdf" } }] });
    expect((await ask([...answered(reply), ...answered(foreign), last])).text).toBe("Fine.");
    expect(notices).toEqual([]);
  });

  test("reasoning that the provider no longer accepts is left out from then on", async () => {
    const { ask, requests, notices } = await connect(api, [thinkAndCall, "Fine.", "Still fine."]);
    const reply = await ask();
    const { block } = reply.additional_kwargs.layout[0];
    block[api === "anthropic" ? "signature" : "encrypted_content"] = "another account's";
    expect((await ask(answered(reply))).text).toBe("Fine.");
    expect((await ask(answered(reply))).text).toBe("Still fine.");
    expect(requests).toHaveLength(4);
    expect(notices).toEqual([expect.stringMatching(/(signature|encrypted).*again without/s)]);
  });
});

test.each<[Api, string, Reply["events"]]>([
  ["responses", "broke off", [{ type: "response.output_text.delta", output_index: 0, delta: "Half" }]],
  ["responses", "in trouble", [{ type: "error", code: "server_error", message: "in trouble" }]],
  ["responses", "gave up", [{ type: "response.failed", response: { error: { message: "gave up" } } }]],
  ["anthropic", "broke off", [{ type: "message_start", message: { usage: { input_tokens: 9 } } }]],
  ["anthropic", "Overloaded", [{ type: "error", error: { type: "overloaded_error", message: "Overloaded" } }]],
])("%s: a stream that ends with “%s” is a failure worth another try", async (api, words, events) => {
  const { model } = await serve(api, [{ events }]);
  const baseURL = api === "anthropic" ? new URL(model.baseURL).origin : model.baseURL;
  const error = await new ChatEndpoint({ ...model, baseURL }, await loadSettings())
    .ask({ system: "", messages: [new HumanMessage("go")], tools: [] }, { onProgress() {} })
    .catch((error) => error);
  expect(error.what).toContain(words);
  expect(error.retries).toBeGreaterThan(0);
});

describe("Anthropic", () => {
  test("thinking goes back untouched and in its place, and the prefix is marked for the cache", async () => {
    const { ask, requests } = await connect("anthropic", [thinkAndCall, "Fine."], { temperature: 0.3 });
    await ask(answered(await ask()));
    const cache_control = { type: "ephemeral" };
    expect(requests[1]).toMatchObject({ system: [{ text: "Be brief.", cache_control }] });
    expect(requests[1].messages.map(({ content }) => content)).toMatchObject([
      [{ text: "go", cache_control }],
      [
        { type: "thinking", thinking: "Think." },
        { type: "text", text: "Noting." },
        { type: "redacted_thinking" },
        { type: "tool_use", input: { path: "a" } },
      ],
      [{ type: "tool_result", cache_control }],
    ]);
  });

  test("behind a gateway that refuses `block_binding`, a changed prefix still does not end the thread", async () => {
    const script = [refuse("thinking.block_binding: Extra inputs are not permitted"), thinkAndCall, "Fine."];
    const { ask, notices } = await connect("anthropic", script);
    const [, ...rest] = answered(await ask());
    expect((await ask([new HumanMessage("A summary."), ...rest])).text).toBe("Fine.");
    expect(notices).toEqual([expect.stringMatching(/block_binding/), expect.stringMatching(/different conversation/)]);
  });

  test.each([
    ["claude-haiku-4-5-20251001", undefined, undefined],
    ["claude-opus-4-8", { type: "adaptive", display: "summarized" }, undefined],
    ["glm-5.3", undefined, 0.3],
  ])("%s is sent only what it takes", async (name, thinking, temperature) => {
    const { ask, requests } = await connect("anthropic", ["Hi."], { name, temperature: 0.3 });
    await ask();
    expect(requests.map((body) => [body.thinking, body.temperature])).toEqual([[thinking, temperature]]);
  });
});

describe("Responses", () => {
  test("reasoning goes back ahead of its call, a remark keeps its phase, and the effort is passed on", async () => {
    const more = { temperature: 0.3, maxTokens: 900, extraBody: { reasoning_effort: "high" } };
    const { ask, requests } = await connect("responses", [thinkAndCall, "Fine."], more);
    await ask(answered(await ask()));
    expect(requests[1]).toMatchObject({
      instructions: "Be brief.",
      max_output_tokens: 900,
      reasoning: { effort: "high", summary: "auto" },
      input: [
        { role: "user" },
        { type: "reasoning" },
        { role: "assistant", content: "Noting.", phase: "commentary" },
        { type: "function_call" },
        { type: "function_call_output", output: "noted" },
      ],
    });
  });

  test("an organization that may not have summaries does without them", async () => {
    const unverified = refuse("Your organization must be verified to generate reasoning summaries.");
    const { ask, requests } = await connect("responses", (body) => (body.reasoning ? unverified : "Hi."));
    expect([(await ask()).text, (await ask()).text, requests.length]).toEqual(["Hi.", "Hi.", 3]);
  });

  test("a model that does not reason is not asked to", async () => {
    const { ask, requests } = await connect("responses", ["Hi."], { name: "gpt-4.1", temperature: 0.3 });
    await ask();
    expect(requests).toMatchObject([{ temperature: 0.3 }]);
  });
});

describe("Chat Completions", () => {
  test.each([
    ["gpt-5.5", {}, { max_completion_tokens: 900 }],
    ["gpt-5.4-mini", {}, { max_completion_tokens: 900, temperature: 0.3 }],
    ["gpt-6-sol", { reasoning_effort: "none" }, { max_completion_tokens: 900, temperature: 0.3 }],
    ["kimi-k3", {}, { max_tokens: 900 }],
  ])("%s with %j is sent %j", async (name, extraBody, expected) => {
    const { ask, requests } = await connect("chat", ["Hi."], { name, extraBody, temperature: 0.3, maxTokens: 900 });
    await ask();
    const [{ max_tokens, max_completion_tokens, temperature }] = requests;
    expect({ max_tokens, max_completion_tokens, temperature }).toEqual(expected);
  });

  test("a GPT that takes tools only without reasoning has it turned off, and the user is told", async () => {
    const { ask, requests, notices } = await connect("chat", ["Hi.", "Hi."], { name: "gpt-5.6-sol" });
    await ask();
    await ask();
    expect(requests.map(({ reasoning_effort }) => reasoning_effort)).toEqual([undefined, "none", "none"]);
    expect(notices).toEqual([expect.stringContaining("/v1/responses")]);
  });

  test("GLM is asked to stream its calls", async () => {
    const { model, requests } = await serve("chat", ["Hi."], { provider: "glm", name: "glm-5.3" });
    const home = tempFolder({ "config.yaml": JSON.stringify({ model }) });
    await (await testAgent([], { home, model: undefined })).threads.run("go");
    expect(requests).toMatchObject([{ tool_stream: true }]);
  });

  test("`content` as a list of parts is read as text, and `arguments` as an object as arguments", async () => {
    const call = (index: number, args: object) => ({ index, function: { name: "note", arguments: args } });
    const text = (text: string) => ({ type: "text", text });
    const deltas = [
      { content: [{ type: "thinking", thinking: [text("Hm.")] }, text("你好，"), text("world")] },
      { tool_calls: [call(0, { path: "a" }), call(1, { path: 2 ** 60 })] },
    ];
    const reply = await (await connect("chat", [{ deltas }])).ask();
    expect(reply).toMatchObject({ content: "你好，world", tool_calls: [{ args: { path: "a" } }, { args: {} }] });
    expect(reply.tool_calls.map(({ id }) => faultOf(reply, id))).toEqual([undefined, expect.stringMatching(/digits/)]);
  });

  test.each(["MALFORMED_FUNCTION_CALL", "aborted"])(
    "the finish reason %s is shown, and tried again",
    async (finish) => {
      const { ask, notices } = await connect("chat", [{ ...thinkAndCall, finish }, "Whole."]);
      expect(await ask()).toMatchObject({ content: "Whole.", tool_calls: [] });
      expect(notices).toEqual([expect.stringMatching(`${finish}.*\nTrying again`)]);
    },
  );

  test("a model that spent its output limit on hidden reasoning is not taken to have a full window", async () => {
    const { ask, notices } = await connect("chat", [{ finish: "length" }, "Hi."], { name: "unknown" });
    await ask();
    expect(notices[0]).toMatch(/output limit/);
  });
});

test.each<[Api, string, Reply]>([
  ["chat", "GLM's finish reason", { text: "Half", finish: "model_context_window_exceeded" }],
  ["anthropic", "the stop reason", { text: "Half", finish: "model_context_window_exceeded" }],
  ["chat", "a count past the window", { text: "Wrong.", usage: { prompt_tokens: 9000, completion_tokens: 2 } }],
  ["chat", "`length` with no output", { finish: "length", usage: { prompt_tokens: 7990, completion_tokens: 0 } }],
])("%s: an overflow that shows only in %s is an overflow", async (api, _, reply) => {
  const { ask } = await connect(api, [reply], { contextWindow: 8000 });
  await expect(ask()).rejects.toMatchObject({ kind: "overflow" });
});
