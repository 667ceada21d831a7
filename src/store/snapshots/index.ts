// Recording: recorder.ts scans the folders before and after a tool call. walk.ts finds what differs, scanner.ts copies
// it into contents.ts, and scans.ts stores the listings. The difference is the call's change set (change-sets.ts).
// Restoring: restore.ts works out the steps for each path (steps.ts), plans all paths together without writing
// (plan.ts, with moves.ts, losses.ts and repositories.ts), and then carries the plan out (apply.ts).
import { randomUUID } from "node:crypto";
import { realpathSync } from "node:fs";
import { join, sep } from "node:path";
import { UsageError } from "../../base/errors.js";
import type { Database } from "../database.js";
import type { Locks, Release, WaitOptions } from "../locks.js";
import { ChangeSets } from "./change-sets.js";
import { Contents } from "./contents.js";
import { gapsIn } from "./coverage.js";
import { netFilesOf, netOf, summarize, withPatches } from "./diff.js";
import { isReachable, statOf } from "./disk.js";
import { dataFolderOf } from "./git.js";
import { layOut } from "./lay-out.js";
import { type OnStoreLarge, Recorder } from "./recorder.js";
import { type RestoreContext, type RestoreOptions, type RestoreReport, restore } from "./restore.js";
import { Scanner } from "./scanner.js";
import { Scans } from "./scans.js";
import { type Selection, select } from "./selection.js";
import { Space } from "./space.js";
import { wantedIn } from "./steps.js";
import type { Coverage, FileChange, FileDiff, FileReport, FileState, Goal, Scope } from "./types.js";
import { type Change, isFolder, type Version } from "./version.js";

export interface SnapshotOptions {
  leavesOut(path: string, folder: string): boolean;
  /** The most that past versions of files may take up. By default there is no limit. */
  budgetBytes?: number;
  /** A file over this size is held open during a call, in place of being copied before it. */
  largeBytes?: number;
}

const LARGE_BYTES = 50 * 2 ** 20;
/** The budget is checked again when this share of it may have been added, as the check reads every record. */
const BUDGET_STEP = 0.05;

/**
 * Freeing space takes this lock. Storing takes one of its own below it, so many can store at once, but none while space
 * is being freed.
 */
const CONTENTS = ["contents"];

/**
 * Records what tool calls do to files, and undoes or redoes it. A call is identified by its grant's key in the ledger.
 */
export class Snapshots {
  private readonly context: RestoreContext;
  private readonly changeSets: ChangeSets;
  private readonly scanner: Scanner;
  private readonly scans: Scans;
  private readonly recorder: Recorder;
  private readonly space: Space;
  private readonly budgetBytes: number;
  /** What calls have replaced or removed since the budget was checked. A new process checks after its first call. */
  private uncheckedBytes = Number.MAX_VALUE;

  constructor(
    db: Database,
    private readonly locks: Locks,
    home: string,
    { leavesOut, budgetBytes = Number.POSITIVE_INFINITY, largeBytes = LARGE_BYTES }: SnapshotOptions,
  ) {
    const realHome = realpathSync.native(home);
    const [contents, keptFolder] = [new Contents(join(realHome, "snapshots")), join(realHome, "kept")];
    this.budgetBytes = budgetBytes;
    this.scanner = new Scanner(contents, { leavesOut, largeBytes });
    this.scans = new Scans(db);
    this.changeSets = new ChangeSets(db);
    this.recorder = new Recorder(db, contents, this.scanner, this.scans, this.changeSets);
    this.space = new Space(db, contents, this.scans, this.changeSets, keptFolder);
    this.context = { changeSets: this.changeSets, contents, keptFolder, largeBytes };
  }

