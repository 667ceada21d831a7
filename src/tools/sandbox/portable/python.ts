// Runs the CPython that comes with just-bash, in a new WebAssembly instance each time. Unlike Pyodide, it has no
// bridge to JavaScript: all it can reach is its imports. just-bash's own `python3` is not used, because that copies
// whole files through a small buffer, and renames by copying.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { toSandboxPath } from "../../../platform/portable.js";
import type { PythonProgram } from "../engine.js";
import type { Files } from "./files.js";
import { type EmscriptenFs, ERRNO, mountFiles, redirect, type Stdio } from "./python-files.js";

/** Node has it, but its types come only with the DOM's. */
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: object) => object;
};

interface Runtime {
  FS: EmscriptenFs;
  ENV: Record<string, string>;
  callMain(args: string[]): number;
}

interface Setting extends Stdio {
  files: Files;
  cwd: string;
  env: Record<string, string>;
}

/** Python's own files, in memory. */
const PREFIX = "/.python";
const ENV = { PYTHONHOME: PREFIX, PYTHONUTF8: "1", PYTHONDONTWRITEBYTECODE: "1", PYTHONNOUSERSITE: "1" };

export class Python {
  readonly #folder: string;
  readonly #scripts: string;
  #compiled?: object;

  constructor(folder: string, scripts: string) {
    this.#folder = folder;
    this.#scripts = scripts;
  }

  runProgram({ source, file, args }: PythonProgram, setting: Omit<Setting, "stdin">): Promise<number> {
    const stdin = Buffer.from(JSON.stringify({ source, file: file && toSandboxPath(file), args }));
    return this.run(["-u", `${PREFIX}/run.py`], { ...setting, stdin });
  }

  /** Takes the arguments of the `python3` command, and gives its exit code. */
  async run(args: string[], setting: Setting): Promise<number> {
    const { files, cwd, env, stderr } = setting;
    const { FS, callMain } = await this.#start(env, files.access.onRefusal);
    FS.mkdirTree(`${PREFIX}/lib/python3.13/lib-dynload`);
    const own = {
      "lib/python313.zip": join(this.#folder, "python313.zip"),
      "lib/python3.13/sitecustomize.py": join(this.#scripts, "portable_site.py"),
      "run.py": join(this.#scripts, "run.py"),
    };
    for (const [name, source] of Object.entries(own)) FS.writeFile(`${PREFIX}/${name}`, readFileSync(source));
    mountFiles(FS, files);
    redirect(FS, setting);
    try {
      FS.chdir(cwd);
      return callMain([...args]);
    } catch (error) {
      stderr(Buffer.from(`Python crashed: ${(error as Error).message}\n`));
      return 134;
    }
  }

  #start(env: Record<string, string>, onRefusal: () => void): Promise<Runtime> {
    this.#compiled ??= new WebAssembly.Module(readFileSync(join(this.#folder, "python.wasm")));
    const compiled = this.#compiled;
    const refusing = (result: number) => (): number => {
      onRefusal();
      return result;
    };
    return createRequire(import.meta.url)(join(this.#folder, "python.cjs"))({
      thisProgram: `${PREFIX}/bin/python3`,
      noInitialRun: true,
      preRun: [(runtime: Runtime) => Object.assign(runtime.ENV, env, ENV)],
      instantiateWasm(imports: { env: object }, receive: (instance: object, module: object) => void) {
        // Emscripten would make a socket into a WebSocket.
        Object.assign(imports.env, {
          __syscall_socket: refusing(-ERRNO.ENETUNREACH),
          _emscripten_system: refusing(-1),
        });
        receive(new WebAssembly.Instance(compiled, imports), compiled);
      },
    });
  }
}
