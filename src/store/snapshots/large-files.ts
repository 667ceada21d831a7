// A large file is not copied before a call, but held open during it. An open file can still be read after it has been
// deleted or replaced, so it is copied only if that happened.
import { closeSync, fstatSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf } from "../../base/errors.js";
import { canRenameAboveOpenFiles, mayListDeletedFiles } from "../../platform/disks.js";
import { openToRead } from "./contents.js";
import { versionOf } from "./disk.js";
import { objectStoreOf } from "./git.js";
import { type Change, identityOf, isLarge, sameInode, type Uncopied, type Version } from "./version.js";

/** Of one folder. macOS lets a process have 10,240 files open. */
const MOST_HELD = 2000;

/** The large files in a folder that a call would hold open. */
export function filesToHold(folder: string, versions: Iterable<[string, Version]>): string[] {
  const large = [...versions].filter(
    ([path, version]) => isLarge(version) && (canRenameAboveOpenFiles() || dirname(path) === folder),
  );
  return large.slice(0, MOST_HELD).map(([path]) => path);
}

/** Copies a held file's content, and returns its hash. That is undefined if there is no room. */
type StoreContent = (file: number, path: string, version: Uncopied) => Promise<string | undefined>;

/** The large files that one call holds open. */
export class HeldFiles {
  /** Descriptors, by inode. */
  private readonly open = new Map<number, number[]>();
  private readonly held: { file: number; path: string; version: Version }[] = [];
  /** Of what has been stored, by identity. */
  private readonly hashes = new Map<string, string | undefined>();

  hold(path: string): void {
    try {
      const file = openToRead(path);
      const stats = fstatSync(file);
      this.open.set(stats.ino, [...(this.open.get(stats.ino) ?? []), file]);
      this.held.push({ file, path, version: versionOf(path, stats, 0) });
    } catch {
      // The request for approval has named it as unreadable.
    }
  }

  /**
   * Where a deleted file keeps its name until it is closed, a scan would take it for unchanged, and it would then vanish
   * unrecorded. So before the scan, this stores what was deleted, and closes all but what was moved.
   */
  async finishDeletions(store: StoreContent): Promise<void> {
    if (!mayListDeletedFiles()) return;
    for (const { file, path, version } of this.held) {
      if (!this.open.has(version.ino) || !isLarge(version)) continue;
      const state = fstatSync(file).nlink === 0 ? "deleted" : stateAt(path, version.ino);
      if (state === "deleted" && stillHolds(file, path, version)) {
        this.hashes.set(identityOf(version), await store(file, path, version));
      }
      if (state !== "moved") this.close(version.ino);
    }
  }

  /** Stores each held file that is no longer at any recorded path, and puts its hash into the changes. */
  async storeRemoved(changes: Change[], store: StoreContent): Promise<void> {
    if (this.held.length === 0) return;
    const remaining = new Map<number, Version>();
    for (const { after } of changes) if (isLarge(after)) remaining.set(after.ino, after);
    const { hashes } = this;
    for (const change of changes) {
      const { path, before } = change;
      const renamed = before && remaining.get(before.ino);
      if (!isLarge(before) || (renamed && sameInode(before, renamed))) continue;
      const identity = identityOf(before);
      const file = this.open.get(before.ino)?.find((each) => stillHolds(each, path, before));
      if (file !== undefined) {
        hashes.set(identity, await store(file, path, before));
        // Closing a deleted file frees its space, which the next one may need.
        this.close(before.ino);
      }
      change.before = withHash(before, hashes);
    }
  }

  closeAll(): void {
    for (const ino of this.open.keys()) this.close(ino);
  }

  private close(ino: number): void {
    for (const file of this.open.get(ino) ?? []) closeSync(file);
    this.open.delete(ino);
  }
}

/**
 * Gives each large version the hash that its content is known by, if a call has removed it or a restore has written it.
 * A file that one call moved and the next deleted is then the same in both.
 */
export function addKnownHashes(changes: Change[], hashes: Map<string, string>): void {
  for (const change of hashes.size > 0 ? changes : []) {
    if (isLarge(change.before)) change.before = withHash(change.before, hashes);
    if (isLarge(change.after)) change.after = withHash(change.after, hashes);
  }
}

/** Windows refuses to open a file that waits to be deleted. */
function stateAt(path: string, ino: number): "there" | "moved" | "deleted" {
  let file: number;
  try {
    file = openToRead(path);
  } catch (error) {
    return codeOf(error) === "EPERM" ? "deleted" : "moved";
  }
  try {
    return fstatSync(file).ino === ino ? "there" : "moved";
  } finally {
    closeSync(file);
  }
}

/** A file that was written to before it was removed no longer holds the old content. Git renews its objects' dates. */
function stillHolds(file: number, path: string, { size, mtime }: Uncopied): boolean {
  const stats = fstatSync(file);
  return stats.size === size && (stats.mtimeMs === mtime || !!objectStoreOf(path));
}

function withHash(version: Uncopied, hashes: Map<string, string | undefined>): Version {
  const hash = hashes.get(identityOf(version));
  const { reason: _reason, ...metadata } = version;
  return hash ? { ...metadata, kind: "file", hash } : version;
}
