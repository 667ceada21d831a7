import { randomUUID } from "node:crypto";
import { dirname, join } from "node:path";
import type { Compilable } from "kysely";
import type { Database } from "../database.js";
import type { ChangeSets } from "./change-sets.js";
import { ancestors, namesIn, statOf } from "./disk.js";
import type { Scanner, ScanOptions } from "./scanner.js";
import type { Delta, ScanRef, Scans } from "./scans.js";
import type { Scope } from "./types.js";
import {
  type Change,
  identical,
  isLeftOut,
  type Listing,
  metadataOf,
  sameInode,
  sameSizeAndDate,
  UNCOPIED,
  type Version,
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

const AFTER: ScanOptions = { purpose: "after" };
/** Disks date files by a clock that lags a little. */
const CLOCK_LAG_MS = 25;

/** Takes the snapshot before a call, and turns it into the call's changes afterwards. */
export class Recorder {
  /** Set when a folder has started a new series of scans, so that the old one's content can be freed. */
  hasGarbage = false;

  constructor(
    private readonly db: Database,
    private readonly scanner: Scanner,
    private readonly scans: Scans,
    private readonly changeSets: ChangeSets,
  ) {}

  async before(thread: string, scope: Scope, options: ScanOptions): Promise<string> {
    const snapshot: Snapshot = { scope, takenAt: 0, scans: [], leftOut: [], singles: [] };
    const listings: Listing[] = [];
    const writes: Compilable[] = [];
    // Sorted, a folder comes before those in it.
    for (const folder of [...new Set(scope.folders)].sort()) {
      if (listings.some((listing) => listing.get(folder)?.kind === "folder")) continue;
      const previous = await this.scans.latest(folder);
      const delta = await this.scanner.scan(folder, previous?.listing ?? new Map(), options);
      if (!delta) {
        snapshot.leftOut.push(folder);
        continue;
      }
      const { scan, queries } = await this.scans.extend(thread, folder, previous, delta);
      this.hasGarbage ||= !!previous && previous.series !== scan.series;
      snapshot.scans.push({ folder, series: scan.series, id: scan.id });
      listings.push(scan.listing);
      writes.push(...queries);
    }
    const missingParents = [...scope.folders, ...scope.paths].flatMap(ancestors).filter(isMissing);
    for (const path of new Set([...scope.paths, ...missingParents])) {
      snapshot.singles.push({ path, before: await this.scanner.single(path, undefined, options) });
    }
    const row = { token: randomUUID(), thread, body: JSON.stringify({ ...snapshot, takenAt: Date.now() }) };
    await this.db.atomically([...writes, this.db.sql.insertInto("snapshots").values(row)]);
    return row.token;
  }

  async after(thread: string, grant: string, token: string): Promise<Change[] | undefined> {
    const { sql } = this.db;
    const row = await sql.selectFrom("snapshots").select("body").where("token", "=", token).executeTakeFirst();
    if (!row) return undefined;
    const snapshot: Snapshot = JSON.parse(row.body);
    const found: Change[][] = [];
    const writes: Compilable[] = [sql.deleteFrom("snapshots").where("token", "=", token)];
    for (const ref of snapshot.scans) {
      const previous = await this.scans.load(ref);
      const delta = previous && (await this.scanner.scan(ref.folder, previous.listing, AFTER));
      if (!delta) snapshot.leftOut.push(ref.folder);
      if (!delta?.length || !previous) continue;
      const { scan, queries } = await this.scans.extend(thread, ref.folder, previous, delta);
      this.hasGarbage ||= previous.series !== scan.series;
      writes.push(...queries);
      const renamed = scan.listing.has(ref.folder) ? undefined : newName(ref.folder, previous.listing);
      const arrived = renamed && (await this.scanner.scan(renamed, new Map(), AFTER));
      found.push(changesIn(previous.listing, delta), changesIn(new Map(), arrived || []));
    }
    for (const { path, before } of snapshot.singles) {
      found.push([{ path, before, after: await this.scanner.single(path, before, AFTER) }]);
    }
    const changes = worthRecording(found.flat(), snapshot.leftOut);
    markMovedIn(changes, snapshot.takenAt);
    const changeSet = { grant, scope: snapshot.scope, changes };
    await this.db.atomically(
      changes.length > 0 ? [...writes, ...(await this.changeSets.add(thread, changeSet))] : writes,
    );
    return changes;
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
  const uncopied = new Map<number, Version>();
  for (const { before } of changes) if (before?.kind === UNCOPIED) uncopied.set(before.ino, before);
  const unseen = changes.flatMap(({ path, after }): Change[] => {
    const before = after && uncopied.get(after.ino);
    if (after?.kind !== UNCOPIED || !before || !sameInode(before, after)) return [];
    const isEdited = !sameSizeAndDate(before, after) || (isLeftOut(after) && before.mode !== after.mode);
    return isEdited ? [{ path, unseen: after.reason }] : [];
  });
  return [
    ...changes.filter(({ before, after }) => !identical(before, after)),
    ...unseen,
    ...leftOut.map((path): Change => ({ path, unseen: "left-out" })),
  ];
}

/** Sets `arrived` on the files that the call moved in from outside its scope. */
function markMovedIn(changes: Change[], takenAt: number): void {
  const recorded = new Set(changes.map(({ before }) => before?.ino));
  for (const change of changes) {
    const { after } = change;
    const isOlder = after?.kind === "file" && after.born > 0 && after.born < takenAt - CLOCK_LAG_MS;
    if (isOlder && !recorded.has(after.ino)) change.arrived = true;
  }
}
