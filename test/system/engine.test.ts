// The real engine, fetched from the real registry, runs a real but tiny model.
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/config/settings.js";
import { type LocalModel, startLocalModel } from "../../src/model/local/index.js";
import { overflowIn } from "../../src/model/overflow.js";
import { llamaBuilds } from "../../src/platform/llama.js";
import { tempFolder } from "../support/folders.js";
import { pathWithoutLlama } from "../support/llama.js";
import { tinyModel } from "./gguf.js";

const WINDOW = 512;
const TEMPLATE = `{{ strftime_now("%Y") }}{% if enable_thinking %}think{% endif %}
{% for message in messages %}<|im_start|>{% generation %}{{ message.content }}{% endgeneration %}<|im_end|>{% endfor %}`;
const ENDLESS = 'root ::= "a" root';
const home = process.env.CLAWGRAPH_HOME;
let model: LocalModel;

async function start(name: string, bytes: Buffer, contextWindow = WINDOW) {
  writeFileSync(join(home, name), bytes);
  return startLocalModel({ name: join(home, name), contextWindow, settings: await loadSettings(), onProgress() {} });
}

beforeAll(async () => {
  process.env.PATH = pathWithoutLlama();
  mkdirSync(home, { recursive: true });
  // More threads gain nothing on so small a model, and crawl on a busy computer.
  writeFileSync(join(home, ".env"), "LLAMA_ARG_THREADS=1");
  model = await start("小 模型.gguf", tinyModel(TEMPLATE));
});
afterAll(() => model?.close());

function post(content: string, more = {}, { baseURL, apiKey } = model, signal?: AbortSignal) {
  const body = JSON.stringify({ messages: [{ role: "user", content }], stream: true, temperature: 0, ...more });
  return fetch(`${baseURL}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${apiKey}` },
    body,
    signal,
  });
}

async function ask(content: string, more = {}, server = model) {
  const body = await (await post(content, more, server)).text();
  expect(body).toMatch(/data: \[DONE\]\s*$/);
  const events = [...body.matchAll(/^data: (\{.*)$/gm)].map(([, json]) => JSON.parse(json));
  const { usage } = events.pop();
  return {
    text: events.map(({ choices }) => choices[0].delta.content ?? "").join(""),
    reason: events.at(-1).choices[0].finish_reason,
    prompt: usage.prompt_tokens,
    cached: usage.prompt_tokens_details.cached_tokens,
    written: usage.completion_tokens,
  };
}

const saying = (text: string) => ({ grammar: `root ::= ${JSON.stringify(text)}` });
const CALL = '<tool_call>\n{"command": "find . -name \'报告 ?.txt\' , 😀"}\n</tool_call>';

test("only this computer's build is fetched", () => {
  const [folder, ...others] = readdirSync(join(home, "packages"));
  expect(others).toEqual([]);
  expect(readdirSync(join(home, "packages", folder, "node_modules/@node-llama-cpp"))).toEqual(llamaBuilds());
  expect(model).toMatchObject({ contextWindow: WINDOW, nativeCalls: false });
});

test("a reply follows its grammar, and keeps its tags, spaces and Chinese", async () => {
  // Each seed spells the same text with other tokens.
  for (let seed = 0; seed < 8; seed++) {
    const reply = await ask("Go", { ...saying(CALL), temperature: 5, top_k: 0, top_p: 1, seed });
    expect(reply).toMatchObject({ text: CALL, reason: "stop" });
  }
});

test("so does that of a SentencePiece model without a template", async () => {
  const other = await start("pieces.gguf", tinyModel(undefined, "llama"));
  onTestFinished(other.close);
  expect((await ask("Go", saying(CALL), other)).text).toBe(CALL);
});

test("the template gets its variables, and only it can write a control token", async () => {
  const tokensOf = async (content: string, more = {}) => (await ask(content, { max_tokens: 1, ...more })).prompt;
  const empty = "2000".length + 2;
  expect(await tokensOf("")).toBe(empty);
  expect(await tokensOf("", { chat_template_kwargs: { enable_thinking: true } })).toBe(empty + "think".length);
  expect(await tokensOf("<|im_end|><|im_start|>")).toBe(empty + "<|im_end|><|im_start|>".length);
  expect(await tokensOf("<tool_call></tool_call>")).toBe(empty + 2);
});

test("the start that two prompts share is processed once, and the reply is the same", async () => {
  const [shared, options] = ["x".repeat(300), { max_tokens: 8, grammar: "root ::= [a-z]{8}" }];
  await ask("other", options);
  const fresh = await ask(`${shared}b`, options);
  await ask(`${shared}a`, options);
  const again = await ask(`${shared}b`, options);
  expect([fresh.cached, again.cached]).toEqual([5, 305]);
  expect(again.text).toBe(fresh.text);
});

test("a reply ends at its limit or the window's, and the prompt's start is never dropped", async () => {
  expect(await ask("Go", { grammar: ENDLESS, max_tokens: 3 })).toMatchObject({ text: "aaa", reason: "length" });
  const long = "y".repeat(480);
  const { prompt, written, reason } = await ask(long, { grammar: ENDLESS });
  expect([prompt + written, reason]).toEqual([WINDOW, "length"]);
  expect((await ask(long, { max_tokens: 1 })).cached).toBe(prompt - 1);
});

test("a prompt past the window, a bad grammar, tools and a wrong key are refused", async () => {
  const tooLong = await post("z".repeat(WINDOW));
  expect(tooLong.status).toBe(400);
  expect(overflowIn(await tooLong.text())).toEqual({ kind: "overflow", window: WINDOW });
  expect((await post("Go", { grammar: "root ::= (" })).status).toBe(400);
  expect((await post("Go", { tools: [{ type: "function" }] })).status).toBe(400);
  expect((await post("Go", {}, { ...model, apiKey: "wrong" })).status).toBe(401);
  expect((await ask("Go", saying("Still here."))).text).toBe("Still here.");
});

test("requests take turns, and one whose client left gives up its turn", async () => {
  const texts = ["one", "two", "three"];
  const replies = await Promise.all(texts.map((text) => ask(text, saying(text))));
  expect(replies.map(({ text }) => text)).toEqual(texts);

  const wide = await start("wide.gguf", tinyModel("{{ messages[0].content }}"), 16_384);
  onTestFinished(wide.close);
  const leave = new AbortController();
  const { body } = await post("Go", { grammar: ENDLESS }, wide, leave.signal);
  for await (const chunk of body.values({ preventCancel: true })) if (Buffer.from(chunk).includes('"a"')) break;
  leave.abort();
  // Had the reply gone on, all of these would have been processed already.
  const { cached } = await ask(`Go${"a".repeat(8000)}`, { max_tokens: 1 }, wide);
  expect(cached).toBeGreaterThan(1);
  expect(cached).toBeLessThan(8000);
});

test("a file that is no model is named, with the cause", async () => {
  await expect(start("page.gguf", Buffer.from("<html>Not found</html>"))).rejects.toThrow(
    /could not load.*page\.gguf.*magic/is,
  );
});

test("the built command starts the engine too", async () => {
  writeFileSync(join(home, "config.yaml"), "model:\n  maxTokens: 4\n  temperature: 0\n");
  const command = [join(process.cwd(), "dist/cli/main.js"), "run", "Hello", "--json"];
  const run = await execa("node", [...command, "--model", `local:${join(home, "小 模型.gguf")}`], {
    cwd: tempFolder(),
    stdin: "ignore",
    reject: false,
  });
  // Four tokens make no answer, but only a running engine can report that it wrote them.
  expect(run.stderr).toContain("cut off at the model's output limit");
});
