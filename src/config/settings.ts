import { homedir } from "node:os";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { z } from "zod";
import { messageOf, UsageError } from "../base/errors.js";
import { absolutePath, readText } from "../base/files.js";
import { say } from "../base/language.js";
import type { Say } from "../base/text.js";
import { CHAT_APPS } from "../chat-apps/index.js";
import { remotesOf, remotesSchema } from "./a2a.js";
import { clusterSchema } from "./cluster.js";
import { mcpSecrets, mcpServersSchema } from "./mcp.js";
import { notifySchema, webhookOf } from "./notify.js";
import { rulesSchema } from "./rules.js";
import { searchKeyOf, searchSchema } from "./search.js";

/** The `browser:` section of `config.yaml`. */
const browserSchema = z.strictObject({
  /** The browser's program. Left out, Chrome, Edge and Chromium are looked for. */
  path: z.string().min(1).optional(),
  /** Left out, the window is shown wherever there is a desktop. */
  headless: z.boolean().optional(),
  /** Every click, fill, select and key press asks. */
  askToAct: z.boolean().default(false),
  idleMinutes: z.number().positive().max(10_000).default(10),
  /** Chromium's own sandbox, which some containers cannot start. */
  sandbox: z.boolean().default(true),
});

export type BrowserSettings = z.infer<typeof browserSchema>;

const sandboxSchema = z.strictObject({
  /** Left out, it is `native` wherever that works. */
  engine: z.enum(["native", "portable"]).optional(),
  /** For all the processes of one call. Left out, it is half of the computer's memory. */
  memoryMegabytes: z.number().positive().optional(),
  /** What one call may add to a disk. */
  diskMegabytes: z.number().positive().default(10_000),
  /** `pure` is for computation alone: Python gets no workspace and cannot start a process. */
  python: z.enum(["workspace", "pure"]).default("workspace"),
  /** Named users and group chats get nothing outside the sandbox, whatever they approve. */
  required: z.boolean().default(false),
});

export type SandboxSettings = z.infer<typeof sandboxSchema>;

const undoSchema = z.strictObject({
  /** The most that past versions of files may take up. Past it, the oldest go. By default none does. */
  keepMegabytes: z.number().positive().optional(),
});

const serverSchema = z.strictObject({
  /** Names by which the server may be reached, besides `localhost` and addresses. */
  hosts: z.array(z.string().toLowerCase()).default([]),
  /** Other sites whose pages may call it, such as Studio's. */
  origins: z.array(z.url().transform((url) => new URL(url).origin)).default([]),
  /** Publishes the agent to other agents. */
  a2a: z.boolean().default(false),
});

export type ServerSettings = z.infer<typeof serverSchema>;

const perMillion = z.number().nonnegative();

const spendingSchema = z.strictObject({
  /** The most tokens, input and output together, that one turn may use. */
  tokensPerTurn: z.number().int().positive().optional(),
  /** By model name, for a million tokens, in any one currency. `cached` defaults to `input`. */
  prices: z
    .record(z.string(), z.strictObject({ input: perMillion, cached: perMillion.optional(), output: perMillion }))
    .nullish(),
});

export type SpendingSettings = z.infer<typeof spendingSchema>;

const telemetrySchema = z.strictObject({
  /** `stderr`, or a file's path relative to the home. */
  logs: z.string().min(1).optional(),
  metrics: z.boolean().optional(),
  /** The address of an OTLP/HTTP collector. */
  traces: z.url({ protocol: /^https?$/ }).optional(),
  /** Sent to the collector. */
  headers: z.record(z.string(), z.string()).optional(),
});

export type TelemetrySettings = z.infer<typeof telemetrySchema>;

const channelsSchema = z.strictObject(
  Object.fromEntries([...CHAT_APPS].map(([name, app]) => [name, app.settings.optional()])),
);

const apiSchema = z.enum(["chat", "responses", "anthropic"]);

/** A wire format: Chat Completions, OpenAI's Responses API or Anthropic's Messages API. */
export type ModelApi = z.infer<typeof apiSchema>;

/** A model and where it is served. Whatever is left out comes from the environment, `config.yaml` or a preset. */
export interface ModelSettings {
  name?: string;
  baseURL?: string;
  apiKey?: string;
  /** The wire format. By default that is told from the provider and the name. */
  api?: ModelApi;
  contextWindow?: number;
  temperature?: number;
  maxTokens?: number;
  extraBody?: Record<string, unknown>;
  /** Whether it can see images. By default that is told from its name. */
  vision?: boolean;
}

const count = z.number().int().positive();

const modelSchema = z.strictObject({
  provider: z.string().optional(),
  name: z.string().optional(),
  baseURL: z.url({ protocol: /^https?$/ }).optional(),
  apiKey: z.string().optional(),
  api: apiSchema.optional(),
  contextWindow: count.optional(),
  temperature: z.number().optional(),
  maxTokens: count.optional(),
  extraBody: z.record(z.string(), z.unknown()).optional(),
  vision: z.boolean().optional(),
});

