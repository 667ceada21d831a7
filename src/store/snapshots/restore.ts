import { rmSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isInside } from "../../base/files.js";
import { type Arrangement, apply, arrange, create, tempPathOf } from "./apply.js";
import type { ChangeSet, ChangeSets, SetAside } from "./change-sets.js";
import { type Contents, clone } from "./contents.js";
import { byPath, summarize } from "./diff.js";
import { isFullDisk, isReachable, onDisk, pacer, setAttributes, statOf, versionAt } from "./disk.js";
import { lockedProblem, planRestore } from "./plan.js";
import { type Operation, type Step, stepsByPath } from "./steps.js";
import type { FileChange, FileReport, Skipped } from "./types.js";
import { identical, type Listing, UNCOPIED, type Version } from "./version.js";

export interface RestoreOptions {
  force?: boolean;
  dryRun?: boolean;
}

/** Makes a thread's files as if exactly its `wanted` calls had run. If interrupted, it can be run again. */
export async function restore(
  thread: string,
  wanted: string[],
  { force = false, dryRun = false }: RestoreOptions,
  { changeSets, contents, keptFolder }: { changeSets: ChangeSets; contents: Contents; keptFolder: string },
): Promise<FileReport> {
  const recorded = await changeSets.of(thread);
  const { steps, unseen } = stepsByPath(recorded, new Set(wanted));
  if (!dryRun) for (const [path, ofPath] of steps) if (ofPath.some(isInterrupted)) removeTemp(path);
  const earlier = (await changeSets.aside(thread)).filter(({ copy }) => statOf(copy));
  const canKeep = (path: string): boolean => statOf(path)?.dev === statOf(dirname(keptFolder))?.dev;
  const ops = await planRestore(steps, { force, aside: earlier, canKeep });
  const doable = ops.filter(({ leftAlone }) => !leftAlone);
  const work = doable.filter(({ before, after, steps }) => !identical(before, after) || steps.some(isInterrupted));
  const arrangement = arrange(work, keptFolder);
  const aside = [...earlier, ...asideIn(arrangement)];
  const kept = aside.filter(({ state }) => state === "kept");
  if (dryRun) return report(ops, unseen, kept);

  // Saved before any file is touched, so that the next restore can finish this one if it is killed.
  for (const { changeSet, index } of work.flatMap((op) => op.steps)) changeSet.applied[index] = "?";
  await changeSets.save(thread, recorded, aside);
  await apply(work, arrangement, contents);
  for (const op of doable) {
    // What was not restored is not marked as done, so the next restore tries it again.
    if (op.leftAlone || (op.problem && !op.after)) continue;
    for (const { changeSet, index, redo } of op.steps) changeSet.applied[index] = redo ? "y" : "n";
  }
  const left = aside.filter(({ copy }) => statOf(copy));
  await changeSets.save(thread, recorded, left.flatMap(afterReport));
  const unreported = left.filter(({ state }) => state !== "spare");
  return report(ops, unseen, unreported);
}

function skippedIn(ops: Operation[], unseen: Skipped[]): Skipped[] {
  const problems = ops.flatMap(({ path, problem }) => (problem ? [{ path, ...problem }] : []));
  const once = new Map([...unseen, ...problems].map((skipped) => [skipped.path, skipped]));
  return [...once.values()].sort(byPath).map((skipped) => ({ ...skipped, path: skipped.path.toWellFormed() }));
}

function report(ops: Operation[], unseen: Skipped[], kept: SetAside[]): FileReport {
  return {
    restored: summarize(ops.filter(({ leftAlone, before, after }) => !leftAlone && !identical(before, after))),
    skipped: skippedIn(ops, unseen),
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
    ...[...copies].flatMap(([{ path }, kept]) => kept.map(([, copy]): SetAside => ({ path, copy, state: "kept" }))),
  ];
}

/** What to remember of a file once it is reported. A kept file matters only if a redo has no other copy. */
function afterReport(aside: SetAside): SetAside[] {
  if (aside.state === "parked") return [aside];
  return versionAt(aside.copy)?.kind === UNCOPIED ? [{ ...aside, state: "spare" }] : [];
}

/** Copies a workspace, whose present state is `listing`, to `into` as a forced restore would leave it. */
export async function layOut(
  changeSets: ChangeSet[],
  wanted: string[],
  { workspace, listing, into }: { workspace: string; listing: Listing; into: string },
  contents: Contents,
): Promise<FileReport> {
  const { steps, unseen } = stepsByPath(changeSets, new Set(wanted));
  const ops = await planRestore(steps, { force: true, aside: [], canKeep: () => true });
  const entries = new Map<string, Version | undefined>(listing);
  for (const { path, after, leftAlone } of ops) if (!leftAlone) entries.set(path, after);
  const skipped = skippedIn(ops, unseen).filter(({ path }) => isInside(workspace, path));
  const named = new Set(skipped.map(({ path }) => path));
  const folders = new Map<string, Version | undefined>([[into, undefined]]);
  const restored: FileChange[] = [];
  const pace = pacer();

  for (const { path, version } of [...entries].map(([path, version]) => ({ path, version })).sort(byPath)) {
    const copy = join(into, relative(workspace, path));
    if (!version || path === workspace || path === into || !isInside(workspace, path)) continue;
    if (!folders.has(dirname(copy))) continue;
    if (version.kind === UNCOPIED) {
      if (!named.has(path)) skipped.push({ path: path.toWellFormed(), reason: version.reason });
      continue;
    }
    try {
      if (version.kind === "file" && !version.hash) await clone(path, copy).then(() => setAttributes(copy, version));
      else await create(copy, version, contents);
      if (version.kind === "folder") folders.set(copy, version);
      restored.push({ path: copy.toWellFormed(), change: "created" });
    } catch (error) {
      if (isFullDisk(error)) throw error;
      skipped.push({ path: path.toWellFormed(), ...lockedProblem(error) });
    }
    await pace();
  }
  for (const [folder, version] of [...folders].reverse()) if (version) setAttributes(folder, version);
  return { restored, skipped, kept: [] };
}
