// The MCP servers in the settings, for the terminal's `mcp` command and the page. No agent is needed.
import { messageOf } from "../base/errors.js";
import { loginTokens } from "../config/mcp.js";
import { saveServers } from "../config/save-mcp.js";
import { type Settings, secretsOf } from "../config/settings.js";
import { maskOf, redactSecrets } from "../hooks/redact.js";
import { LoginNeeded } from "../tools/mcp/login-needed.js";
import { logOut } from "../tools/mcp/oauth/saved.js";
import type { ServerOptions } from "../tools/mcp/transports.js";
import { NotFoundError } from "./access.js";

export type ServerCheck =
  { status: "connected"; tools: string[] } | { status: "needs-login" } | { status: "failed"; problem: string };

export function serverOptions(name: string, settings: Settings): ServerOptions {
  const { home, env, say, config } = settings;
  const entry = new Map(Object.entries(config.mcpServers)).get(name);
  if (!entry) throw new NotFoundError(say(`There is no MCP server ${name}.`, `没有 ${name} 这个 MCP 服务器。`));
  const secrets = secretsOf(settings);
  return { name, entry, home, env, say, secrets, mask: maskOf([redactSecrets(secrets, loginTokens(home))]) };
}

/** Starts a server or connects to it, lists its tools, and ends it. */
export async function checkServer(
  options: ServerOptions,
  signal: AbortSignal = new AbortController().signal,
): Promise<ServerCheck> {
  const { Connection } = await import("../tools/mcp/connection.js");
  try {
    const { connection, tools } = await Connection.open(options, signal);
    await connection.close();
    return { status: "connected", tools: tools.map(({ name }) => options.mask(name)) };
  } catch (error) {
    if (error instanceof LoginNeeded) return { status: "needs-login" };
    return { status: "failed", problem: options.mask(messageOf(error)) };
  }
}

/** Its tokens go with it. */
export async function removeServer(options: ServerOptions): Promise<void> {
  await saveServers(options.home, { [options.name]: undefined });
  await logOut(options);
}
