// A move is recorded as a deletion at one path and a creation at another. This pairs them up again.
import { dirname, join } from "node:path";
import { ancestors, byPath, caseFolded, tryListing } from "./disk.js";
import { leaveAlone, type Operation } from "./steps.js";
import { type Change, identical, sameContent, sameInode, type Version } from "./version.js";

/** Finds the moves among changes. It maps the change at each move's destination to the change at its source. */
export function findMoves<T extends Change>(changes: T[]): Map<T, T> {
  const differing = changes.filter(({ before, after }) => !sameContent(before, after));
  const moves = new Map<T, T>();
  const taken = new Set<T>();

  function pair(sources: T[], keyOf: (version: Version) => unknown): void {
    const byKey = new Map<unknown, T[]>();
    for (const source of sources) {
      const key = source.before && !taken.has(source) && keyOf(source.before);
      if (!key) continue;
      if (!byKey.get(key)?.push(source)) byKey.set(key, [source]);
    }
    // Both from the end, so that hard links and equal files pair up in order.
    for (const change of differing.toReversed()) {
      const candidates = change.after && !moves.has(change) ? byKey.get(keyOf(change.after)) : undefined;
      const index = candidates?.findLastIndex(({ before }) => isMoved(before, change.after)) ?? -1;
      const [source] = candidates && index >= 0 ? candidates.splice(index, 1) : [];
      if (!source) continue;
      moves.set(change, source);
      taken.add(source);
    }
  }

  pair(differing, (version) => version.ino);
  // A move to another disk is a copy and a deletion.
  const deletions = differing.filter((change) => !change.after && !taken.has(change));
  pair(deletions, (version) => version.kind === "file" && version.size > 0 && version.hash);
  return moves;
}

function isMoved(from: Version | undefined, to: Version | undefined): boolean {
  return !!from && !!to && sameContent(from, to) && (from.kind !== "folder" || sameInode(from, to));
}

/**
 * Finds the folders that were renamed with all that is in them, and are still so. Each goes back by one rename, which
 * cannot fail halfway. Any other folder is made anew and its entries are moved, so that the user's files in it can stay.
 */
export function pairFolderRenames(ops: Map<string, Operation>): void {
  const placed = [...ops.values()].filter(({ before, after }) => after && !sameContent(before, after));
  const targets = new Map(
    placed.filter((op) => op.after?.kind === "folder" && !op.before).map((op) => [op.after?.ino, op]),
  );
  const sources = [...ops.values()].filter(({ before, after }) => before?.kind === "folder" && !after).sort(byPath);
  if (targets.size === 0 || sources.length === 0) return;
  const needed = new Set(placed.map(({ path }) => caseFolded(path)));
  const entries = new Map<string, number>();
  for (const { path } of ops.values()) entries.set(dirname(path), (entries.get(dirname(path)) ?? 0) + 1);
  const parents = new Set([...entries.keys()].flatMap((folder) => [folder, ...ancestors(folder)]));

  /** Whether `from` goes and the same comes at `to`, all the way down. Adds the operations below them to `inside`. */
  function isMirrored(from: Operation | undefined, to: Operation | undefined, inside: Operation[]): boolean {
    if (!from?.before || from.after || !to || to.before || !identical(from.before, to.after)) return false;
    if ([from, to].some((op) => op.leftAlone || op.problem || op.keep || op.carrier || op.otherVersions?.length))
      return false;
    if (from.before.kind !== "folder") return !parents.has(from.path);
    const names = tryListing(from.path);
    if (names?.length !== (entries.get(from.path) ?? 0) || names.length !== (entries.get(to.path) ?? 0)) return false;
    return names.every((name) => {
      const pair = [ops.get(join(from.path, name)), ops.get(join(to.path, name))];
      inside.push(...pair.filter((op) => !!op));
      return isMirrored(pair[0], pair[1], inside);
    });
  }

  for (const source of sources) {
    const recorded = source.steps[0]?.from;
    const target = recorded && targets.get(recorded.ino);
    if (!target?.after || target.source || !recorded || !sameInode(recorded, target.after)) continue;
    // Something else takes its place, so it would have to wait under another name.
    if ([source.path, ...ancestors(source.path)].some((path) => needed.has(caseFolded(path)))) continue;
    const inside: Operation[] = [];
    if (!isMirrored(source, target, inside)) continue;
    [target.source, source.destination] = [source, target];
    for (const op of inside) op.carrier = target;
  }
}

/** Links the two ends of each move of a file, or of something uncopied, which is done by a rename. */
export function pairMoves(ops: Operation[]): void {
  const changes = ops
    .filter(({ carrier }) => !carrier)
    .map((op) => ({
      op,
      path: op.path,
      before: op.leftAlone || op.before?.kind === "folder" ? undefined : op.before,
      after: op.leftAlone && sameContent(op.before, op.after) ? undefined : op.after,
    }));
  for (const [{ op }, { op: source }] of findMoves(changes)) [op.source, source.destination] = [source, op];
  for (const op of ops) if (op.leftAlone && op.source) leaveAlone(op, op.problem);
}
