import { appendFileSync } from "node:fs";
import { dirname } from "node:path";
import { ensureFolderSync } from "../../base/disk.js";
import { messageOf, UsageError } from "../../base/errors.js";
import { absolutePath } from "../../base/files.js";
import type { Settings } from "../../config/settings.js";
import type { Observation, Sink } from "./index.js";

/** One line of JSON for each observation, to standard error or a file. */
export function logSink(target: string, { home, say }: Settings): Sink {
  if (target === "stderr") return { record: (observation) => void process.stderr.write(lineOf(observation)) };
  const path = absolutePath(target, home);
  // Opened anew for each line, so that the file can be rotated, and shared between processes.
  const append = (text: string): void => appendFileSync(path, text, { mode: 0o600 });
  const problem = (error: unknown): string =>
    say(`The log ${path} cannot be written: ${messageOf(error)}`, `无法写入日志 ${path}：${messageOf(error)}`);
  try {
    ensureFolderSync(dirname(path), 0o700);
    append("");
  } catch (error) {
    throw new UsageError(problem(error));
  }
  return {
    record(observation) {
      try {
        append(lineOf(observation));
      } catch (error) {
        // Thrown, it would turn a call that worked into one that failed.
        process.emitWarning(problem(error));
      }
    },
  };
}

function lineOf({ start, end, ...rest }: Observation): string {
  const level = rest.outcome === "success" ? "info" : "warn";
  return `${JSON.stringify({ time: new Date(end).toISOString(), level, ...rest, ms: end - start })}\n`;
}
