import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { deadline } from "../../base/deadline.js";
import type { Llama } from "../../platform/llama.js";
import { killOnExit, killTree, TREE_ROOT } from "../../platform/process-tree.js";
import type { LocalModel, LocalOptions } from "./types.js";

const HOST = "127.0.0.1";
const LOAD_MINUTES = 10;

/**
 * Variables, not flags, so that the user's own win and an older server ignores them. By default it keeps up to 8 GB of
 * earlier prompts in memory, and sees a cancel only after 2,048 tokens of prompt, which can take minutes.
 */
const TUNING = { LLAMA_ARG_CACHE_RAM: "0", LLAMA_ARG_BATCH: "512" };

const propsSchema = z.object({
  default_generation_settings: z.object({ n_ctx: z.number() }),
  chat_template_caps: z.object({ supports_tools: z.boolean(), supports_tool_calls: z.boolean() }).partial().optional(),
});

interface Running {
  readonly ended: boolean;
  lastWords(): string;
  stop(): Promise<void>;
}

/** Starts `llama-server` or the built-in engine, and resolves once the model is loaded. */
export async function startServer(
  llama: Llama,
  { file, contextWindow }: { file: string; contextWindow: number },
  { settings: { say }, signal }: LocalOptions,
): Promise<Omit<LocalModel, "name">> {
  const port = await freePort();
  const origin = `http://${HOST}:${port}`;
  const apiKey = randomBytes(24).toString("hex");
  // With one slot, each request has the whole window and finds the previous one's prompt cached.
  const flags = { model: file, host: HOST, port, "ctx-size": contextWindow, parallel: 1 };
  const args = Object.entries(flags).flatMap(([flag, value]) => [`--${flag}`, String(value)]);
  const server = await launch(llama, [...llama.args, ...args, "--jinja"], apiKey);
  try {
    const giveUpAt = Date.now() + LOAD_MINUTES * 60_000;
    while (!server.ended && Date.now() < giveUpAt) {
      await sleep(100, undefined, { signal });
      const props = await readProps(origin, apiKey, signal);
      if (!props) continue;
      const caps = props.chat_template_caps;
      return {
        baseURL: `${origin}/v1`,
        apiKey,
        contextWindow: props.default_generation_settings.n_ctx,
        nativeCalls: Boolean(caps?.supports_tools && caps.supports_tool_calls),
        close: server.stop,
      };
    }
    const problem = say(
      `llama.cpp could not load ${file}. The file may be damaged, too large for this computer's memory, or newer than this llama.cpp. To rule out the graphics card, set LLAMA_ARG_N_GPU_LAYERS=0. It said:`,
      `llama.cpp 无法加载 ${file}。可能是文件损坏、内存不足，或 llama.cpp 版本太旧。要排除显卡的问题，可设置 LLAMA_ARG_N_GPU_LAYERS=0。它的输出如下：`,
    );
    throw new Error(`${problem}\n${server.lastWords()}`);
  } catch (error) {
    await server.stop();
    throw error;
  }
}

/** The process never keeps us from exiting, and ends when we do. */
async function launch({ program, options }: Llama, args: string[], apiKey: string): Promise<Running> {
  // Other users of this computer can read a command line, but not an environment.
  const env = { ...TUNING, ...options.env, LLAMA_API_KEY: apiKey };
  const child = spawn(program, args, { ...options, ...TREE_ROOT, env, stdio: ["ignore", "ignore", "pipe"] });
  await once(child, "spawn");
  const pid = child.pid as number;
  const release = killOnExit(pid);
  let log = "";
  let ended = false;
  child.stderr.setEncoding("utf8").on("data", (text) => {
    log = (log + text).slice(-4000);
  });
  child.once("close", () => {
    ended = true;
    release();
  });
  child.unref();
  (child.stderr as Socket).unref();
  return {
    get ended() {
      return ended;
    },
    lastWords: () => log.trim().split(/\r?\n/).slice(-8).join("\n"),
    // Once it has ended, its id may be a stranger's.
    stop: async () => (ended ? undefined : killTree(pid)),
  };
}

/** Undefined until the model is loaded: first the port is closed, then the answer is 503 or does not come. */
async function readProps(
  origin: string,
  apiKey: string,
  signal?: AbortSignal,
): Promise<z.infer<typeof propsSchema> | undefined> {
  const request = { headers: { authorization: `Bearer ${apiKey}` }, signal: deadline(5000, signal) };
  const answer = fetch(`${origin}/props`, request).then((response) => response.json());
  return propsSchema.safeParse(await answer.catch(() => undefined)).data;
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, HOST);
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}
