import { randomUUID } from "node:crypto";
import { realpathSync } from "node:fs";
import { join, sep } from "node:path";
import { UsageError } from "../../config/errors.js";
import type { Database } from "../database.js";
import type { Locks, Release } from "../locks.js";
import { Calls } from "./calls.js";
import { Contents, hashesIn } from "./contents.js";
import { diffOf } from "./diff.js";
import { layOut } from "./lay-out.js";
import { summarize } from "./moves.js";
import { Recorder, type Snapshot } from "./recorder.js";
import { type RestoreOptions, restore } from "./restore.js";
import { Scanner } from "./scanner.js";
import { Scans } from "./scans.js";
import type { Coverage, FileChange, FileDiff, FileReport, Scope } from "./types.js";

/** Whoever stores content holds a lock below this one, and whoever frees content holds this one. */
const CONTENTS = ["contents"];

/** Records what calls do to files, and puts it back. A call is known by the key of its grant. */
export class Snapshots {
  private readonly contents: Contents;
  private readonly keptFolder: string;
  private readonly scanner: Scanner;
  private readonly scans: Scans;
  private readonly calls: Calls;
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
    this.calls = new Calls(db);
    this.recorder = new Recorder(db, this.scanner, this.scans, this.calls);
  }

  /** Whether changes in a folder can be undone. It stores nothing. */
  async coverage(folder: string): Promise<Coverage> {
    const known = (await this.scans.latest(folder))?.listing ?? new Map();
    const survey = await this.scanner.survey(folder, known, { purpose: "estimate" });
    return { folder, undoable: !!survey, largeFiles: survey?.largeFiles ?? 0 };
  }

  /** Takes the snapshot before a call. Any process can hand the token to `after`. */
  before(
    thread: string,
    scope: Scope,
    options: { signal: AbortSignal; onProgress(files: number, bytes: number): void },
  ): Promise<string> {
    return this.storing(() => this.recorder.before(thread, scope, options), options.signal);
  }

  /**
   * Records what has changed since the snapshot as the call's doing. A second time, it does nothing. `whole` says that
   * nothing else can have changed in the scope.
   */
  async after(thread: string, grant: string, token: string): Promise<{ changes: FileChange[]; whole: boolean }> {
    const changes = await this.storing(() => this.recorder.after(thread, grant, token));
    const release = this.recorder.hasWaste && (await this.locks.tryLock(CONTENTS));
    if (release) await this.sweep().finally(release);
    return { changes: summarize(changes ?? []), whole: !!changes && !changes.some(({ unseen }) => unseen) };
  }

  async changes(thread: string): Promise<Map<string, FileChange[]>> {
    return new Map((await this.calls.of(thread)).map(({ grant, changes }) => [grant, summarize(changes)]));
  }

  /** The net effect of these calls, in this order. */
  async diff(thread: string, grants: string[]): Promise<FileDiff[]> {
    const byGrant = new Map((await this.calls.of(thread)).map((call) => [call.grant, call]));
    const calls = grants.flatMap((grant) => byGrant.get(grant) ?? []);
    return diffOf(calls, this.contents);
  }

  /** Makes the files as if, of the thread's calls, exactly the `wanted` ones had run. */
  restore(thread: string, wanted: string[], options: RestoreOptions): Promise<FileReport> {
    const { calls, contents, keptFolder } = this;
    const run = (): Promise<FileReport> => restore(thread, wanted, options, { calls, contents, keptFolder });
    return options.dryRun ? run() : this.inTurn(thread, [], run);
  }

  /** Whatever earlier restores had to skip is the user's from now on, and is no longer retried or reported. */
  accept(thread: string): Promise<void> {
    return this.calls.accept(thread);
  }

  /** Lays out the workspace in the empty folder `into`, as a forced restore would leave it. */
  layOut(thread: string, wanted: string[], workspace: string, into: string): Promise<FileReport> {
    return this.inTurn(thread, [workspace, into], async () => {
      const survey = await this.scanner.survey(workspace, new Map(), {});
      if (!survey) throw new UsageError(`${workspace} is too large to copy. Fork without a new workspace.`);
      return layOut(await this.calls.of(thread), wanted, { workspace, listing: survey.fresh, into }, this.contents);
    });
  }

  /** Frees a thread's records, and the content that nothing else needs. Kept files stay: they are the user's. */
  async forget(thread: string): Promise<void> {
    const tables = ["changes", "snapshots", "scan_heads", "set_aside"] as const;
    await this.db.atomically(tables.map((table) => this.db.sql.deleteFrom(table).where("thread", "=", thread)));
    const release = await this.locks.lock([CONTENTS], thread);
    await this.sweep().finally(release);
  }

  /** Waits for a turn at these paths. A folder covers all that is in it. */
  lock(
    { folders, paths }: Scope,
    holder: string,
    waiting: { signal?: AbortSignal; onWait?(holder: string): void },
  ): Promise<Release> {
    const names = [...new Set([...folders, ...paths])].map((path) => ["files", ...path.split(sep).filter(Boolean)]);
    return this.locks.lock(names, holder, waiting);
  }

  private async inTurn<T>(thread: string, folders: string[], work: () => Promise<T>): Promise<T> {
    const scopes = (await this.calls.of(thread)).map(({ scope }) => scope);
    const paths = scopes.flatMap((scope) => [...scope.folders, ...scope.paths]);
    const release = await this.lock({ folders, paths }, thread, {});
    return work().finally(release);
  }

  private async storing<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const release = await this.locks.lock([[...CONTENTS, randomUUID()]], "", { signal });
    return work().finally(release);
  }

  private async sweep(): Promise<void> {
    this.recorder.hasWaste = false;
    const open = (await this.db.sql.selectFrom("snapshots").select("body").execute()).map(({ body }) => body);
    const pinned = open.flatMap((body) => (JSON.parse(body) as Snapshot).scans.map(({ series }) => series));
    const hashes = [await this.scans.prune(pinned), await this.calls.hashes(), open.flatMap(hashesIn)];
    await this.contents.retain(new Set(hashes.flat()));
  }
}
