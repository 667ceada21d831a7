import { constants, type Stats } from "node:fs";
import type { Skipped } from "./types.js";

/** The `kind` of an `Uncopied`. Stored records spell it this way. */
export const UNCOPIED = "sealed";

export interface Metadata {
  mode: number;
  size: number;
  mtime: number;
  /**
   * Zero if it was so recent that another write could leave it the same. The file is then read again at the next scan.
   */
  ctime: number;
  ino: number;
  /** The time of creation, or zero where the disk does not record it. */
  born: number;
}

/**
 * A file or folder whose content is not stored: too large, left out or unreadable. A restore can rename it, but not
 * recreate it.
 */
export interface Uncopied extends Metadata {
  kind: typeof UNCOPIED;
  reason: Exclude<Skipped["reason"], "conflict">;
  /** It is left out because its content is only in the cloud, and reading it would download it. */
  cloud?: boolean;
}

export interface FileVersion extends Metadata {
  kind: "file";
  /** Absent until the file has been read. */
  hash?: string;
  /** Of Git's index: a digest of what it stages. That stays the same when `git status` rewrites the file. */
  staged?: string;
}

/** What is at a path at one moment. */
export type Version = FileVersion | (Metadata & ({ kind: "link"; target: string } | { kind: "folder" })) | Uncopied;

/** A folder and all that is in it, by absolute path. */
export type Listing = ReadonlyMap<string, Version>;

/** What a call did at one path. It is stored as JSON, as versions are, so the field names must stay. */
export interface Change {
  path: string;
  before?: Version;
  after?: Version;
  /** Set, in place of versions, when the change is to content that was not stored. */
  unseen?: Uncopied["reason"];
  /** The call may not have made this file, but moved it in from outside its scope. An undo keeps a copy of it. */
  arrived?: boolean;
  /** It may have happened after the call was killed, and so be the user's work. */
  unsure?: boolean;
}

export function metadataOf(stats: Stats): Metadata {
  const { mode, size, ino } = stats;
  return { mode, size, mtime: stats.mtimeMs, ctime: stats.ctimeMs, ino, born: stats.birthtimeMs };
}

/** Whether nothing was written since `known` was taken. Programs can set a file's date back, but not its ctime. */
export function isUntouched(known: Version, stats: Stats): boolean {
  return (
    known.ctime === stats.ctimeMs &&
    known.mtime === stats.mtimeMs &&
    known.ino === stats.ino &&
    known.size === stats.size &&
    known.mode === stats.mode
  );
}

/**
 * Whether both are the same file or folder, perhaps renamed. The inode number is not enough: disks reuse those at once.
 */
export function sameInode(a: Metadata, b: Metadata): boolean {
  return a.ino === b.ino && isFolder(a) === isFolder(b) && (a.born === b.born || sameSizeAndDate(a, b));
}

/** Stands for a large file's content, which is not read while the file is left alone or only renamed. */
export function identityOf({ ino, size, mtime }: Metadata): string {
  return `${ino} ${size} ${mtime}`;
}

/** The best guess at equal content that needs no reading. */
export function sameSizeAndDate(a: Metadata, b: Metadata): boolean {
  return a.size === b.size && a.mtime === b.mtime;
}

export function sameContent(a: Version | undefined, b: Version | undefined): boolean {
  if (!a || !b) return a === b;
  if (a.kind === "file") return b.kind === "file" && (a.hash === b.hash || (!!a.staged && a.staged === b.staged));
  if (a.kind === "link") return b.kind === "link" && a.target === b.target;
  return a.kind === b.kind && (a.kind === "folder" || sameInode(a, b));
}

export function sameMode(a: Version | undefined, b: Version | undefined): boolean {
  return !a || !b || a.kind === "link" || isLeftOut(a) || a.mode === b.mode;
}

/** Allows a millisecond, because setting a date rounds it. */
export function sameDate(a: Version | undefined, b: Version | undefined): boolean {
  return a?.kind !== "file" || b?.kind !== "file" || !!a.staged || Math.abs(a.mtime - b.mtime) < 1;
}

export function identical(a: Version | undefined, b: Version | undefined): boolean {
  return sameContent(a, b) && sameMode(a, b) && sameDate(a, b);
}

/** Whether the difference is too small to count as an edit. Dates are ignored, and any two folders are equivalent. */
export function equivalent(a: Version | undefined, b: Version | undefined): boolean {
  if (a?.kind === "folder" || b?.kind === "folder") return isFolder(a) && isFolder(b);
  return sameContent(a, b) && sameMode(a, b);
}

/** True of uncopied folders too. */
export function isFolder(version: Metadata | undefined): boolean {
  return !!version && (version.mode & constants.S_IFMT) === constants.S_IFDIR;
}

export function isLeftOut(version: Version | undefined): boolean {
  return version?.kind === UNCOPIED && version.reason === "left-out";
}

export function isLarge(version: Version | undefined): version is Uncopied {
  return version?.kind === UNCOPIED && version.reason === "too-large";
}

/** These can be recreated from their version alone, unlike a folder or something uncopied. */
export function isFileOrLink({ kind }: Version): boolean {
  return kind === "file" || kind === "link";
}