  /** How far changes in a call's folders can be undone, with no entry for one inside another. It stores nothing. */
  async coverage(folders: string[]): Promise<Coverage[]> {
    const coverages: Coverage[] = [];
    // Sorted, a folder comes before those in it.
    for (const folder of [...new Set(folders)].sort()) {
      const isIn = (outer: string): boolean => folder === outer || folder.startsWith(outer + sep);
      const outer = coverages.find((each) => each.undoable && isIn(each.folder));
      if (outer && !outer.gaps.some(({ path }) => isIn(path))) continue;
      // A walk follows no link, so it would record nothing there.
      const isLinked = !!statOf(folder) && !(isReachable(folder) && statOf(folder)?.isDirectory());
      const known = (await this.scans.latest(folder))?.listing ?? new Map();
      const walked = isLinked ? undefined : await this.scanner.compare(folder, known, { purpose: "estimate" });
      const gaps = walked ? gapsIn(folder, walked, new Set(folders), this.context.contents) : [];
      coverages.push({ folder, undoable: !!walked, gaps });
    }
    return coverages;
  }

  /** Takes the snapshot before a call, and returns a token for `after` and `release`. */
  before(
    thread: string,
    scope: Scope,
    options: { signal: AbortSignal; onProgress(files: number, bytes: number): void },
  ): Promise<string> {
    return this.whileStoring(thread, () => this.recorder.before(thread, scope, options), options.signal);
  }

  /**
   * Records what has changed since the snapshot as the call's changes. A second time, it does nothing. Any process can
   * do this for a call that was killed. `whole` is true if nothing changed that could not be recorded.
   */
  async after(
    thread: string,
    grant: string,
    token: string,
    onStoreLarge?: OnStoreLarge,
  ): Promise<{ changes: FileChange[]; whole: boolean }> {
    const changes = await this.whileStoring(thread, () => this.recorder.after(thread, grant, token, onStoreLarge));
    for (const { before } of changes ?? []) this.uncheckedBytes += before?.size ?? 0;
    const isDue = this.recorder.hasGarbage || this.uncheckedBytes > this.budgetBytes * BUDGET_STEP;
    const release = isDue && (await this.locks.tryLock(CONTENTS));
    if (release) {
      [this.recorder.hasGarbage, this.uncheckedBytes] = [false, 0];
      await this.space.collect(this.budgetBytes).finally(release);
    }
    return { changes: summarize(changes ?? []), whole: !!changes && !changes.some(({ unseen }) => unseen) };
  }

  /** Ends this process's watch over a call, whether or not the call ran. */
  release(token: string): void {
    this.recorder.release(token);
  }

  /** By grant, what each of the thread's calls changed, or each of these. */
  async changes(thread: string, grants?: string[]): Promise<Map<string, FileChange[]>> {
    return new Map((await this.changeSets.of(thread, grants)).map(({ grant, changes }) => [grant, summarize(changes)]));
  }

  /** The net effect of the goal's calls, in its order. */
  async diff(thread: string, goal: Goal): Promise<FileDiff[]> {
    return withPatches(netOf(await this.changesOf(thread, goal)), this.context.contents);
  }

  /** What was at each path that the goal's calls changed, before the first and after the last. Links and `.git` are left out. */
  async ends(thread: string, goal: Goal): Promise<{ path: string; before?: FileState; after?: FileState }[]> {
    const stateOf = (version: Version | undefined): FileState | undefined => {
      if (!version || version.kind === "link") return undefined;
      const { size, mtime, mode } = version;
      const hash = version.kind === "file" ? version.hash : undefined;
      return {
        folder: isFolder(version),
        size,
        mtime,
        mode,
        hash,
        read: hash ? () => this.context.contents.read(hash) : undefined,
      };
    };
    const net = new Map<string, Change>();
    for (const change of await this.changesOf(thread, goal)) {
      const { path, after, unseen } = change;
      if (!unseen && !dataFolderOf(path)) net.set(path, { ...(net.get(path) ?? change), after });
    }
    return [...net.values()].map(({ path, before, after }) => ({
      path,
      before: stateOf(before),
      after: stateOf(after),
    }));
  }

