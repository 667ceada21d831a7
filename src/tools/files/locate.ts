import type { Stats } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { dirname, join, parse, relative } from "node:path";
import { codeOf } from "../../config/errors.js";
import { absolutePath, isInside } from "../../config/paths.js";
import { realPath } from "../boundary.js";

const MAX_PATH_LENGTH = 4096;

/** The real path of what the model wrote. Reviews judge it and calls use it, so the two cannot differ. */
export async function locate(path: string, workspace: string): Promise<string> {
  if (path.length > MAX_PATH_LENGTH || path.includes("\0")) {
    throw new Error(`A path has at most ${MAX_PATH_LENGTH} characters and no NUL.`);
  }
  return realPath(absolutePath(path, workspace));
}

/** A path fit for one line of a list or a request: a line break in a name cannot pass for another line. */
export function oneLine(path: string): string {
  return /\p{Cc}/u.test(path) ? JSON.stringify(path) : path;
}

/** A path as the file tools take it, at its shortest. */
export function nameIn(workspace: string, path: string): string {
  return oneLine(isInside(workspace, path) ? relative(workspace, path) || "." : path);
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
