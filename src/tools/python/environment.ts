import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { packageRoot } from "../../base/files.js";
import { childEnvironment } from "../../platform/environment.js";
import { findPython, pythonInstallHint, venvLayout } from "../../platform/python.js";
import type { BuiltinResult } from "../builtin.js";
import { type ProcessSettings, processResult, watch } from "../process/run.js";
import type { ToolContext } from "../tool.js";

/** Installing does not count against a call's own time limit. */
const INSTALL_SECONDS = 1800;

/** One of our own Python programs. */
export function program(name: "lease" | "plan" | "prepare" | "run"): string {
  return join(packageRoot, "python", `${name}.py`);
}

/** The private virtual environment in Clawgraph's home. Its state is on disk, because processes share it. */
export class PythonEnvironment {
  readonly folder: string;

  constructor(private readonly settings: ProcessSettings) {
    this.folder = join(settings.home, "python");
  }

  get python(): string {
    return venvLayout(this.folder).python;
  }

  get ready(): boolean {
    return this.#madeFrom() !== undefined;
  }

  /** The interpreter that it was made from, or will be. */
  async base(): Promise<string | undefined> {
    return this.#madeFrom() ?? (await findPython(childEnvironment(this.settings.secrets)))?.path;
  }

  /** The variables for a child process, with this environment activated once it is ready. */
  variables(): NodeJS.ProcessEnv {
    const env = childEnvironment(this.settings.secrets);
    if (!this.ready) return env;
    const PATH = [venvLayout(this.folder).programs, env.PATH].filter(Boolean).join(delimiter);
    return { ...env, PATH, VIRTUAL_ENV: this.folder, PYTHONHOME: undefined };
  }

  /** Creates the environment if need be, and installs `requirements`. Returns a result only if that failed. */
  async prepare(requirements: string[], cwd: string, context: ToolContext): Promise<BuiltinResult | undefined> {
    const { say } = this.settings;
    if (this.ready && requirements.length === 0) return undefined;
    const base = await this.base();
    if (!base) return { text: noPython(), failed: true };
    if (!this.ready) context.emit(say("Setting up a private Python environment…\n", "正在创建专用的 Python 环境……\n"));
    const argv = [base, "-I", "-X", "utf8", program("prepare"), this.folder, ...requirements];
    const watched = await watch({ argv, cwd, env: this.variables() }, INSTALL_SECONDS, this.settings, context);
    const result = await processResult(watched, context.signal);
    return result.failed ? result : undefined;
  }

  /** prepare.py writes this file last. If the interpreter that it names was since removed or upgraded, start again. */
  #madeFrom(): string | undefined {
    const marker = join(this.folder, "made-from");
    const base = existsSync(marker) && readFileSync(marker, "utf8");
    return base && existsSync(base) && existsSync(this.python) ? base : undefined;
  }
}

export function noPython(): string {
  return `Python was not found. Use the shell instead, or tell the user: ${pythonInstallHint((english) => english)}`;
}
