import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { codeOf, messageOf, UsageError } from "../base/errors.js";
import { absolutePath } from "../base/files.js";
import type { Channels } from "../channels/index.js";
import type { Channel } from "../chat-apps/contract.js";
import { saveVariable } from "../config/save.js";
import { loadSettings } from "../config/settings.js";
import { openServerService, registerServer } from "../service/server.js";
import type { ServerAgentOptions, ServerService } from "../service/types.js";
import { createApp } from "./app.js";

export interface ServerOptions {
  /** 0 takes any free one. */
  port: number;
  host?: string;
  /** In the demo: the requests that its scripted model knows. */
  demo?: string[];
  /** Told what happens in the background, such as a channel that cannot connect. */
  report?(news: unknown): void;
}

export interface Server {
  url: string;
  /** Opens the page, and logs in once. */
  link: string;
  token: string;
  /** Runs that are cut short by this go on at the next start. */
  close(): Promise<void>;
}

/** Puts an agent behind the API and the page. */
export async function startServer(
  { port, host = "127.0.0.1", demo, report = () => {} }: ServerOptions,
  options: ServerAgentOptions,
): Promise<Server> {
  const { home, env } = await loadSettings(options.home && absolutePath(options.home));
  const token = env.CLAWGRAPH_TOKEN || randomBytes(24).toString("base64url");
  // Saved before the agent opens, so that it is among the secrets which the agent keeps out of results.
  if (!env.CLAWGRAPH_TOKEN) await saveVariable(home, "CLAWGRAPH_TOKEN", token);

  const backend = await openBackend(home, options, report);

  const code = randomBytes(18).toString("base64url");
  const app = createApp({
    service: backend.service,
    channel: (name) => backend.channel(name),
    token,
    code,
    setup: { model: options.model, approval: options.approval, demo },
  });
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    await backend.close();
    const taken = backend.service.say(
      `Port ${port} is in use. Choose another with --port.`,
      `端口 ${port} 已被占用，请用 --port 换一个。`,
    );
    throw new UsageError(codeOf(error) === "EADDRINUSE" ? taken : messageOf(error));
  }
  const { port: bound } = server.address() as AddressInfo;
  const unregister = await registerServer(home, bound);
  await backend.start();

  const name = { "0.0.0.0": "127.0.0.1", "::": "[::1]" }[host] ?? (isIPv6(host) ? `[${host}]` : host);
  const url = `http://${name}:${bound}`;
  async function close(): Promise<void> {
    server.close();
    await backend.close();
    server.closeAllConnections();
    await unregister();
  }
  return { url, link: `${url}/#code=${code}`, token, close };
}

/** The service with the chat channels that work on it. */
interface Backend {
  service: ServerService;
  channel(name: string): Channel | undefined;
  /** Starts what works in the background: recovered runs, schedules and channels. */
  start(): Promise<void>;
  close(): Promise<void>;
}

async function openBackend(
  home: string,
  options: ServerAgentOptions,
  report: (news: unknown) => void,
): Promise<Backend> {
  const settings = await loadSettings(home);
  const { service, start, close } = await openServerService(settings, options);
  const stop = new AbortController();
  let channels: Channels | undefined;
  return {
    service,
    channel: (name) => channels?.open.get(name),
    async start() {
      await start(report);
      if (Object.keys(settings.config.channels).length === 0) return;
      channels = await (await import("../channels/index.js")).startChannels(service, report, stop.signal);
    },
    async close() {
      stop.abort();
      await channels?.stopped;
      await close();
    },
  };
}
