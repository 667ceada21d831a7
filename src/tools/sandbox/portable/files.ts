// The file operations of one call, for the shell and for Python. They take absolute paths of the sandbox.
import * as fs from "node:fs";
import { join, posix } from "node:path";
import { renameSync } from "../../../base/disk.js";
import { toHostPath, toSandboxPath } from "../../../platform/portable.js";
import { type Access, fileError, identity, type Place } from "./access.js";

const { O_RDONLY, O_WRONLY, O_RDWR, O_CREAT, O_TRUNC, O_EXCL, O_APPEND, O_NOFOLLOW = 0, S_IFDIR } = fs.constants;
const TMP_BYTES = 512 * 2 ** 20;

export interface Status {
  isFile: boolean;
  isDirectory: boolean;
  isSymbolicLink: boolean;
  mode: number;
  size: number;
  mtime: Date;
  atime: Date;
  ctime: Date;
  ino: bigint;
  nlink: number;
  identity: string;
}

/** How each of Node's flags opens a file. */
const FLAGS = {
  r: O_RDONLY,
  "r+": O_RDWR,
  w: O_WRONLY | O_CREAT | O_TRUNC,
  wx: O_WRONLY | O_CREAT | O_EXCL,
  a: O_WRONLY | O_CREAT | O_APPEND,
};

export class Files {
  readonly access: Access;
  readonly #scratch: string;
  readonly #open = new Map<number, Place>();
  /** At least what /tmp holds. It is measured only when this passes the limit. */
  #tmpBytes = 0;

  constructor(access: Access, scratch: string) {
    this.access = access;
    this.#scratch = scratch;
  }

  stat(path: string, follow = true): Status {
    const place = this.access.locate(path, follow);
    if (place.stats) return { ...status(place.stats), ...(place.level === "hidden" && { size: 0 }) };
    if (place.host) throw fileError("ENOENT", path);
    if (!this.access.namesAbove(place)) throw this.access.refuse("ENOENT", path);
    return madeUpStatus(place.path, S_IFDIR | 0o555);
  }

  /** Undefined if nothing is there. */
  find(path: string, follow = true): Status | undefined {
    try {
      return this.stat(path, follow);
    } catch {
      return undefined;
    }
  }

  realpath(path: string): string {
    this.stat(path);
    return this.access.locate(path, true).path;
  }

  list(path: string): string[] {
    const place = this.access.locate(path, true);
    const above = place.host && !place.temporary ? undefined : this.access.namesAbove(place);
    if (!above) return fs.readdirSync(this.access.toRead(place)).sort();
    // The host has more in this folder than the call is shown.
    this.access.onRefusal();
    return [...new Set([...above, ...(place.host ? fs.readdirSync(place.host) : [])])].sort();
  }

  open(path: string, how: keyof typeof FLAGS, mode = 0o666): number {
    const place = this.access.locate(path, how !== "wx");
    const host = how === "r" ? this.access.toRead(place) : this.access.toWrite(place);
    if (how === "wx" && place.stats) throw fileError("EEXIST", path);
    if (place.stats?.isDirectory()) throw fileError("EISDIR", path);
    // A pipe, socket or device leads to a process of the host.
    if (place.stats && !place.stats.isFile()) throw this.access.refuse("EACCES", path);
    const descriptor = fs.openSync(host, FLAGS[how] | O_NOFOLLOW, mode & 0o777);
    this.#open.set(descriptor, place);
    return descriptor;
  }

  using<T>(path: string, how: keyof typeof FLAGS, work: (descriptor: number) => T): T {
    const descriptor = this.open(path, how);
    try {
      return work(descriptor);
    } finally {
      this.close(descriptor);
    }
  }

  write(descriptor: number, bytes: Uint8Array, position?: number): void {
    const place = this.#open.get(descriptor);
    if (place?.temporary) {
      const { size } = fs.fstatSync(descriptor);
      this.#reserve(place, (position ?? size) + bytes.length - size);
    }
    for (let done = 0; done < bytes.length; ) {
      done += fs.writeSync(
        descriptor,
        bytes,
        done,
        bytes.length - done,
        position === undefined ? null : position + done,
      );
    }
  }

  truncate(descriptor: number, size: number): void {
    this.#reserve(this.#open.get(descriptor), size - fs.fstatSync(descriptor).size);
    fs.ftruncateSync(descriptor, size);
  }

