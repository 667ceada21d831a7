import { UsageError } from "../base/errors.js";
import type { Say } from "../base/text.js";
import type { ModelApi, ModelSettings, Settings } from "../config/settings.js";
import { familyOf } from "./families.js";
import { localPreset, type Preset, presets } from "./presets.js";
import type { Account } from "./types.js";

export interface ResolvedModel extends ModelSettings {
  name: string;
  /** For the `anthropic` format it has no `/v1`, as in Anthropic's SDK. */
  baseURL: string;
  api: ModelApi;
  /** The most tokens that the model can write in one reply, where that is known. */
  maxOutput?: number;
  /** Empty where the endpoint needs none. */
  apiKey: string;
  preset?: Preset;
  /** Where else the key may belong, should `baseURL` refuse it. */
  otherURL?: string;
}

/** What one source of settings says: the caller, the environment or `config.yaml`. */
interface Layer extends ModelSettings {
  preset?: Preset;
}

/**
 * The model to use: what is given, over the environment, over `config.yaml`. Undefined when none is set at all.
 * A layer that points at another provider adds nothing, so that its key and options stay with that provider.
 */
export function resolveModel(given: ModelSettings | undefined, settings: Settings): ResolvedModel | undefined {
  const { env, say } = settings;
  const { layers, environment } = layersOf(given ?? {}, settings);
  const pick = <Key extends keyof Layer>(key: Key): Layer[Key] =>
    layers.find((layer) => layer[key] !== undefined)?.[key];

  // OPENAI_API_KEY belongs to OPENAI_BASE_URL where that is set, whoever runs it.
  const keys = layers.includes(environment) || !environment.baseURL ? env : { ...env, OPENAI_API_KEY: "" };
  const ownKey = given?.apiKey || pick("apiKey");
  const statedURL = pick("baseURL");
  const preset = pick("preset") ?? (statedURL ? undefined : guessPreset(pick("name"), ownKey ? {} : keys));
  const usualURL = statedURL ?? (preset && urlOf(preset, env, say));
  if (!usualURL) {
    if (!pick("name") && !ownKey) return undefined;
    throw new UsageError(`${say("The model's provider is not set.", "还没有指定模型服务商。")} ${howToSet(say)}`);
  }

  // An unknown host that the user named may be a gateway to OpenAI or, if the environment names it, to DashScope.
  const fromEnvironment = Boolean(environment.baseURL) && layers.includes(environment);
  const behind = preset ? [] : fromEnvironment ? ["openai", "dashscope"] : ["openai"];
  const gateway = behind.map(presetNamed).find((candidate) => keyOf(candidate, keys));
  const pairedKey = fromEnvironment && keys.OPENAI_API_KEY;
  // So too ANTHROPIC_API_KEY belongs to ANTHROPIC_BASE_URL.
  const elsewhere = preset && env[preset.urlVariable ?? ""] && !sameOrigin(urlOf(preset, env, say), usualURL);
  const presetKey = elsewhere ? undefined : keyOf(preset, keys);
  // Anthropic's Chat Completions endpoint is documented for OpenAI's client, and so for its variable.
  const spareKey = keys[preset?.api && isAnthropicChat(usualURL) ? "OPENAI_API_KEY" : (preset?.spareKeyVariable ?? "")];
  const apiKey = (given?.apiKey || presetKey || pairedKey || ownKey || keyOf(gateway, keys) || spareKey || "").trim();
  checkKey(apiKey, preset, say);

  const plan = !statedURL && preset?.plan?.keys.test(apiKey) ? preset.plan : undefined;
  const baseURL = plan?.baseURL ?? usualURL;
  const otherURL = Object.entries(preset?.otherURLs ?? {}).find(([variable]) => keys[variable]?.trim() === apiKey)?.[1];
  const extraBody = pick("extraBody");
  const name =
    pick("name") ?? plan?.defaultModel ?? defaultName(preset ?? gateway, { baseURL, extraBody, api: pick("api") });
  checkName(name, baseURL, say);

  // These describe one model, so they are not taken from a layer that names another.
  const own = layers.filter((layer) => !layer.name || layer.name === name);
  const family = preset === localPreset ? undefined : familyOf(name);
  const serverWindow = Number(env[preset?.windowVariable ?? ""]) || preset?.contextWindow;
  const window = (preset?.windowVariable ? layers : own).find((layer) => layer.contextWindow)?.contextWindow;
  const statedApi = layers.find((layer) => layer.api && (hasProvider(layer) || own.includes(layer)))?.api;
  const api = statedApi ?? apiOf({ name, baseURL, preset, extraBody });
  return {
    name,
    baseURL: baseURL.replace(endpointPaths[api], ""),
    otherURL: statedURL || plan ? undefined : otherURL,
    api,
    apiKey,
    preset,
    contextWindow: window ?? serverWindow ?? family?.contextWindow,
    maxOutput: family?.maxOutput,
    vision: own.find((layer) => layer.vision !== undefined)?.vision ?? family?.vision,
    temperature: pick("temperature"),
    maxTokens: pick("maxTokens"),
    extraBody,
  };
}

