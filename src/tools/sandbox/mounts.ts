import { existsSync, realpathSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { isInside } from "../../base/files.js";
import { type Mount, systemFolders } from "../../platform/sandbox.js";
import type { ProtectedPath, WritableArea } from "./protected-paths.js";

/** Each mount slows the next one down, and bubblewrap takes 9,000 arguments. */
const PROTECTED_LIMIT = 1000;

/** The file system as a call sees it. `readable` is what it needs besides the system's folders. */
export function mountsFor(
  area: WritableArea,
  protectedPaths: ProtectedPath[],
  readable: string[],
  home: string,
): Mount[] {
  const { folders, boundary, userHome } = area;
  if (protectedPaths.length > PROTECTED_LIMIT) {
    throw new Error(`The workspace has over ${PROTECTED_LIMIT} paths to protect, such as .git and node_modules.`);
  }
  const system = systemFolders();
  const inSystem = (path: string): boolean => system.some((folder) => isInside(folder, path));
  const inFolders = (path: string): boolean =>
    folders.some((folder) => isInside(folder, path) && !boundary.leavesOut(path, folder));

  const needed = readable.filter((path) => existsSync(path) && !inSystem(realpathSync(path)));
  // What is put in a folder on PATH would run in the place of the user's next command.
  const onPath = (process.env.PATH ?? "").split(delimiter).filter((path) => isAbsolute(path) && existsSync(path));
  const programs = onPath.map(real).filter((path) => inFolders(path) && !folders.includes(path));
  const fixed = [
    ...system.map(mountAs("read-only")),
    ...[home, userHome].filter((path) => inSystem(path) && existsSync(path)).map(mountAs("empty")),
    ...folders.map((path) => mountAs(boundary.mayWrite(path, { folders }) ? "writable" : "read-only")(path)),
    ...protectedPaths.filter(({ why }) => why === "private").flatMap((one) => protect(one, inFolders)),
    ...[...new Set([...needed.map(real), ...programs])].map(mountAs("read-only")),
  ];
  const movable = protectedPaths.filter(({ why }) => why !== "private").flatMap((one) => protect(one, inFolders));
  const links = needed
    .filter((path) => real(path) !== path && !inFolders(path) && !inSystem(path))
    .filter((path) => !needed.some((other) => other !== path && isInside(other, path)))
    .map((path): Mount => ({ as: "link", path, target: real(path) }));
  return [...parentsInTmp(fixed), ...pinnedParents(fixed, movable, inFolders), ...fixed, ...movable, ...links];
}

/** What an interpreter needs of the place where it is installed, which pyenv and nvm have in the user's home. */
export function installation(program: string, userHome: string): string[] {
  const prefix = dirname(dirname(program));
  if (basename(dirname(program)) !== "bin" || isInside(prefix, userHome)) return [program];
  return [program, join(prefix, "lib"), join(prefix, "lib64")];
}

function protect({ why, path, type, link }: ProtectedPath, inFolders: (path: string) => boolean): Mount[] {
  if (link) return link.targets.filter((target) => inFolders(target.toString())).map(mountAs("read-only"));
  if (why === "guarded" || why === "left-out") return [{ as: "read-only", path }];
  return [{ as: type === "folder" ? "empty" : "blocked", path }];
}

/**
 * A mount point cannot be renamed. Without these, a call could move the folder above our home and put another there.
 */
function pinnedParents(fixed: Mount[], movable: Mount[], inFolders: (path: string) => boolean): Mount[] {
  const closed = [...fixed, ...movable].filter(({ as }) => as !== "writable").map(({ path }) => path.toString());
  const above = new Set(fixed.flatMap(({ path }) => ancestors(path.toString())));
  return [...above]
    .filter((path) => inFolders(path) && inFolders(dirname(path)) && !closed.some((other) => isInside(other, path)))
    .map(mountAs("writable"));
}

/** The sandbox's own /tmp is writable. A write beside a workspace that lies in it should fail, and not just vanish. */
function parentsInTmp(mounts: Mount[]): Mount[] {
  const paths = mounts.map(({ path }) => path.toString());
  const tops = new Set(paths.flatMap(ancestors).filter((path) => dirname(path) === "/tmp"));
  return [...tops].filter((top) => !paths.some((path) => isInside(path, top))).map(mountAs("empty"));
}

function ancestors(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...ancestors(parent)];
}

function mountAs(as: Exclude<Mount["as"], "link">): (path: string | Buffer) => Mount {
  return (path) => ({ as, path });
}

function real(path: string): string {
  return realpathSync(path);
}
