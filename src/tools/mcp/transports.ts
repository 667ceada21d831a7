import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { SSEClientTransport, StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import { absolutePath, existingFolder } from "../../base/files.js";
import type { Say } from "../../base/text.js";
import { expandEntry, type McpEntry } from "../../config/mcp.js";
import { fetchFor } from "../../model/fetch.js";
import { childEnvironment } from "../../platform/environment.js";
import { keepingDigits } from "./digits.js";
import { serverSlug } from "./names.js";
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

/** The way to a server and, where its entry leaves that open, the one to try next. Neither has started. */
export async function transportsFor(options: ServerOptions): Promise<[Transport, Transport?]> {
  const entry = expandEntry(options.entry, options.env);
  if (entry.missing.length > 0) {
    const names = entry.missing.map((name) => `\${${name}}`).join(", ");
    const file = join(options.home, ".env");
    throw new Error(`Its entry uses ${names}, with no value. Write the value in its place, or set it in ${file}.`);
  }
  if (entry.transport === "stdio") return [await childFor(entry, options)];

  const url = URL.canParse(entry.url) ? new URL(entry.url) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error("Its url is not an http or https address.");
  if (url.username || url.password) throw new Error("Its url holds a login. Give that as an Authorization header.");
  const fetch = keepingDigits(fetchFor(options.env, { patient: true }));
  const how = { requestInit: { headers: entry.headers }, fetch };
  const [http, sse] = [new StreamableHTTPClientTransport(url, how), new SSEClientTransport(url, how)];
  return entry.transport === "either" ? [http, sse] : [entry.transport === "sse" ? sse : http];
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
