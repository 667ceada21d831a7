import type { Stats } from "node:fs";
import { lstat, readdir, realpath, stat } from "node:fs/promises";
import { basename, dirname, join, parse, relative } from "node:path";
import { codeOf } from "../../base/errors.js";
import { absolutePath, isInside } from "../../base/files.js";
import { realPath } from "../boundary.js";
import { asTyped } from "../nearest.js";

const MAX_PATH_LENGTH = 4096;

/** The real path of what the model wrote. Reviews judge it and calls use it, so the two cannot differ. */
export async function locate(path: string, workspace: string): Promise<string> {
  if (path.length > MAX_PATH_LENGTH || path.includes("\0")) {
    throw new Error(`A path has at most ${MAX_PATH_LENGTH} characters and no NUL.`);
  }
  const absolute = absolutePath(path, workspace);
  return realpath(absolute).catch(async () => realPath(await respell(absolute)));
}

/**
 * An absolute path as the disk spells it. Models retype names: the narrow space in that of a macOS screenshot comes
 * back as a plain one. A name that is not there stands for the one name beside it that looks the same, if there is one.
 */
export async function respell(path: string): Promise<string> {
  const isThere = (each: string): Promise<boolean> => lstat(each).then(Boolean, () => false);
  if (dirname(path) === path || (await isThere(path))) return path;
  const [folder, name] = [await respell(dirname(path)), basename(path)];
  if (await isThere(join(folder, name))) return join(folder, name);
  const names = await readdir(folder).catch(() => []);
  const wanted = asTyped(name);
  const [only, another] = names.filter((each) => asTyped(each) === wanted);
  return join(folder, only !== undefined && another === undefined ? only : name);
}

/** A path fit for one line of a list or a request: a line break in a name cannot pass for another line. */
export function showPath(path: string): string {
  return /\p{Cc}/u.test(path) ? JSON.stringify(path) : path;
}

/** A path as the file tools take it, at its shortest. */
export function nameIn(workspace: string, path: string): string {
  return showPath(isInside(workspace, path) ? relative(workspace, path) || "." : path);
}

export async function statIfThere(path: string): Promise<Stats | undefined> {
  try {
    return await stat(path);
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** Like `stat`, but for a missing path the error says what to try. */
export async function statExisting(path: string): Promise<Stats> {
  const stats = await statIfThere(path);
  if (stats) return stats;
  const folder = dirname(path);
  const names = await readdir(folder).catch(() => []);
  const alike = names.filter((name) => stem(name) === stem(path)).map((name) => join(folder, name));
  const advice = alike.length
    ? `Did you mean ${alike.slice(0, 3).join(" or ")}?`
    : "Look for it with list_directory, or by name with search_files.";
  throw new Error(`${path} does not exist. ${advice}`);
}

/** Refuses all but ordinary files, because opening a pipe or reading a device may never end. */
export function requireFile(path: string, stats: Stats): void {
  if (stats.isDirectory()) throw new Error(`${path} is a folder, not a file. Call list_directory to see its files.`);
  if (!stats.isFile()) throw new Error(`${path} is a pipe, socket or device, not a file. Use shell for it.`);
}

/** What is left of a name without the things that get mistyped: extension, case, spaces and width. */
function stem(path: string): string {
  return parse(path).name.normalize("NFKC").toLowerCase().replace(/\s/g, "");
}
