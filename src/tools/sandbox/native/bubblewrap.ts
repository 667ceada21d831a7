import { existsSync, lstatSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { isInside } from "../../../base/files.js";
import type { Say } from "../../../base/text.js";
import { confine, findBubblewrap, type Mount, systemFolders } from "../../../platform/sandbox.js";
import type { RawPath, View } from "../engine.js";
import type { Confiner } from "./confiner.js";

/** Each mount slows the next one down, and bubblewrap takes 9,000 arguments. */
const PROTECTED_LIMIT = 1000;

/** Linux's sandbox. `homes` stay hidden even where they lie in a system folder. Throws why there is none. */
export async function openBubblewrap(say: Say, homes: string[]): Promise<Confiner> {
  const bwrap = await findBubblewrap(say);
  return {
    hasLeases: true,
    async confine(launch, view, childProcesses) {
      const confinement = { mounts: mountsFor(view, homes), cwd: launch.cwd, childProcesses };
      return { ...launch, ...confine(bwrap, launch.argv, confinement) };
    },
  };
}

function mountsFor({ writable, readable, readOnly, hidden }: View, homes: string[]): Mount[] {
  if (readOnly.length + hidden.length > PROTECTED_LIMIT) {
    throw new Error(`The workspace has over ${PROTECTED_LIMIT} paths to protect, such as .git and node_modules.`);
  }
  const system = systemFolders();
  const needed = readable.filter((path) => existsSync(path));
  const fixed = [
    ...system.map(mountAs("read-only")),
    ...homes.filter((path) => isWithin(system, path) && existsSync(path)).map(mountAs("empty")),
    ...writable.map(mountAs("writable")),
    ...[...new Set(needed.map((path) => realpathSync(path)))].map(mountAs("read-only")),
    ...hidden.map((path): Mount => ({ as: lstatSync(path).isDirectory() ? "empty" : "blocked", path })),
  ];
  const movable = readOnly.map(mountAs("read-only"));
  const isShown = (path: string): boolean => isWithin(writable, path) && !isWithin(hidden, path);
  const links = needed
    .filter((path) => realpathSync(path) !== path && !isShown(path) && !isWithin(system, path))
    .filter((path) => !needed.some((other) => other !== path && isInside(other, path)))
    .map((path): Mount => ({ as: "link", path, target: realpathSync(path) }));
  // Of two mounts on one path the later holds, so what is both read-only and hidden is hidden.
  return [...parentsInTmp(fixed), ...pinnedParents(fixed, movable, isShown), ...movable, ...fixed, ...links];
}

/**
 * A mount point cannot be renamed. Without these, a call could move the folder above our home and put another there.
 */
function pinnedParents(fixed: Mount[], movable: Mount[], isShown: (path: string) => boolean): Mount[] {
  const open = fixed.filter(({ as }) => as === "writable").map(({ path }) => path);
  // A system folder that holds the workspace does not close it.
  const closed = [...fixed, ...movable]
    .filter(({ as, path }) => as !== "writable" && isWithin(open, path.toString()))
    .map(({ path }) => path);
  const above = new Set(fixed.flatMap(({ path }) => ancestors(path.toString())));
  return [...above]
    .filter((path) => isShown(path) && isShown(dirname(path)) && !isWithin(closed, path))
    .map(mountAs("writable"));
}

/** The sandbox's own /tmp is writable. A write beside a workspace that lies in it should fail, and not just vanish. */
function parentsInTmp(mounts: Mount[]): Mount[] {
  const paths = mounts.map(({ path }) => path.toString());
  const tops = new Set(paths.flatMap(ancestors).filter((path) => dirname(path) === "/tmp"));
  return [...tops].filter((top) => !isWithin(paths, top)).map(mountAs("empty"));
}

function ancestors(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...ancestors(parent)];
}

function isWithin(folders: RawPath[], path: string): boolean {
  return folders.some((folder) => isInside(folder.toString(), path));
}

function mountAs(as: Exclude<Mount["as"], "link">): (path: RawPath) => Mount {
  return (path) => ({ as, path });
}
