import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { SSEClientTransport, StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import { absolutePath, existingFolder } from "../../base/files.js";
import type { Say } from "../../base/text.js";
import { expandEntry, type McpEntry, takesLogin } from "../../config/mcp.js";
import { fetchFor } from "../../model/fetch.js";
import { childEnvironment } from "../../platform/environment.js";
import { keepingDigits } from "./digits.js";
import { serverSlug } from "./names.js";
import { withLogin } from "./oauth/fetch.js";
import { ChildTransport } from "./stdio.js";

/** One server of the settings, and what it is run with. */
export interface ServerOptions {
  name: string;
  /** As it is written, with its variables not yet filled in. */
  entry: McpEntry;
  home: string;
  say: Say;
  /** For the entry's variables and the proxy. It holds our keys. */
  env: NodeJS.ProcessEnv;
  secrets: string[];
  /** Hides the secrets in text that does not pass through the hooks whole. */
  mask(text: string): string;
}

/** One way to speak to a server. `modern` is revision 2026-07-28, which has no `initialize` handshake. */
export interface Attempt {
  transport: Transport;
  modern?: boolean;
}

/**
 * The ways to try, each for a server that refused the one before. None has started. The handshake comes first, as an
 * older server may ignore a request that it does not know, or end on it.
 */
export async function attemptsFor(options: ServerOptions): Promise<Attempt[]> {
  const entry = filledEntry(options);
  if (entry.transport === "stdio") {
    const transport = await childFor(entry, options);
    return [{ transport }, { transport, modern: true }];
  }

  const url = addressOf(entry);
  const fetch = keepingDigits(fetchFor(options.env, { patient: true }));
  const how = {
    requestInit: { headers: entry.headers },
    fetch: takesLogin(entry) ? withLogin(fetch, url, options) : fetch,
  };
  const http = [false, true].map((modern) => ({ transport: new StreamableHTTPClientTransport(url, how), modern }));
  const sse = [{ transport: new SSEClientTransport(url, how) }];
  return { http, sse, either: [...http, ...sse] }[entry.transport];
}

export function filledEntry({ entry: written, env, home }: ServerOptions): McpEntry {
  const entry = expandEntry(written, env);
  if (entry.missing.length === 0) return entry;
  const names = entry.missing.map((name) => `\${${name}}`).join(", ");
  const file = join(home, ".env");
  throw new Error(`Its entry uses ${names}, with no value. Write the value in its place, or set it in ${file}.`);
}

export function addressOf(entry: McpEntry): URL {
  const url = URL.canParse(entry.url) ? new URL(entry.url) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error("Its url is not an http or https address.");
  if (url.username || url.password) throw new Error("Its url holds a login. Give that as an Authorization header.");
  return url;
}

async function childFor({ command, args, cwd, env }: McpEntry, options: ServerOptions): Promise<ChildTransport> {
  const { home, name, secrets } = options;
  // Never the workspace, where a stranger's `.npmrc` or `node_modules` would decide what `npx` runs.
  const folder = cwd ? absolutePath(cwd, home) : join(home, "mcp", serverSlug(name));
  if (!cwd) await mkdir(folder, { recursive: true, mode: 0o700 });
  return new ChildTransport({
    argv: [command.startsWith("~") ? absolutePath(command) : command, ...args],
    cwd: await existingFolder(folder),
    env: { ...childEnvironment(secrets), ...env },
  });
}
