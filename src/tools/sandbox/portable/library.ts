// What the engine uses of just-bash. The types are written out, because depending on the package would bring its 95 MB
// into every install. The tests in test/system hold them to the real thing.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { compileFunction } from "node:vm";
import { corrected } from "./corrections.js";
import { decodeIfBytes, encode } from "./text.js";

export interface Library {
  Bash: new (options: {
    fs: object;
    cwd: string;
    env: Record<string, string>;
    customCommands: { name: string; execute: Command }[];
    executionLimits: Record<string, number>;
    defenseInDepth: boolean;
  }) => {
    exec(script: string, options: { rawScript: boolean }): Promise<Result>;
    /** A plugin sees the script, and then each one that it runs in a shell of its own. */
    registerTransformPlugin(plugin: { name: string; transform(parsed: Parsed): Parsed }): void;
  };
  getCommandNames(): string[];
  /** Holds CPython, compiled to WebAssembly. */
  pythonFolder: string;
}

interface Parsed {
  /** `onResult` is one of our corrections. */
  ast: { statements: { onResult?(result: Result): Result }[] };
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
export function loadLibrary(folder: string): Library {
  const filename = createRequire(join(folder, "package.json")).resolve("just-bash");
  const require = createRequire(filename);
  // Its import() calls, all of Node's own modules or its dependencies, would need an experimental flag here.
  const source = corrected(readFileSync(filename, "utf8")).replaceAll(/\bimport\((?=")/g, "module.load(");
  const module = { exports: {}, decode: decodeIfBytes, encode, load: async (name: string) => require(name) };
  compileFunction(source, ["module", "exports", "require"], { filename })(module, module.exports, require);
  const { Bash, getCommandNames } = module.exports as Library;
  return { Bash, getCommandNames, pythonFolder: join(dirname(filename), "../../vendor/cpython-emscripten") };
}
