// Which changes are a call's own work. A snapshot shows only that something changed, not who changed it.
import { rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Contents } from "./contents.js";
import { ancestors, statOf } from "./disk.js";
import { dataFolderOf } from "./git.js";
import { findMoves } from "./moves.js";
import type { Change, Listing } from "./version.js";

/** Disks date files by a clock that lags a little. */
const CLOCK_LAG_MS = 25;
const BEAT_MS = 100;
/** How long after its last heartbeat a killed call may still have written. Its commands are killed with it. */
const GRACE_MS = 500;

/** A file that is touched all through a call. If the process is killed, its date tells when. */
export class Heartbeat {
  private readonly path: string;
  private timer?: NodeJS.Timeout;

  constructor(contents: Contents, token: string) {
    this.path = join(contents.folder, Heartbeat.nameFor(token));
  }

  static nameFor(token: string): string {
    return `${token}.alive`;
  }

  start(): this {
    this.timer = setInterval(() => this.beat(), BEAT_MS).unref();
    return this;
  }

  stop(): void {
    clearInterval(this.timer);
  }

  /** Undefined if the call did not last until the first beat. */
  last(): number | undefined {
    return statSync(this.path, { throwIfNoEntry: false })?.mtimeMs;
  }

  remove(): void {
    this.stop();
    if (this.last()) rmSync(this.path, { force: true });
  }

  private beat(): void {
    try {
      // Opening it for writing sets its date, and an empty file needs no room on a full disk.
      writeFileSync(this.path, "");
    } catch {
      // A missed beat only makes a recovery more careful.
    }
  }
}

/** Marks what changed after a killed call was last alive. What changed at about that time is kept by an undo. */
export function markLateChanges(changes: Change[], aliveAt: number): void {
  const latest = aliveAt + GRACE_MS;
  const moves = findMoves(changes);
  const renamed = new Set([...moves.keys()].map(({ path }) => path));

  /** The latest time at which the change can have happened. */
  function timeOf({ path, before, after }: Change): number {
    // Removing something changes the folder that it was in.
    if (!after) return ancestors(path).map(changedAt).find(Boolean) ?? 0;
    // A folder also changes with its entries, so for a new one its birth says more.
    const isNewFolder = !before && after.kind === "folder" && after.born > 0 && !renamed.has(path);
    // Renaming a folder changes nothing in it.
    const renames = ancestors(path).filter((folder) => renamed.has(folder));
    return Math.max(isNewFolder ? after.born : changedAt(path), ...renames.map(changedAt));
  }

  const times = new Map(changes.filter(({ unseen }) => !unseen).map((change) => [change, timeOf(change)]));
  for (const [to, from] of moves) if (!from.after) times.set(from, times.get(to) ?? 0);
  for (const [change, time] of times) {
    if (time > latest) change.unsure = true;
    else if (time > aliveAt && change.after?.kind === "file" && !moves.has(change)) change.arrived = true;
  }
}

/**
 * Marks the files that a call may have moved in from outside its scope: they are older than the call, and are neither a
 * recorded file nor a copy of one. A move from another disk makes a new file, but keeps the old one's date.
 */
export function markMovedIn(changes: Change[], listings: Listing[], takenAt: number): void {
  const isOld = (time: number): boolean => time > 0 && time < takenAt - CLOCK_LAG_MS;
  const inodes = new Set(changes.map(({ before }) => before?.ino));
  const old = changes.filter(
    ({ after }) => after?.kind === "file" && (isOld(after.born) || isOld(after.mtime)) && !inodes.has(after.ino),
  );
  if (old.length === 0) return;
  const recorded = [...listings.flatMap((listing) => [...listing.values()]), ...changes.map(({ before }) => before)];
  const hashes = new Set(recorded.map((version) => version?.kind === "file" && version.hash));
  const made = new Set(changes.filter(({ before }) => !before).map(({ path }) => path));
  for (const change of old) {
    const { path, after } = change;
    // A repository that came from elsewhere is kept whole, even those of its files that another one has too.
    const data = dataFolderOf(path);
    if (data ? made.has(data) : after?.kind === "file" && (isOld(after.born) || !hashes.has(after.hash)))
      change.arrived = true;
  }
}

/** Zero if nothing is there. Unlike the date of a file's content, this one cannot be set back. */
function changedAt(path: string): number {
  try {
    return statOf(path)?.ctimeMs ?? 0;
  } catch {
    return Number.POSITIVE_INFINITY;
  }
}
