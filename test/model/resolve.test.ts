import { describe, expect, test } from "vitest";
import { UsageError } from "../../src/base/errors.js";
import { sayFor } from "../../src/base/text.js";
import type { Config, ModelSettings } from "../../src/config/settings.js";
import { presets } from "../../src/model/presets.js";
import { resolveFallback, resolveModel } from "../../src/model/resolve.js";

function resolve(env: NodeJS.ProcessEnv, given?: ModelSettings, model: Config["model"] = {}) {
  return resolveModel(given, { home: "", env, config: { model } as Config, say: sayFor({ LANG: "en" }) });
}

const gateway = "https://gateway.example/v1";
const intl = "https://dashscope-intl.aliyuncs.com/compatible-mode/v1";

test("with nothing set there is no model", () => {
  expect(resolve({}, { name: undefined })).toBeUndefined();
});

test.each(presets.flatMap((preset) => preset.keyVariables.map((variable) => [variable, preset] as const)))(
  "%s alone is enough",
  (variable, { defaultModel, baseURL }) => {
    expect(resolve({ [variable]: " key\r" })).toMatchObject({ name: defaultModel, baseURL, apiKey: "key" });
  },
);

test.each(presets)("$id is recognised by its URL in every region", (preset) => {
  for (const baseURL of [preset.baseURL, ...(preset.regions ?? [])]) {
    expect(resolve({}, { baseURL, apiKey: "key" })?.preset).toBe(preset);
  }
});

test("what is given wins over the environment, which wins over config.yaml", () => {
  const config = { provider: "deepseek", name: "file", temperature: 1 };
  const env = { DEEPSEEK_API_KEY: "key", MODEL_NAME: "env" };
  expect(resolve(env, { name: "given" }, config)).toMatchObject({ name: "given", temperature: 1 });
  expect(resolve(env, undefined, config)?.name).toBe("env");
  expect(resolve({ DEEPSEEK_API_KEY: "key" }, undefined, config)?.name).toBe("file");
});

test.each([
  ["DeepSeek", "deepseek", "deepseek-flash"],
  ["deepseek:deepseek-v4-pro", "deepseek", "deepseek-v4-pro"],
  ["deepseek-v4-pro", "deepseek", "deepseek-v4-pro"],
  ["ollama:qwen3:8b", "ollama", "qwen3:8b"],
  ["qwen3:4b", "ollama", "qwen3:4b"],
  ["qwen/qwen3:free", "openrouter", "qwen/qwen3:free"],
  ["kimi-k3", "dashscope", "kimi-k3"],
])("the name %s chooses %s", (given, id, name) => {
  const env = { DASHSCOPE_API_KEY: "a", DEEPSEEK_API_KEY: "b", OPENROUTER_API_KEY: "c" };
  expect(resolve(env, { name: given })).toMatchObject({ name, preset: { id } });
});

test("a name with a colon stays with the provider in config.yaml", () => {
  expect(resolve({ OPENAI_API_KEY: "key" }, { name: "qwen3:4b" }, { provider: "ollama" })).toMatchObject({
    name: "qwen3:4b",
    baseURL: "http://localhost:11434/v1",
    apiKey: "",
  });
});

test("naming the provider of config.yaml keeps its region, and naming another drops its options", () => {
  const config = { provider: "dashscope", baseURL: intl, apiKey: "qwen", extraBody: { enable_thinking: true } };
  expect(resolve({}, { name: "dashscope:qwen-max" }, config)).toMatchObject({ baseURL: intl, apiKey: "qwen" });
  expect(resolve({ DEEPSEEK_API_KEY: "own" }, { name: "deepseek" }, config)).toMatchObject({
    apiKey: "own",
    extraBody: undefined,
  });
});

test("a pasted endpoint is taken as its base", () => {
  expect(resolve({ OPENAI_BASE_URL: `${gateway}/chat/completions/`, MODEL_NAME: "m" })?.baseURL).toBe(gateway);
});

