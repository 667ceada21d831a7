import { randomBytes } from "node:crypto";
import { chmodSync, mkdirSync, rmdirSync, rmSync, type Stats, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { renameSync, unlinkSync } from "../../base/disk.js";
import { codeOf, isFullDisk } from "../../base/errors.js";
import { digest } from "../digest.js";
import { type Contents, clone } from "./contents.js";
import { caseFolded, isReachable, onDisk, pacer, setAttributes, statOf, tryListing, versionAt } from "./disk.js";
import { keptPaths } from "./kept.js";
import { keepWhatWasMade } from "./losses.js";
import { lockedProblem } from "./plan.js";
import type { Operation } from "./steps.js";
import { isFileOrLink, sameContent, sameSizeAndDate, type Version } from "./version.js";

/** Where a file is written before it is renamed into place. It never varies, so a killed restore's can be found. */
export function tempPathOf(path: string): string {
  return join(dirname(path), `.clawgraph-${digest(path)}.tmp`);
}

/** Creates a file, link or empty folder at a path that is free. */
export async function create(path: string, version: Version, contents: Contents): Promise<void> {
  if (version.kind === "folder") mkdirSync(onDisk(path));
  else if (version.kind === "link") symlinkSync(onDisk(version.target), onDisk(path));
  else await contents.copyTo(version.kind === "file" ? version.hash : undefined, path);
  // A folder gets its attributes last: its mode may forbid filling it, and filling it changes its date.
  if (version.kind !== "folder") setAttributes(path, version);
}

/** Carries out a plan. An operation that fails gets a `problem`, and the others go on. Only a full disk stops it. */
export async function apply(
  ops: Operation[],
  arrangement: Arrangement,
  contents: Contents,
  force: boolean,
): Promise<void> {
  const { inTheWay, parking, copies } = arrangement;
  const pace = pacer();
  /** The current path of each operation's `before`, until that has been deleted, kept or moved into place. */
  const locations = new Map(ops.filter((op) => op.before).map((op) => [op, op.path]));
  const madeWritable = new Map<string, Stats>();

  async function each(some: Operation[], act: (op: Operation) => void | Promise<void>): Promise<void> {
    for (const op of some) {
      try {
        if (!op.leftAlone) await act(op);
      } catch (error) {
        if (isFullDisk(error)) throw error;
        Object.assign(op, { leftAlone: true, problem: lockedProblem(error) });
      }
      await pace();
    }
  }

  /** Checks that the user has not changed `path` since the plan was made, and makes its folder writable. */
  function checkBeforeWrite(path: string, expected: Version | undefined): void {
    if (!isReachable(path)) throw new Error("its folder is not there");
    const found = versionAt(path);
    const isAsPlanned =
      found && expected ? expected.kind !== "file" || sameSizeAndDate(found, expected) : found === expected;
    if (!isAsPlanned || found?.ino !== expected?.ino) throw new Error("it changed during the rewind");
    makeWritable(dirname(path));
  }

  function makeWritable(path: string): void {
    const stats = statOf(path);
    if (!stats || stats.mode & 0o200) return;
    chmodSync(onDisk(path), stats.mode | 0o200);
    madeWritable.set(path, stats);
  }

  /** Copies what must not be lost to the kept folder. What is kept by moving is left to `clear`. */
  async function keep(op: Operation): Promise<void> {
    for (const [version, copy] of copies.get(op) ?? []) {
      mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
      if (version === op.before && op.keep === "move") continue;
      if (version === op.before && version.kind === "file") await clone(op.path, copy);
      else await create(copy, version, contents);
    }
  }

  /** Frees the path, by parking, keeping or deleting what is there. */
  function clear(op: Operation): void {
    if (!locations.has(op)) return;
    checkBeforeWrite(op.path, op.before);
    const newPath = parking.get(op) ?? (op.keep === "move" ? copies.get(op)?.[0]?.[1] : undefined);
    if (newPath) renameSync(onDisk(op.path), onDisk(newPath));
    else if (op.before?.kind === "folder") rmdirSync(onDisk(op.path));
    else unlinkSync(onDisk(op.path));
    if (newPath && parking.has(op)) locations.set(op, newPath);
    else locations.delete(op);
  }

  /** Renames the source of a move into place. Returns false if it has to be copied instead. */
  function move(source: Operation, to: string): boolean {
    const from = source.leftAlone ? undefined : locations.get(source);
    if (from === undefined) return false;
    checkBeforeWrite(from, source.before);
    // A folder that gets another parent is itself written to.
    if (source.before?.kind === "folder" && dirname(from) !== dirname(to)) makeWritable(from);
    try {
      renameSync(onDisk(from), onDisk(to));
    } catch (error) {
      if (codeOf(error) === "EXDEV" && source.before && isFileOrLink(source.before)) return false;
      throw error;
    }
    locations.delete(source);
    return true;
  }

  /** Puts `after` at the path, by a rename or from stored content. */
  async function place(op: Operation): Promise<void> {
    const { path, before, after, source } = op;
    if (!after) return;
    checkBeforeWrite(path, locations.get(op) === path ? before : undefined);
    if (after.kind === "folder" && source) return void move(source, path);
    if (after.kind === "folder") return before?.kind === "folder" ? undefined : create(path, after, contents);
    if (sameContent(before, after) || (source && move(source, path))) return setAttributes(path, after);
    const temp = tempPathOf(path);
    try {
      await create(temp, after, contents);
      checkBeforeWrite(path, locations.get(op) === path ? before : undefined);
      renameSync(onDisk(temp), onDisk(path));
    } finally {
      rmSync(onDisk(temp), { force: true });
    }
  }

  /** Removes what is no longer wanted, now that everything else is in place. */
  function finish(op: Operation): void {
    const at = locations.get(op);
    if (at === undefined) return;
    if (op.destination?.leftAlone) {
      // Its move failed, so it stays, under its own name if that is still free.
      if (at !== op.path && isReachable(op.path) && !statOf(op.path)) move(op, op.path);
      Object.assign(op, { leftAlone: true, problem: op.destination.problem });
    } else if (at !== op.path) unlinkSync(onDisk(at));
    else if (op.before?.kind === "folder" && !op.after && tryListing(at)?.length) op.leftAlone = true;
    else if (!op.after) clear(op);
  }

  const deepestFirst = ops.toReversed();
  try {
    await each(ops, keep);
    await each(deepestFirst, (op) => (inTheWay.has(op) ? clear(op) : undefined));
    await each(ops, place);
    const failed = ops.find(({ leftAlone, after, source }) => leftAlone && after?.kind === "file" && !source);
    if (failed && !force) keepWhatWasMade([...locations.keys()], "locked");
    await each(deepestFirst, finish);
  } finally {
    for (const [path, { mode, ino }] of madeWritable)
      if (versionAt(path)?.ino === ino) chmodSync(onDisk(path), mode & 0o7777);
  }
  await each(deepestFirst, ({ path, after }) => {
    if (after?.kind === "folder" && versionAt(path)?.kind === "folder") setAttributes(path, after);
  });
}

/** The temporary and kept paths that a plan needs. They are chosen and stored before any file is touched. */
export interface Arrangement {
  /** What must be removed before anything is put in place. All else is removed last, once its replacement is there. */
  inTheWay: Set<Operation>;
  /** The temporary path of each source of a move that is itself in the way, as when two files swap names. */
  parking: Map<Operation, string>;
  /** The versions to keep, and their paths in the kept folder. An operation's own `before` comes first. */
  copies: Map<Operation, [version: Version, copy: string][]>;
}

export function arrange(ops: Operation[], keptFolder: string): Arrangement {
  const suffix = randomBytes(3).toString("hex");
  const needed = new Set(ops.filter(isPlacing).map(({ path }) => caseFolded(path)));
  const arrangement: Arrangement = { inTheWay: new Set(), parking: new Map(), copies: new Map() };
  /** For each path in the way, the nearest folder above it that stays. */
  const stayingParent = new Map<string, string>();
  const keeping = ops.filter(({ keep, otherVersions }) => keep || otherVersions?.length);
  const keptPathOf = keptPaths(keptFolder, keeping);

  for (const op of ops) {
    const { path, before } = op;
    const kept = [...(op.keep && before ? [before] : []), ...(op.otherVersions ?? []).filter(isFileOrLink)];
    if (kept.length > 0)
      arrangement.copies.set(
        op,
        kept.map((version) => [version, keptPathOf(path)]),
      );
    const above = stayingParent.get(dirname(path));
    const blocks = needed.has(caseFolded(path)) && !sameContent(before, op.after) && !canBeOverwritten(op);
    if (!before || !(above || blocks || op.keep === "move")) continue;
    const folder = above ?? dirname(path);
    stayingParent.set(path, folder);
    arrangement.inTheWay.add(op);
    if (op.destination) arrangement.parking.set(op, join(folder, `.clawgraph-${suffix}-${arrangement.parking.size}`));
  }
  return arrangement;
}

function isPlacing({ before, after }: Operation): boolean {
  return !!after && !sameContent(before, after);
}

/** Whether one rename can replace the file, with no gap. Windows does not rename over a read-only file. */
function canBeOverwritten({ before, after, destination }: Operation): boolean {
  return !destination && before?.kind === "file" && after?.kind === "file" && (before.mode & 0o200) !== 0;
}
