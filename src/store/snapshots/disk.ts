import { isUtf8 } from "node:buffer";
import { chmodSync, lstatSync, lutimesSync, readdirSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { dirname, sep } from "node:path";
import { setImmediate } from "node:timers/promises";
import { codeOf, isFullDisk } from "../../base/errors.js";
import { isCloudPlaceholder } from "../../platform/disks.js";
import { isGitIndex, stagedIn } from "./git.js";
import { isLeftOut, metadataOf, sameSizeAndDate, UNCOPIED, type Version } from "./version.js";

// The file operations here are synchronous, which is several times faster for small files. Loops over them use `pacer`.

const SLICE_MS = 10;

/** A function to await inside a long loop, so that other work gets its turn and a cancel is noticed. */
export function pacer(signal?: AbortSignal): () => Promise<void> {
  let since = performance.now();
  return async () => {
    signal?.throwIfAborted();
    if (performance.now() - since < SLICE_MS) return;
    await setImmediate();
    since = performance.now();
  };
}

/**
 * Decodes a file name. If it is not UTF-8 (from an old GBK archive, say), each high byte becomes a lone surrogate, as
 * in Python.
 */
function fromBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return Array.from(bytes, (byte) => String.fromCharCode(byte < 0x80 ? byte : 0xdc00 + byte)).join("");
}

/** The reverse of `fromBytes`: a path as it must be passed to `fs`. */
export function onDisk(path: string): string | Buffer {
  if (path.isWellFormed()) return path;
  return Buffer.concat(
    Array.from(path, (char) => (char.isWellFormed() ? Buffer.from(char) : Buffer.of(char.charCodeAt(0) & 0xff))),
  );
}

export function namesIn(folder: string): string[] {
  const names = readdirSync(onDisk(folder));
  return names.some((name) => name.includes("\ufffd")) ? readdirSync(onDisk(folder), "buffer").map(fromBytes) : names;
}

export function tryListing(folder: string): string[] | undefined {
  try {
    return namesIn(folder);
  } catch {
    return undefined;
  }
}

function linkTarget(path: string): string {
  return fromBytes(readlinkSync(onDisk(path), "buffer"));
}

export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(onDisk(path), { throwIfNoEntry: false });
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw error;
  }
}

export function isAbsence(error: unknown): boolean {
  return codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR";
}

/** The folders above a path, nearest first. */
export function ancestors(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...ancestors(parent)];
}

/** Whether only real folders lead to `path`, and no link. */
export function isReachable(path: string): boolean {
  return ancestors(path).every((folder) => statOf(folder)?.isDirectory());
}

/** Whether `path` is one of `roots` or lies below one. */
export function isWithin(roots: Pick<Set<string>, "has">, path: string): boolean {
  return roots.has(path) || ancestors(path).some((folder) => roots.has(folder));
}

/** Any system can mount a disk that ignores letter case, where `a.txt` is in the way of `A.txt`. */
export function caseFolded(path: string): string {
  return path.normalize().toLowerCase();
}

/** The folder's path with a trailing separator. */
export function prefixOf(folder: string): string {
  return folder.endsWith(sep) ? folder : folder + sep;
}

/** Sets the mode and date of `path` to those of `version`. */
export function setAttributes(path: string, version: Version): void {
  if (isLeftOut(version)) return;
  try {
    if (version.kind !== UNCOPIED) lutimesSync(onDisk(path), new Date(), new Date(version.mtime));
    if (version.kind !== "link") chmodSync(onDisk(path), version.mode & 0o7777);
  } catch (error) {
    // Some disks have no modes.
    if (codeOf(error) !== "ENOTSUP") throw error;
  }
}

/** The version that `stats` describe. It reads no file, so a file has no hash yet. */
export function versionOf(path: string, stats: Stats, largeBytes = Number.POSITIVE_INFINITY): Version {
  const metadata = metadataOf(stats);
  if (stats.isDirectory()) return { kind: "folder", ...metadata };
  if (stats.isSymbolicLink()) return { kind: "link", ...metadata, target: linkTarget(path) };
  if (!stats.isFile()) return { kind: UNCOPIED, ...metadata, reason: "left-out" };
  if (isCloudPlaceholder(stats)) return { kind: UNCOPIED, ...metadata, reason: "left-out", cloud: true };
  return stats.size > largeBytes ? { kind: UNCOPIED, ...metadata, reason: "too-large" } : { kind: "file", ...metadata };
}

/** The version at `path` now. A path that passes through a link counts as absent. */
export function versionAt(path: string, largeBytes?: number): Version | undefined {
  const stats = isReachable(path) ? statOf(path) : undefined;
  return stats && versionOf(path, stats, largeBytes);
}

/**
 * Adds the hash that `read` returns to a file's version. A file that cannot be read is marked as unreadable, unless its
 * inode, size and date are still those of `known`, whose hash it then keeps.
 */
export async function withContent(
  path: string,
  version: Version,
  known: Version | undefined,
  read: () => Promise<string>,
): Promise<Version | undefined> {
  if (version.kind !== "file") return version;
  try {
    const hash = await read();
    return isGitIndex(path) ? { ...version, hash, staged: stagedIn(readFileSync(onDisk(path))) } : { ...version, hash };
  } catch (error) {
    if (isFullDisk(error) || codeOf(error) === undefined) throw error;
    if (isAbsence(error)) return undefined;
    const isKnown = known?.kind === "file" && known.ino === version.ino && sameSizeAndDate(known, version);
    return isKnown ? { ...version, hash: known.hash } : unreadable(version);
  }
}

export function unreadable(version: Version): Version {
  return { ...version, kind: UNCOPIED, reason: "locked", ctime: 0 };
}

/** A folder comes before what is in it. */
export function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : Number(a.path > b.path);
}