/** Where the model is served. A mistake in its settings is reported when the model is asked, and not here. */
export function accountOf(given: ModelSettings | undefined, settings: Settings): Account | undefined {
  try {
    return resolveModel(given, settings);
  } catch (error) {
    if (error instanceof UsageError) return undefined;
    throw error;
  }
}

/** The layers that have a say, the strongest first, and the environment's whether or not it is one of them. */
function layersOf(given: ModelSettings, { env, config, say }: Settings): { layers: Layer[]; environment: Layer } {
  const environment = readLayer({ name: env.MODEL_NAME, baseURL: env.OPENAI_BASE_URL || env.OPENAI_API_BASE_URL }, say);
  const file = readLayer(config.model, say, environment.baseURL);
  // Claude is often reached through a gateway, whose key must not go to Anthropic.
  const claudeGateway = isClaude(given.name) && !file.preset?.api ? addressOf(file) : undefined;
  const caller = readLayer(given, say, environment.baseURL ?? claudeGateway);
  const named = [caller, environment, file].filter((layer) => layer.name || hasProvider(layer));
  const isLocal = ({ preset }: Layer): boolean => preset === localPreset;
  // A hosted model and the local one have nothing to lend each other, not even a name.
  const local = named.slice(0, 1).some(isLocal);
  const all = [caller, environment, file].filter((layer) => !named.includes(layer) || isLocal(layer) === local);

  // Where another maker is the provider, a Claude name chooses a provider of its own.
  if (otherMakerAt(addressOf(all.find(hasProvider) ?? {}))) {
    for (const layer of all) if (isClaude(layer.name) && !hasProvider(layer)) layer.preset = makerOf(layer.name);
  }
  const chosen = all.find(hasProvider);
  return { layers: all.filter((layer) => !chosen || agrees(layer, chosen)), environment };
}

/** `extraBody` is written for one wire format, so a model that has it stays on Chat Completions. */
function defaultName(
  preset: Preset | undefined,
  { baseURL, extraBody, api }: ModelSettings & { baseURL: string },
): string | undefined {
  const onChat = api ? api === "chat" : extraBody || !preset?.hosts.test(new URL(baseURL).host);
  return (onChat && preset?.defaultChatModel) || preset?.defaultModel;
}

/** What each format's client adds to the base URL. Vendors' docs show the whole endpoint as often as its base. */
const endpointPaths: Record<ModelApi, RegExp> = {
  chat: /\/chat\/completions$/,
  responses: /\/responses$/,
  anthropic: /\/v1(\/messages)?$/,
};

/** Chat Completions is what every gateway speaks, so another format is chosen only on a clear sign. */
function apiOf({ name, baseURL, preset, extraBody }: Omit<ResolvedModel, "api" | "apiKey">): ModelApi {
  const { host, pathname } = new URL(baseURL);
  if (pathname.endsWith("/responses")) return "responses";
  if (/\/(anthropic|v1\/messages)$/.test(pathname)) return "anthropic";
  if (!preset?.hosts.test(host)) return preset?.api ?? "chat";
  if (preset.api) return isAnthropicChat(baseURL) ? "chat" : preset.api;
  // `reasoning_effort` is a field of Chat Completions alone, where "none" lets these models take tools.
  return preset.responsesModels?.test(name) && !extraBody?.reasoning_effort ? "responses" : "chat";
}

