import { deadline } from "../../base/deadline.js";
import { codeOf, messageOf } from "../../base/errors.js";
import { formatBytes } from "../../base/text.js";
import { fetchFor } from "../../model/fetch.js";
import { oneLine } from "../clip.js";
import type { AddressGuard, HostCheck } from "./guard.js";

const DOWNLOAD_SECONDS = 60;
const MAX_BYTES = 30_000_000;
const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const HEADERS = {
  "user-agent": "Mozilla/5.0 (compatible; Clawgraph)",
  accept: "text/html, application/xhtml+xml, text/markdown;q=0.9, */*;q=0.8",
};

export interface Download {
  /** Where the redirects ended. */
  url: URL;
  status: number;
  headers: Headers;
  bytes: Buffer;
}

interface Route {
  env: NodeJS.ProcessEnv;
  guard: AddressGuard;
  checkHost: HostCheck;
}

/** Gets an address that the user's rules have passed. Redirects are followed here, so that each is judged. */
export async function download(first: URL, route: Route, signal: AbortSignal): Promise<Download> {
  const limit = deadline(DOWNLOAD_SECONDS * 1000, signal);
  let url = first;
  function explain(error: unknown): never {
    signal.throwIfAborted();
    throw new Error(`${url.host} could not be read: ${reasonOf(error, DOWNLOAD_SECONDS)}.`);
  }
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    await check(url, first, route);
    const fetch = fetchFor(route.env, { lookup: route.guard.lookupFor(url) });
    const response = await fetch(url, { headers: HEADERS, redirect: "manual", signal: limit }).catch(explain);
    const { status, headers } = response;
    const location = REDIRECTS.includes(status) && headers.get("location");
    if (!location) return { url, status, headers, bytes: await bodyOf(response, MAX_BYTES).catch(explain) };
    await response.body?.cancel().catch(() => {});
    // Headers arrive as Latin-1, but servers write a Chinese path in UTF-8.
    const target = Buffer.from(location, "latin1").toString();
    if (!URL.canParse(target, url.href)) throw new Error(`${url.host} redirects to something that is not an address.`);
    url = new URL(target, url);
  }
  throw new Error(`It redirects more than ${MAX_REDIRECTS} times. It may need cookies, so use the browser.`);
}

async function check(url: URL, first: URL, { guard, checkHost }: Route): Promise<void> {
  if (!/^https?:$/.test(url.protocol)) throw new Error("It redirects to something other than http or https.");
  if (url.username || url.password) throw new Error("An address with a user name or password needs the browser.");
  const shown = oneLine(url.href, 2000);
  const { type, rule } = checkHost(url) ?? {};
  // Before the guard, whose look-up would already tell the host's name server.
  if (type === "deny")
    throw new Error(`It leads to ${shown}, which the user's rule ${rule} denies. Do not look for another way there.`);
  if (type === "ask" && url.host !== first.host) {
    throw new Error(
      `It redirects to ${shown}, which the user wants to be asked about. Call web_fetch with that address.`,
    );
  }
  const refusal = await guard.refusal(url);
  if (refusal) throw new Error(`${shown} may not be read: ${refusal}. Do not look for another way there.`);
}

/** Counted after decompression, so a small download that expands without end is stopped too. */
export async function bodyOf(response: Response, maxBytes: number): Promise<Buffer> {
  const tooLarge = new Error(`the answer is over the limit of ${formatBytes(maxBytes)}`);
  const stated = Number(response.headers.get("content-length"));
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > maxBytes || stated > maxBytes) throw tooLarge;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** `fetch` says only that it failed, and keeps why in the cause. */
export function reasonOf(error: unknown, limitSeconds: number): string {
  if (error instanceof Error && error.name === "TimeoutError") return `it took more than ${limitSeconds} s`;
  if (error instanceof Error && error.cause) return reasonOf(error.cause, limitSeconds);
  return oneLine(messageOf(error) || (codeOf(error) ?? "the connection failed"), 200);
}
