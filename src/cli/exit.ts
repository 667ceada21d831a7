import { messageOf, ThreadBusyError, UsageError } from "../base/errors.js";
import type { Say } from "../base/text.js";
import { printable } from "./screen/printable.js";

export const EXIT = { done: 0, failed: 1, usage: 2, waiting: 3, cancelled: 130 } as const;

export function exitCodeOf(error: unknown): number {
  return error instanceof UsageError ? EXIT.usage : EXIT.failed;
}

/** An error as a person should read it. */
export function explain(error: unknown, say: Say, verbose = false): string {
  if (verbose && error instanceof Error && error.stack) return printable(error.stack);
  if (!(error instanceof ThreadBusyError)) return printable(messageOf(error));
  return printable(say(error.message, `会话 ${error.thread} 正在别处运行。请等它结束，或先停止它。`));
}
