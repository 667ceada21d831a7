import type { Applied, ChangeSet } from "./change-sets.js";
import type { Skipped } from "./types.js";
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
  /** `before` must not be lost, so it is copied or moved to the kept folder first. */
  keep?: "copy" | "move";
  /** Versions that the user wrote between two calls. A forced restore skips over them, so they are kept too. */
  userVersions?: Version[];
  /** The path is left as it is. */
  leftAlone?: boolean;
  /** What to report. An operation with a problem may still be done in part. */
  problem?: Omit<Skipped, "path">;
}

/**
 * For each path, the steps that lead from what is applied to the `wanted` change sets, in order. Changes to uncopied
 * content have no steps, and are returned as `unseen`. It also sets each change set's `wanted`.
 */
export function stepsByPath(
  changeSets: ChangeSet[],
  wanted: Set<string>,
): { steps: Map<string, Step[]>; unseen: Skipped[] } {
  const steps = new Map<string, Step[]>();
  const unseen = new Map<string, Skipped>();
  for (const changeSet of changeSets) {
    const redo = wanted.has(changeSet.grant);
    const goal: Applied = redo ? "y" : "n";
    changeSet.wanted = [...changeSet.applied];
    for (const [index, { path, before, after, unseen: reason }] of changeSet.changes.entries()) {
      if (changeSet.applied[index] === goal) {
        // A change that stays has built on the earlier ones at its path, so those stay as well.
        if (redo && !reason) steps.delete(path);
      } else if (reason) {
        unseen.set(path, { path, reason });
        changeSet.wanted[index] = goal;
      } else {
        const [from, to] = redo ? [before, after] : [after, before];
        const step = { changeSet, index, from, to, redo, interrupted: changeSet.applied[index] === "?" };
        steps.set(path, redo ? [...(steps.get(path) ?? []), step] : [step, ...(steps.get(path) ?? [])]);
      }
    }
  }
  for (const { changeSet, index, redo } of [...steps.values()].flat()) changeSet.wanted[index] = redo ? "y" : "n";
  return { steps, unseen: [...unseen.values()] };
}

/** Plans one path by itself. It is a conflict if taking the steps would lose an edit of the user's. */
export function planPath(path: string, steps: Step[], current: Version | undefined, force: boolean): Operation {
  const [from, after] = [steps[0]?.from, steps.at(-1)?.to];
  const op: Operation = { path, before: current, after, steps };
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
  if (!userEdit && (isAgentsVersion || equivalent(current, after))) return op;
  if (force) {
    const userVersions = userEdits.flatMap(({ to }) => to ?? []);
    return { ...op, userVersions, keep: current && isFileOrLink(current) ? "copy" : undefined };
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
