// A repository is recorded like any other folder, but it goes back as a whole or not at all: old files under a new
// HEAD, or a branch whose commits are gone, would be worse than either state.
import { basename, dirname } from "node:path";
import { digest } from "../digest.js";
import type { ChangeSet, RepositoryChange } from "./change-sets.js";
import { hashOf } from "./contents.js";
import { ancestors, isWithin, withContent } from "./disk.js";
import { dataFolderOf, isStateFile, objectStoreOf, repositoryAround } from "./git.js";
import { isLeftAlone, isUnsure, leaveAlone, type Operation, type Step } from "./steps.js";
import type { Skipped } from "./types.js";
import type { Change, Listing, Version } from "./version.js";
import { walk } from "./walk.js";

/** A repository that a restore would change. */
export interface Repository {
  data: string;
  roots: Set<string>;
  /** The user has worked in it since. */
  isUsed: boolean;
}

/** The repositories whose data is among a call's changes, given the listings of its `folders` before and after. */
export function repositoryChanges(
  changes: Change[],
  before: Listing[],
  after: Listing[],
  folders: string[],
): RepositoryChange[] {
  const changed = new Set(changes.flatMap(({ path, unseen }) => (!unseen && dataFolderOf(path)) || []));
  if (changed.size === 0) return [];
  // In a linked working tree, `.git` is a file that names the data folder.
  const linked = after.flatMap((listing) =>
    [...listing].filter(([path, { kind }]) => kind === "file" && basename(path) === ".git"),
  );
  const trees = [...folders, ...linked.map(([path]) => dirname(path))].flatMap(
    (folder) => repositoryAround(folder) ?? [],
  );
  const [old, now] = [stateFiles(before), stateFiles(after)];
  return [...changed].map((data) => ({
    data,
    roots: [...new Set([dirname(data), ...trees.filter((tree) => tree.data === data).map(({ root }) => root)])],
    before: stateOf(data, old.get(data)),
    after: stateOf(data, now.get(data)),
  }));
}

/** The repositories whose data these steps change, and whether each still stands where the calls left it. */
export async function repositoriesIn(stepsOf: Map<string, Step[]>, changeSets: ChangeSet[]): Promise<Repository[]> {
  const stepsOn = new Map<string, Map<ChangeSet, Step>>();
  /** After a crash, what the user did to these was recorded along with the call's work. */
  const unsure = new Set<string>();
  for (const [path, steps] of stepsOf) {
    const data = dataFolderOf(path);
    if (!data) continue;
    if (isStateFile(data, path) && steps.some(isUnsure)) unsure.add(data);
    const byChangeSet = stepsOn.get(data) ?? new Map();
    stepsOn.set(data, byChangeSet);
    for (const step of steps) if (!byChangeSet.get(step.changeSet)?.interrupted) byChangeSet.set(step.changeSet, step);
  }
  const repositories: Repository[] = [];
  for (const [data, byChangeSet] of stepsOn) {
    const moves = changeSets.flatMap((changeSet) => {
      const [step, change] = [byChangeSet.get(changeSet), changeSet.repositories?.find((each) => each.data === data)];
      return step && change ? [{ ...change, redo: step.redo, interrupted: step.interrupted }] : [];
    });
    if (moves.length === 0) continue;
    let state = await stateOnDisk(data);
    let isUsed = unsure.has(data);
    // Calls are undone newest first, and then others are redone oldest first.
    for (const { before, after, redo } of [...moves.filter((m) => !m.redo).reverse(), ...moves.filter((m) => m.redo)]) {
      const [from, to] = redo ? [before, after] : [after, before];
      isUsed ||= state !== from && state !== to;
      state = to;
    }
    // An interrupted restore left it between two states, and has to be finished.
    isUsed &&= !moves.some(({ interrupted }) => interrupted);
    repositories.push({ data, roots: new Set(moves.flatMap(({ roots }) => roots)), isUsed });
  }
  return repositories;
}

/** Git's objects go only with their repository. Spare ones do no harm, and a fetch or a push may have come to need them. */
export function keepObjects(ops: Map<string, Operation>): void {
  for (const op of ops.values()) {
    const store = op.before && !op.after && objectStoreOf(op.path);
    if (store && !isRemoved(ops.get(store)))
      Object.assign(op, { after: op.before, leftAlone: false, problem: undefined });
  }
}

