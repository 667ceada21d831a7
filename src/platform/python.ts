import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { promisify } from "node:util";
import { packageRoot } from "../base/files.js";
import type { Say } from "../base/text.js";
import { childEnvironment } from "./environment.js";

export interface Python {
  /** The interpreter itself, not a launcher, shim or link. */
  path: string;
  version: string;
}

const windows = process.platform === "win32";
const CANDIDATES = windows ? ["py", "python", "python3"] : ["python3", "python"];
const PROBE = `import json, os, platform, sys
assert sys.version_info >= (3, 9)
path = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
print(json.dumps({"path": path, "version": platform.python_version()}))`;

/** Finds Python 3.9 or newer by running it: what is on PATH may be the Microsoft Store's stub, or too old. */
export async function findPython(env: NodeJS.ProcessEnv = childEnvironment()): Promise<Python | undefined> {
  // Not the current folder, where Windows looks for programs and pyenv for a version.
  const options = { cwd: packageRoot, env, timeout: 15_000, windowsHide: true };
  for (const program of CANDIDATES) {
    try {
      return JSON.parse((await promisify(execFile)(program, ["-I", "-c", PROBE], options)).stdout);
    } catch {
      // The next name may be the real one.
    }
  }
  return undefined;
}

export function pythonInstallHint(say: Say): string {
  const commands: Record<string, string> = {
    win32: "winget install Python.Python.3.13",
    darwin: "brew install python",
  };
  const command = commands[process.platform] ?? "sudo apt install python3 python3-venv";
  return say(
    `Install Python 3.9 or newer from https://www.python.org/downloads/, or with: ${command}`,
    `请安装 Python 3.9 或更高版本：可从 https://www.python.org/downloads/ 下载，或运行 ${command}`,
  );
}

/** The virtual or conda environment that the user had activated when they started us, if it is still there. */
export function activeEnvironment(env: NodeJS.ProcessEnv = process.env): string | undefined {
  return [env.VIRTUAL_ENV, env.CONDA_PREFIX].find((folder) => folder && isAbsolute(folder) && existsSync(folder));
}

/** Where a virtual environment keeps its programs, and its interpreter among them. */
export function venvLayout(folder: string): { programs: string; python: string } {
  const programs = join(folder, windows ? "Scripts" : "bin");
  return { programs, python: join(programs, windows ? "python.exe" : "python") };
}
