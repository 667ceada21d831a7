// What the engine uses of just-bash. The types are written out, because depending on the package would bring its 95 MB
// into every install. The tests in test/system hold them to the real thing.
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";

export interface Library {
  Bash: new (options: {
    fs: object;
    cwd: string;
    env: Record<string, string>;
    customCommands: { name: string; execute: Command }[];
    executionLimits: Record<string, number>;
    defenseInDepth: boolean;
  }) => { exec(script: string, options: { rawScript: boolean }): Promise<Result> };
  getCommandNames(): string[];
  /** Holds CPython, compiled to WebAssembly. */
  pythonFolder: string;
}

export type Command = (args: string[], context: CommandContext) => Promise<Result>;

export interface CommandContext {
  cwd: string;
  /** A character for each byte. */
  stdin: string;
  exportedEnv?: Record<string, string>;
  /** Runs just-bash's own command of the same name. */
  origCommand(args: string[]): Promise<Result>;
}

export interface Result {
  stdout: string;
  stderr: string;
  exitCode: number;
  /** With "bytes", `stdout` has a character for each byte. */
  stdoutKind?: "text" | "bytes";
  stdoutEncoding?: "binary";
}

export function bytesResult(stdout: Buffer, stderr = "", exitCode = 0): Result {
  return { stdout: stdout.toString("latin1"), stdoutKind: "bytes", stdoutEncoding: "binary", stderr, exitCode };
}

/** `folder` holds the `node_modules` that was fetched. */
export async function loadLibrary(folder: string): Promise<Library> {
  const bundle = dirname(createRequire(join(folder, "package.json")).resolve("just-bash"));
  const { Bash, getCommandNames } = await import(pathToFileURL(join(bundle, "index.js")).href);
  return { Bash, getCommandNames, pythonFolder: join(bundle, "../../vendor/cpython-emscripten") };
}
