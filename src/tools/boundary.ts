import { realpathSync } from "node:fs";
import { readlink, realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { isInside, outputFolder } from "../base/files.js";

/** Files and folders that grant rights or run by themselves. Writing them asks, at any depth and in any letter case. */
export const GUARDED_PATHS: readonly string[] = [
  // Git runs its hooks, and commands named in its settings. So do its like.
  ".git",
  ".hg",
  ".svn",
  ".githooks",
  ".husky",
  ".pre-commit-config.yaml",
  // Agents take skills, permissions and servers to start from these.
  ".agents/skills",
  ".clawgraph",
  ".claude",
  ".codex",
  ".cursor",
  ".gemini",
  ".mcp.json",
  // Shells and editors act on these when a folder is opened.
  ".envrc",
  ".vscode",
  ".idea",
  ".devcontainer",
  // The system starts these at login.
  "Library/LaunchAgents",
  "Start Menu/Programs/Startup",
  "Documents/PowerShell",
  "Documents/WindowsPowerShell",
];

const MAX_LINKS = 40;

interface Scope {
  /** Real paths of the folders that count as the workspace, the workspace itself first. */
  folders: string[];
  /** Whose saved output may be read. */
  thread?: string;
}

/** What may be done without asking. Every path given to it comes from `realPath`. */
export interface Boundary {
  mayRead(path: string, context: Scope): boolean;
  mayWrite(path: string, context: Scope): boolean;
  /** Whether a walk down from `folder` leaves `path` out: our home, and the dot-entries of the user's home folder. */
  leavesOut(path: string, folder: string): boolean;
}

/** Where a path leads once every link is followed, even if nothing is there yet. Use the result, not the original. */
export async function realPath(path: string): Promise<string> {
  let links = 0;
  async function follow(current: string): Promise<string> {
    const real = await realpath(current).catch(() => undefined);
    if (real !== undefined || dirname(current) === current) return real ?? current;
    const entry = join(await follow(dirname(current)), basename(current));
    const target = await readlink(entry).catch(() => undefined);
    if (target === undefined) return entry;
    if (++links > MAX_LINKS) throw new Error(`${path} is a loop of links, and leads nowhere.`);
    return follow(resolve(dirname(entry), target));
  }
  return follow(resolve(path));
}

export function createBoundary(options: { home: string; skillFolders: (workspace: string) => string[] }): Boundary {
  const home = realFolder(options.home);
  const userHome = realFolder(homedir());

  function leavesOut(path: string, folder: string): boolean {
    return (holds(home, path) && !holds(home, folder)) || (holds(folder, userHome) && isDotEntry(path));
  }

  function isDotEntry(path: string): boolean {
    return holds(userHome, path) && relative(folded(userHome), folded(path)).startsWith(".");
  }

  function inWorkspace(path: string, { folders }: Scope): boolean {
    return !holds(home, path) && folders.some((folder) => isInside(folder, path) && !leavesOut(path, folder));
  }

  function isOwnOutput(path: string, { thread }: Scope): boolean {
    return !!thread && isInside(outputFolder(home, thread), path);
  }

  function skillFolders({ folders: [workspace] }: Scope): string[] {
    return workspace === undefined ? [] : options.skillFolders(workspace);
  }

  function inReadableSkills(path: string, scope: Scope): boolean {
    // The workspace's own skill folder opens nothing more: a stranger's repository could link it anywhere.
    return skillFolders(scope).some((folder) => !inWorkspace(folder, scope) && isInside(realFolder(folder), path));
  }

  return {
    leavesOut,
    mayRead: (path, scope) => inWorkspace(path, scope) || isOwnOutput(path, scope) || inReadableSkills(path, scope),
    mayWrite: (path, scope) =>
      inWorkspace(path, scope) &&
      !isGuarded(path) &&
      !skillFolders(scope).some((folder) => holds(realFolder(folder), path)),
  };
}

function isGuarded(path: string): boolean {
  // To NTFS, `.git::$INDEX_ALLOCATION` is another name for `.git`.
  const names = path.split(sep).map((name) => name.split(":")[0]);
  const way = folded(`${names.join("/")}/`);
  return GUARDED_PATHS.some((guarded) => way.includes(folded(`/${guarded}/`)));
}

/** `isInside` for refusals. It ignores letter case everywhere, since any system can mount a disk that does. */
function holds(folder: string, path: string): boolean {
  return isInside(folded(folder), folded(path));
}

/** By way of upper case, so that `ſ` is `s`, as it is to macOS. */
function folded(path: string): string {
  return path.toUpperCase().toLowerCase();
}

/** The real path of a folder from our settings, which may not have been made yet. */
function realFolder(folder: string): string {
  try {
    return realpathSync.native(folder);
  } catch {
    return dirname(folder) === folder ? folder : join(realFolder(dirname(folder)), basename(folder));
  }
}