/** Anthropic documents its Chat Completions endpoint with /v1, and its own format without. */
function isAnthropicChat(baseURL: string): boolean {
  return baseURL === "https://api.anthropic.com/v1";
}

function urlOf(preset: Preset, env: NodeJS.ProcessEnv, say: Say): string {
  const url = env[preset.urlVariable ?? ""];
  return url ? checkURL(url, say) : preset.baseURL;
}

/** `fallbackModel`, read as `--model` is. It borrows the first model's provider and key at most, never its options. */
export function resolveFallback(settings: Settings): ResolvedModel | undefined {
  const { fallbackModel } = settings.config;
  return fallbackModel && resolveModel(fallbackModel, fallbackSettings(settings));
}

/** The settings in which `fallbackModel` is read. */
export function fallbackSettings(settings: Settings): Settings {
  const { env, config, say } = settings;
  const { preset, baseURL, apiKey, api } = readLayer(config.model, say);
  const model = { provider: preset?.id, baseURL, apiKey, api: baseURL ? api : undefined };
  return { ...settings, env: { ...env, MODEL_NAME: "" }, config: { ...config, model } };
}

export function noModelMessage(say: Say): string {
  return `${say("No model is set.", "还没有设置模型。")} ${howToSet(say)}`;
}

function howToSet(say: Say): string {
  return say(
    "Set DASHSCOPE_API_KEY, DEEPSEEK_API_KEY, ANTHROPIC_API_KEY or OPENAI_API_KEY. For any other OpenAI-compatible endpoint, set OPENAI_BASE_URL and MODEL_NAME too.",
    "请设置 DASHSCOPE_API_KEY、DEEPSEEK_API_KEY、ANTHROPIC_API_KEY 或 OPENAI_API_KEY；使用其他兼容 OpenAI 的接口时，再加上 OPENAI_BASE_URL 和 MODEL_NAME。",
  );
}

function readLayer(
  { provider, ...model }: ModelSettings & { provider?: string },
  say: Say,
  gatewayURL?: string,
): Layer {
  const name = model.name?.trim() || undefined;
  const baseURL = model.baseURL ? checkURL(model.baseURL, say) : undefined;
  if (provider) return { ...model, name, baseURL, preset: requirePreset(provider, say) };
  if (baseURL)
    return { ...model, name, baseURL, preset: presets.find(({ hosts }) => hosts.test(new URL(baseURL).host)) };
  // "deepseek" and "deepseek:deepseek-v4-pro" choose a preset; "qwen3:8b" is only a name.
  const [prefix = "", ...rest] = name?.split(":") ?? [];
  const preset = presetNamed(prefix);
  if (preset) return { ...model, baseURL, preset, name: rest.join(":") || undefined };
  // A key beside a name is for that model's maker, whichever provider another layer chooses.
  return { ...model, baseURL, name, preset: model.apiKey && !gatewayURL ? makerOf(name) : undefined };
}

function agrees(layer: Layer, chosen: Layer): boolean {
  if (!chosen.baseURL) return layer.preset ? layer.preset === chosen.preset : !layer.baseURL;
  if (layer.preset && layer.preset === chosen.preset) return true;
  const url = addressOf(layer);
  return !url || sameOrigin(url, chosen.baseURL);
}

function hasProvider({ baseURL, preset }: Layer): boolean {
  return Boolean(baseURL || preset);
}

function addressOf({ baseURL, preset }: Layer): string | undefined {
  return baseURL ?? preset?.baseURL;
}

function sameOrigin(first: string, second: string): boolean {
  return new URL(first).origin === new URL(second).origin;
}

/** Also as a gateway writes it: `anthropic/claude-…` or `us.anthropic.claude-…`. */
function isClaude(name = ""): boolean {
  return /(^|[/.])claude-/i.test(name.trim());
}

