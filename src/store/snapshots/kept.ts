// The kept folder holds, as ordinary files, what may exist nowhere else. Only the user ever empties it.
import { randomBytes } from "node:crypto";
import { join, sep } from "node:path";
import type { ChangeSet } from "./change-sets.js";
import { hashOf } from "./contents.js";
import { ancestors, caseFolded, versionAt } from "./disk.js";
import { dataFolderOf } from "./git.js";
import type { FileVersion } from "./version.js";

/**
 * Returns a function that gives each of these files a free place in the kept folder: in a new folder named for the day,
 * under its own name and as much of its path as tells it from the others.
 */
export function keptPaths(keptFolder: string, files: { path: string }[]): (path: string) => string {
  const folder = join(keptFolder, `${new Date().toLocaleDateString("sv")}-${randomBytes(3).toString("hex")}`);
  let shared = files[0]?.path.split(sep).slice(0, -1) ?? [];
  for (const { path } of files) {
    const parts = path.split(sep).slice(0, -1);
    const differs = shared.findIndex((part, index) => part !== parts[index]);
    if (differs >= 0) shared = shared.slice(0, differs);
  }
  const [taken, parents] = [new Set<string>(), new Set<string>()];
  return (path) => {
    // Files on two drives of Windows have nothing in common, and a drive's colon cannot be in a name.
    const parts = (shared.length > 0 ? path : path.replace(":", "")).toWellFormed().split(sep).slice(shared.length);
    for (let count = 1; ; count++) {
      const copy = join(count === 1 ? folder : `${folder}-${count}`, ...parts);
      const [name, above] = [caseFolded(copy), ancestors(caseFolded(copy))];
      if (taken.has(name) || parents.has(name) || above.some((each) => taken.has(each))) continue;
      taken.add(name);
      for (const each of above) parents.add(each);
      return copy;
    }
  };
}

/**
 * The files that a restore took away and that only the store may still hold. Whatever appeared while a command ran
 * could be the user's, or have come from elsewhere. What a file tool wrote is known to be the agent's own.
 */
export async function lastCopiesIn(changeSets: ChangeSet[]): Promise<{ path: string; version: FileVersion }[]> {
  const copies = new Map<string, { path: string; version: FileVersion }>();
  for (const { scope, changes, applied } of changeSets) {
    // A restore that could not be finished has yet to bring these back.
    for (const { path, before } of changes.filter((_, index) => applied[index] === "?")) {
      if (before?.kind === "file" && !(await isStillThere(path, before)))
        copies.set(`${before.hash} ${path}`, { path, version: before });
    }
    const undone = scope.folders.length > 0 ? changes.filter((_, index) => applied[index] !== "y") : [];
    const wentBack = new Set(undone.map(({ before }) => before?.kind === "file" && before.hash));
    const made = new Set(undone.filter(({ before }) => !before).map(({ path }) => path));
    for (const { path, after } of undone) {
      if (after?.kind !== "file" || !after.hash || after.size === 0 || wentBack.has(after.hash)) continue;
      const data = dataFolderOf(path);
      if ((data && !made.has(data)) || (await isStillThere(path, after))) continue;
      copies.set(`${after.hash} ${path}`, { path, version: after });
    }
  }
  return [...copies.values()];
}

async function isStillThere(path: string, { hash, size }: FileVersion): Promise<boolean> {
  try {
    const found = versionAt(path);
    return found?.kind === "file" && found.size === size && (await hashOf(path, size)) === hash;
  } catch {
    return false;
  }
}
