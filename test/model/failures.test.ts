import { HumanMessage } from "@langchain/core/messages";
import { expect, onTestFinished, test, vi } from "vitest";
import { loadSettings } from "../../src/config/settings.js";
import { createModel } from "../../src/model/ask.js";
import { connect } from "../../src/model/connect.js";
import { explain } from "../../src/model/failure.js";
import { testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { type Reply, type Script, startModel } from "../support/model.js";
import { shortenWaits } from "../support/waits.js";

const now = { "retry-after": "0" };
const refuse = (status: number, code: string, message: string, headers = {}): Reply => ({
  status,
  headers,
  body: { error: { code, message } },
});

async function runAs(
  provider: string,
  script: Script,
  onEvent = (_event: { type: string }) => {},
  signal?: AbortSignal,
) {
  const model = await startModel(script);
  const home = tempFolder({ "config.yaml": JSON.stringify({ model: { provider, ...model.settings } }) });
  const { threads } = await testAgent([], { home, model: undefined });
  const notices: string[] = [];
  const run = await threads.run("go", {
    signal,
    onEvent(event) {
      if (event.type === "notice") notices.push(event.text);
      onEvent(event);
    },
  });
  return { run, notices, threads, requests: model.requests };
}

test.each<[string, Reply, RegExp]>([
  ["a 429 with no header", refuse(429, "", "slow down"), /slow down\nTrying again in 1 s \(1\/6\)/],
  ["a 429 with Retry-After", refuse(429, "", "slow down", now), /in 0 s/],
  ["DashScope's per-minute limit", refuse(429, "insufficient_quota", "You exceeded your current quota", now), /quota/],
  ["GLM's limit on requests at once", refuse(429, "1302", "Too many", now), /\(1\/6\)/],
  ["a 529", refuse(529, "", "Overloaded", now), /\(1\/6\)/],
  ["a gateway's error page", { status: 502, body: "<html>\nBad Gateway</html>", headers: now }, /Bad Gateway/],
  ["a dropped connection", { text: "Half an ans", end: "drop" }, /Trying again/],
  ["a stream that just stops", { text: "Half an ans", end: "close" }, /broke off/],
  ["an error inside the stream", { text: "Half", end: { error: { message: "overloaded" } } }, /overloaded/],
])("%s is announced and tried again", async (_, reply, notice) => {
  shortenWaits();
  const { run, notices } = await runAs("dashscope", [reply, "Whole."]);
  expect(run).toMatchObject({ status: "done", answer: "Whole." });
  expect(notices).toEqual([expect.stringMatching(notice)]);
});

test.each<[string, string, Reply, RegExp]>([
  ["an unpaid bill", "dashscope", refuse(400, "Arrearage", "Access denied"), /out of credit/],
  ["OpenAI's spent quota", "openai", refuse(429, "insufficient_quota", "You exceeded your current quota"), /credit/],
  ["a key from another region", "dashscope", refuse(401, "invalid_api_key", "Incorrect"), /region.*dashscope-intl/s],
  ["an unknown model", "glm", refuse(404, "model_not_found", "No such model"), /model named "scripted"/],
  ["a full window", "dashscope", refuse(400, "", "Range of input length should be [1, 9]"), /too long/],
  [
    "a redirect",
    "glm",
    { status: 307, headers: { location: "/v2/chat/completions" } },
    /redirects, which is not followed/,
  ],
  ["GLM's empty account", "glm", refuse(429, "1113", "Please recharge."), /out of credit/],
  ["GLM's five-hour limit", "glm", refuse(429, "1308", "已达到 5 小时的使用上限，18:00 重置"), /18:00.*plan/s],
  ["another limit of GLM's plans", "glm", refuse(429, "1311", "No access."), /plan/],
  ["GLM's bad parameter", "glm", refuse(400, "1210", "Invalid API parameter"), /Check the model's settings/],
  ["Kimi's refusal of a schema", "kimi", refuse(400, "", "not a valid moonshot flavored json schema"), /disabledTools/],
  [
    "OpenAI's refusal of tools beside reasoning",
    "openai",
    refuse(400, "", "This model is only supported in v1/responses and not in v1/chat/completions."),
    /api: responses/,
  ],
  ["a wait of an hour", "kimi", refuse(429, "", "daily limit", { "retry-after": "3600" }), /3600 seconds/],
])("%s stops at once with the cause, and the thread lives on", async (_, provider, reply, cause) => {
  const { run, threads, requests } = await runAs(provider, [reply, "Back."]);
  expect(run).toMatchObject({ status: "failed", answer: expect.stringMatching(cause) });
  expect(requests).toHaveLength(1);
  expect(await threads.run("again", { thread: run.thread })).toMatchObject({ answer: "Back." });
});

test.each<[object, object]>([
  [{ error: { message: "Range of input length should be [1, 129024]" } }, { kind: "overflow", window: 129024 }],
  [{ error: { message: "Your request exceeded model token limit: 262144" } }, { kind: "overflow", window: 262144 }],
  [{ error: { code: "1261", message: "Prompt exceeds max length" } }, { kind: "overflow", window: undefined }],
  [{ object: "error", message: "This model's maximum context length is 8192 tokens." }, { window: 8192 }],
  [{ error: { message: "the request exceeds the available context size", n_ctx: 4096 } }, { window: 4096 }],
  [[{ error: { message: "Input exceeds the maximum number of tokens allowed (1048576)." } }], { window: 1048576 }],
  [{ error: { code: "data_inspection_failed", message: "Inappropriate content." } }, { kind: "filtered" }],
  [{ error: { message: "Content Exists Risk" } }, { kind: "filtered" }],
  [{ error: { message: "Range of max_tokens should be [1, 8192]" } }, { kind: undefined }],
])("the refusal %j is read as %j", async (body, facts) => {
  const { settings, requests } = await startModel([{ status: 400, body }]);
  const { ask } = createModel(settings, await loadSettings());
  const options = { signal: new AbortController().signal, onProgress() {} };
  await expect(ask({ system: "", messages: [new HumanMessage("go")], tools: [] }, options)).rejects.toMatchObject(
    facts,
  );
  expect(requests).toHaveLength(1);
});

test("the fallback model takes over, is announced, and gives way after five minutes", async () => {
  const first = await startModel([refuse(400, "Arrearage", "Access denied"), "First."]);
  const second = await startModel(["Second.", "Second again."]);
  const config = { model: { ...first.settings, temperature: 0 }, fallbackModel: { ...second.settings, name: "spare" } };
  const { threads } = await testAgent([], {
    home: tempFolder({ "config.yaml": JSON.stringify(config) }),
    model: undefined,
  });
  const notices: string[] = [];
  const options = { thread: "t", onEvent: (event) => event.type === "notice" && notices.push(event.text) };
  await threads.run("one", options);
  await threads.run("two", options);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 301_000 });
  onTestFinished(() => void vi.useRealTimers());
  await threads.run("three", options);
  const replies = (await threads.get("t")).messages.filter(({ type }) => type === "ai");
  expect(replies.map((reply) => reply.response_metadata.model_name)).toEqual(["spare", "spare", "scripted"]);
  expect(notices.join("\n")).toMatch(/out of credit.*fallback model, spare.*back to scripted/s);
  expect(second.requests[0]).not.toHaveProperty("temperature");
});

