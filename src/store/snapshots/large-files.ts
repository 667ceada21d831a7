// A large file is not copied before a call, but held open during it. An open file can still be read after it has been
// deleted or replaced, so it is copied only if that happened.
import { closeSync, fstatSync } from "node:fs";
import { dirname } from "node:path";
import { canRenameAboveOpenFiles } from "../../platform/disks.js";
import { openToRead } from "./contents.js";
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

/** The large files that one call holds open. */
export class HeldFiles {
  /** Descriptors, by inode. */
  private readonly open = new Map<number, number[]>();

  hold(path: string): void {
    try {
      const file = openToRead(path);
      const { ino } = fstatSync(file);
      this.open.set(ino, [...(this.open.get(ino) ?? []), file]);
    } catch {
      // The request for approval has named it as unreadable.
    }
  }

  /**
   * Stores each held file that is no longer at any recorded path, and puts its hash into the changes. `store` returns
   * undefined if there is no room.
   */
  async storeRemoved(
    changes: Change[],
    store: (file: number, path: string, version: Uncopied) => Promise<string | undefined>,
  ): Promise<void> {
    if (this.open.size === 0) return;
    const remaining = new Map<number, Version>();
    for (const { after } of changes) if (isLarge(after)) remaining.set(after.ino, after);
    const hashes = new Map<string, string | undefined>();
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
