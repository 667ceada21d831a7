/** The request or a setting is wrong, and the message says how to put it right. The command exits with 2. */
export class UsageError extends Error {
  override name = "UsageError";
}

/** Another run, in this process or another, is working on the thread. */
export class ThreadBusyError extends Error {
  override name = "ThreadBusyError";

  constructor(readonly thread: string) {
    super(`Thread ${thread} is busy with another run. Wait for it to finish, or stop it first.`);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or SQLite error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** SQLite reports a quota, or no room for its index of the log, as a plain failure to write. */
const NO_ROOM = /^(ENOSPC|EDQUOT|EFBIG|SQLITE_FULL|SQLITE_IOERR_(WRITE|SHMSIZE|SHMOPEN))$/;

/** Also true of an error that explains such a one. */
export function isFullDisk(error: unknown): boolean {
  return NO_ROOM.test(codeOf(error) ?? "") || (error instanceof Error && isFullDisk(error.cause));
}

/** The kind of a run's failure. These never change, but more may come. */
export type ErrorCode =
  | "usage"
  | "thread_busy"
  | "storage"
  | "model_auth"
  | "model_quota"
  | "model_rate_limit"
  | "model_unavailable"
  | "model_request"
  | "context_overflow"
  | "content_filter"
  | "no_answer"
  | "structured_output"
  | "middleware"
  | "unknown";

/** Why a run failed. Programs test `code`; `message` is for people, in their language. */
export interface RunError {
  code: ErrorCode;
  message: string;
}

/** Gives an error its code, unless it has one. It stays the same object, as its thrower's callers may test its class. */
export function withCode(error: unknown, errorCode: ErrorCode): unknown {
  if (error instanceof Error && errorCodeOf(error) === "unknown") Reflect.set(error, "runErrorCode", errorCode);
  return error;
}

export function runErrorOf(error: unknown): RunError {
  return { code: errorCodeOf(error), message: messageOf(error) };
}

function errorCodeOf(error: unknown): ErrorCode {
  if (!(error instanceof Error)) return "unknown";
  if (error instanceof UsageError) return "usage";
  if (error instanceof ThreadBusyError) return "thread_busy";
  if (isFullDisk(error) || codeOf(error)?.startsWith("SQLITE_")) return "storage";
  return Reflect.get(error, "runErrorCode") ?? errorCodeOf(error.cause);
}
