import { codeOf, messageOf } from "../config/errors.js";
import { sayFor } from "../config/language.js";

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
