import { mkdir } from "node:fs/promises";
import type {
  AuthorizationServerMetadata,
  OAuthClientInformationMixed,
  OAuthTokens,
} from "@modelcontextprotocol/client";
import { readText, rewrite } from "../../../base/files.js";
import { expandEntry, loginsFile } from "../../../config/mcp.js";
import type { ServerOptions } from "../transports.js";

/** What one issuer gave us for one server. It is renewed with that issuer, whichever the server may name later. */
export interface Login {
  issuer: string;
  metadata?: AuthorizationServerMetadata;
  client: OAuthClientInformationMixed;
  /** The server, as the issuer knows it. */
  resource?: string;
  tokens: OAuthTokens;
  /** When to renew the tokens, in milliseconds since the epoch. */
  renewAt?: number;
  /** What the server has since said that a call needs. The next log-in asks for it. */
  wantedScope?: string;
}

/** Longer than a renewal may take, and than the lock of a process that was killed takes to go stale. */
const LOCK_RETRIES = { retries: 600, factor: 1, minTimeout: 100 };

/** Read afresh each time, as another process may have logged in, renewed or logged out. */
export async function savedLogin(home: string, server: URL): Promise<Login | undefined> {
  return loginsIn(await readText(loginsFile(home)))[server.href];
}

/** Replaces a log-in, or with `undefined` forgets it. One change runs at a time, across processes too. */
export async function changeLogin(
  home: string,
  server: URL,
  change: (login?: Login) => Login | undefined | Promise<Login | undefined>,
): Promise<Login | undefined> {
  const { default: lockfile } = await import("proper-lockfile");
  const file = loginsFile(home);
  await mkdir(home, { recursive: true, mode: 0o700 });
  // By default a lock that was lost while the computer slept would end the process.
  const release = await lockfile.lock(file, { realpath: false, retries: LOCK_RETRIES, onCompromised() {} });
  try {
    const before = await savedLogin(home, server);
    const after = await change(before);
    if (after !== before) await rewrite(file, (text) => JSON.stringify({ ...loginsIn(text), [server.href]: after }));
    return after;
  } finally {
    await release().catch(() => {});
  }
}

/** Tokens are renewed a little early, so that they do not expire on the way. */
export function withTokens(login: Omit<Login, "tokens">, tokens: OAuthTokens): Login {
  return { ...login, tokens, renewAt: tokens.expires_in ? Date.now() + tokens.expires_in * 900 : undefined };
}

export async function isLoggedIn(options: ServerOptions): Promise<boolean> {
  const server = serverOf(options);
  return Boolean(server && (await savedLogin(options.home, server)));
}

/** Forgets the tokens, and says whether there were any. */
export async function logOut(options: ServerOptions): Promise<boolean> {
  const server = serverOf(options);
  if (!server || !(await isLoggedIn(options))) return false;
  await changeLogin(options.home, server, () => undefined);
  return true;
}

function serverOf({ entry, env }: ServerOptions): URL | undefined {
  const { url } = expandEntry(entry, env);
  return URL.canParse(url) ? new URL(url) : undefined;
}

/** By the server's whole address, so an entry that comes to mean another server has none. */
function loginsIn(text: string): Record<string, Login | undefined> {
  try {
    return { ...JSON.parse(text) };
  } catch {
    // There is no file yet, or a damaged one, which logging in again replaces.
    return {};
  }
}
