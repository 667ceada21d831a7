import type { Dirent, Stats } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, dirname, join, relative, sep } from "node:path";
import { loosely, nearest } from "../nearest.js";
import { nameIn, showPath, statExisting, statIfThere } from "./locate.js";

const MOST_NAMES = 20;
/** How many folders are opened in the search for a file that is elsewhere than the model thought. */
const MOST_FOLDERS = 100;
export const SKIPPED_NAMES = [".git", "node_modules", ".venv", "__pycache__"];

/** What an error may tell the model: no more than it could read without asking. */
export interface Readable {
  workspace: string;
  has(path: string): boolean;
}

/** Like `stat`, but for a missing path the error gives the names that do exist. */
export async function statOrSuggest(path: string, readable: Readable): Promise<Stats> {
  const stats = await statIfThere(path);
  if (stats) return stats;
  const advice = await adviceOnMissing(path, readable);
  if (!advice) return statExisting(path);
  throw new Error(`${nameIn(readable.workspace, path)} does not exist. ${advice}`);
}

/** The likely meanings of a missing path, and what the closest real folder holds. Nothing if reading that would ask. */
export async function adviceOnMissing(path: string, readable: Readable): Promise<string | undefined> {
  let folder = dirname(path);
  while (folder !== dirname(folder) && !(await statIfThere(folder))?.isDirectory()) folder = dirname(folder);
  if (!readable.has(folder)) return undefined;
  const [wrong = ""] = relative(folder, path).split(sep);
  const entries = await entriesOf(folder, readable);
  const names = entries.map((entry) => entry.name + (entry.isDirectory() ? "/" : ""));

  const alike = nearest(wrong, names).map((name) => join(folder, name));
  const meant = [...new Set([...(await findByName(basename(path), folder, readable)), ...alike])].slice(0, 3);
  const guess = meant.length
    ? `Did you mean ${meant.map((each) => nameIn(readable.workspace, each)).join(" or ")}? `
    : "";
  const where = folder === readable.workspace ? "The workspace" : `The folder ${nameIn(readable.workspace, folder)}`;
  if (names.length === 0) return `${where} is empty.`;
  const shown = nearest(wrong, names, 0).slice(0, MOST_NAMES).map(showPath);
  const more =
    names.length > shown.length
      ? [`[${names.length - shown.length} more. To find a file by what it says, call search_files.]`]
      : [];
  return [`${guess}${where} has:`, ...shown, ...more].join("\n");
}

async function findByName(name: string, root: string, readable: Readable): Promise<string[]> {
  const [found, folders, wanted]: [string[], string[], string] = [[], [root], loosely(name)];
  for (const folder of folders) {
    for (const entry of await entriesOf(folder, readable)) {
      const path = join(folder, entry.name);
      if (loosely(entry.name) === wanted) found.push(path);
      if (entry.isDirectory() && !SKIPPED_NAMES.includes(entry.name) && folders.length < MOST_FOLDERS)
        folders.push(path);
    }
  }
  return found;
}

async function entriesOf(folder: string, readable: Readable): Promise<Dirent[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  return entries.filter(({ name }) => readable.has(join(folder, name)));
}
