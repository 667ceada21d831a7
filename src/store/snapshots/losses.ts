// The parts of a plan that keep a restore from destroying the only copy of something.
import type { Contents } from "./contents.js";
import { ancestors } from "./disk.js";
import { dataFolderOf } from "./git.js";
import { isEditedByUser, leaveAlone, type Operation, type Step } from "./steps.js";
import type { Skipped } from "./types.js";
import { isFolder, isLeftOut, sameContent, UNCOPIED, type Version } from "./version.js";
import { isDisposable } from "./walk.js";

export interface LossOptions {
  force: boolean;
  /** The edits to uncopied content that the restore would have to take back. */
  unseen: Skipped[];
  contents: Contents;
  /** Whether what is at `path` can be moved to the kept folder. */
  canKeep(path: string): boolean;
}

/** Changes a plan, whose moves are paired, so that it skips what cannot be done and keeps what may be a last copy. */
export function preventLosses(all: Map<string, Operation>, options: LossOptions): void {
  const ops = [...all.values()].filter(({ carrier, before, after }) => !carrier && !sameContent(before, after));
  const pending = ops.filter(({ leftAlone }) => !leftAlone);
  leaveUncopiedFoldersWithWork(pending, all);
  const losses = [
    ...options.unseen.filter(({ reason }) => reason !== "left-out"),
    ...pending.map((op) => (op.leftAlone ? undefined : skipIfLost(op, options.contents))),
  ];
  const loss = losses.find(Boolean);
  if (loss && !options.force) keepWhatWasMade(pending, loss.reason);
  for (const op of pending) if (op.before?.kind === UNCOPIED && !op.leftAlone) protectUncopied(op, options);
  protectMovedIn(ops, [...all.values()]);
  protectUnreachable(ops, pending);
}

/**
 * Keeps what the calls made if something that they removed stays removed, as when the user has taken its name or its
 * repository is left whole. Returns whether that changed the plan.
 */
export function keepWhatWasMadeIfHalf(ops: Operation[], contents: Contents): boolean {
  const isRetrievable = ({ problem, after }: Operation): boolean =>
    problem?.cause === "crash" && after?.kind === "file" && contents.has(after.hash);
  return ops.some((op) => staysRemoved(op) && !isRetrievable(op)) && keepWhatWasMade(ops, "conflict");
}

/** When something that a call removed cannot come back, a file that the calls made may be all that is left of it. */
export function keepWhatWasMade(ops: Operation[], reason: Skipped["reason"]): boolean {
  let kept = false;
  const removed = new Set(ops.filter(({ after }) => !after).map(({ path }) => path));
  for (const op of ops) {
    const { path, before, after, destination, leftAlone } = op;
    if (leftAlone || after || destination || !before || before.kind === "folder" || isLeftOut(before)) continue;
    // A repository that stays keeps its objects anyway, and the rest of its data must go back together.
    const data = dataFolderOf(path);
    if (op.carrier || (data && !removed.has(data))) continue;
    leaveAlone(op, { reason, cause: "last-copy" });
    kept = true;
  }
  return kept;
}

/**
 * Operations that only keep copies, of the files that even a forced restore cannot put in place: behind a link, or in a
 * repository that the user has worked in. Otherwise there would be no way to get them out of the store.
 */
export function copiesInstead(ops: Operation[], contents: Contents): Operation[] {
  return ops.flatMap(({ path, before, after, source, leftAlone, otherVersions = [] }) => {
    const versions = [...(after && !source && !sameContent(before, after) ? [after] : []), ...otherVersions];
    return leftAlone ? copying(path, versions, contents) : [];
  });
}

/** A forced restore does not take up old conflicts again, but it keeps copies of the files that they kept out. */
export function copiesOfGivenUp(steps: Step[], contents: Contents): Operation[] {
  return steps.flatMap(({ changeSet, index, to }) => copying(changeSet.changes[index]?.path ?? "", [to], contents));
}

