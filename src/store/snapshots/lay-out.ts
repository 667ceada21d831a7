import { dirname, join, relative } from "node:path";
import { isFullDisk } from "../../base/errors.js";
import { isInside } from "../../base/files.js";
import { create } from "./apply.js";
import type { ChangeSet } from "./change-sets.js";
import { clone } from "./contents.js";
import { byPath, pacer, setAttributes } from "./disk.js";
import { lockedProblem, planRestore, skippedIn } from "./plan.js";
import type { RestoreContext } from "./restore.js";
import { isLeftAlone, stepsByPath } from "./steps.js";
import type { FileChange, FileReport, Goal } from "./types.js";
import { type Listing, UNCOPIED, type Version } from "./version.js";

/** Copies a workspace, whose present state is `listing`, to `into` as a forced restore would leave it. */
export async function layOut(
  changeSets: ChangeSet[],
  goal: Goal,
  { workspace, listing, into }: { workspace: string; listing: Listing; into: string },
  { contents, largeBytes }: RestoreContext,
): Promise<FileReport> {
  const { steps, unseen } = stepsByPath(changeSets, goal);
  const options = { force: true, unseen, contents, largeBytes, repositories: [], aside: [], canKeep: () => true };
  const plan = await planRestore(steps, options);
  const entries = new Map<string, Version | undefined>(listing);
  for (const op of plan.ops) if (!isLeftAlone(op) && (op.before || op.after)) entries.set(op.path, op.after);
  const skipped = skippedIn(plan).filter(({ path }) => isInside(workspace, path));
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
