import { realpath, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { UsageError } from "./errors.js";

/** A path as people and models write it: relative to `base`, or starting with `~`. */
export function absolutePath(path: string, base: string = process.cwd()): string {
  return resolve(base, path.replace(/^~(?=$|[\\/])/, homedir));
}

/** Whether `path` is `folder` or lies below it. Both are absolute, and links are not followed. */
export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Where a thread's long output and screenshots go. */
export function outputFolder(home: string, thread: string): string {
  return join(home, "output", folderName(thread));
}

/** Holds an owner's memory, rules and browser profile. */
export function ownerFolder(home: string, owner: string): string {
  return owner ? join(home, "users", folderName(owner)) : home;
}

/** Where a named user or a group chat works by default: beside the home, as nothing inside it counts as a workspace. */
export function ownerWorkspace(home: string, owner: string): string {
  return join(`${home}-workspaces`, folderName(owner));
}

/** Holds the `node_modules` of a set of packages that is fetched on first use. It exists only once the set is complete. */
export function packageFolder(home: string, { id }: { id: string }): string {
  return join(home, "packages", id);
}

function folderName(name: string): string {
  // Chinese stays readable. `encodeURIComponent` lets through `..`, and the `*` that Windows refuses.
  const encoded = name.replace(/\P{Unified_Ideograph}+/gu, encodeURIComponent);
  return encoded.replaceAll(".", "%2E").replaceAll("*", "%2A");
}

/** The real path of a folder that the user named. */
export async function existingFolder(path: string): Promise<string> {
  const folder = absolutePath(path);
  const found = await stat(folder).catch(() => undefined);
  if (!found?.isDirectory()) throw new UsageError(`${folder} is not a folder. Create it, or name another one.`);
  return realpath(folder);
}
