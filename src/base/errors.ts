import { sayFor } from "./text.js";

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

/** Turns a disk-full error into one that says what to do. Any other error is returned as it is. */
export function explainDisk(error: unknown, home: string): unknown {
  if (!NO_ROOM.test(codeOf(error) ?? "")) return error;
  const message = sayFor(process.env)(
    `The disk seems to be full (${messageOf(error)}). What is saved in ${home} is intact. ` +
      "Free some space, then resume the thread or try again.",
    `磁盘似乎已满（${messageOf(error)}）。${home} 中已保存的内容完好无损。请腾出一些空间，然后继续会话或重试。`,
  );
  return new Error(message, { cause: error });
}
