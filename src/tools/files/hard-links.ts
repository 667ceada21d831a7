import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";

/** The search for a file's other names ends after this many entries. */
const MOST_ENTRIES = 20_000;

/** The other names of a file that has hard links, as far as they are in `folders`, and how many are elsewhere. */
export async function otherNames(path: string, folders: string[]): Promise<{ found: string[]; elsewhere: number }> {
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