describe("a key goes only where it was meant to", () => {
  test("to a base URL that the environment sets beside it", () => {
    expect(resolve({ OPENAI_BASE_URL: intl, OPENAI_API_KEY: "key" })).toMatchObject({ baseURL: intl, apiKey: "key" });
    expect(resolve({ OPENAI_API_BASE_URL: gateway, AI_DASHSCOPE_API_KEY: "key" })).toMatchObject({
      name: "qwen-plus",
      baseURL: gateway,
      apiKey: "key",
    });
  });

  test("not from one provider to another", () => {
    expect(() => resolve({ OPENAI_API_KEY: "key" }, undefined, { baseURL: intl })).toThrow("DASHSCOPE_API_KEY");
    expect(() => resolve({}, { name: "kimi" }, { provider: "glm", apiKey: "key" })).toThrow("MOONSHOT_API_KEY");
    expect(() => resolve({}, { name: "kimi" }, { name: "glm-5.3", apiKey: "key" })).toThrow("MOONSHOT_API_KEY");
    expect(resolve({}, { name: "kimi-k3" }, { name: "glm-5.3", apiKey: "key" })?.preset?.id).toBe("glm");
  });

  test("not from a gateway to OpenAI, or to another gateway", () => {
    const env = { OPENAI_BASE_URL: gateway, OPENAI_API_KEY: "key" };
    expect(() => resolve(env, { name: "openai" })).toThrow("needs a key");
    expect(resolve(env, { name: "m", baseURL: "https://other.example/v1" })?.apiKey).toBe("");
  });

  test("not to a host that only resembles the provider's", () => {
    const baseURL = "https://api.deepseek.com.example/v1";
    expect(resolve({ DEEPSEEK_API_KEY: "key" }, { name: "m", baseURL })?.apiKey).toBe("");
  });
});

test.each([
  [{ MODEL_NAME: "mystery" }, {}, "provider is not set"],
  [{ MODEL_NAME: "qwen-max" }, {}, "Set DASHSCOPE_API_KEY"],
  [{ OPENAI_BASE_URL: gateway }, {}, "Set MODEL_NAME"],
  [{ OPENAI_BASE_URL: "localhost:8080" }, {}, "must look like"],
  [{ OPENAI_API_KEY: "“sk-1”" }, {}, "Copy it again"],
  [{}, { provider: "qwen" }, "Use one of dashscope"],
])("half a setting says what is missing: %o %o", (env, config, message) => {
  expect(() => resolve(env, undefined, config)).toThrow(UsageError);
  expect(() => resolve(env, undefined, config)).toThrow(message);
});

test.each<[NodeJS.ProcessEnv, ModelSettings | undefined, Config["model"], string]>([
  [{ MODEL_NAME: "qwen-plus", DASHSCOPE_API_KEY: "key" }, { name: "local" }, {}, "local"],
  [
    { OPENAI_BASE_URL: gateway },
    { name: "local:C:\\模型\\a.gguf" },
    { name: "x", contextWindow: 1e6 },
    "C:\\模型\\a.gguf",
  ],
  [{ MODEL_NAME: "local:owner/repo/a.gguf" }, undefined, { provider: "kimi" }, "owner/repo/a.gguf"],
  [{ OPENAI_API_KEY: "key" }, undefined, { provider: "local", name: "a.gguf" }, "a.gguf"],
])("the local model needs no key, and takes nothing from a hosted one (%#)", (env, given, file, name) => {
  expect(resolve(env, given, file)).toMatchObject({ name, apiKey: "", preset: { id: "local" }, contextWindow: 16_384 });
});

test("a hosted model can be chosen over a local one", () => {
  const model = resolve({ DASHSCOPE_API_KEY: "key" }, { name: "qwen-max" }, { name: "local", contextWindow: 8 });
  expect(model).toMatchObject({ preset: { id: "dashscope" }, contextWindow: 131_072 });
});

test("a window and vision belong to the model that they were set for", () => {
  const file = { provider: "dashscope", name: "mine", apiKey: "key", contextWindow: 9, vision: false };
  expect(resolve({}, undefined, file)).toMatchObject({ contextWindow: 9, vision: false });
  expect(resolve({}, { name: "qwen3-vl-plus" }, file)).toMatchObject({ contextWindow: 262_144, vision: true });
  expect(resolve({ OLLAMA_CONTEXT_LENGTH: "32768" }, { name: "ollama" })?.contextWindow).toBe(32_768);
});

test.each([
  ["qwen-flash", { name: "qwen-flash", baseURL: intl, apiKey: "first" }],
  ["deepseek", { name: "deepseek-flash", apiKey: "second" }],
])("the fallback %s borrows only what is its provider's", (name, expected) => {
  const config = { model: { baseURL: intl, apiKey: "first", temperature: 0 }, fallbackModel: { name } } as Config;
  const env = { MODEL_NAME: "qwen-plus", DEEPSEEK_API_KEY: "second" };
  const fallback = resolveFallback({ home: "", env, config, say: sayFor({}) });
  expect(fallback).toMatchObject({ ...expected, temperature: undefined });
});