test("retries end", async () => {
  const { run, requests } = await runAs("deepseek", () => refuse(503, "", "busy", now));
  expect(run.status).toBe("failed");
  expect(requests).toHaveLength(5);
});

test.each<[string, Reply]>([
  ["notice", refuse(429, "", "slow down", { "retry-after": "100" })],
  ["text", { text: "Half", end: "hang" }],
])("cancelling after a %s ends the wait", async (type, reply) => {
  const controller = new AbortController();
  const cancel = (event: { type: string }) => event.type === type && controller.abort();
  const { run, requests } = await runAs("deepseek", [reply], cancel, controller.signal);
  expect(run.status).toBe("cancelled");
  expect(requests).toHaveLength(1);
});

test("a key that the provider quotes stays out of notices and errors", async () => {
  const { apiKey } = (await startModel([])).settings;
  const { run, notices } = await runAs("kimi", [
    refuse(429, "", `${apiKey} is busy`, now),
    refuse(401, "", `bad ${apiKey}`),
  ]);
  expect(JSON.stringify([run, notices])).toMatch(/bad \[key].*\[key] is busy/);
  expect(JSON.stringify([run, notices])).not.toContain(apiKey);
});

test("a silent stream is given up and tried again", async () => {
  const { settings } = await startModel([{ text: "Half", end: "hang" }, "Whole."]);
  const { ask } = createModel(settings, await loadSettings());
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const seen: string[] = [];
  const reply = await ask(
    { system: "", messages: [new HumanMessage("go")], tools: [] },
    {
      signal: new AbortController().signal,
      onProgress({ text }) {
        if (seen.push(text) === 1) vi.advanceTimersByTime(120_000);
      },
    },
  );
  expect(seen).toEqual(["Half", expect.stringContaining("silent for 120 s"), "Whole."]);
  expect(reply.text).toBe("Whole.");
});

