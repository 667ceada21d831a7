import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import type { Say } from "../base/text.js";
import { ModelError } from "./failure.js";
import type { AskOptions } from "./types.js";

/** The one retry loop: each failure says how often to try again, and every wait is announced and can be cancelled. */
export function withRetries<T>(request: (attempt: number) => Promise<T>, options: AskOptions, say: Say): Promise<T> {
  const { signal, onProgress } = options;
  return pRetry(request, {
    signal,
    // The wait is made below, since p-retry's own can neither be announced nor follow Retry-After.
    minTimeout: 0,
    async shouldRetry({ error, attemptNumber }) {
      if (options.retry === false || !(error instanceof ModelError) || attemptNumber > error.retries) return false;
      const seconds = Math.ceil(error.waitSeconds ?? 2 ** (attemptNumber - 1));
      const count = `${attemptNumber}/${error.retries}`;
      const next = say(`Trying again in ${seconds} s (${count}).`, `${seconds} 秒后重试（${count}）。`);
      const notice = { type: "notice", text: `${error.what}\n${next}`, transient: true } as const;
      onProgress(notice);
      await sleep(seconds * 1000, undefined, { signal });
      return true;
    },
  });
}
