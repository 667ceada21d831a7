import { describe, expect, test } from "vitest";
import { UsageError } from "../../src/config/errors.js";
import { sayFor } from "../../src/config/language.js";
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
  expect(model).toMatchObject({ preset: { id: "dashscope" }, contextWindow: 30_000 });
});

test("a window and vision belong to the model that they were set for", () => {
  const file = { provider: "dashscope", name: "mine", apiKey: "key", contextWindow: 9, vision: false };
  expect(resolve({}, undefined, file)).toMatchObject({ contextWindow: 9, vision: false });
  expect(resolve({}, { name: "qwen3-vl-plus" }, file)).toMatchObject({ contextWindow: 128_000, vision: true });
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