test("with no model set, threads can still be listed, and asking says what to set", async () => {
  const { threads, graph } = await testAgent([], { model: undefined });
  expect(await threads.list()).toEqual([]);
  const asking = graph.invoke({ messages: ["go"] }, { configurable: { thread_id: "t" } });
  await expect(asking).rejects.toThrow("DASHSCOPE_API_KEY");
});

const say = (english: string) => english;
const at = (baseURL: string) => ({ name: "m", baseURL, apiKey: "", api: "anthropic" as const });

test.each([
  [401, "authentication_error", "invalid x-api-key", { keyRefused: true }, /key was not accepted/],
  [400, "invalid_request_error", "Your credit balance is too low.", { retries: 0 }, /out of credit/],
  [400, "invalid_request_error", "You have reached your specified API usage limits.", { retries: 0 }, /plan/],
  [404, "not_found_error", "model: m", { retries: 0 }, /model named "m"/],
  [404, "not_found_error", "Not found", { retries: 0 }, /api: chat/],
  [400, "invalid_request_error", "prompt is too long: 210000 tokens > 200000 maximum", { window: 200000 }, /too long/],
  [413, "request_too_large", "Request exceeds the maximum size", { kind: "overflow", status: 413 }, /too long/],
  [529, "overloaded_error", "Overloaded", { retries: 6 }, /failed: 529 Overloaded\n/],
  [undefined, "overloaded_error", "Overloaded", { retries: 6 }, /overloaded/],
  [undefined, "rate_limit_error", "Slow down", { retries: 6 }, /rate limit/],
  [undefined, "api_error", "Internal server error", { retries: 4 }, /in trouble/],
])("Anthropic's %s %s is understood: %s", (status, type, message, facts, advice) => {
  const error = { type: "error", error: { type, message } };
  const thrown = Object.assign(new Error(`${status} ${JSON.stringify(error)}`), { status, error });
  const failure = explain(thrown, at("https://api.anthropic.com"), say);
  expect(failure).toMatchObject(facts);
  expect(failure.message).toMatch(advice);
});

test("a bare 400 is an overflow only at Cerebras", () => {
  const thrown = Object.assign(new Error("400 status code (no body)"), { status: 400 });
  expect(explain(thrown, at("https://api.cerebras.ai/v1"), say).kind).toBe("overflow");
  expect(explain(thrown, at("https://gateway.example/v1"), say).kind).toBeUndefined();
});

test("a key that one region refuses is tried in the other, which is then kept to", async () => {
  const first = await startModel(() => refuse(401, "", "Invalid Authentication"));
  const second = await startModel(["One.", "Two."]);
  const model = { ...first.settings, api: "chat" as const, otherURL: second.settings.baseURL };
  const { ask } = connect(() => model, await loadSettings());
  const seen: string[] = [];
  const options = { signal: new AbortController().signal, onProgress: ({ text }) => void seen.push(text) };
  for (const text of ["one", "two"]) await ask({ system: "", messages: [new HumanMessage(text)], tools: [] }, options);
  expect(seen).toEqual([expect.stringContaining(`Trying ${second.settings.baseURL}`), "One.", "Two."]);
  expect(first.requests).toHaveLength(1);
});

test.each<[string, Reply]>([
  ["model_auth", refuse(401, "", "No.")],
  ["model_quota", refuse(402, "", "No.")],
  ["model_rate_limit", refuse(429, "", "No.", now)],
  ["model_unavailable", refuse(503, "", "No.", now)],
  ["model_request", refuse(400, "", "No.")],
  ["content_filter", refuse(400, "content_filter", "No.")],
  ["context_overflow", refuse(400, "context_length_exceeded", "No.")],
  ["no_answer", ""],
])("a failed run has the code %s", async (code, reply) => {
  const { run } = await runAs("deepseek", () => reply);
  expect(run).toMatchObject({ status: "failed", error: { code, message: run.answer } });
});
