import type { Stats } from "node:fs";
import { basename } from "node:path";
import { isAbsence, isReachable, pacer, prefixOf, statOf, tryListing, unreadable, versionOf } from "./disk.js";
import {
  isFolder,
  isLeftOut,
  isUntouched,
  type Listing,
  metadataOf,
  sameInode,
  UNCOPIED,
  type Version,
} from "./version.js";

const MAX_ENTRIES = 200_000;
/** Counts only the files that are small enough to be stored. */
const MAX_BYTES = 20 * 2 ** 30;

const LEFT_OUT_NAMES = new Set(["node_modules", "__pycache__"]);
/** Virtual environments and caches are known by what they hold: a person's own folder may be called `env` or `cache`. */
const LEFT_OUT_MARKERS = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];
/** How many entries of a left-out folder are checked, to notice that it changed. */
const SAMPLED_ENTRIES = 1000;

export interface WalkOptions {
  leavesOut(path: string, folder: string): boolean;
  /** A file over this size is not copied before a call. */
  largeBytes: number;
  /** A cache of the names in each folder, so that an estimate need not list an unchanged folder again. */
  listed: WeakMap<Version, string[]>;
  signal?: AbortSignal;
  /**
   * Unset for the walk before a call.
   * An `estimate` assumes that the files of an unchanged folder are unchanged too.
   * The walk `after` a call treats each existing folder as copied or uncopied just as the walk before it did, or its
   * contents would seem to have been created or deleted. It also doubles the limits, so that a call which outgrows them
   * can still be undone.
   */
  purpose?: "estimate" | "after";
}

/** How a folder differs from a listing of it. */
export interface WalkResult {
  /** New or touched, parents first. Files have not been read. */
  changed: Map<string, Version>;
  gone: string[];
  /** All that is uncopied or a link, changed or not. */
  special: Map<string, Version>;
  /** The paths that `leavesOut` turned down. */
  passedOver: string[];
}

/**
 * Compares a folder with the `known` listing of it, reading no file. Returns undefined if the folder is past the
 * limits.
 */
export async function walk(root: string, known: Listing, options: WalkOptions): Promise<WalkResult | undefined> {
  const { leavesOut, largeBytes, listed, purpose } = options;
  const limitFactor = purpose === "after" ? 2 : 1;
  const pace = pacer(options.signal);
  const changed = new Map<string, Version>();
  const special = new Map<string, Version>();
  const passedOver: string[] = [];
  const seen: string[] = [];
  const inaccessible: string[] = [];
  const folders: [path: string, stats: Stats][] = [];
  let uncopiedBefore: Map<number, Version> | undefined;
  let [entries, bytes] = [0, 0];

  function record(path: string, version: Version, old: Version | undefined): void {
    if (old) seen.push(path);
    if (version !== old) changed.set(path, version);
    if (version.kind === "file") bytes += version.size;
    else if (version.kind !== "folder") special.set(path, version);
  }

  function visit(path: string, old: Version | undefined): void {
    if (!old && leavesOut(path, root)) {
      passedOver.push(path);
      return;
    }
    try {
      const stats = statOf(path);
      if (stats?.isDirectory()) folders.push([path, stats]);
      else if (stats) record(path, old && isUntouched(old, stats) ? old : versionOf(path, stats, limitFor(old)), old);
    } catch (error) {
      // What cannot be accessed is assumed to be unchanged.
      if (old && !isAbsence(error)) inaccessible.push(path);
    }
  }

  /** An estimate may not see that a file has outgrown the limit, so its request cannot warn, and it is copied once more. */
  function limitFor(old: Version | undefined): number {
    return purpose !== "after" && isSmallFile(old) ? Number.POSITIVE_INFINITY : largeBytes;
  }

  function isSmallFile(version: Version | undefined): version is Version {
    return version?.kind === "file" && version.size <= largeBytes;
  }

  function earlierUncopied(stats: Stats): Version | undefined {
    uncopiedBefore ??= uncopiedFolders(known);
    const uncopied = uncopiedBefore.get(stats.ino);
    return uncopied && sameInode(uncopied, metadataOf(stats)) ? uncopied : undefined;
  }

  /** Records a folder, and returns the names in it that are to be visited. */
  function enter(path: string, stats: Stats): string[] {
    const old = known.get(path);
    const same = old?.kind === "folder" && isUntouched(old, stats) ? old : undefined;
    const names = (same && purpose === "estimate" ? listed.get(same) : undefined) ?? tryListing(path);
    if (same && names) listed.set(same, names);
    const staysCopied = old?.kind === "folder" && (purpose === "after" || !names);
    const uncopied = purpose === "after" && !staysCopied ? earlierUncopied(stats) : undefined;
    if (staysCopied || (names && !uncopied && (path === root || !isLeftOutFolder(path, names)))) {
      record(path, same ?? versionOf(path, stats), old);
      if (!names) inaccessible.push(path);
      return names ?? [];
    }
    const wasLocked = uncopied?.kind === UNCOPIED && uncopied.reason === "locked";
    record(path, names && !wasLocked ? leftOutVersion(path, stats, names) : unreadable(versionOf(path, stats)), old);
    return [];
  }

  if (isReachable(root)) visit(root, known.get(root));
  for (const [folder, stats] of folders) {
    const prefix = prefixOf(folder);
    const names = enter(folder, stats);
    const trusted = purpose === "estimate" && !changed.has(folder);
    entries += names.length;
    for (const [index, name] of names.entries()) {
      if (entries > MAX_ENTRIES * limitFactor || bytes > MAX_BYTES * limitFactor) return undefined;
      if (index % 256 === 255) await pace();
      const path = prefix + name;
      const old = known.get(path);
      if (trusted && isSmallFile(old)) record(path, old, old);
      else visit(path, old);
    }
    await pace();
  }
  return { changed, gone: missing(known, seen, inaccessible), special, passedOver };
}

/** Whether losing it loses nothing: Python makes its cache again, and a pipe or a socket holds no data. */
export function isDisposable(path: string, version: Version): boolean {
  return isFolder(version) ? basename(path) === "__pycache__" : isLeftOut(version) && version.size === 0;
}

export function isLeftOutFolder(path: string, names: string[]): boolean {
  return LEFT_OUT_NAMES.has(basename(path)) || LEFT_OUT_MARKERS.some((marker) => names.includes(marker));
}

/** The version of a left-out folder. Its date is that of the latest change among its direct entries. */
function leftOutVersion(path: string, stats: Stats, names: string[]): Version {
  const version: Version = { kind: UNCOPIED, ...metadataOf(stats), size: names.length, ctime: 0, reason: "left-out" };
  try {
    for (const name of names.slice(0, SAMPLED_ENTRIES)) {
      version.mtime = Math.max(version.mtime, statOf(prefixOf(path) + name)?.ctimeMs ?? 0);
    }
  } catch {
    // The folder's own date is used then.
  }
  return version;
}

function uncopiedFolders(known: Listing): Map<number, Version> {
  const uncopied = [...known.values()].filter((version) => version.kind === UNCOPIED && isFolder(version));
  return new Map(uncopied.map((version) => [version.ino, version]));
}

/** The known paths that were not seen, except those in or below an inaccessible one. */
function missing(known: Listing, seen: string[], inaccessible: string[]): string[] {
  if (seen.length === known.size) return [];
  const there = new Set([...seen, ...inaccessible]);
  const prefixes = inaccessible.map(prefixOf);
  return [...known.keys()].filter((path) => !there.has(path) && !prefixes.some((prefix) => path.startsWith(prefix)));
}
