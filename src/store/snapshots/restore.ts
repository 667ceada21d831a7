import { createHash } from "node:crypto";
import { rmSync } from "node:fs";
import { type Arrangement, apply, arrange, tempPathOf } from "./apply.js";
import type { ChangeSets, SetAside } from "./change-sets.js";
import type { Contents } from "./contents.js";
import { isOnSameDisk } from "./coverage.js";
import { summarize } from "./diff.js";
import { isReachable, isWithin, onDisk, statOf, versionAt } from "./disk.js";
import { copiesOfGivenUp } from "./losses.js";
import { type Plan, planRestore, skippedIn } from "./plan.js";
import { repositoriesIn, withDataLast } from "./repositories.js";
import { isLeftAlone, type Operation, type Step, type Steps, stepsByPath } from "./steps.js";
import type { FileReport, Goal, Skipped } from "./types.js";
import { identical, identityOf, UNCOPIED, type Version } from "./version.js";

export interface RestoreOptions {
  force?: boolean;
  dryRun?: boolean;
  /** Nothing outside these paths is looked at. */
  only?: string[];
  /** Is called just before the first write, with the plan's digest, and can still say no. */
  confirm?(digest: string): Promise<boolean>;
}

export interface RestoreReport extends FileReport {
  digest: string;
  /** Whether the plan was carried out. */
  done: boolean;
}

export interface RestoreContext {
  changeSets: ChangeSets;
  contents: Contents;
  keptFolder: string;
  largeBytes: number;
}

/** Brings a thread's files to the goal, or only reports what that would do. If interrupted, it can be run again. */
export async function restore(
  thread: string,
  goal: Goal,
  { force = false, dryRun, only, confirm = async () => true }: RestoreOptions,
  { changeSets, contents, keptFolder, largeBytes }: RestoreContext,
): Promise<RestoreReport> {
  const recorded = await changeSets.of(thread);
  const { steps, unseen, givenUp } = within(only, stepsByPath(recorded, goal));
  const retrieved = force ? givenUp : [];
  const earlier = (await changeSets.aside(thread)).filter(({ copy }) => statOf(copy));
  // A killed restore's temporary files are nobody's, and would keep their folders from being removed.
  for (const [path, ofPath] of steps) if (ofPath.some(isInterrupted)) removeTemp(path);
  const repositories = await repositoriesIn(steps, recorded);
  const plan = await planRestore(steps, {
    force,
    unseen,
    contents,
    largeBytes,
    aside: earlier,
    repositories,
    canKeep: (path) => isOnSameDisk(path, contents),
  });
  plan.ops = plan.ops.concat(copiesOfGivenUp(retrieved, contents));
  const doable = plan.ops.filter((op) => !isLeftAlone(op));
  const work = doable.filter(
    ({ before, after, steps, otherVersions }) =>
      !identical(before, after) || otherVersions?.length || steps.some(isInterrupted),
  );
  const direct = work.filter(({ carrier }) => !carrier);
  const arrangement = arrange(direct, keptFolder);
  const aside = [...earlier, ...asideIn(arrangement)];
  const digest = digestOf(work, skippedIn(plan));
  if (dryRun || !(await confirm(digest))) {
    const kept = aside.filter(({ state }) => state === "kept");
    return { ...report(plan, kept), digest, done: false };
  }

  // Saved before any file is touched, so that the next restore can finish this one if it is killed.
  for (const op of work) for (const { changeSet, index } of op.steps) changeSet.applied[index] = "?";
  await changeSets.save(thread, recorded, aside);
  plan.skipped.push(...(await withDataLast(repositories, direct, (ops) => apply(ops, arrangement, contents, force))));
  for (const op of doable) {
    // What was not restored is not marked as done, so the next restore tries it again.
    if (isLeftAlone(op) || (op.problem && !op.after)) continue;
    for (const { changeSet, index, redo } of op.steps) changeSet.applied[index] = redo ? "y" : "n";
    const { path, after } = op;
    const written = after?.kind === "file" && after.size > largeBytes && versionAt(path);
    if (written && after.hash) await changeSets.noteLargeContent(thread, path, written, after.hash);
  }
  for (const { changeSet, index, redo } of retrieved)
    changeSet.applied[index] = changeSet.wanted[index] = redo ? "y" : "n";
  const left = aside.filter(({ copy }) => statOf(copy));
  await changeSets.save(thread, recorded, left.flatMap(afterReport));
  const unreported = left.filter(({ state }) => state !== "spare");
  return { ...report(plan, unreported), digest, done: true };
}

function within(paths: string[] | undefined, all: Steps): Steps {
  if (!paths) return all;
  const roots = new Set(paths);
  const steps = new Map([...all.steps].filter(([path]) => isWithin(roots, path)));
  return { steps, unseen: all.unseen.filter(({ path }) => isWithin(roots, path)), givenUp: [] };
}

/** The same for two plans only if they would replace the same content with the same, and skip the same paths. */
function digestOf(work: Operation[], skipped: Skipped[]): string {
  function contentOf(version: Version | undefined): string | undefined {
    if (version?.kind === "file") return version.staged ?? version.hash;
    return version?.kind === UNCOPIED ? identityOf(version) : version?.kind;
  }
  const digest = createHash("sha256").update(JSON.stringify(skipped));
  for (const { path, before, after } of work) digest.update(`${path}\0${contentOf(before)}\0${contentOf(after)}\0`);
  return digest.digest("hex");
}

function report(plan: Plan, kept: SetAside[]): FileReport {
  return {
    restored: summarize(plan.ops.filter((op) => !isLeftAlone(op) && !identical(op.before, op.after))),
    skipped: skippedIn(plan),
    kept: kept.map(({ path, copy }) => ({ path: path.toWellFormed(), copy: copy.toWellFormed() })),
  };
}

function isInterrupted({ interrupted }: Step): boolean {
  return interrupted;
}

function removeTemp(path: string): void {
  try {
    if (isReachable(path)) rmSync(onDisk(tempPathOf(path)), { force: true });
  } catch {
    // Then the path itself is inaccessible too, and the plan reports that.
  }
}

function asideIn({ parking, copies }: Arrangement): SetAside[] {
  return [
    ...[...parking].map(([{ path }, copy]): SetAside => ({ path, copy, state: "parked" })),
    ...[...copies].flatMap(([{ path }, kept]) =>
      kept.map(([{ kind }, copy]): SetAside => ({ path, copy, state: "kept", uncopied: kind === UNCOPIED })),
    ),
  ];
}

/** What to remember of a file once it is reported. A kept file matters only if a redo has no other copy. */
function afterReport(aside: SetAside): SetAside[] {
  if (aside.state === "parked") return [aside];
  return aside.uncopied ? [{ ...aside, state: "spare" }] : [];
}
