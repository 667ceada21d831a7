import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { AgentOptions } from "../agent.js";
import { codeOf, messageOf, UsageError } from "../config/errors.js";
import { absolutePath } from "../config/paths.js";
import { saveVariable } from "../config/save.js";
import { loadSettings } from "../config/settings.js";
import { registerServer } from "../store/own-servers.js";
import { createApp } from "./app.js";
import { loginCode } from "./guard.js";
import { setupRoutes } from "./page/setup.js";
import type { Site } from "./route.js";
import { type OpenSite, openSite } from "./site.js";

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
  options: AgentOptions,
): Promise<Server> {
  const { home, env } = await loadSettings(options.home && absolutePath(options.home));
  const token = env.CLAWGRAPH_TOKEN || randomBytes(24).toString("base64url");
  // Saved before the agent opens, so that it is among the secrets which the agent keeps out of results.
  if (!env.CLAWGRAPH_TOKEN) await saveVariable(home, "CLAWGRAPH_TOKEN", token);

  const open = async (): Promise<OpenSite> => openSite(await loadSettings(home), options, report);
  let site = await open();
  async function reopen(): Promise<Site> {
    const old = site;
    site = await open();
    await old.close();
    await site.start();
    return site;
  }

  const { code, spend } = loginCode();
  const app = createApp({
    site: () => site,
    token,
    spendCode: spend,
    more: setupRoutes({ model: options.model, demo, reopen }),
  });
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    await site.close();
    const taken = site.say(
      `Port ${port} is in use. Choose another with --port.`,
      `端口 ${port} 已被占用，请用 --port 换一个。`,
    );
    throw new UsageError(codeOf(error) === "EADDRINUSE" ? taken : messageOf(error));
  }
  const { port: bound } = server.address() as AddressInfo;
  const unregister = await registerServer(home, bound);
  await site.start();

  const name = { "0.0.0.0": "127.0.0.1", "::": "[::1]" }[host] ?? (isIPv6(host) ? `[${host}]` : host);
  const url = `http://${name}:${bound}`;
  async function close(): Promise<void> {
    server.close();
    await site.close();
    server.closeAllConnections();
    await unregister();
  }
  return { url, link: `${url}/#code=${code}`, token, close };
}