function copying(path: string, versions: (Version | undefined)[], contents: Contents): Operation[] {
  const files = versions.filter((version) => version?.kind === "file");
  const otherVersions = dataFolderOf(path) ? [] : files.filter(({ hash, size }) => contents.has(hash, size));
  return otherVersions.length > 0 ? [{ path, steps: [], otherVersions }] : [];
}

/** Whether a call removed data at this path, and it is not going to come back. */
function staysRemoved({ path, leftAlone, source, before, after, steps: [first] }: Operation): boolean {
  if (!leftAlone || source || first?.from || sameContent(before, after) || dataFolderOf(path)) return false;
  return after?.kind === "file" || (after?.kind === UNCOPIED && !isDisposable(path, after));
}

/** An uncopied folder is not renamed if something in it is restored too, as in a `.git` that format 1 left out. */
function leaveUncopiedFoldersWithWork(pending: Operation[], all: Map<string, Operation>): void {
  const renamed = pending.filter(
    ({ before, destination }) => destination && before?.kind === UNCOPIED && isFolder(before),
  );
  const parents = new Set(renamed.length > 0 ? [...all.keys()].flatMap(ancestors) : []);
  for (const { path, destination } of renamed) {
    if (destination && parents.has(path)) leaveAlone(destination, { reason: "conflict" });
  }
}

/** Skips what can neither be renamed into place nor be made from the store. Returns why, if data is lost by that. */
function skipIfLost(op: Operation, contents: Contents): Operation["problem"] {
  const { path, after, source, destination, steps } = op;
  if (source || !after) return undefined;
  if (after.kind === UNCOPIED) op.problem = { reason: after.reason };
  else if (after.kind !== "file" || contents.has(after.hash, after.size)) return undefined;
  else if (steps.some(({ changeSet }) => changeSet.expired)) op.problem = { reason: "left-out", cause: "expired" };
  else op.problem = { reason: "locked", detail: "its stored copy is missing or damaged" };
  if (destination) op.after = undefined;
  else op.leftAlone = true;
  return isDisposable(path, after) ? undefined : op.problem;
}

/** Something uncopied can be renamed or moved to the kept folder, but not deleted, since there is no other copy of it. */
function protectUncopied(op: Operation, { force, canKeep }: LossOptions): void {
  if (op.before?.kind !== UNCOPIED) return;
  if (op.destination) op.keep = undefined;
  else if (isLeftOut(op.before) || !canKeep(op.path)) leaveAlone(op, { reason: op.before.reason });
  else if (isEditedByUser(op) && !force) leaveAlone(op, { reason: "conflict" });
  else op.keep = "move";
}

/** Keeps a copy of each file that was moved in from outside the scope, since it cannot be moved back. */
function protectMovedIn(ops: Operation[], all: Operation[]): void {
  // A later call may have renamed it, which leaves nothing to do at the path where it arrived.
  const movedIn = all.flatMap(({ steps }) =>
    steps.filter(({ changeSet, index, redo }) => !redo && changeSet.changes[index]?.arrived),
  );
  const [movingIn, inodes] = [new Set(movedIn), new Set(movedIn.map(({ from }) => from?.ino))];
  for (const op of ops) {
    if (op.before?.kind !== "file" || op.destination) continue;
    if (inodes.has(op.before.ino) || op.steps.some((step) => movingIn.has(step))) op.keep = "copy";
  }
}

/** Keeps a copy of what a redo could not bring back, as its call has expired, and of what may be a file's only trace. */
function protectUnreachable(ops: Operation[], pending: Operation[]): void {
  // A deletion that may be the user's is left as it is. If it was the call's, what the call made may be its only trace.
  const isHalf = ops.some((op) => op.problem?.cause === "crash" && staysRemoved(op));
  for (const op of pending) {
    if (op.before?.kind !== "file" || op.destination || dataFolderOf(op.path)) continue;
    if ((isHalf && !op.after) || op.steps.some(({ changeSet }) => changeSet.expired)) op.keep = "copy";
  }
}
