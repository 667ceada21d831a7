import { fork } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { deadline } from "../../base/deadline.js";
import { packageRoot } from "../../base/files.js";
import type { PageText } from "./html.js";

const MAX_SECONDS = 15;
const MAX_MEGABYTES = 512;

/**
 * `readHtml` in a process of its own, as deep nesting or merged cells can make a small page take any time and memory.
 * A worker thread would not do: one that runs out of memory in a large allocation ends the whole process.
 */
export async function readHtmlInProcess(html: string, address: string, signal: AbortSignal): Promise<PageText> {
  // The bundled command uses the library's copy, which is always built beside it. The source needs tsx.
  const fromSource = import.meta.url.endsWith(".ts");
  const script = fromSource ? "src/tools/web/html-main.ts" : "dist/lib/tools/web/html-main.js";
  const loader = fromSource ? ["--import", pathToFileURL(createRequire(import.meta.url).resolve("tsx")).href] : [];
  const child = fork(join(packageRoot, script), {
    execArgv: [`--max-old-space-size=${MAX_MEGABYTES}`, ...loader],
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
