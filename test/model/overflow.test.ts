import { expect, test } from "vitest";
import { overflowIn } from "../../src/model/overflow.js";
import { testAgent } from "../support/agent.js";
import type { Reply } from "../support/model.js";

test.each<[string, number?]>([
  ["Prompt too long"],
  ["Prompt 超长"],
  ['{"code":"1261","message":"Anything"}'],
  ["prompt too long; exceeded max context length by 5 tokens"],
  ["Input is too long for requested model."],
  ["This model's maximum prompt length is 131072 but the request contains 537812 tokens.", 131072],
  ["Please reduce the length of the messages or completion."],
  ["Input length 300000 exceeds the maximum allowed input length of 262,144 tokens.", 262144],
  ["The input (9000 tokens) is longer than the model's context length (8192 tokens).", 8192],
  ["The number of tokens to keep from the initial prompt is greater than the context length"],
  ["prompt token count of 130000 exceeds the limit of 128000", 128000],
  ["model_context_window_exceeded"],
  ["Input token length too long"],
  ["exceeds the model's maximum context length of 131,072 tokens", 131072],
  ["Input length (265330) exceeds model's maximum context length (262144).", 262144],
  ["API 调用参数有误 maximum context length 202750", 202750],
  ["Prompt contains 40000 tokens, too large for model with 32768 maximum context length", 32768],
  ["400 Maximum context length exceeded"],
  ["input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000"],
])("%s is an overflow", (text, window) => {
  expect(overflowIn(text, 400)).toEqual({ kind: "overflow", window });
});

test.each<[string, number]>([
  ["Request too large on tokens per minute (TPM): Limit 6000, Requested 9000", 413],
  ["The image exceeds the limit of 5242880 bytes", 400],
  ["Please reduce the length of the messages, or wait.", 429],
])("%s is not an overflow", (text, status) => {
  expect(overflowIn(text, status)).toBeUndefined();
});

test.each<[string, Reply]>([
  [
    "GLM's 1210",
    { status: 400, body: { error: { code: "1210", message: "tokens in request more than max tokens allowed" } } },
  ],
  ["a 413", { status: 413, headers: { "content-type": "text/html" }, body: "<h1>Request Entity Too Large</h1>" }],
  ["a silent cut", { finish: "length", usage: { prompt_tokens: 100_000, completion_tokens: 0 } }],
])("after %s the thread is compacted and sent again", async (_, refusal) => {
  const limit = 40_000;
  const isTooLong = (body: object) => JSON.stringify(body).length > limit;
  const { model, reopen } = await testAgent((body) => (isTooLong(body) ? refusal : "Fine."));
  const { graph } = await reopen({ model: { ...model.settings, contextWindow: 100_000 } });
  const messages = Array.from({ length: 21 }, (_, n) => ({
    role: n % 2 ? "assistant" : "user",
    content: `${n} ${"word ".repeat(400)}`,
  }));
  const result = await graph.invoke({ messages }, { configurable: { thread_id: "t" } });
  expect(isTooLong(model.requests[0])).toBe(true);
  expect(result.messages.at(-1)).toMatchObject({ content: "Fine.", response_metadata: { cuts: expect.anything() } });
});