test.each<[Config["model"], string]>([
  [{ name: "gpt-5.5" }, "chat"],
  [{ name: "gpt-5.6-luna" }, "responses"],
  [{ name: "gpt-6-astra" }, "responses"],
  [{ name: "o3-pro" }, "responses"],
  [{ name: "gpt-5.6-luna", extraBody: { reasoning_effort: "none" } }, "chat"],
  [{ name: "gpt-6-astra", provider: "openai", baseURL: gateway }, "chat"],
  [{ name: "gpt-6-astra", baseURL: gateway, api: "responses" }, "responses"],
  [{ name: "openai/gpt-6-astra" }, "chat"],
  [{ name: "claude-opus-5-6" }, "anthropic"],
  [{ name: "claude-opus-5-6", baseURL: gateway }, "chat"],
  [{ name: "claude-opus-5-6", provider: "anthropic", baseURL: gateway }, "anthropic"],
  [{ name: "claude-opus-5-6", baseURL: "https://api.anthropic.com/v1/" }, "chat"],
  [{ name: "deepseek-flash", baseURL: "https://api.deepseek.com/anthropic" }, "anthropic"],
])("%o speaks %s", (model, api) => {
  expect(resolve({}, undefined, { ...model, apiKey: "key" })?.api).toBe(api);
});

test.each(["", "/", "/v1", "/v1/messages"])("ANTHROPIC_BASE_URL ending in '%s' is taken as its base", (path) => {
  const env = { ANTHROPIC_API_KEY: "key", ANTHROPIC_BASE_URL: `https://gateway.example${path}` };
  expect(resolve(env)).toMatchObject({ api: "anthropic", baseURL: "https://gateway.example", apiKey: "key" });
});

test("a wire format stays with the model or the host that it was set for", () => {
  const env = { DEEPSEEK_API_KEY: "key" };
  expect(resolve(env, { name: "deepseek-flash" }, { name: "gpt-5.5", api: "responses" })?.api).toBe("chat");
  expect(resolve(env, { name: "b" }, { name: "a", baseURL: gateway, api: "responses" })?.api).toBe("responses");
});

describe("a Claude name", () => {
  const name = "claude-opus-5-6";
  const others = { DASHSCOPE_API_KEY: "a", DEEPSEEK_API_KEY: "b", OPENAI_API_KEY: "c" };
  const anthropic = { name, baseURL: "https://api.anthropic.com", apiKey: "own" };

  test("goes to Anthropic, whichever other maker is set", () => {
    const env = { ...others, ANTHROPIC_API_KEY: "own" };
    expect(resolve(env, { name })).toMatchObject(anthropic);
    expect(resolve(env, { name }, { provider: "deepseek", apiKey: "theirs" })).toMatchObject(anthropic);
    expect(resolve({ ...env, OPENAI_BASE_URL: intl }, { name })).toMatchObject(anthropic);
    expect(resolve(env, { name: "deepseek" }, { name })?.name).toBe("deepseek-flash");
  });

  test.each<[NodeJS.ProcessEnv, string, string]>([
    [{}, name, "Set ANTHROPIC_API_KEY"],
    [{}, `anthropic/${name}`, "Set OPENROUTER_API_KEY"],
    [{}, `us.anthropic.${name}`, "provider is not set"],
    [{}, `deepseek:${name}`, "belongs to DeepSeek"],
    [{ ANTHROPIC_API_KEY: "k", ANTHROPIC_BASE_URL: "https://api.deepseek.com/anthropic" }, "anthropic", "to DeepSeek"],
  ])("is refused rather than sent to another maker: %o %s", (env, given, message) => {
    expect(() => resolve({ ...others, ...env }, { name: given })).toThrow(message);
  });

  test("stays with a gateway that the user named, and so does its key", () => {
    const viaGateway = { baseURL: gateway, api: "chat", apiKey: "theirs" };
    const env = { ANTHROPIC_API_KEY: "own" };
    expect(resolve({ ...env, OPENAI_BASE_URL: gateway, OPENAI_API_KEY: "theirs" }, { name })).toMatchObject(viaGateway);
    expect(resolve(env, { name, apiKey: "theirs" }, { baseURL: gateway })).toMatchObject(viaGateway);
    expect(resolve({ ...env, OPENROUTER_API_KEY: "k" }, { name: `anthropic/${name}` })?.preset?.id).toBe("openrouter");
  });

  test("is all that Anthropic's key is guessed for", () => {
    expect(() => resolve({ ANTHROPIC_API_KEY: "own" }, { name: "qwen-max" })).toThrow("DASHSCOPE_API_KEY");
  });
});

