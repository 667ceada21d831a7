import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Compilable } from "kysely";
import { isFullDisk } from "../../base/errors.js";
import type { Database } from "../database.js";
import { Heartbeat, markLateChanges, markMovedIn } from "./attribution.js";
import type { ChangeSets, RepositoryChange } from "./change-sets.js";
import type { Contents } from "./contents.js";
import { isOnSameDisk } from "./coverage.js";
import { ancestors, namesIn, statOf } from "./disk.js";
import { objectStoreOf } from "./git.js";
import { addKnownHashes, filesToHold, HeldFiles } from "./large-files.js";
import { repositoryChanges } from "./repositories.js";
import type { Scanner, ScanOptions } from "./scanner.js";
import type { Delta, ScanRef, Scans } from "./scans.js";
import type { Scope } from "./types.js";
import { removeUnfinishedWrites } from "./unfinished-writes.js";
import {
  type Change,
  identical,
  identityOf,
  isFolder,
  isLarge,
  isLeftOut,
  type Listing,
  metadataOf,
  sameInode,
  sameSizeAndDate,
  UNCOPIED,
  type Uncopied,
} from "./version.js";

/** The state of the files before a call whose changes are not yet recorded. It is stored as JSON. */
export interface Snapshot {
  scope: Scope;
  takenAt: number;
  scans: ScanRef[];
  /** Folders past the limits. */
  leftOut: string[];
  /** The scope's single paths and any missing folders above the scope, each with its `before`. */
  singles: Change[];
}

/** Called before a large file that the call removed is copied, which takes a while and gives no space back. */
export type OnStoreLarge = (path: string, size: number) => void;

const AFTER: ScanOptions = { purpose: "after" };

/** Takes the snapshot before a call, and turns it into the call's changes afterwards. */
export class Recorder {
  /** Set when a folder has started a new series of scans, so that the old one's content can be freed. */
  hasGarbage = false;
  /** By token: the calls that this process is running. */
  private readonly running = new Map<string, { held: HeldFiles; heartbeat: Heartbeat }>();

  constructor(
    private readonly db: Database,
    private readonly contents: Contents,
    private readonly scanner: Scanner,
    private readonly scans: Scans,
    private readonly changeSets: ChangeSets,
  ) {}

  async before(thread: string, scope: Scope, options: ScanOptions): Promise<string> {
    const snapshot: Snapshot = { scope, takenAt: 0, scans: [], leftOut: [], singles: [] };
    const listings: Listing[] = [];
    const writes: Compilable[] = [];
    const large: string[] = [];
    mkdirSync(this.contents.folder, { recursive: true, mode: 0o700 });
    // Sorted, a folder comes before those in it.
    for (const folder of [...new Set(scope.folders)].sort()) {
      if (listings.some((listing) => listing.get(folder)?.kind === "folder")) continue;
      const previous = await this.scans.latest(folder);
      const scanned = await this.scanner.scan(folder, previous?.listing ?? new Map(), options);
      if (!scanned) {
        snapshot.leftOut.push(folder);
        continue;
      }
      const { scan, queries } = await this.scans.extend(thread, folder, previous, scanned.delta);
      this.hasGarbage ||= !!previous && previous.series !== scan.series;
      snapshot.scans.push({ folder, series: scan.series, id: scan.id });
      listings.push(scan.listing);
      writes.push(...queries);
      large.push(...filesToHold(folder, scanned.special));
    }
    const missingParents = [...scope.folders, ...scope.paths].flatMap(ancestors).filter(isMissing);
    for (const path of new Set([...scope.paths, ...missingParents])) {
      const before = await this.scanner.single(path, undefined, options);
      snapshot.singles.push({ path, before });
      if (isLarge(before)) large.push(path);
    }
    const row = { token: randomUUID(), thread, body: JSON.stringify({ ...snapshot, takenAt: Date.now() }) };
    await this.db.atomically([...writes, this.db.sql.insertInto("snapshots").values(row)]);
    const held = new HeldFiles();
    for (const path of large) held.hold(path);
    this.running.set(row.token, { held, heartbeat: new Heartbeat(this.contents, row.token).start() });
    return row.token;
  }

  async after(
    thread: string,
    grant: string,
    token: string,
    onStoreLarge?: OnStoreLarge,
  ): Promise<Change[] | undefined> {
    const { sql } = this.db;
    const row = await sql.selectFrom("snapshots").select("body").where("token", "=", token).executeTakeFirst();
    if (!row) return undefined;
    const snapshot: Snapshot = JSON.parse(row.body);
    const { scope, takenAt } = snapshot;
    const { held, heartbeat = new Heartbeat(this.contents, token) } = this.running.get(token) ?? {};
    await held?.finishDeletions((...file) => this.storeLarge(thread, ...file, onStoreLarge));
    const { changes, repositories, listings, writes } = await this.compare(thread, snapshot);
    markMovedIn(changes, listings, takenAt);
    if (held) await held.storeRemoved(changes, (...file) => this.storeLarge(thread, ...file, onStoreLarge));
    else {
      // It may have been killed after storing some of its large files.
      addKnownHashes(changes, await this.changeSets.largeContents(thread));
      markLateChanges(changes, heartbeat.last() ?? takenAt);
      // Last, because it changes the folders' dates, by which late changes are told.
      await removeUnfinishedWrites(scope.paths);
    }
    if (changes.length > 0)
      writes.push(...(await this.changeSets.add(thread, { grant, scope, changes, repositories })));
    await this.db.atomically([...writes, sql.deleteFrom("snapshots").where("token", "=", token)]);
    heartbeat.remove();
    this.release(token);
    return changes;
  }