/** Leaves alone all of each repository that cannot go back whole, and adds it to `left`. Returns whether there was one. */
export function leavePartialRepositories(
  repositories: Repository[],
  ops: Map<string, Operation>,
  left: Skipped[],
): boolean {
  const open = repositories.filter(({ data }) => !left.some(({ path }) => path === dirname(data)));
  if (open.length === 0) return false;
  const blocked = new Set<string>();
  for (const op of ops.values()) {
    if (isLeftAlone(op) && blocksRepository(op)) for (const path of [op.path, ...ancestors(op.path)]) blocked.add(path);
  }
  // Of a deleted repository, whatever can come back is better than nothing.
  const isThere = (data: string): boolean => !ops.has(data) || !!ops.get(data)?.before;
  const partial = open.filter(
    ({ data, roots, isUsed }) => isUsed || (isThere(data) && [...roots].some((root) => blocked.has(root))),
  );
  const roots = new Set(partial.flatMap((repository) => [...repository.roots]));
  for (const { data, isUsed } of partial) {
    left.push({ path: dirname(data), reason: "conflict", cause: isUsed ? "repository-used" : "repository-partial" });
  }
  // If it was moved, no copy of it is put in its old place either.
  for (const { path, destination } of ops.values()) {
    const data = destination && isWithin(roots, path) && dataFolderOf(destination.path);
    if (data) roots.add(dirname(data));
  }
  for (const op of roots.size > 0 ? ops.values() : []) {
    if (!isWithin(roots, op.path)) continue;
    const { destination } = op.carrier ?? op;
    for (const end of [op.carrier ?? op, destination]) if (end) leaveAlone(end);
    if (dataFolderOf(op.path)) op.problem = undefined;
  }
  return partial.length > 0;
}

/**
 * Carries out the operations in two rounds: the data of the repositories that stay in place goes last, and only if all
 * their files did. Returns those for which a file failed.
 */
export async function withDataLast(
  repositories: Repository[],
  ops: Operation[],
  apply: (ops: Operation[]) => Promise<void>,
): Promise<Skipped[]> {
  const paths = new Set(repositories.length > 0 ? ops.map(({ path }) => path) : []);
  const staying = new Set(repositories.map(({ data }) => data).filter((data) => !paths.has(data)));
  const isData = (op?: Operation): boolean => !op || staying.has(dataFolderOf(op.path) ?? "");
  const last = new Set(ops.filter((op) => isData(op) && isData(op.source) && isData(op.destination)));
  await apply(ops.filter((op) => !last.has(op)));
  const failed = ops.filter((op) => op.leftAlone && blocksRepository(op));
  const partial = repositories.filter(
    ({ data, roots }) => staying.has(data) && failed.some(({ path }) => isWithin(roots, path)),
  );
  for (const op of last) if (partial.some(({ data }) => data === dataFolderOf(op.path))) op.leftAlone = true;
  await apply([...last].filter(({ leftAlone }) => !leftAlone));
  return partial.map(({ data }) => ({
    path: data,
    reason: "locked",
    detail: "it goes back once the other files have",
  }));
}

function blocksRepository({ path, problem }: Operation): boolean {
  if (dataFolderOf(path)) return !!problem || dataFolderOf(path) === path;
  return problem?.cause !== "last-copy" && (problem?.reason === "conflict" || problem?.reason === "locked");
}

function isRemoved(op: Operation | undefined): boolean {
  return !!op?.before && op.after?.kind !== "folder";
}

/** By data folder. */
function stateFiles(listings: Listing[]): Map<string, Map<string, Version>> {
  const files = new Map<string, Map<string, Version>>();
  for (const listing of listings) {
    for (const [path, version] of listing) {
      const data = version.kind !== "folder" && dataFolderOf(path);
      if (data && isStateFile(data, path)) files.set(data, (files.get(data) ?? new Map()).set(path, version));
    }
  }
  return files;
}

function stateOf(data: string, files: Iterable<[string, Version | undefined]> = []): string {
  const lines = [...files].map(([path, version]) => {
    const content = version?.kind === "file" ? (version.staged ?? version.hash) : version?.size;
    return `${path.slice(data.length)} ${content}`;
  });
  return digest(lines.sort().join("\n"));
}

async function stateOnDisk(data: string): Promise<string> {
  const options = { leavesOut: (path: string) => !!objectStoreOf(path), largeBytes: Number.POSITIVE_INFINITY };
  const walked = await walk(data, new Map(), { ...options, listed: new WeakMap() });
  const files: [string, Version | undefined][] = [];
  for (const [path, version] of stateFiles(walked ? [walked.changed] : []).get(data) ?? []) {
    files.push([path, await withContent(path, version, undefined, () => hashOf(path, version.size))]);
  }
  return stateOf(data, files);
}
