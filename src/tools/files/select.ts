// Turns the names and patterns of a call that moves or deletes into the files that they stand for.
import { readdirSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { messageOf } from "../../base/errors.js";
import { absolutePath, isInside } from "../../base/files.js";
import type { Say } from "../../base/text.js";
import { statOf } from "../../store/snapshots/disk.js";
import { asTyped } from "../nearest.js";
import { locate } from "./locate.js";
import { createTimedFilter, globTest } from "./matcher.js";

export const MAX_NAMES = 1000;
export const MAX_FILES = 5000;
const MAX_LISTED = 50;
/** A pattern with more files than this is shown as a count. */
const MOST_SHOWN = 5;
/** Hidden and system files, and unfinished downloads. A pattern takes them only if it is spelled like one. */
const LEFT_ALONE = /^(\.|~\$|desktop\.ini$|thumbs\.db$)|\.(crdownload|part|download)$/i;

export interface Selected {
  /** A real path, but for its last part: a link is taken, not followed. */
  from: string;
  /** The pattern that matched it, unless it was named. */
  pattern?: string;
}

export interface Selection {
  /** The files of each list. */
  groups: Selected[][];
  /** The patterns that took no file. */
  unmatched: string[];
  /** What stands beside `path` under the same name, give or take letter case, width and the kind of space or quote. */
  namesakes(path: string): string[];
}

/** A file that is named is left out of every pattern, and one that several patterns match goes to the first. */
export async function select(lists: string[][], folder: string): Promise<Selection> {
  const namesakes = namesakeFinder();
  async function entryOf(written: string): Promise<Selected> {
    const path = absolutePath(written, folder);
    const located = join(await locate(dirname(path), folder), basename(path));
    // Models retype names: the narrow space in that of a macOS screenshot comes back as a plain one.
    const [only, another] = namesakes(located);
    if (!only && /[*?]|\{.*,.*\}/.test(basename(path))) return { from: located, pattern: written };
    return { from: only && !another ? only : located };
  }

  const entries = await Promise.all(lists.map((list) => Promise.all(list.map(entryOf))));
  const taken = new Set(entries.flat().map(({ from }) => from));
  const selection: Selection = { groups: [], unmatched: [], namesakes };
  for (const list of entries) {
    const group: Selected[][] = [];
    for (const { from, pattern } of list) {
      const paths = pattern ? (await matching(from)).filter((path) => !taken.has(path)) : [from];
      for (const path of paths) taken.add(path);
      if (pattern && paths.length === 0) selection.unmatched.push(pattern);
      group.push(paths.map((path) => ({ from: path, pattern })));
    }
    selection.groups.push(group.flat());
  }
  // With no file at all, the patterns stand as names, which the checks then report as missing.
  if (selection.groups.flat().length > 0) return selection;
  return { ...selection, groups: entries.map((list) => list.map(({ from }) => ({ from }))) };
}

/** The ordinary files of one folder whose names match the last part of `pattern`. */
async function matching(pattern: string): Promise<string[]> {
  const [folder, glob] = [dirname(pattern), basename(pattern)];
  const names = namesIn(folder).filter((name) => LEFT_ALONE.test(glob) || !LEFT_ALONE.test(name));
  const paths = createTimedFilter()(names.sort(), await globTest(glob)).map((name) => join(folder, name));
  return paths.filter((path) => statOf(path)?.isFile());
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    // The folder is yet to be made, or closed to us, which the checks report.
    return [];
  }
}

function namesakeFinder(): Selection["namesakes"] {
  const listings = new Map<string, Map<string, string[]>>();
  const keyOf = (name: string): string => folded(asTyped(name.normalize("NFKC")));
  function list(folder: string): Map<string, string[]> {
    const listing = new Map<string, string[]>();
    listings.set(folder, listing);
    for (const name of namesIn(folder))
      listing.set(keyOf(name), [...(listing.get(keyOf(name)) ?? []), join(folder, name)]);
    return listing;
  }
  return (path) => (listings.get(dirname(path)) ?? list(dirname(path))).get(keyOf(basename(path))) ?? [];
}

/** Equal for two paths that are the same one on Windows or macOS. Any system can mount such a disk. */
export function folded(path: string): string {
  return path.normalize().toUpperCase().toLowerCase();
}

/** A path for one cell of a table. It is quoted if it could pass for more than that. */
export function shown(path: string, folder: string): string {
  const short = (isAbsolute(path) && isInside(folder, path) && relative(folder, path)) || path;
  return /[\p{Cc}"→│]|^\s|\s\s|\s$/u.test(short) ? JSON.stringify(short) : short;
}

/** The rows of a request: one for each file, but one in all for the many files of a pattern, with a few examples. */
export function rowsOf<Item extends Selected>(items: Item[], folder: string, say: Say): Row<Item>[] {
  const groups = new Map<Item | string, Item[]>();
  for (const item of items) {
    const key = item.pattern ?? item;
    const group = groups.get(key) ?? [];
    group.push(item);
    groups.set(key, group);
  }
  return [...groups.values()].flatMap((group): Row<Item>[] => {
    const [item] = group;
    if (!item?.pattern || group.length <= MOST_SHOWN)
      return group.map((one) => ({ item: one, label: shown(one.from, folder) }));
    const pattern = shown(item.pattern, folder);
    const examples = group.slice(0, 3).map(({ from }) => shown(from, dirname(from)));
    const label = say(`${pattern} (${group.length} files)`, `${pattern}（${group.length} 个文件）`);
    return [{ item, label, examples: `│   ${examples.join(", ")}, …` }];
  });
}

interface Row<Item> {
  /** The first, where the row stands for many. */
  item: Item;
  label: string;
  /** The line below a row that stands for many. */
  examples?: string;
}

/** For the model, from each file's problem. */
export function refusalOf<Item extends Selected>(
  items: Item[],
  folder: string,
  done: "moved" | "deleted",
  problemWith: (item: Item) => string | undefined,
): string | undefined {
  if (items.length > MAX_FILES) {
    return `Nothing was ${done}: ${items.length} files match, and a call takes ${MAX_FILES}. Use narrower patterns.`;
  }
  const problems = items.flatMap((item) => {
    const problem = problemOf(item);
    return problem ? `- ${shown(item.from, folder)}: ${problem}` : [];
  });
  if (problems.length === 0) return undefined;
  const more = problems.length > MAX_LISTED ? [`and ${problems.length - MAX_LISTED} more.`] : [];
  const title = `Nothing was ${done}, because ${problems.length} of ${items.length} cannot be:`;
  return [title, ...problems.slice(0, MAX_LISTED), ...more].join("\n");

  function problemOf(item: Item): string | undefined {
    try {
      if (statOf(item.from)) return problemWith(item);
    } catch (error) {
      return messageOf(error);
    }
    return /[*?]/.test(item.from)
      ? "no file matches. A pattern takes the files of one folder, and no subfolders."
      : "it does not exist. Copy its name from list_directory.";
  }
}

export function unmatchedNote({ unmatched }: Pick<Selection, "unmatched">): string {
  return unmatched.length > 0 ? ` No file matched ${unmatched.join(", ")}.` : "";
}
