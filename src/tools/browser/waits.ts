import { setTimeout as sleep } from "node:timers/promises";
import type { Request } from "playwright";
import { abortable } from "../../base/deadline.js";
import type { ActionInput, Typed } from "./page.js";

/** How long a page must make no request to count as having answered an action. */
const QUIET_MS = 200;
const POLL_MS = 25;
const SETTLE_MS = 4000;
const AWAITED = ["document", "script", "xhr", "fetch"];

/** The result of `work`, or nothing if it takes too long. */
export async function within<T>(ms: number, work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  const finished = new AbortController();
  const late = sleep(ms, undefined, { signal: finished.signal });
  return abortable(Promise.race([work, late]), signal).finally(() => finished.abort());
}

/** Does something to a page, then waits for its timers and requests, so that the result shows their effect. */
export async function untilQuiet(
  { page, signal }: ActionInput,
  work: () => Promise<Typed> | Promise<void>,
): Promise<Typed | undefined> {
  const browser = page.context();
  const open = new Set<Request>();
  let quietAt = 0;
  function began(request: Request): void {
    if (AWAITED.includes(request.resourceType())) open.add(request);
  }
  function ended(request: Request): void {
    if (open.delete(request)) quietAt = Date.now() + QUIET_MS;
  }
  browser.on("request", began).on("requestfinished", ended).on("requestfailed", ended);
  try {
    const typed = (await work()) ?? undefined;
    const deadline = Date.now() + SETTLE_MS;
    quietAt = Math.max(quietAt, Date.now() + (typed?.isHeard === false ? POLL_MS : QUIET_MS));
    while (Date.now() < deadline && (open.size > 0 || Date.now() < quietAt)) {
      await sleep(Math.max(quietAt - Date.now(), open.size > 0 ? POLL_MS : 1), undefined, { signal });
    }
    return typed;
  } finally {
    browser.off("request", began).off("requestfinished", ended).off("requestfailed", ended);
  }
}