/** `model: qwen-plus` is short for `model: { name: qwen-plus }`. */
const named = (model: unknown): unknown => (typeof model === "string" ? { name: model } : (model ?? {}));

const configSchema = z.strictObject({
  model: z.preprocess(named, modelSchema),
  fallbackModel: z.preprocess(named, modelSchema).optional(),
  mcpServers: z.preprocess((servers) => servers ?? {}, mcpServersSchema),
  agents: z.preprocess((agents) => agents ?? {}, remotesSchema),
  approval: z.enum(["ask", "sandboxed"]).default("ask"),
  rules: rulesSchema,
  sandbox: z.preprocess((sandbox) => sandbox ?? {}, sandboxSchema),
  undo: z.preprocess((undo) => undo ?? {}, undoSchema),
  server: z.preprocess((server) => server ?? {}, serverSchema),
  channels: z.preprocess((channels) => channels ?? {}, channelsSchema),
  notify: z.preprocess((notify) => notify ?? {}, notifySchema),
  cluster: z.preprocess((cluster) => cluster ?? {}, clusterSchema),
  maxSteps: count.default(100),
  spending: z.preprocess((spending) => spending ?? {}, spendingSchema),
  browser: z.preprocess((browser) => browser ?? {}, browserSchema),
  search: searchSchema,
  telemetry: z.preprocess((telemetry) => telemetry ?? {}, telemetrySchema),
  /** Paths, from the home, of JavaScript modules that bring tools, skills and hooks. */
  modules: z.preprocess((modules) => modules ?? [], z.array(z.string().min(1))),
});

export type Config = z.infer<typeof configSchema>;

export interface Settings {
  home: string;
  /** The home's `config.yaml`. */
  config: Config;
  /** The process's environment over the home's `.env`. It holds keys: never hand it to a child process. */
  env: NodeJS.ProcessEnv;
  say: Say;
}

export function defaultHome(): string {
  return absolutePath(process.env.CLAWGRAPH_HOME || join(homedir(), ".clawgraph"));
}

/** Reads settings from the home alone, never from a workspace, which may be a stranger's repository. */
export async function loadSettings(home: string = defaultHome()): Promise<Settings> {
  const set = Object.entries(process.env).filter(([, value]) => value);
  const env = { ...parseEnv(await readText(join(home, ".env"), { exact: true })), ...Object.fromEntries(set) };
  return { home, config: await readConfig(join(home, "config.yaml")), env, say };
}

/** The values of the keys and tokens in the settings. */
export function secretsOf({ env, config }: Settings): string[] {
  const variables = Object.keys(env).filter((name) => /_API_KEY$|^CLAWGRAPH_(TOKEN|DATABASE_URL)$/.test(name));
  const keys = [...variables.map((name) => env[name]), config.model.apiKey, config.fallbackModel?.apiKey];
  const others = [...channelSecrets(config.channels), ...mcpSecrets(config.mcpServers, env)];
  const tokens = remotesOf(config.agents, env).map(({ token }) => token || undefined);
  const filled = [searchKeyOf(config.search, env), webhookOf(config.notify, env)];
  return [...keys, ...others, ...tokens, ...filled].filter((key) => key !== undefined);
}

function channelSecrets(channels: Config["channels"]): string[] {
  const values = [...CHAT_APPS].flatMap(([name, app]) => app.secrets.flatMap((key) => channels[name]?.[key] ?? []));
  return values.flatMap((value) => (value instanceof Object ? Object.values(value) : String(value)));
}

export async function readConfig(path: string): Promise<Config> {
  const text = await readText(path, { exact: true });
  let data: unknown;
  try {
    // Pretty errors quote the line, which may hold a key.
    data = text && (await import("yaml")).default.parse(text, { prettyErrors: false });
  } catch (error) {
    const [offset = 0] = (error as { pos?: number[] }).pos ?? [];
    const line = text.slice(0, offset).split("\n").length;
    throw new UsageError(`${path}, line ${line}: ${messageOf(error)}${colonHint(text)}`);
  }
  const checked = configSchema.safeParse(data || {});
  if (checked.success) return checked.data;
  throw new UsageError(
    `${say(`${path} has a mistake:`, `${path} 有误：`)}\n${z.prettifyError(checked.error)}${colonHint(text)}`,
  );
}

/** YAML takes `name:value` and a Chinese colon for plain text, and then fails elsewhere or without a line. */
function colonHint(text: string): string {
  const line = text.split("\n").findIndex((each) => /^\s*\w+(：|:\S)/.test(each)) + 1;
  return line ? `\nLine ${line} needs an English colon and a space after the name, as in "model: qwen-plus".` : "";
}
