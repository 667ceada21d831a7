import { setTimeout as sleep } from "node:timers/promises";
import type { BrowserContext, Request } from "playwright";
import { abortable } from "../../platform/deadline.js";

const QUIET_MS = 200;
const SETTLE_MS = 4000;
const AWAITED = ["document", "script", "xhr", "fetch"];

/** The result of `work`, or nothing if it takes too long. */
export async function within<T>(ms: number, work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  const finished = new AbortController();
  const late = sleep(ms, undefined, { signal: finished.signal });
  return abortable(Promise.race([work, late]), signal).finally(() => finished.abort());
}

/** Does something to a page, then waits for the requests that it set off, so that the result shows their effect. */
export async function settled(browser: BrowserContext, signal: AbortSignal, work: () => Promise<void>): Promise<void> {
  const open = new Set<Request>();
  let lastEnded = 0;
  function began(request: Request): void {
    if (AWAITED.includes(request.resourceType())) open.add(request);
  }
  function ended(request: Request): void {
    if (open.delete(request)) lastEnded = Date.now();
  }
  browser.on("request", began).on("requestfinished", ended).on("requestfailed", ended);
  try {
    await work();
    lastEnded = Date.now();
    const deadline = lastEnded + SETTLE_MS;
    while (Date.now() < deadline && (open.size > 0 || Date.now() - lastEnded < QUIET_MS)) {
      await sleep(QUIET_MS / 4, undefined, { signal });
    }
  } finally {
    browser.off("request", began).off("requestfinished", ended).off("requestfailed", ended);
  }
}
