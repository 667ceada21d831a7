import { messageOf, UsageError } from "../base/errors.js";
import { ModelError } from "../model/failure.js";
import type { RunResult } from "./types.js";

/** The part of a run's result that says how it failed. */
export function failureOf(error: unknown): Pick<RunResult, "status" | "answer" | "error"> {
  const message = messageOf(error);
  return { status: "failed", answer: message, error: { code: isDueToSettings(error) ? "settings" : "other", message } };
}

/** No model, a refusal that waiting does not cure (of the key, the name or the account), or an address that is silent. */
function isDueToSettings(error: unknown): boolean {
  if (!(error instanceof ModelError)) return error instanceof UsageError;
  return !error.kind && (error.retries === 0 || error.status === undefined);
}
