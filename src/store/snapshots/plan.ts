import { constants } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { codeOf, messageOf } from "../../base/errors.js";
import type { SetAside } from "./change-sets.js";
import { hashOf } from "./contents.js";
import { byPath, findMoves } from "./diff.js";
import { ancestors, namesIn, pacer, statOf, versionAt, withContent } from "./disk.js";
import { isEditedByUser, type Operation, planPath, type Step } from "./steps.js";
import type { Skipped } from "./types.js";
import { isFolder, isLeftOut, sameContent, sameInode, UNCOPIED, type Version } from "./version.js";

interface PlanOptions {
  force: boolean;
  aside: SetAside[];
  /** Whether what is at `path` can be moved to the kept folder. */
  canKeep(path: string): boolean;
}

/** Works out all that a restore will do and skip, parents first. It writes nothing. */
export async function planRestore(stepsOf: Map<string, Step[]>, options: PlanOptions): Promise<Operation[]> {
  const ops = new Map<string, Operation>();
  const readVersion = versionReader(stepsOf);
  const pace = pacer();
  for (const [path, steps] of stepsOf) {
    try {
      const op = planPath(path, steps, await readVersion(path, steps), options.force);
      if (dirname(path).split(sep).includes(".git")) leaveAlone(op, "left-out");
      else if (!op.before && steps[0]?.from && isBehindLink(path, stepsOf)) leaveAlone(op, "conflict");
      ops.set(path, op);
    } catch (error) {
      ops.set(path, { path, steps, leftAlone: true, problem: lockedProblem(error) });
    }
    await pace();
  }
  const allSteps = [...stepsOf.values()].flat();
  // What an earlier restore set aside can be the source of a move. Unless it is parked, it is otherwise not touched.
  for (const { copy, state } of options.aside) {
    const before = await readVersion(copy, allSteps).catch(() => undefined);
    if (before && (state === "parked" || before.kind === UNCOPIED)) ops.set(copy, { path: copy, before, steps: [] });
  }
  pairMoves([...ops.values()]);
  for (const { copy, state } of options.aside) if (state !== "parked" && !ops.get(copy)?.destination) ops.delete(copy);
  protectUncopied([...ops.values()], options);
  protectMovedIn([...ops.values()], allSteps);
  for (const op of [...ops.values()]) if (op.after && !op.leftAlone) addParents(op, ops);
  const sorted = [...ops.values()].sort(byPath);
  // Leaving one path alone can affect the source of its move, then that one's folder, and so on. Repeat until stable.
  for (let settled = false; !settled; ) {
    settled = true;
    for (const op of sorted.toReversed()) {
      if (op.leftAlone) continue;
      checkFolders(op, ops, options);
      if (op.leftAlone) settled = false;
      await pace();
    }
  }
  return sorted;
}

export function lockedProblem(error: unknown): Omit<Skipped, "path"> {
  return { reason: "locked", detail: codeOf(error) ?? messageOf(error) };
}

/** Leaves a path as it is. What was to be moved there stays where it is too, or it would be lost. */
function leaveAlone(first: Operation, reason?: Skipped["reason"]): void {
  for (let op: Operation | undefined = first; op && (op === first || !op.leftAlone); op = op.source) {
    op.leftAlone = true;
    if (reason) op.problem = { reason };
  }
}

/** Returns a function that reads what is at a path now. What a step recorded as uncopied is not hashed. */
function versionReader(stepsOf: Map<string, Step[]>): (path: string, steps: Step[]) => Promise<Version | undefined> {
  const listed = new Map<string, Set<string>>();
  // On Windows and macOS, `a.txt` seems to be there after it was renamed to `A.txt`.
  function hasExactName(path: string): boolean {
    const folder = dirname(path);
    const names = listed.get(folder) ?? new Set(namesIn(folder).map((name) => name.normalize()));
    listed.set(folder, names);
    return names.has(basename(path).normalize());
  }
  return async (path, steps) => {
    const found = versionAt(path);
    if (!found || ![path, ...ancestors(path)].every((part) => !stepsOf.has(part) || hasExactName(part)))
      return undefined;
    for (const { from, to } of steps) {
      const uncopied = [from, to].find((version) => version?.kind === UNCOPIED && sameInode(version, found));
      if (uncopied?.kind === UNCOPIED) return { ...found, kind: UNCOPIED, reason: uncopied.reason };
    }
    return withContent(found, steps[0]?.from, () => hashOf(path, found.size));
  };
}