  close(descriptor: number): void {
    if (this.#open.delete(descriptor)) fs.closeSync(descriptor);
  }

  closeAll(): void {
    for (const descriptor of this.#open.keys()) this.close(descriptor);
  }

  mkdir(path: string): void {
    const place = this.access.locate(path, false);
    if (place.stats || this.access.namesAbove(place)) throw fileError("EEXIST", path);
    fs.mkdirSync(this.access.toChange(place));
  }

  /** Removes a file, a link or an empty folder. */
  remove(path: string): void {
    const place = this.access.locate(path, false);
    (place.stats?.isDirectory() ? fs.rmdirSync : fs.unlinkSync)(this.access.toRemove(place));
    this.access.forget(place);
  }

  rename(from: string, to: string): void {
    const [source, target] = [this.access.locate(from, false), this.access.locate(to, false)];
    const hosts = [this.access.toRemove(source), this.access.toRemove(target)] as const;
    if (source.temporary !== target.temporary) throw fileError("EXDEV", from);
    renameSync(...hosts);
    // Where letter case is ignored, both may be the same file.
    if (source.stats?.ino !== target.stats?.ino) this.access.forget(target);
  }

  copyFile(from: string, to: string): void {
    const [source, target] = [this.access.locate(from, true), this.access.locate(to, true)];
    const hosts = [this.access.toRead(source), this.access.toWrite(target)] as const;
    if ([source, target].some(({ stats }) => stats && !stats.isFile())) throw fileError("EINVAL", from);
    this.#reserve(target, Number(source.stats?.size ?? 0));
    fs.copyFileSync(...hosts, fs.constants.COPYFILE_FICLONE);
  }

  link(from: string, to: string): void {
    const [source, target] = [this.access.locate(from, false), this.access.locate(to, false)];
    // The new name would be a way to write to the file. Of a link, some systems would take the target.
    const hosts = [this.access.toWrite(source), this.access.toChange(target)] as const;
    if (source.stats?.isSymbolicLink()) throw fileError("EPERM", from);
    if (source.temporary !== target.temporary) throw fileError("EXDEV", from);
    fs.linkSync(...hosts);
  }

  symlink(target: string, path: string): void {
    const inSandbox = toSandboxPath(target);
    const onHost = posix.isAbsolute(inSandbox) ? toHostPath(inSandbox) : inSandbox;
    if (onHost === undefined) throw fileError("EINVAL", target);
    fs.symlinkSync(onHost, this.access.toChange(this.access.locate(path, false)));
  }

  readlink(path: string): string {
    if (!this.stat(path, false).isSymbolicLink) throw fileError("EINVAL", path);
    return toSandboxPath(fs.readlinkSync(this.access.toRead(this.access.locate(path, false))));
  }

  chmod(path: string, mode: number): void {
    const place = this.access.locate(path, true);
    // The engine must be able to measure and remove /tmp.
    const kept = place.temporary && place.stats?.isDirectory() ? 0o700 : 0;
    fs.chmodSync(this.access.toChange(place), (mode & 0o777) | kept);
  }

  utimes(path: string, atime: Date, mtime: Date): void {
    fs.utimesSync(this.access.toChange(this.access.locate(path, true)), atime, mtime);
  }

  #reserve(place: Place | undefined, bytes: number): void {
    if (!place?.temporary || bytes <= 0) return;
    if (this.#tmpBytes + bytes > TMP_BYTES) this.#tmpBytes = this.#measureTmp();
    if (this.#tmpBytes + bytes > TMP_BYTES) throw this.access.refuse("ENOSPC", place.path);
    this.#tmpBytes += bytes;
  }

  #measureTmp(): number {
    const open = [...this.#open].filter(([, place]) => place.temporary).map(([descriptor]) => fs.fstatSync(descriptor));
    const deleted = open.filter(({ nlink }) => nlink === 0);
    return deleted.reduce((sum, { size }) => sum + size, bytesIn(this.#scratch));
  }
}

function bytesIn(path: string): number {
  const stats = fs.lstatSync(path);
  return stats.isDirectory()
    ? fs.readdirSync(path).reduce((sum, name) => sum + bytesIn(join(path, name)), 0)
    : stats.size;
}

export function status(stats: fs.BigIntStats): Status {
  const { mtime, atime, ctime, ino } = stats;
  const kind = { isFile: stats.isFile(), isDirectory: stats.isDirectory(), isSymbolicLink: stats.isSymbolicLink() };
  const numbers = { mode: Number(stats.mode), size: Number(stats.size), nlink: Number(stats.nlink) };
  return { ...kind, ...numbers, mtime, atime, ctime, ino, identity: identity(stats) };
}

/** For what exists only in the sandbox. */
export function madeUpStatus(path: string, mode: number): Status {
  const isDirectory = (mode & S_IFDIR) !== 0;
  const times = { mtime: new Date(0), atime: new Date(0), ctime: new Date(0) };
  const kind = { isFile: !isDirectory, isDirectory, isSymbolicLink: false };
  return { ...kind, ...times, mode, size: 0, nlink: 1, ino: 0n, identity: path };
}
