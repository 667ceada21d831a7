import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";
import { absolutePath } from "../../base/files.js";
import type { Say } from "../../base/text.js";
import type { Boundary } from "../boundary.js";
import type { BuiltinContext, BuiltinReview } from "../builtin.js";
import { locate, showPath } from "./locate.js";
import type { Readable } from "./missing.js";

/** The search for a file's other names ends after this many entries. */
const MOST_ENTRIES = 20_000;

export interface FileToolOptions {
  boundary: Boundary;
  say: Say;
}

export function readableIn({ boundary }: Pick<FileToolOptions, "boundary">, context: BuiltinContext): Readable {
  return { workspace: context.workspace, has: (path) => boundary.mayRead(path, context) && !context.hides?.(path) };
}

/** Describes a call to a person, given its real path. */
type Describe = (path: string) => string | Promise<string>;

/** Asks outside the workspace. `describe` gets the real path, already safe to show. */
export async function reviewRead(
  { boundary }: FileToolOptions,
  written: string,
  context: BuiltinContext,
  describe: (shown: string) => string,
): Promise<BuiltinReview> {
  const { path, ...review } = await reviewPath(written, context, (real) => describe(showPath(real)));
  return { ...review, ask: !boundary.mayRead(path, context) };
}

/**
 * Asks outside the workspace and for a guarded file. Undo then covers this one file, and no other. `describe` gets the
 * real path as it is, so that it can read the file, and shows it through `showPath`.
 */
export async function reviewWrite(
  { boundary, say }: FileToolOptions,
  written: string,
  context: BuiltinContext,
  describe: Describe,
): Promise<BuiltinReview> {
  const { path, ...review } = await reviewPath(written, context, describe);
  // A write changes the file under each of its names, so each is judged, and recorded for undo.
  const { found, elsewhere } = await otherNames(path, context.folders);
  const paths = [path, ...found];
  const notes = found
    .map(showPath)
    .map((name) => say(`Also changes its hard link ${name}`, `其硬链接 ${name} 会一同改变`));
  if (elsewhere > 0) {
    notes.push(
      say(
        `Also changes ${elsewhere} hard link(s) not found in the workspace. Undo will not take that back.`,
        `另有 ${elsewhere} 个硬链接未在工作文件夹内找到，它们会一同改变，且无法撤销。`,
      ),
    );
  }
  return {
    ...review,
    description: [...notes, review.description].join("\n"),
    ask: elsewhere > 0 || !paths.every((each) => boundary.mayWrite(each, context)),
    paths,
    onlyPaths: true,
    ...(elsewhere > 0 && { lasting: true }),
  };
}

async function reviewPath(
  written: string,
  { workspace }: BuiltinContext,
  describe: Describe,
): Promise<{ path: string; description: string; facts?: string[] }> {
  const path = await locate(written, workspace);
  const description = await describe(path);
  // As a fact, a link that is pointed elsewhere after approval asks again.
  return { path, description, ...(path !== absolutePath(written, workspace) && { facts: [`real path ${path}`] }) };
}

/** The other names of a file that has hard links, as far as they are in `folders`, and how many are elsewhere. */
async function otherNames(path: string, folders: string[]): Promise<{ found: string[]; elsewhere: number }> {
  // An inode's number on Windows does not fit in a double.
  const identify = (each: string) => lstat(each, { bigint: true }).catch(() => undefined);
  const file = await identify(path);
  const count = file?.isFile() ? Number(file.nlink) - 1 : 0;
  const found = new Set<string>();
  const queue = [...folders];
  let room = MOST_ENTRIES;
  for (const folder of queue) {
    if (found.size >= count || room <= 0) break;
    for (const entry of (await readdir(folder, { withFileTypes: true }).catch(() => [])).slice(0, room)) {
      room--;
      const other = join(folder, entry.name);
      if (entry.isDirectory()) queue.push(other);
      const stats = entry.isFile() && other !== path && (await identify(other));
      if (stats && stats.ino === file?.ino && stats.dev === file.dev) found.add(other);
    }
  }
  return { found: [...found], elsewhere: Math.max(0, count - found.size) };
}
