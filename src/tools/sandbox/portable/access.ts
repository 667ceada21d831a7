// Decides what a path of the sandbox stands for and what a call may do there. Links are followed here, a name at a
// time, and never by the host.
import { type BigIntStats, existsSync, lstatSync, mkdirSync, readlinkSync, realpathSync } from "node:fs";
import { join, posix } from "node:path";
import { getSystemErrorMap } from "node:util";
import { pathKey, toHostPath, toSandboxPath } from "../../../platform/portable.js";
import type { SentPath, SentView } from "./protocol.js";

/** "outside" is all that the view does not cover. */
type Level = "write" | "read" | "hidden" | "outside";

export interface Place {
  /** In the sandbox, without links. */
  path: string;
  level: Level;
  /** In the call's own /tmp. */
  temporary: boolean;
  /** Absent outside the view. */
  host?: string;
  /** Absent if nothing is there. */
  stats?: BigIntStats;
}

const MAX_LINKS = 40;
const ROOT: Place = { path: "/", level: "outside", temporary: false };

/** An error as node:fs would throw it. */
export function fileError(code: string, path: string): Error {
  const [, text] = [...getSystemErrorMap().values()].find(([name]) => name === code) ?? [];
  return Object.assign(new Error(`${code}: ${text}, '${path}'`), { code });
}

export class Access {
  /** Reports that the call tried what the sandbox does not offer. */
  readonly onRefusal: () => void;
  readonly #scratch: string;
  readonly #levels = new Map<string, Level>();
  /** Guarded files are also known by identity, which holds through a rename, a hard link and any other spelling. */
  readonly #guarded = new Map<string, Level>();
  readonly #large = new Set<string>();
  /** The paths and identities of the folders that cannot be renamed or removed. */
  readonly #fixed = new Set<string>(["/tmp"]);
  /** For each folder above the view, the names in it that lead to the view. */
  readonly #above = new Map<string, Set<string>>([["/", new Set(["tmp"])]]);

  constructor(view: SentView, scratch: string, onRefusal: () => void) {
    this.onRefusal = onRefusal;
    this.#scratch = scratch;
    for (const folder of view.readable) this.#show(folder, "read");
    // A folder of skills may be a link.
    for (const folder of view.readable.filter(existsSync)) this.#show(realpathSync(folder), "read");
    for (const folder of view.writable) this.#show(folder, "write");
    for (const path of view.readOnly) this.#guard(path, "read");
    for (const path of view.hidden) this.#guard(path, "hidden");
    for (const stats of view.large.map(lstat)) if (stats) this.#large.add(identity(stats));
  }

  /** Throws unless all the folders on the way exist. The last name need not. */
  locate(path: string, follow: boolean): Place {
    const names = toSandboxPath(path).split("/").reverse();
    let trail: Place[] = [];
    let links = 0;
    for (let name = names.pop(); name !== undefined; name = names.pop()) {
      const parent = trail.at(-1) ?? ROOT;
      if (name === "" || name === ".") continue;
      if (name === "..") {
        trail.pop();
        continue;
      }
      const place = this.#enter(parent, name, path);
      if (place.stats?.isSymbolicLink() && place.level !== "hidden" && (follow || names.length > 0)) {
        if (++links > MAX_LINKS) throw fileError("ELOOP", path);
        const target = toSandboxPath(readlinkSync(place.host as string));
        if (target.startsWith("/")) trail = [];
        names.push(...target.split("/").reverse());
      } else trail.push(place);
    }
    return trail.at(-1) ?? ROOT;
  }

  /** The names in a folder that exists only because the view lies below it. */
  namesAbove({ path }: Place): string[] | undefined {
    const names = this.#above.get(pathKey(path));
    return names && [...names];
  }

  /** The host's path, if the call may read there. */
  toRead(place: Place): string {
    if (place.level === "hidden") throw this.refuse("EACCES", place.path);
    if (!place.host) throw this.refuse(this.namesAbove(place) ? "EISDIR" : "ENOENT", place.path);
    return place.host;
  }

  /** The host's path, if the call may create something there or change its attributes. */
  toChange(place: Place): string {
    if (place.level === "write" && place.host) return place.host;
    throw this.refuse(place.level === "hidden" ? "EACCES" : "EROFS", place.path);
  }

