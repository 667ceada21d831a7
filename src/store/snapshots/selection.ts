import { dirname } from "node:path";
import type { ChangeSet } from "./change-sets.js";
import { ancestors, caseFolded, isWithin } from "./disk.js";
import { dataFolderOf } from "./git.js";
import { findMoves } from "./moves.js";

export interface Selection {
  /** Each stands for all that is below it too. */
  paths: string[];
  /** The named paths at which, and below which, nothing changed. */
  unchanged: string[];
}

/** What to take back of these calls when a person names some paths. Either name of a moved file selects its move. */
export function select(named: string[], changeSets: ChangeSet[]): Selection {
  const changed = new Set<string>();
  for (const { changes } of changeSets) {
    for (const { path } of changes) {
      // A repository's data goes back whole or not at all, so `.git` stands for the repository, and nothing in it can be named.
      const nameable = dataFolderOf(path) ?? path;
      for (const each of [nameable, ...ancestors(nameable)]) changed.add(each);
    }
  }
  const byFoldedName = new Map([...changed].map((path) => [caseFolded(path), path]));
  const found = named.map((path) => (changed.has(path) ? path : byFoldedName.get(caseFolded(path))));
  const paths = new Set(
    found.filter((path) => path !== undefined).map((path) => (dataFolderOf(path) ? dirname(path) : path)),
  );
  const moves = changeSets.flatMap(({ changes }) => [...findMoves(changes)].map(([to, from]) => [from.path, to.path]));
  // A file may have been moved several times.
  for (let size = 0; size < paths.size; ) {
    size = paths.size;
    for (const ends of moves.toReversed()) {
      const others = ends.filter((end) => !isWithin(paths, end));
      if (others.length === 1) paths.add(others[0] as string);
    }
  }
  return { paths: [...paths], unchanged: named.filter((_, index) => !found[index]) };
}