  private async changesOf(thread: string, goal: Goal): Promise<Change[]> {
    const changeSets = await this.changeSets.of(thread, goal.grants);
    const byGrant = new Map(changeSets.map(({ grant, changes }) => [grant, changes]));
    const isWanted = wantedIn(goal);
    return goal.grants.flatMap((grant) => byGrant.get(grant)?.filter(({ path }) => isWanted(grant, path)) ?? []);
  }

  /** The files that these calls changed, less what has been taken back. It reads no other call, and no content. */
  async changedFiles(thread: string, grants: string[]): Promise<FileChange[]> {
    return netFilesOf(await this.changeSets.of(thread, grants)).map(([summary]) => summary);
  }

  /** The same with patches, for all of the files or the one at `path`. */
  async changedLines(thread: string, grants: string[], path?: string): Promise<FileDiff[]> {
    const net = netFilesOf(await this.changeSets.of(thread, grants));
    return withPatches(path === undefined ? net : net.filter(([each]) => each.path === path), this.context.contents);
  }

  /** The paths that go back if the `named` ones of these calls do, and those of `named` at which they changed nothing. */
  async pathsToTakeBack(thread: string, grants: string[], named: string[]): Promise<Selection> {
    return select(named, await this.changeSets.of(thread, grants));
  }

  /** Brings the thread's files to the goal. A dry run does not wait for other threads' calls. */
  restore(thread: string, goal: Goal, options: RestoreOptions & WaitOptions): Promise<RestoreReport> {
    const run = (): Promise<RestoreReport> => restore(thread, goal, options, this.context);
    return options.dryRun ? run() : this.withFileLocks(thread, [], options, run);
  }

  /** Gives up on the paths that earlier restores had to skip: they are no longer retried or reported. */
  accept(thread: string): Promise<void> {
    return this.changeSets.accept(thread);
  }

  /** Copies the workspace into the empty folder `into`, as a forced restore to the goal would leave it. */
  layOut(thread: string, goal: Goal, workspace: string, into: string, waiting: WaitOptions): Promise<FileReport> {
    return this.withFileLocks(thread, [workspace, into], waiting, async () => {
      const walked = await this.scanner.compare(workspace, new Map(), { purpose: "after" });
      if (!walked) throw new UsageError(`${workspace} is too large to copy. Fork without a new workspace.`);
      return layOut(await this.changeSets.of(thread), goal, { workspace, listing: walked.changed, into }, this.context);
    });
  }

  /** Frees a thread's records, and the content that nothing else needs. Returns the last copies that it kept. */
  async forget(thread: string, waiting: WaitOptions = {}): Promise<FileReport["kept"]> {
    const release = await this.locks.lock([CONTENTS], thread, waiting);
    return this.space.forget(thread).finally(release);
  }

  /** Locks these paths across threads and processes, waiting if need be. A folder's lock covers all that is in it. */
  lock({ folders, paths }: Scope, holder: string, waiting: WaitOptions): Promise<Release> {
    const names = [...new Set([...folders, ...paths])].map((path) => ["files", ...path.split(sep).filter(Boolean)]);
    return this.locks.lock(names, holder, waiting);
  }

  /** Runs `work` with a lock on `folders` and on every path that the thread's calls could change. */
  private async withFileLocks<T>(
    thread: string,
    folders: string[],
    waiting: WaitOptions,
    work: () => Promise<T>,
  ): Promise<T> {
    const paths = (await this.changeSets.scopes(thread)).flatMap((scope) => [...scope.folders, ...scope.paths]);
    const release = await this.lock({ folders, paths }, thread, waiting);
    return work().finally(release);
  }

  private async whileStoring<T>(thread: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const release = await this.locks.lock([[...CONTENTS, randomUUID()]], thread, { signal });
    return work().finally(release);
  }
}