/** The maker, other than Anthropic, whose own host this is. */
function otherMakerAt(url: string | undefined): Preset | undefined {
  const host = url ? new URL(url).host : "";
  const owns = ({ hosts, plan }: Preset): boolean =>
    hosts.test(host) || (!!plan && new URL(plan.baseURL).host === host);
  return presets.find((preset) => preset.id !== "anthropic" && !preset.anyMaker && owns(preset));
}

/** With no provider named: the model's maker if its key is set, or else whoever has a key, or else the maker. */
function guessPreset(name: string | undefined, keys: NodeJS.ProcessEnv): Preset | undefined {
  const maker = makerOf(name);
  if (maker?.keyVariables.length === 0) return maker;
  const hasSpareKey = (preset: Preset): boolean => Boolean(keys[preset.spareKeyVariable ?? ""]);
  if (maker && (keyOf(maker, keys) || hasSpareKey(maker))) return maker;
  // Anthropic serves only Claude, and no other maker does.
  const others = presets.filter((preset) =>
    isClaude(name) ? preset.anyMaker : !name || preset.id !== "anthropic" || keys[preset.urlVariable ?? ""],
  );
  return others.find((preset) => keyOf(preset, keys)) ?? others.find(hasSpareKey) ?? maker;
}

function makerOf(name = ""): Preset | undefined {
  return presets.findLast(({ modelNames }) => modelNames.test(name));
}

function keyOf(preset: Preset | undefined, keys: NodeJS.ProcessEnv): string | undefined {
  return preset?.keyVariables.map((variable) => keys[variable]).find(Boolean);
}

function presetNamed(id: string): Preset | undefined {
  return [...presets, localPreset].find((preset) => preset.id === id.toLowerCase());
}

function requirePreset(id: string, say: Say): Preset {
  const preset = presetNamed(id);
  if (preset) return preset;
  const ids = [...presets, localPreset].map((known) => known.id).join(", ");
  throw new UsageError(
    say(
      `Unknown provider "${id}". Use one of ${ids}; or leave it out and set baseURL.`,
      `不认识服务商“${id}”。可选：${ids}；也可以不填，改为设置 baseURL。`,
    ),
  );
}

function checkURL(text: string, say: Say): string {
  // Vendors' docs show the whole endpoint as often as its base.
  const url = text.trim().replace(/(\/chat\/completions)?\/*$/, "");
  if (/^https?:\/\/[^@/]+(\/|$)/i.test(url) && URL.canParse(url)) return url;
  throw new UsageError(
    say(
      "The model's base URL must look like https://host/v1, with no user name or password.",
      "模型的 base URL 应形如 https://host/v1，且不能带用户名和密码。",
    ),
  );
}

function checkName(name: string | undefined, baseURL: string, say: Say): asserts name is string {
  const { host } = new URL(baseURL);
  if (!name) {
    throw new UsageError(
      say(`Set MODEL_NAME to a model that ${host} serves.`, `请把 MODEL_NAME 设为 ${host} 提供的模型。`),
    );
  }
  // Some makers answer to a Claude name with a model of their own, and do not say so.
  const maker = isClaude(name) && otherMakerAt(baseURL);
  if (maker) {
    throw new UsageError(
      say(
        `${host} belongs to ${maker.label}, which does not make ${name}. Name one of its own models, or choose the provider anthropic.`,
        `${host} 属于 ${maker.label}，而 ${name} 不是它的模型。请改用它自己的模型，或把服务商设为 anthropic。`,
      ),
    );
  }
}

function checkKey(key: string, preset: Preset | undefined, say: Say): void {
  const variable = preset?.keyVariables[0];
  if (!key && preset && variable) {
    throw new UsageError(
      say(
        `${preset.label} needs a key. Set ${variable}; you can get one at ${preset.keyPage}`,
        `${preset.label} 需要密钥。请设置 ${variable}，申请地址：${preset.keyPage}`,
      ),
    );
  }
  if (/[^\x20-\x7e]/.test(key)) {
    throw new UsageError(
      say(
        "The model's key holds a line break or a character that is not ASCII. Copy it again.",
        "模型密钥里混入了换行、中文或全角字符，请重新复制。",
      ),
    );
  }
}
