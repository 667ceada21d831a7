import { fstatSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { UsageError } from "../../base/errors.js";
import type { Say } from "../../base/text.js";

const LIMIT_MB = 4;
/** A command before us in a pipeline may be slow to start. A parent program that hands us a socket writes at once. */
const WAIT_MS = { pipe: 3000, other: 100 };

/** The text on standard input. If it is `optional`, an input that stays silent counts as empty, so nothing hangs. */
export async function readPiped(optional: boolean, say: Say): Promise<string> {
  const { stdin } = process;
  if (stdin.isTTY) return "";
  if (optional && !(await hasInput(say))) {
    stdin.destroy();
    return "";
  }
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stdin) {
    size += chunk.length;
    if (size > LIMIT_MB * 2 ** 20) {
      throw new UsageError(
        say(
          `Piped input is limited to ${LIMIT_MB} MB. Save it to a file, and name the file in the task.`,
          `管道输入最多 ${LIMIT_MB} MB。请把内容存成文件，再在任务里写上文件名。`,
        ),
      );
    }
    chunks.push(chunk);
  }
  return legacyHookDecode(Buffer.concat(chunks)).replaceAll("\r\n", "\n").trimEnd();
}

async function hasInput(say: Say): Promise<boolean> {
  const pipe = fstatSync(0).isFIFO();
  const readable = await new Promise<boolean>((resolve) => {
    // The extra tick lets input that came while we were busy be seen first.
    const timer = setTimeout(() => setImmediate(resolve, false), WAIT_MS[pipe ? "pipe" : "other"]);
    process.stdin.once("readable", () => {
      clearTimeout(timer);
      resolve(true);
    });
  });
  if (pipe && !readable) {
    const notice = say(
      "Nothing came on standard input, so going on without it. To wait for it, add - after the task.",
      "标准输入一直没有内容，已跳过。如需等待，请在任务后面加上 -。",
    );
    process.stderr.write(`${notice}\n`);
  }
  return readable;
}