  /** Lets go of a call's large files. If its changes are not recorded yet, it counts from now on as killed. */
  release(token: string): void {
    this.running.get(token)?.heartbeat.stop();
    this.running.get(token)?.held.closeAll();
    this.running.delete(token);
  }

  /** What differs from a snapshot, the `listings` that it held, and the `writes` that store the new ones. */
  private async compare(
    thread: string,
    { scope, scans, singles, leftOut }: Snapshot,
  ): Promise<{ changes: Change[]; repositories: RepositoryChange[]; listings: Listing[]; writes: Compilable[] }> {
    const found: Change[][] = [];
    const [before, after]: [Listing[], Listing[]] = [[], []];
    const writes: Compilable[] = [];
    for (const ref of scans) {
      const previous = await this.scans.load(ref);
      const { delta } = (previous && (await this.scanner.scan(ref.folder, previous.listing, AFTER))) ?? {};
      if (!delta) leftOut.push(ref.folder);
      if (!delta?.length || !previous) continue;
      const { scan, queries } = await this.scans.extend(thread, ref.folder, previous, delta);
      this.hasGarbage ||= previous.series !== scan.series;
      writes.push(...queries);
      const renamed = scan.listing.has(ref.folder) ? undefined : newName(ref.folder, previous.listing);
      const arrived = (renamed && (await this.scanner.scan(renamed, new Map(), AFTER))?.delta) || [];
      found.push(changesIn(previous.listing, delta), changesIn(new Map(), arrived));
      before.push(previous.listing);
      after.push(scan.listing, new Map(arrived.flatMap(([path, version]) => (version ? [[path, version]] : []))));
    }
    for (const { path, before } of singles) {
      found.push([{ path, before, after: await this.scanner.single(path, before, AFTER) }]);
    }
    const changes = worthRecording(found.flat(), leftOut);
    const inFolders = changes.filter(({ path }) => !scope.paths.includes(path));
    return {
      changes,
      repositories: repositoryChanges(inFolders, before, after, scope.folders),
      listings: before,
      writes,
    };
  }

  private async storeLarge(
    thread: string,
    file: number,
    path: string,
    version: Uncopied,
    onStoreLarge?: OnStoreLarge,
  ): Promise<string | undefined> {
    onStoreLarge?.(path, version.size);
    const base = await this.changeSets.lastLargeContent(thread, path);
    const folder = ancestors(path).find((each) => !isMissing(each)) ?? path;
    try {
      const hash = await this.contents.putOpen(file, version.size, {
        base,
        mayUseReserve: isOnSameDisk(folder, this.contents),
      });
      await this.changeSets.noteLargeContent(thread, path, version, hash);
      return hash;
    } catch (error) {
      if (isFullDisk(error)) return undefined;
      throw error;
    }
  }
}

function isMissing(path: string): boolean {
  try {
    return !statOf(path);
  } catch {
    return false;
  }
}

function changesIn(before: Listing, delta: Delta): Change[] {
  return delta.map(([path, after]) => ({ path, before: before.get(path), after: after ?? undefined }));
}

/** The new path of a folder that was renamed within its parent. */
function newName(folder: string, before: Listing): string | undefined {
  const was = before.get(folder);
  try {
    const siblings = namesIn(dirname(folder)).map((name) => join(dirname(folder), name));
    return siblings.find((path) => {
      const stats = statOf(path);
      // Without a creation time, a new folder that was given the old inode would pass for it.
      return was?.born && stats && sameInode(was, metadataOf(stats));
    });
  } catch {
    return undefined;
  }
}

/** One change for each path that differs, plus an `unseen` change for each edit to something uncopied. */
function worthRecording(found: Change[], leftOut: string[]): Change[] {
  const changes = [...new Map(found.toReversed().map((change) => [change.path, change])).values()];
  const uncopied = new Map<number, Uncopied>();
  for (const { before } of changes) if (before?.kind === UNCOPIED) uncopied.set(before.ino, before);
  const unseen = changes.flatMap(({ path, after }): Change[] => {
    const before = after && uncopied.get(after.ino);
    // Git's objects never change, but it renews their dates.
    if (!after || !before || !sameInode(before, after) || objectStoreOf(path)) return [];
    const isEdited = !sameSizeAndDate(before, after) || (isLeftOut(after) && before.mode !== after.mode);
    return isEdited && (after.kind === UNCOPIED || !isFolder(after)) ? [{ path, unseen: before.reason }] : [];
  });
  return [
    ...changes.filter((change) => !identical(change.before, change.after) && !isCloudTransfer(change)),
    ...unseen,
    ...leftOut.map((path): Change => ({ path, unseen: "left-out" })),
  ];
}

/** A file was only downloaded from the cloud, as reading it does, or its local copy was dropped. */
function isCloudTransfer({ before, after }: Change): boolean {
  const isPlaceholder = [before, after].some((version) => version?.kind === UNCOPIED && version.cloud);
  return isPlaceholder && !!before && !!after && identityOf(before) === identityOf(after);
}
