import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { packageRoot } from "./files.js";

/** Whether we run from the TypeScript source, as in tests, where a child process needs tsx and its compiler. */
export const FROM_SOURCE = import.meta.url.endsWith(".ts");

/**
 * Node's arguments for running one of our modules, such as `tools/web/html-main`, in a process of its own. The bundled
 * command uses the library's copy, which is always built beside it.
 */
export function ownProgram(module: string): string[] {
  if (!FROM_SOURCE) return [join(packageRoot, "dist/lib", `${module}.js`)];
  const tsx = pathToFileURL(createRequire(import.meta.url).resolve("tsx")).href;
  return ["--import", tsx, join(packageRoot, "src", `${module}.ts`)];
}