test("the key beside ANTHROPIC_BASE_URL goes nowhere else", () => {
  const env = { ANTHROPIC_BASE_URL: gateway, ANTHROPIC_API_KEY: "theirs" };
  expect(resolve(env, undefined, { baseURL: "https://api.anthropic.com", apiKey: "own" })?.apiKey).toBe("own");
});

test("Anthropic's Chat Completions endpoint still takes OPENAI_API_KEY", () => {
  const model = { name: "claude-opus-5-6", baseURL: "https://api.anthropic.com/v1" };
  expect(resolve({ OPENAI_API_KEY: "key" }, undefined, model)).toMatchObject({ ...model, api: "chat", apiKey: "key" });
});

test.each([
  ["ZAI_API_KEY", "https://open.bigmodel.cn/api/paas/v4", "https://api.z.ai/api/paas/v4"],
  ["ZHIPU_API_KEY", "https://open.bigmodel.cn/api/paas/v4", "https://api.z.ai/api/paas/v4"],
  ["ZHIPUAI_API_KEY", "https://open.bigmodel.cn/api/paas/v4", undefined],
  ["KIMI_API_KEY", "https://api.moonshot.cn/v1", "https://api.moonshot.ai/v1"],
])("%s is tried at %s, and at %s unless a base URL is set", (variable, baseURL, otherURL) => {
  expect(resolve({ [variable]: "key" })).toMatchObject({ baseURL, otherURL, apiKey: "key" });
  expect(resolve({ [variable]: "key" }, { baseURL })).toMatchObject({ baseURL, otherURL: undefined, apiKey: "key" });
});

test("a key of Kimi's subscription goes to the subscription's host", () => {
  expect(resolve({ KIMI_API_KEY: "sk-kimi-1" })).toMatchObject({
    name: "kimi-for-coding",
    baseURL: "https://api.kimi.com/coding/v1",
    otherURL: undefined,
  });
});

test("ZHIPU_API_KEY displaces no other key, but serves a GLM name", () => {
  const env = { ZHIPU_API_KEY: "spare", OPENAI_API_KEY: "key" };
  expect(resolve(env)?.preset?.id).toBe("openai");
  expect(resolve(env, undefined, { provider: "glm", apiKey: "own" })?.apiKey).toBe("own");
  expect(resolve(env, { name: "glm-5.3" })?.apiKey).toBe("spare");
});

test.each<[Config["model"], string, string]>([
  [{}, "gpt-5.6-luna", "responses"],
  [{ baseURL: gateway }, "gpt-5.4-mini", "chat"],
  [{ extraBody: { seed: 1 } }, "gpt-5.4-mini", "chat"],
  [{ api: "chat" }, "gpt-5.4-mini", "chat"],
])("OpenAI's default model takes tools in the format that it is asked in: %o", (model, name, api) => {
  expect(resolve({ OPENAI_API_KEY: "key" }, undefined, model)).toMatchObject({ name, api });
});

test.each([
  ["claude-opus-4-8", 1_000_000, 128_000, true],
  ["anthropic/claude-opus-4.8", 1_000_000, 128_000, true],
  ["GPT-5.5-2026-04-23", 922_000, 128_000, true],
  ["glm-4.6v", 128_000, 32_768, true],
  ["qwen-plus-latest", 1_000_000, 32_768, false],
  ["glm-5.9-unlisted", 1_000_000, undefined, true],
  ["constructor", undefined, undefined, undefined],
])("%s has the limits of the catalogue, or else of its family", (name, contextWindow, maxOutput, vision) => {
  expect(resolve({}, { name, baseURL: gateway })).toMatchObject({ contextWindow, maxOutput, vision });
});

test.each(presets)("the default model of $id has a known window", ({ id }) => {
  expect(resolve({}, { name: id, apiKey: "key" })?.contextWindow).toBeGreaterThan(4000);
});