  /** The host's path, if the call may change the file's content. */
  toWrite(place: Place): string {
    if (place.stats && this.#large.has(identity(place.stats))) throw this.refuse("EROFS", place.path);
    return this.toChange(place);
  }

  /** The host's path, if the call may move, replace or delete what is there. */
  toRemove(place: Place): string {
    const host = this.toChange(place);
    const fixed = this.#fixed.has(pathKey(place.path)) || (place.stats && this.#fixed.has(identity(place.stats)));
    if (fixed) throw this.refuse("EBUSY", place.path);
    return host;
  }

  /** A new file may get the identity of one that is gone. */
  forget({ stats }: Place): void {
    if (stats?.nlink === 1n) this.#large.delete(identity(stats));
  }

  refuse(code: string, path: string): Error {
    this.onRefusal();
    return fileError(code, path);
  }

  #enter(parent: Place, name: string, asked: string): Place {
    const path = `${parent === ROOT ? "" : parent.path}/${name}`;
    const key = pathKey(path);
    const listed = this.#levels.get(key);
    const shown = listed === "read" || listed === "write";
    if (!shown && !this.#above.has(key)) {
      if (parent.level === "hidden") throw this.refuse("EACCES", asked);
      if (!parent.host && !this.namesAbove(parent)) throw this.refuse("ENOENT", asked);
      if (parent.host && !parent.stats?.isDirectory()) throw fileError(parent.stats ? "ENOTDIR" : "ENOENT", asked);
    }
    if (!listed && (path === "/tmp" || parent.temporary)) {
      if (toHostPath(`/c/${name}`) === undefined) throw fileError("EINVAL", asked);
      const host = join(this.#scratch, path.slice("/tmp".length));
      const stats = lstat(host);
      // It may have meant the file of that name in the host's /tmp.
      if (!stats && existsSync(path)) this.onRefusal();
      return { path, level: "write", temporary: true, host, stats };
    }
    if (!listed && parent.level === "outside") return { path, level: "outside", temporary: false };
    const host = toHostPath(path);
    if (host === undefined) throw fileError("EINVAL", asked);
    const stats = lstat(host);
    const level = listed ?? (stats && this.#guarded.get(identity(stats))) ?? parent.level;
    return { path, level, temporary: false, host, stats };
  }

  #show(folder: string, level: Level): void {
    const root = toSandboxPath(folder);
    this.#levels.set(pathKey(root), level);
    this.#fix(root);
    const stats = lstat(folder);
    if (stats) this.#guarded.set(identity(stats), level);
    for (const path of lineage(root)) {
      const key = pathKey(posix.dirname(path));
      this.#above.set(key, (this.#above.get(key) ?? new Set<string>()).add(posix.basename(path)));
    }
    if (root.startsWith("/tmp/")) mkdirSync(join(this.#scratch, posix.dirname(root).slice(4)), { recursive: true });
  }

  #guard(sent: SentPath, level: Level): void {
    const raw = typeof sent === "string" ? sent : Buffer.from(sent.data);
    const path = toSandboxPath(raw.toString());
    // A guard narrows the view, and must not open what lies outside it.
    if (!lineage(path).some((folder) => this.#levels.has(pathKey(folder)))) return;
    this.#levels.set(pathKey(path), level);
    const stats = lstat(raw);
    if (stats) this.#guarded.set(identity(stats), level);
    if (level === "hidden") this.#fix(path);
  }

  #fix(deepest: string): void {
    for (const path of lineage(deepest)) {
      if (this.#fixed.has(pathKey(path))) return;
      this.#fixed.add(pathKey(path));
      const stats = lstat(toHostPath(path) ?? "");
      if (stats) this.#fixed.add(identity(stats));
    }
  }
}

export function identity({ dev, ino }: BigIntStats): string {
  return `${dev}:${ino}`;
}

/** The path and the folders above it, without the root. */
function lineage(path: string): string[] {
  return path === "/" ? [] : [path, ...lineage(posix.dirname(path))];
}

function lstat(path: string | Buffer): BigIntStats | undefined {
  try {
    return lstatSync(path, { bigint: true, throwIfNoEntry: false });
  } catch {
    return undefined; // What cannot be looked at cannot be opened either, and that says why.
  }
}
