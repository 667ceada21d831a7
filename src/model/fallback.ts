import { messageOf, UsageError } from "../base/errors.js";
import type { Say } from "../base/text.js";
import { ModelError } from "./failure.js";
import type { Ask, Model } from "./types.js";

/** Without a rest, every step would sit through the first model's retries again. */
const REST_MINUTES = 5;

/** Turns to `second` when `first` has failed for good, and says so each time that it changes over. */
export function withFallback(first: Model, second: Model, say: Say): Model {
  let failedAt: number | undefined;
  const current = (): Model => (failedAt && Date.now() - failedAt < REST_MINUTES * 60_000 ? second : first);

  const ask: Ask = async (prompt, options) => {
    const notice = (text: string): void => options.onProgress({ type: "notice", text });
    if (current() === second) {
      return second.ask(prompt, options).catch((error) => {
        if (isOutage(error, options.signal)) failedAt = undefined;
        throw error;
      });
    }
    if (failedAt) notice(say(`Going back to ${first.name()}.`, `改回使用 ${first.name()}。`));
    failedAt = undefined;
    try {
      return await first.ask(prompt, options);
    } catch (error) {
      if (!isOutage(error, options.signal)) throw error;
      notice(messageOf(error));
      notice(
        say(
          `Using the fallback model, ${second.name()}, for ${REST_MINUTES} minutes.`,
          `接下来 ${REST_MINUTES} 分钟改用备用模型 ${second.name()}。`,
        ),
      );
      failedAt = Date.now();
      return ask(prompt, options);
    }
  };

  return {
    ask,
    contextWindow: () => current().contextWindow(),
    name: () => current().name(),
    async close() {
      await Promise.all([first.close(), second.close()]);
    },
  };
}

/** Not a cancel, a mistake in the settings, or a prompt that has to be changed. */
function isOutage(error: unknown, signal: AbortSignal): boolean {
  return !signal.aborted && !(error instanceof UsageError) && !(error instanceof ModelError && error.kind);
}
