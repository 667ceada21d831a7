import { spawn } from "node:child_process";
import { once } from "node:events";
import { deadline } from "../../base/deadline.js";
import { packageRoot } from "../../base/files.js";
import { ownProgram } from "../../base/own-program.js";
import type { PageText } from "./html.js";

const MAX_SECONDS = 15;
const MAX_MEGABYTES = 512;

/**
 * `readHtml` in a process of its own, as deep nesting or merged cells can make a small page take any time and memory.
 * A worker thread would not do: one that runs out of memory in a large allocation ends the whole process.
 */
export async function readHtmlInProcess(html: string, address: string, signal: AbortSignal): Promise<PageText> {
  const args = [`--max-old-space-size=${MAX_MEGABYTES}`, ...ownProgram("tools/web/html-main")];
  const child = spawn(process.execPath, args, {
    windowsHide: true,
    cwd: packageRoot,
    env: {},
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  const ended = new AbortController();
  child.once("exit", () => ended.abort()).on("error", () => ended.abort());
  try {
    child.send({ html, address });
    return (
      await once(child, "message", { signal: deadline(MAX_SECONDS * 1000, AbortSignal.any([signal, ended.signal])) })
    )[0];
  } catch {
    signal.throwIfAborted();
    throw new Error(
      `The page is too large or too deeply nested to read in ${MAX_SECONDS} s and ${MAX_MEGABYTES} MB. Try the browser.`,
    );
  } finally {
    child.kill("SIGKILL");
  }
}
