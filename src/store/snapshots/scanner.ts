import { isDeepStrictEqual } from "node:util";
import { isFullDisk } from "../../base/errors.js";
import { isInside } from "../../base/files.js";
import { type Contents, ReserveError } from "./contents.js";
import { pacer, unreadable, versionAt, withContent } from "./disk.js";
import type { Delta } from "./scans.js";
import type { Listing, Version } from "./version.js";
import { type WalkOptions, type WalkResult, walk } from "./walk.js";

export interface ScanOptions extends Pick<WalkOptions, "signal" | "purpose"> {
  onProgress?(files: number, bytes: number): void;
}

/** How long to remember that a folder is past the limits, since finding that out takes a long walk. */
const TOO_LARGE_MS = 60_000;
/** A scan may store this much however full the disk is, or a nearly full disk would have no undo at all. */
const SMALL_SCAN_BYTES = 2 ** 20;
const PROGRESS = { afterMs: 1000, everyMs: 250 };

/** Finds what is new in a folder, and stores its content. */
export class Scanner {
  private readonly tooLargeUntil = new Map<string, number>();
  private readonly listed = new WeakMap<Version, string[]>();

  constructor(
    private readonly contents: Contents,
    private readonly limits: Pick<WalkOptions, "leavesOut" | "largeBytes">,
  ) {}

  /** Compares a folder with the `known` listing, storing nothing. Returns undefined if it cannot be snapshotted. */
  async compare(folder: string, known: Listing, options: ScanOptions): Promise<WalkResult | undefined> {
    const store = this.contents.folder;
    const { leavesOut, largeBytes } = this.limits;
    // Clawgraph's home is never recorded: restoring an old copy of its database would corrupt it.
    if (isInside(store, folder) || (isInside(folder, store) && !leavesOut(store, folder))) return undefined;
    const walking = { ...options, leavesOut, largeBytes, listed: this.listed };
    if (options.purpose === "after") return walk(folder, known, walking);
    if (Date.now() < (this.tooLargeUntil.get(folder) ?? 0)) return undefined;
    const walked = await walk(folder, known, walking);
    if (!walked) this.tooLargeUntil.set(folder, Date.now() + TOO_LARGE_MS);
    return walked && this.hasRoom(walked) ? walked : undefined;
  }

  /** Like `compare`, but also stores the content of each new or changed file. */
  async scan(
    folder: string,
    known: Listing,
    options: ScanOptions,
  ): Promise<({ delta: Delta } & Pick<WalkResult, "special">) | undefined> {
    let nextReport = Date.now() + PROGRESS.afterMs;
    const walked = await this.compare(folder, known, options);
    if (!walked) return undefined;
    const delta: Delta = walked.gone.map((path) => [path, null]);
    const pace = pacer(options.signal);
    let [files, bytes] = [0, 0];
    try {
      for (const [path, found] of walked.changed) {
        if (found.kind === "file") [files, bytes] = [files + 1, bytes + found.size];
        const version = await this.store(path, found, known.get(path), options, bytes);
        if (!isDeepStrictEqual(version, known.get(path))) delta.push([path, version ?? null]);
        if (Date.now() >= nextReport) {
          options.onProgress?.(files, bytes);
          nextReport = Date.now() + PROGRESS.everyMs;
        }
        await pace();
      }
    } catch (error) {
      if (error instanceof ReserveError && bytes > SMALL_SCAN_BYTES) return undefined;
      throw error;
    }
    return { delta, special: walked.special };
  }

  /** Stores one path and returns its version. A folder's contents are not looked at. */
  async single(path: string, known: Version | undefined, options: ScanOptions): Promise<Version | undefined> {
    let found: Version | undefined;
    try {
      found = versionAt(path, this.limits.largeBytes);
    } catch {
      // The tool cannot get there either, and will say why.
      return known;
    }
    return found && this.store(path, found, known, options, found.size);
  }

  /** `bytes` is how much the scan has read, with this file. */
  private async store(
    path: string,
    found: Version,
    known: Version | undefined,
    { purpose }: ScanOptions,
    bytes: number,
  ): Promise<Version | undefined> {
    const version = isRecent(found.ctime) ? { ...found, ctime: 0 } : found;
    const options = { base: known?.kind === "file" ? known.hash : undefined, mayUseReserve: bytes <= SMALL_SCAN_BYTES };
    try {
      return await withContent(path, version, known, () => this.contents.put(path, version.size, options));
    } catch (error) {
      // The call that filled the disk is the very one to undo, so what it changed is recorded all the same.
      if (purpose === "after" && isFullDisk(error)) return unreadable(version);
      throw error;
    }
  }

  private hasRoom({ changed }: WalkResult): boolean {
    let bytes = 0;
    for (const version of changed.values()) if (version.kind === "file") bytes += version.size;
    return bytes <= SMALL_SCAN_BYTES || bytes <= this.contents.room();
  }
}

/** A second write within one tick of the disk's clock leaves the ctime as it is. On FAT a tick is two seconds. */
function isRecent(ctime: number): boolean {
  return Date.now() - ctime < (ctime % 10 === 0 ? 2100 : 25);
}
