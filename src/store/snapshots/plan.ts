import { constants } from "node:fs";
import { basename, dirname, join } from "node:path";
import { codeOf, messageOf } from "../../base/errors.js";
import type { SetAside } from "./change-sets.js";
import { hashOf } from "./contents.js";
import { ancestors, byPath, namesIn, pacer, statOf, tryListing, versionAt, withContent } from "./disk.js";
import { copiesInstead, keepWhatWasMadeIfHalf, type LossOptions, preventLosses } from "./losses.js";
import { pairFolderRenames, pairMoves } from "./moves.js";
import { keepObjects, leavePartialRepositories, type Repository } from "./repositories.js";
import { leaveAlone, type Operation, planPath, type Step } from "./steps.js";
import type { Skipped } from "./types.js";
import { identityOf, isFolder, isLarge, sameInode, UNCOPIED, type Version } from "./version.js";

interface PlanOptions extends LossOptions {
  aside: SetAside[];
  repositories: Repository[];
  largeBytes: number;
}

export interface Plan {
  /** Parents first. */
  ops: Operation[];
  /** What is skipped besides the operations that have a problem. */
  skipped: Skipped[];
}

const CONFLICT = { reason: "conflict" } as const;

/** Works out all that a restore will do and skip. It writes nothing. */
export async function planRestore(stepsOf: Map<string, Step[]>, options: PlanOptions): Promise<Plan> {
  const ops = new Map<string, Operation>();
  const readVersion = versionReader(stepsOf, options.largeBytes);
  const pace = pacer();
  for (const [path, steps] of stepsOf) {
    try {
      const op = planPath(path, steps, await readVersion(path, steps), options.force);
      if (!op.before && steps[0]?.from && isBehindLink(path, stepsOf)) leaveAlone(op, CONFLICT);
      ops.set(path, op);
    } catch (error) {
      ops.set(path, { path, steps, leftAlone: true, problem: lockedProblem(error) });
    }
    await pace();
  }
  keepObjects(ops);
  pairFolderRenames(ops);
  // What an earlier restore set aside can be the source of a move. Unless it is parked, it is otherwise not touched.
  const isUncopied = (version?: Version): boolean =>
    version?.kind === UNCOPIED || (version?.size ?? 0) > options.largeBytes;
  const uncopied =
    options.aside.length > 0 ? [...stepsOf.values()].flat().filter(({ from, to }) => [from, to].some(isUncopied)) : [];
  for (const { copy, state } of options.aside) {
    const before = await readVersion(copy, uncopied).catch(() => undefined);
    if (before && (state === "parked" || isUncopied(before))) ops.set(copy, { path: copy, before, steps: [] });
  }
  pairMoves([...ops.values()]);
  for (const { copy, state } of options.aside) if (state !== "parked" && !ops.get(copy)?.destination) ops.delete(copy);
  preventLosses(ops, options);
  for (const op of [...ops.values()]) if (op.after && !op.leftAlone && !op.carrier) addParents(op, ops);
  const sorted = [...ops.values()].sort(byPath);
  const repositoriesLeft: Skipped[] = [];
  // Leaving one path alone can affect the source of its move, then that one's folder, and so on. Repeat until stable.
  for (let settled = false; !settled; ) {
    settled = !leavePartialRepositories(options.repositories, ops, repositoriesLeft);
    for (const op of sorted.toReversed()) {
      if (op.leftAlone || op.carrier) continue;
      checkFolders(op, ops, options);
      if (op.leftAlone) settled = false;
      await pace();
    }
    if (settled && !options.force) settled = !keepWhatWasMadeIfHalf(sorted, options.contents);
  }
  const copies = options.force ? copiesInstead(sorted, options.contents) : [];
  return { ops: sorted.concat(copies), skipped: [...options.unseen, ...repositoriesLeft] };
}

export function skippedIn({ ops, skipped }: Plan): Skipped[] {
  const problems = ops.flatMap(({ path, problem }) => (problem ? [{ path, ...problem }] : []));
  const once = new Map([...problems, ...skipped].map((each) => [each.path, each]));
  return [...once.values()].sort(byPath).map((each) => ({ ...each, path: each.path.toWellFormed() }));
}

export function lockedProblem(error: unknown): Omit<Skipped, "path"> {
  return { reason: "locked", detail: codeOf(error) ?? messageOf(error) };
}

/** Returns a function that reads what is at a path now. What a step recorded as uncopied is not hashed. */
function versionReader(
  stepsOf: Map<string, Step[]>,
  largeBytes: number,
): (path: string, steps: Step[]) => Promise<Version | undefined> {
  const listed = new Map<string, Set<string>>();
  // On Windows and macOS, `a.txt` seems to be there after it was renamed to `A.txt`.
  function hasExactName(path: string): boolean {
    const folder = dirname(path);
    const names = listed.get(folder) ?? new Set(namesIn(folder).map((name) => name.normalize()));
    listed.set(folder, names);
    return names.has(basename(path).normalize());
  }
  return async (path, steps) => {
    let found = versionAt(path, largeBytes);
    if (!found || ![path, ...ancestors(path)].every((part) => !stepsOf.has(part) || hasExactName(part)))
      return undefined;
    for (const recorded of steps.flatMap(({ from, to }) => [from, to])) {
      if (recorded?.kind === UNCOPIED && sameInode(recorded, found))
        return { ...recorded, ...found, kind: UNCOPIED, reason: recorded.reason };
      if (recorded?.kind !== "file") continue;
      if (recorded.ctime === found.ctime && identityOf(recorded) === identityOf(found)) return recorded;
      // A large file is read only if it may be one whose content is stored.
      if (isLarge(found) && recorded.size === found.size) found = { ...found, kind: "file" };
    }
    const { size } = found;
    return withContent(path, found, steps[0]?.from, () => hashOf(path, size));
  };
}

/** Whether a link that the agent did not make stands where one of the path's folders was. */
function isBehindLink(path: string, stepsOf: Map<string, Step[]>): boolean {
  const link = ancestors(path).findLast((folder) => statOf(folder)?.isSymbolicLink());
  return link !== undefined && !stepsOf.has(link);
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
    if (!isFolder(parentAfter)) leaveAlone(op, CONFLICT);
  } else if (
    op.before?.kind === "folder" &&
    op.after?.kind !== "folder" &&
    !op.destination &&
    !willBeEmpty(op.path, ops)
  ) {
    // What a fetch has added to a repository that goes is of no use without it.
    const mustGo = op.after ? options.force : options.repositories.some(({ data }) => data === op.path);
    if (mustGo && options.canKeep(op.path)) op.keep = "move";
    else leaveAlone(op, op.after && CONFLICT);
  }
}

function willBeEmpty(folder: string, ops: Map<string, Operation>): boolean {
  const inside = tryListing(folder)?.map((name) => ops.get(join(folder, name)));
  return !!inside?.every((op) => op && !op.leftAlone && !op.after);
}
