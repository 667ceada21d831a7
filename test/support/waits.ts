import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";
import { onTestFinished, vi } from "vitest";

/**
 * Until the test ends, a `sleep` of up to two seconds takes a tenth as long. Those are the product's polls, first
 * back-offs and gaps between messages. Longer ones are time limits, and stay as they are.
 */
export function shortenWaits() {
  const { setTimeout: sleep } = timers;
  if (vi.isMockFunction(sleep)) return;
  const spy = vi.spyOn(timers, "setTimeout");
  spy.mockImplementation((ms, ...rest) => sleep(ms <= 2000 ? ms / 10 : ms, ...rest));
  syncBuiltinESMExports();
  onTestFinished(() => {
    spy.mockRestore();
    syncBuiltinESMExports();
  });
}