/** Whether a link that the agent did not make stands where one of the path's folders was. */
function isBehindLink(path: string, stepsOf: Map<string, Step[]>): boolean {
  const link = ancestors(path).findLast((folder) => statOf(folder)?.isSymbolicLink());
  return link !== undefined && !stepsOf.has(link);
}

/**
 * Links the two ends of each move, which is done by a rename. Folders are recreated instead, so that the user's files
 * in them can stay.
 */
function pairMoves(ops: Operation[]): void {
  const changes = ops.map((op) => ({
    op,
    path: op.path,
    before: op.leftAlone || op.before?.kind === "folder" ? undefined : op.before,
    after: op.leftAlone && sameContent(op.before, op.after) ? undefined : op.after,
  }));
  for (const [{ op }, { op: source }] of findMoves(changes)) [op.source, source.destination] = [source, op];
  for (const op of ops) if (op.leftAlone && op.source) leaveAlone(op, op.problem?.reason);
}

/** Something uncopied can be renamed, but neither recreated nor deleted, since there is no other copy of it. */
function protectUncopied(ops: Operation[], options: PlanOptions): void {
  const pending = ops.filter((op) => !op.leftAlone && !sameContent(op.before, op.after));
  let isFileLost = false;
  for (const op of pending) {
    if (op.after?.kind !== UNCOPIED || op.source) continue;
    isFileLost ||= !isLeftOut(op.after);
    op.problem = { reason: op.after.reason };
    if (op.destination) op.after = undefined;
    else op.leftAlone = true;
  }
  for (const op of pending) {
    if (op.before?.kind !== UNCOPIED || op.leftAlone) continue;
    if (op.destination) op.keep = undefined;
    // If an uncopied file cannot be brought back, a new large file may be all that is left of it, so that one stays.
    else if (isLeftOut(op.before) || isFileLost || !options.canKeep(op.path)) leaveAlone(op, op.before.reason);
    else if (isEditedByUser(op) && !options.force) leaveAlone(op, "conflict");
    else op.keep = "move";
  }
}

/** Keeps a copy of each file that was moved in from outside the scope, since it cannot be moved back. */
function protectMovedIn(ops: Operation[], steps: Step[]): void {
  const movedIn = steps.filter(({ changeSet, index, redo }) => !redo && changeSet.changes[index]?.arrived);
  const [movingIn, inodes] = [new Set(movedIn), new Set(movedIn.map(({ from }) => from?.ino))];
  for (const op of ops) {
    if (op.before?.kind !== "file" || op.destination || sameContent(op.before, op.after)) continue;
    if (inodes.has(op.before.ino) || op.steps.some((step) => movingIn.has(step))) op.keep = "copy";
  }
}

/** Adds operations that create a path's folders, where the user has removed them or a step would. */
function addParents({ path, before }: Operation, ops: Map<string, Operation>): void {
  for (const folder of before ? [] : ancestors(path)) {
    const op = ops.get(folder) ?? { path: folder, before: versionAt(folder), steps: [] };
    if (op.after || op.leftAlone) return;
    if (isFolder(op.before) || (op.before && !ops.has(folder))) {
      op.leftAlone = true;
      return;
    }
    const now = Date.now();
    op.after = { kind: "folder", mode: constants.S_IFDIR | 0o755, size: 0, mtime: now, ctime: 0, ino: 0, born: now };
    ops.set(folder, op);
  }
}

/** Leaves a path alone if it has no folder to go into, or is a folder to be removed in which something stays. */
function checkFolders(op: Operation, ops: Map<string, Operation>, options: PlanOptions): void {
  if (op.after && !op.before) {
    const parent = ops.get(dirname(op.path));
    const parentAfter = parent ? (parent.leftAlone ? parent.before : parent.after) : versionAt(dirname(op.path));
    if (!isFolder(parentAfter)) leaveAlone(op, "conflict");
  } else if (op.before?.kind === "folder" && op.after?.kind !== "folder" && !willBeEmpty(op.path, ops)) {
    if (!op.after) leaveAlone(op);
    else if (options.force && options.canKeep(op.path)) op.keep = "move";
    else leaveAlone(op, "conflict");
  }
}

function willBeEmpty(folder: string, ops: Map<string, Operation>): boolean {
  try {
    const inside = namesIn(folder).map((name) => ops.get(join(folder, name)));
    return inside.every((op) => op && !op.leftAlone && !op.after);
  } catch {
    return false;
  }
}
