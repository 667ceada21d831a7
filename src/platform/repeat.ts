import { setTimeout as sleep } from "node:timers/promises";

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 60_000;

/** Calls `step` again and again until `signal` aborts. Failures are reported, and the pause after them grows. */
export async function repeat(
  signal: AbortSignal,
  onError: (error: unknown) => void,
  step: () => Promise<unknown>,
): Promise<void> {
  let wait = FIRST_PAUSE_MS;
  while (!signal.aborted) {
    const started = performance.now();
    try {
      await step();
      wait = FIRST_PAUSE_MS;
    } catch (error) {
      if (signal.aborted) return;
      onError(error);
      // What ran well for a long time before it failed starts afresh.
      if (performance.now() - started > LONGEST_PAUSE_MS) wait = FIRST_PAUSE_MS;
      await pause(wait, signal);
      wait = Math.min(wait * 2, LONGEST_PAUSE_MS);
    }
  }
}

/** Ends early, and quietly, when `signal` aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}
