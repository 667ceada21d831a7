import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { isInside } from "../../../base/files.js";
import { formatBytes } from "../../../base/text.js";
import type { Settings } from "../../../config/settings.js";
import { livingTree, memoryOf } from "../../../platform/process-tree.js";
import { nativeSandbox, PROCESS_LIMIT } from "../../../platform/sandbox.js";
import { findShell } from "../../../platform/shell.js";
import { realPath } from "../../boundary.js";
import { type Launch, startProcess, within } from "../../process/start.js";
import { PythonEnvironment, program } from "../../python/environment.js";
import type { Engine, SandboxExit, SandboxedCall, View } from "../engine.js";
import { openBubblewrap } from "./bubblewrap.js";
import type { Confiner } from "./confiner.js";
import { leaseFiles } from "./leases.js";

const KEPT_VARIABLES =
  /^(HOME|USER|LOGNAME|LANG|LANGUAGE|LC_\w+|TZ|TERM|NO_COLOR|(GIT_)?(PAGER|EDITOR)|MPLBACKEND|VIRTUAL_ENV|PYTHON(UNBUFFERED|UTF8|IOENCODING))$/;
const SYSTEM_PATH = ["/usr/local/bin", "/opt/homebrew/bin", "/usr/bin", "/bin", "/usr/sbin"];
const MEASURE_MS = 100;

/** The computer's own programs, confined by its operating system. Throws why that is not possible here. */
export async function createNativeEngine(settings: Settings & { secrets: string[] }): Promise<Engine> {
  const { say } = settings;
  const [home, userHome] = await Promise.all([realPath(settings.home), realPath(homedir())]);
  const confiner: Confiner =
    nativeSandbox() === "seatbelt"
      ? await (await import("./seatbelt.js")).openSeatbelt(settings)
      : await openBubblewrap(say, [home, userHome]);
  const python = new PythonEnvironment(settings);

  async function withPrograms(view: View): Promise<View> {
    const base = python.ready ? await python.base() : undefined;
    const readable = [
      ...view.readable,
      dirname(program("run")),
      ...(base ? [python.folder, ...installation(base, userHome)] : []),
      ...installation(process.execPath, userHome),
    ];
    return { ...view, readable };
  }

  return {
    name: "native",
    async run(call) {
      const { view, cwd, signal } = call;
      const overwriting = new AbortController();
      const holder = confiner.hasLeases && view.large.length > 0 ? await python.base() : undefined;
      const leases = await leaseFiles(view.large, holder, (file) => overwriting.abort(file));
      try {
        const shown = await withPrograms({ ...view, readOnly: [...view.readOnly, ...leases.failed] });
        const launch = await confiner.confine(launchOf(call, python), shown, cwd !== undefined);
        const stop = AbortSignal.any([signal, overwriting.signal]);
        const exit = await supervise(launch, { ...call, signal: stop }).finally(launch.cleanUp);
        if (!overwriting.signal.aborted) return exit;
        return { ...exit, stopped: `it opened ${overwriting.signal.reason} for writing, which is too large to undo` };
      } finally {
        await leases.release();
      }
    },
  };
}

function launchOf({ program: given, cwd = "/tmp", view }: SandboxedCall, python: PythonEnvironment): Launch {
  const env = python.variables();
  // `HOME` stays, so that `~/Downloads` means what it should, and a write to the rest of it fails.
  const kept = Object.entries(env).filter(([name]) => KEPT_VARIABLES.test(name));
  const environment = ("command" in given && activeEnvironmentIn(view)) || (python.ready ? python.folder : undefined);
  return {
    ...("command" in given
      ? findShell().launch(given.command)
      : { argv: [python.python, program("run")], input: JSON.stringify(given.python) }),
    cwd,
    env: {
      ...Object.fromEntries(kept),
      VIRTUAL_ENV: environment,
      PATH: [...(environment ? [join(environment, "bin")] : []), dirname(process.execPath), ...SYSTEM_PATH].join(
        delimiter,
      ),
      XDG_CACHE_HOME: "/tmp/.cache",
      XDG_CONFIG_HOME: "/tmp/.config",
      PYTHONDONTWRITEBYTECODE: "1",
      // That a command needs more than looking is told from its errors, so they must be in English.
      ...(view.writable.length === 0 && { LANGUAGE: "C" }),
    },
  };
}

/** The user's own virtual environment stays in place of ours, if the call can see it. */
function activeEnvironmentIn({ writable, readable }: View): string | undefined {
  const active = process.env.VIRTUAL_ENV;
  if (!active || !isAbsolute(active) || !existsSync(active)) return undefined;
  return [...writable, ...readable].some((folder) => isInside(folder, realpathSync(active))) ? active : undefined;
}

/** What an interpreter needs of the place where it is installed, which pyenv and nvm have in the user's home. */
function installation(program: string, userHome: string): string[] {
  const prefix = dirname(dirname(program));
  if (basename(dirname(program)) !== "bin" || isInside(prefix, userHome)) return [program];
  return [program, join(prefix, "lib"), join(prefix, "lib64")];
}

/** Runs a process tree until it ends, is told to stop, or is seen to be over a limit. */
async function supervise(launch: Launch, { memoryBytes, signal, onOutput }: SandboxedCall): Promise<SandboxExit> {
  const started = await startProcess(launch, onOutput);
  try {
    while (!signal.aborted) {
      const exit = await within(MEASURE_MS, started.exited, signal);
      if (exit) return exit;
      const stopped = overLimit(livingTree(started.pid), memoryBytes);
      if (stopped) return { exitCode: null, signal: null, stopped };
    }
    return { exitCode: null, signal: null };
  } finally {
    await started.stop();
  }
}

/** Linux's own limit on processes does not hold root, and macOS's counts all of the user's. */
function overLimit(tree: number[], memoryBytes: number): string | undefined {
  if (tree.length > PROCESS_LIMIT) return `it had more than ${PROCESS_LIMIT} processes`;
  return memoryOf(tree) > memoryBytes ? `it used more than ${formatBytes(memoryBytes)} of memory` : undefined;
}
