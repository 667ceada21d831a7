import { type ErrorCode, type RunError, runErrorOf } from "../base/errors.js";
import type { RunResult } from "./types.js";

const DUE_TO_SETTINGS: ErrorCode[] = [
  "usage",
  "model_auth",
  "model_quota",
  "model_request",
  "model_unavailable",
  "no_answer",
];

/** The part of a run's result that says how it failed. */
export function failureOf(cause: unknown): Pick<RunResult, "status" | "answer" | "error"> {
  const error = runErrorOf(cause);
  return { status: "failed", answer: error.message, error };
}

/** Whether a setting can cure the failure, such as another key, address or model. */
export function isCurable({ code }: RunError): boolean {
  return DUE_TO_SETTINGS.includes(code);
}
