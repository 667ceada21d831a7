// Recording: recorder.ts scans the folders before and after a tool call. walk.ts finds what differs, scanner.ts copies
// it into contents.ts, and scans.ts stores the listings. The difference is the call's change set (change-sets.ts).
// Restoring: restore.ts works out the steps for each path (steps.ts), plans all paths together without writing
// (plan.ts), and then carries the plan out (apply.ts).
import { randomUUID } from "node:crypto";
import { realpathSync } from "node:fs";
import { join, sep } from "node:path";
import { UsageError } from "../../base/errors.js";
import type { Database } from "../database.js";
import type { Locks, Release } from "../locks.js";
import { ChangeSets } from "./change-sets.js";
import { Contents, hashesIn } from "./contents.js";
import { diffOf, summarize } from "./diff.js";
import { Recorder, type Snapshot } from "./recorder.js";
import { layOut, type RestoreOptions, restore } from "./restore.js";
import { Scanner } from "./scanner.js";
import { Scans } from "./scans.js";
import type { Coverage, FileChange, FileDiff, FileReport, Scope } from "./types.js";

/**
 * Garbage collection takes this lock. Storing takes one of its own below it, so many can store at once, but none during
 * a collection.
 */
const CONTENTS = ["contents"];

/**
 * Records what tool calls do to files, and undoes or redoes it. A call is identified by its grant's key in the ledger.
 */
export class Snapshots {
  private readonly contents: Contents;
  private readonly keptFolder: string;
  private readonly scanner: Scanner;
  private readonly scans: Scans;
  private readonly changeSets: ChangeSets;
  private readonly recorder: Recorder;

  constructor(
    private readonly db: Database,
    private readonly locks: Locks,
    options: { home: string; leavesOut(path: string, folder: string): boolean },
  ) {
    const home = realpathSync.native(options.home);
    this.contents = new Contents(join(home, "snapshots"));
    this.keptFolder = join(home, "kept");
    this.scanner = new Scanner(this.contents, options.leavesOut);
    this.scans = new Scans(db);
    this.changeSets = new ChangeSets(db);
    this.recorder = new Recorder(db, this.scanner, this.scans, this.changeSets);
  }

  /** Whether changes in a folder can be undone. It stores nothing. */
  async coverage(folder: string): Promise<Coverage> {
    const known = (await this.scans.latest(folder))?.listing ?? new Map();
    const walked = await this.scanner.compare(folder, known, { purpose: "estimate" });
    return { folder, undoable: !!walked, largeFiles: walked?.largeFiles ?? 0 };
  }

  /** Takes the snapshot before a call, and returns a token that any process can pass to `after`. */
  before(
    thread: string,
    scope: Scope,
    options: { signal: AbortSignal; onProgress(files: number, bytes: number): void },
  ): Promise<string> {
    return this.whileStoring(() => this.recorder.before(thread, scope, options), options.signal);
  }

  /**
   * Records what has changed since the snapshot as the call's changes. A second time, it does nothing. `whole` is true
   * if the list is complete: nothing changed that could not be recorded.
   */
  async after(thread: string, grant: string, token: string): Promise<{ changes: FileChange[]; whole: boolean }> {
    const changes = await this.whileStoring(() => this.recorder.after(thread, grant, token));
    const release = this.recorder.hasGarbage && (await this.locks.tryLock(CONTENTS));
    if (release) await this.collectGarbage().finally(release);
    return { changes: summarize(changes ?? []), whole: !!changes && !changes.some(({ unseen }) => unseen) };
  }

  async changes(thread: string): Promise<Map<string, FileChange[]>> {
    return new Map((await this.changeSets.of(thread)).map(({ grant, changes }) => [grant, summarize(changes)]));
  }

  /** The net effect of these calls, in this order. */
  async diff(thread: string, grants: string[]): Promise<FileDiff[]> {
    const byGrant = new Map((await this.changeSets.of(thread)).map((changeSet) => [changeSet.grant, changeSet]));
    const changeSets = grants.flatMap((grant) => byGrant.get(grant) ?? []);
    return diffOf(changeSets, this.contents);
  }

  /** Makes the files as if, of the thread's calls, exactly the `wanted` ones had run. */
  restore(thread: string, wanted: string[], options: RestoreOptions): Promise<FileReport> {
    const { changeSets, contents, keptFolder } = this;
    const run = (): Promise<FileReport> => restore(thread, wanted, options, { changeSets, contents, keptFolder });
    return options.dryRun ? run() : this.withFileLocks(thread, [], run);
  }

  /** Gives up on the paths that earlier restores had to skip: they are no longer retried or reported. */
  accept(thread: string): Promise<void> {
    return this.changeSets.accept(thread);
  }

  /** Copies the workspace into the empty folder `into`, as a forced restore to `wanted` would leave it. */
  layOut(thread: string, wanted: string[], workspace: string, into: string): Promise<FileReport> {
    return this.withFileLocks(thread, [workspace, into], async () => {
      const walked = await this.scanner.compare(workspace, new Map(), {});
      if (!walked) throw new UsageError(`${workspace} is too large to copy. Fork without a new workspace.`);
      return layOut(
        await this.changeSets.of(thread),
        wanted,
        { workspace, listing: walked.changed, into },
        this.contents,
      );
    });
  }

  /** Frees a thread's records, and the content that nothing else needs. Kept files stay: they are the user's. */
  async forget(thread: string): Promise<void> {
    const tables = ["changes", "snapshots", "scan_heads", "set_aside"] as const;
    await this.db.atomically(tables.map((table) => this.db.sql.deleteFrom(table).where("thread", "=", thread)));
    const release = await this.locks.lock([CONTENTS], thread);
    await this.collectGarbage().finally(release);
  }

  /** Locks these paths across threads and processes, waiting if need be. A folder's lock covers all that is in it. */
  lock(
    { folders, paths }: Scope,
    holder: string,
    waiting: { signal?: AbortSignal; onWait?(holder: string): void },
  ): Promise<Release> {
    const names = [...new Set([...folders, ...paths])].map((path) => ["files", ...path.split(sep).filter(Boolean)]);
    return this.locks.lock(names, holder, waiting);
  }

  /** Runs `work` with a lock on `folders` and on every path that the thread's calls could change. */
  private async withFileLocks<T>(thread: string, folders: string[], work: () => Promise<T>): Promise<T> {
    const scopes = (await this.changeSets.of(thread)).map(({ scope }) => scope);
    const paths = scopes.flatMap((scope) => [...scope.folders, ...scope.paths]);
    const release = await this.lock({ folders, paths }, thread, {});
    return work().finally(release);
  }

  private async whileStoring<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const release = await this.locks.lock([[...CONTENTS, randomUUID()]], "", { signal });
    return work().finally(release);
  }

  /** Deletes the scans and content that no folder, change set or unfinished snapshot needs. */
  private async collectGarbage(): Promise<void> {
    this.recorder.hasGarbage = false;
    const open = (await this.db.sql.selectFrom("snapshots").select("body").execute()).map(({ body }) => body);
    const pinned = open.flatMap((body) => (JSON.parse(body) as Snapshot).scans.map(({ series }) => series));
    const hashes = [await this.scans.prune(pinned), await this.changeSets.hashes(), open.flatMap(hashesIn)];
    await this.contents.retain(new Set(hashes.flat()));
  }
}
