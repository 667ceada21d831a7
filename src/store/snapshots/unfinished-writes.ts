// A file tool writes beside a file, and then renames. A snapshot of that one path does not see what a kill leaves there.
import { randomBytes } from "node:crypto";
import { rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { digest } from "../digest.js";
import { tryListing } from "./disk.js";

const NAME = /^\.clawgraph-([\w-]+)\.[\da-f]{12}\.tmp$/;

/** Where to write a file's new content. The name tells which file it is for, and no two writers get the same. */
export function unfinishedPathOf(path: string): string {
  return join(dirname(path), `.clawgraph-${digest(basename(path))}.${randomBytes(6).toString("hex")}.tmp`);
}

/** Removes the new content that a killed call had begun to write for these paths. */
export async function removeUnfinishedWrites(paths: string[]): Promise<void> {
  const wanted = new Set(paths.map((path) => join(dirname(path), digest(basename(path)))));
  for (const folder of new Set(paths.map((path) => dirname(path)))) {
    for (const name of tryListing(folder) ?? []) {
      const target = NAME.exec(name)?.[1];
      // One that cannot be removed must not hold up the recovery.
      if (target && wanted.has(join(folder, target))) await rm(join(folder, name)).catch(() => {});
    }
  }
}
