import type { Applied, ChangeSet } from "./change-sets.js";
import { isWithin } from "./disk.js";
import type { Goal, Skipped } from "./types.js";
import { equivalent, identical, isFileOrLink, sameDate, sameMode, sameSizeAndDate, type Version } from "./version.js";

/** One recorded change, `changeSet.changes[index]`, to be undone or redone. That turns `from` into `to`. */
export interface Step {
  changeSet: ChangeSet;
  index: number;
  from?: Version;
  to?: Version;
  redo: boolean;
  /** An earlier restore was interrupted at this change, so it may or may not be on the disk. */
  interrupted: boolean;
}

/** What a restore does at one path: `before` is what is there now, and `after` what will be. */
export interface Operation {
  path: string;
  before?: Version;
  after?: Version;
  /** The steps that count as done once the operation is. */
  steps: Step[];
  /** In a move, `source.before` is renamed to become this `after`. The source's `destination` points back here. */
  source?: Operation;
  destination?: Operation;
  /** The operation that renames a folder above this path, and so does this one's work too. */
  carrier?: Operation;
  /** `before` must not be lost, so it is copied or moved to the kept folder first. */
  keep?: "copy" | "move";
  /** More versions to keep, such as those that the user wrote between two calls and a forced restore skips over. */
  otherVersions?: Version[];
  /** The path is left as it is. */
  leftAlone?: boolean;
  /** What to report. An operation with a problem may still be done in part. */
  problem?: Omit<Skipped, "path">;
}

/** Leaves a path as it is. What was to be moved there stays where it is too, or it would be lost. */
export function leaveAlone(first: Operation, problem?: Operation["problem"]): void {
  for (let op: Operation | undefined = first; op && (op === first || !op.leftAlone); op = op.source) {
    op.leftAlone = true;
    if (problem) op.problem = problem;
  }
}

/** Whether the step undoes a change that may be the user's, made after a call was killed. */
export function isUnsure({ changeSet, index, redo }: Step): boolean {
  return !redo && !!changeSet.changes[index]?.unsure;
}

export function isLeftAlone(op: Operation): boolean {
  return !!(op.carrier ?? op).leftAlone;
}

/** Returns a function that tells whether what a call did at a path is on the disk in that state. */
export function wantedIn({ grants, takenBack = [] }: Goal): (grant: string, path: string) => boolean {
  const ran = new Set(grants);
  const undone = takenBack.map((each) => ({ grants: new Set(each.grants), paths: new Set(each.paths) }));
  return (grant, path) =>
    ran.has(grant) && !undone.some((each) => each.grants.has(grant) && isWithin(each.paths, path));
}

export interface Steps {
  /** For each path, in order. */
  steps: Map<string, Step[]>;
  /** Changes to uncopied content, which have no steps. */
  unseen: Skipped[];
  /** Steps towards this goal that an earlier restore had to skip, and that were then given up. */
  givenUp: Step[];
}

/** The steps that lead from what is applied to the goal. It also sets each change set's `wanted`. */
export function stepsByPath(changeSets: ChangeSet[], goal: Goal): Steps {
  const givenUp: Step[] = [];
  const steps = new Map<string, Step[]>();
  const unseen = new Map<string, Skipped>();
  const isWanted = wantedIn(goal);
  for (const changeSet of changeSets) {
    changeSet.wanted = [...changeSet.applied];
    for (const [index, { path, before, after, unseen: reason }] of changeSet.changes.entries()) {
      const redo = isWanted(changeSet.grant, path);
      const wanted: Applied = redo ? "y" : "n";
      const [from, to] = redo ? [before, after] : [after, before];
      if (changeSet.applied[index]?.toLowerCase() === wanted) {
        if (changeSet.applied[index] !== wanted) givenUp.push({ changeSet, index, from, to, redo, interrupted: false });
        // A change that stays has built on the earlier ones at its path, so those stay as well.
        if (redo && !reason) steps.delete(path);
      } else if (reason) {
        unseen.set(path, { path, reason });
        changeSet.wanted[index] = wanted;
      } else {
        const step = { changeSet, index, from, to, redo, interrupted: changeSet.applied[index] === "?" };
        const others = steps.get(path);
        steps.set(path, others ? others.toSpliced(redo ? others.length : 0, 0, step) : [step]);
      }
    }
  }
  for (const ofPath of steps.values()) {
    for (const { changeSet, index, redo } of ofPath) changeSet.wanted[index] = redo ? "y" : "n";
  }
  return { steps, unseen: [...unseen.values()], givenUp };
}

/** Plans one path by itself. It is a conflict if taking the steps would lose an edit of the user's. */
export function planPath(path: string, steps: Step[], current: Version | undefined, force: boolean): Operation {
  const [from, after] = [steps[0]?.from, steps.at(-1)?.to];
  const op: Operation = { path, before: current, after, steps };
  const mayBeUsers = steps.some(isUnsure);
  if (mayBeUsers && !force && !equivalent(current, after)) {
    return { ...op, problem: { reason: "conflict", cause: "crash" }, leftAlone: true };
  }
  const interrupted = steps.filter((step) => step.interrupted);
  // Where one call's result is not what the next call found, the user edited the file in between.
  const userEdits = steps.filter((step, index) => {
    const next = steps[index + 1];
    return (
      next &&
      !step.redo &&
      !(step.interrupted && next.interrupted) &&
      !equivalent(step.to, next.from) &&
      !equivalent(step.to, after)
    );
  });
  const isAgentsVersion =
    equivalent(current, from) ||
    interrupted.some((step) => !current || equivalent(current, step.from) || equivalent(current, step.to));
  const [userEdit] = userEdits;

  if (!userEdit && interrupted.length === 0) {
    if (identical(from, after)) return { ...op, after: current };
    // Only the mode or date is left to restore. If the user has changed those, their values stay.
    const isAsLeft = isAgentsVersion && sameMode(current, from) && sameDate(current, from);
    if (equivalent(current, after) && !isAsLeft && !force) return { ...op, after: current };
  }
  if (!userEdit && ((isAgentsVersion && !mayBeUsers) || equivalent(current, after))) return op;
  if (force) {
    const otherVersions = userEdits.flatMap(({ to }) => to ?? []);
    return { ...op, otherVersions, keep: current && isFileOrLink(current) ? "copy" : undefined };
  }
  const problem = { reason: "conflict" } as const;
  // The agent moved or deleted the user's version. That version is restored, or it would be lost.
  if (userEdit && isAgentsVersion && !current)
    return { ...op, problem, after: userEdit.to, steps: steps.slice(0, steps.indexOf(userEdit) + 1) };
  return { ...op, problem, leftAlone: true };
}

/** Whether the user has written to an uncopied file since the agent left it. */
export function isEditedByUser({ before, steps: [first] }: Operation): boolean {
  return !!before && !!first?.from && !sameSizeAndDate(before, first.from);
}
