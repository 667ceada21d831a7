import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { messageOf } from "../../base/errors.js";
import { isInside } from "../../base/files.js";
import type { Say } from "../../base/text.js";
import { confine, limitsProcesses, type Mount, PROCESS_LIMIT } from "../../platform/sandbox.js";
import { type Boundary, realPath } from "../boundary.js";
import type { BuiltinContext, BuiltinResult } from "../builtin.js";
import { isFolder, processResult, watch } from "../process/run.js";
import type { Launch } from "../process/start.js";
import { type PythonEnvironment, program } from "../python/environment.js";
import { installation, mountsFor } from "./mounts.js";
import { findProtected, type ProtectedPath, removeNewProtected, type WritableArea } from "./protected-paths.js";

const KEPT_VARIABLES =
  /^(HOME|USER|LOGNAME|LANG|LANGUAGE|LC_\w+|TZ|TERM|NO_COLOR|(GIT_)?(PAGER|EDITOR)|MPLBACKEND|VIRTUAL_ENV|PYTHON(UNBUFFERED|UTF8|IOENCODING))$/;
const HINT = "[The sandbox has no network or home folder. If it is the cause, call again with your reason in outside]";
/** Failures that the sandbox cannot have caused. After these, the hint would only lead the model astray. */
const OWN_MISTAKE = /^(Syntax|Indentation|Name|Type|Value|Key|Index|Attribute|Reference)Error\b|: syntax error/m;
const LINES_SHOWN = 10;

export interface SandboxOptions {
  home: string;
  say: Say;
  boundary: Boundary;
  skillFolders(workspace: string): string[];
}

/** The isolated environment that one call runs in. A `pure` one has no workspace and no child processes. */
export interface Container {
  pure: boolean;
  run(launch: Launch, seconds: number, python: PythonEnvironment, context: BuiltinContext): Promise<BuiltinResult>;
}

export function createContainer(bwrap: string, options: SandboxOptions, pure: boolean): Container {
  return {
    pure,
    async run(launch, seconds, python, context) {
      const { area, protectedPaths, mounts } = await planMounts(options, pure, python, context).catch((error) => {
        throw new Error(`Nothing ran: the sandbox could not be set up. ${messageOf(error)}\n${HINT}`);
      });
      const cwd = pure ? "/tmp" : await realPath(launch.cwd);
      const confined = {
        ...launch,
        ...confine(bwrap, launch.argv, { mounts, cwd, childProcesses: !pure }),
        env: cleanVariables(launch.env),
        processLimit: limitsProcesses() ? undefined : PROCESS_LIMIT,
      };
      const watched = await watch(confined, seconds, options, context);
      const result = await processResult(watched, context.signal);
      await watched.started.stop();
      return withNotes(result, await cleanUp(area, protectedPaths, options.home), context.signal);
    },
  };
}

async function planMounts(
  { home: givenHome, boundary, skillFolders }: SandboxOptions,
  pure: boolean,
  python: PythonEnvironment,
  context: BuiltinContext,
): Promise<{ area: WritableArea; protectedPaths: ProtectedPath[]; mounts: Mount[] }> {
  const [home, userHome] = await Promise.all([realPath(givenHome), realPath(homedir())]);
  const folders: string[] = [];
  for (const folder of pure ? [] : context.folders) {
    // A link may have taken a folder's place since the thread was given it.
    if (isFolder(folder) && (await realPath(folder)) === folder && !isInside(home, folder)) folders.push(folder);
  }
  const skills: string[] = [];
  const special = [home];
  for (const folder of skillFolders(context.workspace)) {
    const real = await realPath(folder);
    special.push(real);
    // Those of the workspace come with it, or not at all.
    if (boundary.mayRead(real, context) && !boundary.mayWrite(dirname(real), context)) skills.push(folder);
  }

  const base = python.ready ? await python.base() : undefined;
  const readable = [
    ...skills,
    dirname(program("run")),
    ...(base ? [python.folder, ...installation(base, userHome)] : []),
    ...installation(process.execPath, userHome),
  ];
  const area = { folders, boundary, userHome, special };
  const protectedPaths = await findProtected(area);
  return { area, protectedPaths, mounts: mountsFor(area, protectedPaths, readable, home) };
}

/** `HOME` stays, so that `~/Downloads` means what it should, and a write to the rest of it fails. */
function cleanVariables(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const kept = Object.entries(env).filter(([name]) => KEPT_VARIABLES.test(name));
  const own = env.VIRTUAL_ENV ? [join(env.VIRTUAL_ENV, "bin")] : [];
  return {
    ...Object.fromEntries(kept),
    PATH: [...own, dirname(process.execPath), "/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin"].join(delimiter),
    XDG_CACHE_HOME: "/tmp/.cache",
    XDG_CONFIG_HOME: "/tmp/.config",
    PYTHONDONTWRITEBYTECODE: "1",
  };
}

async function cleanUp(area: WritableArea, before: ProtectedPath[], home: string): Promise<string[]> {
  const lines = await removeNewProtected(area, before, home).catch((error) => [
    `Tell the user that the workspace could not be checked for new files that run by themselves: ${messageOf(error)}`,
  ]);
  const more = lines.length - LINES_SHOWN;
  return more > 0 ? [...lines.slice(0, LINES_SHOWN), `And ${more} more`] : lines;
}

function withNotes(result: BuiltinResult, notes: string[], signal: AbortSignal): BuiltinResult {
  const failed = result.failed || notes.length > 0;
  const blocked = notes.length > 0 || (result.failed && !OWN_MISTAKE.test(result.text));
  const lines = [result.text, ...notes.map((note) => `[${note}]`), ...(blocked && !signal.aborted ? [HINT] : [])];
  return { ...result, failed, text: lines.join("\n") };
}
