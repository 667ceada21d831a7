import { randomUUID } from "node:crypto";
import {
  chmodSync,
  type Dirent,
  lstatSync,
  mkdirSync,
  readlinkSync,
  realpathSync,
  renameSync,
  symlinkSync,
} from "node:fs";
import { chmod, readdir } from "node:fs/promises";
import { basename, join, sep } from "node:path";
import { messageOf } from "../../base/errors.js";
import { isLeftOutFolder } from "../../store/snapshots/walk.js";
import { type Boundary, GUARDED_PATHS } from "../boundary.js";

/** What follows a link that stands for the first part of a guarded path, as `.agents` does of `.agents/skills`. */
const GUARDED_SUFFIXES = GUARDED_PATHS.flatMap((path) =>
  [...path.matchAll(/\//g)].map(({ index }) => path.slice(index).replaceAll("/", sep)),
);
/** Past this, the names in a folder may be too long for the system to act on. */
const PATH_BYTES = 3500;

/** The folders that a call may change, and what decides which paths in them are protected. */
export interface WritableArea {
  folders: string[];
  boundary: Boundary;
  userHome: string;
  /** Real paths of our home and of the skill folders. */
  special: string[];
}

/** Something in those folders that the sandbox may not change. Paths are bytes, since a name need not be valid text. */
export interface ProtectedPath {
  why: "private" | "guarded" | "left-out" | "fifo";
  path: Buffer;
  type: "folder" | "file" | "link";
  /** Stays the same when a folder above it moves, and changes when a link comes to lead elsewhere. */
  identity: string;
  /** Of a link: what it says, and the real paths of the guarded things that it leads to. */
  link?: { text: Buffer; targets: Buffer[] };
}

/**
 * Lists the protected paths in the folders, following no link. After a call, `before` holds the identities from before
 * it: any other folder is looked into, whatever it was made to look like.
 */
export async function findProtected(area: WritableArea, before?: Set<string>): Promise<ProtectedPath[]> {
  const { folders, boundary, userHome, special } = area;
  const guardedNames = new Set([...GUARDED_PATHS, ...special].map((path) => folded(basename(path))));
  const found: ProtectedPath[] = [];

  // Asking the boundary about every file would take far longer than the walk.
  function isGuarded(path: string): boolean {
    return guardedNames.has(folded(basename(path))) && !boundary.mayWrite(path, { folders });
  }

  function protectedAt(
    path: Buffer,
    entry: Dirent<Buffer>,
    root: string,
    inUserHome: boolean,
  ): ProtectedPath | undefined {
    const text = path.toString();
    const type = entry.isDirectory() ? "folder" : entry.isSymbolicLink() ? "link" : "file";
    const isPrivate = (inUserHome || special.includes(text)) && boundary.leavesOut(text, root);
    const why = isPrivate ? "private" : isGuarded(text) ? "guarded" : undefined;
    if (type === "link") {
      const ways = why ? [""] : GUARDED_SUFFIXES.filter((tail) => isGuarded(text + tail));
      const targets = ways.flatMap((tail) => leadsTo(Buffer.concat([path, Buffer.from(tail)])));
      return why || targets.length > 0 ? protectedLink(why ?? "guarded", path, targets) : undefined;
    }
    if (why) return protectedPath(why, path, type);
    return entry.isFIFO() ? protectedPath("fifo", path, type) : undefined;
  }

  async function visit(folder: Buffer, root: string): Promise<void> {
    const text = folder.toString();
    if (folder.length > PATH_BYTES) return void found.push(protectedPath("guarded", folder, "folder"));
    let entries = await entriesOf(folder);
    if (text !== root && (!entries || isLeftOut(text, entries))) {
      const sealed = protectedPath("left-out", folder, "folder");
      if (!before || before.has(sealed.identity)) return void found.push(sealed);
    }
    if (!entries && before) entries = await chmod(folder, 0o700).then(() => entriesOf(folder));
    if (!entries) throw new Error(`${text} cannot be read.`);
    for (const entry of entries) {
      const path = Buffer.concat([folder, Buffer.from(sep), entry.name]);
      if (entry.isDirectory() && folders.includes(path.toString())) continue;
      const one = protectedAt(path, entry, root, text === userHome);
      if (one) found.push(one);
      else if (entry.isDirectory()) await visit(path, root);
    }
  }

  for (const folder of folders) await visit(Buffer.from(folder), folder);
  return found;
}

function parentOf(path: Buffer): Buffer {
  return path.subarray(0, path.lastIndexOf(sep) || 1);
}

/** Nothing if the folder cannot be both listed and entered. */
function entriesOf(folder: Buffer): Promise<Dirent<Buffer>[] | undefined> {
  const entered = Buffer.concat([folder, Buffer.from("/.")]);
  return readdir(entered, { withFileTypes: true, encoding: "buffer" }).catch((error) =>
    error.code === "ENOENT" ? [] : undefined,
  );
}

/** Snapshots leave it out, so a change there could not be undone. `__pycache__` is made again when needed. */
function isLeftOut(folder: string, entries: Dirent<Buffer>[]): boolean {
  const names = entries.map(({ name }) => `${name}`);
  return basename(folder) !== "__pycache__" && isLeftOutFolder(folder, names);
}

function protectedPath(why: ProtectedPath["why"], path: Buffer, type: ProtectedPath["type"]): ProtectedPath {
  return { why, path, type, identity: `${why} ${type} ${placeOf(path)}` };
}

function protectedLink(why: ProtectedPath["why"], path: Buffer, targets: Buffer[]): ProtectedPath {
  const text = readlinkSync(path, "buffer");
  const identity = JSON.stringify([why, placeOf(path), text.toString("hex"), targets.map(placeOf)]);
  return { why, path, type: "link", identity, link: { text, targets } };
}

/** By its folder and name rather than its own inode, which changes whenever the user's editor saves it. */
function placeOf(path: Buffer): string {
  const { dev, ino } = lstatSync(parentOf(path), { bigint: true });
  return `${dev}:${ino}/${basename(path.toString("latin1"))}`;
}

function leadsTo(path: Buffer): Buffer[] {
  try {
    return [realpathSync.native(path, "buffer")];
  } catch {
    return [];
  }
}

function folded(name: string): string {
  return name.toUpperCase().toLowerCase();
}

/**
 * A view can only protect what exists. This takes away the guarded files that a call made, once all of its processes
 * are dead, and returns a line about each. Nothing is deleted: it may be the user's, or hold their files.
 */
export async function removeNewProtected(area: WritableArea, before: ProtectedPath[], home: string): Promise<string[]> {
  const restored = before.flatMap(({ why, path, link }) =>
    why === "private" && link ? attempt(path, () => restoreLink(path, link.text, home)) : [],
  );
  const known = new Set(before.map(({ identity }) => identity));
  const made = (await findProtected(area, known)).filter(({ why, identity }) => why !== "fifo" && !known.has(identity));
  return [...restored, ...made.flatMap(({ path }) => attempt(path, () => [setAside(path, home)]))];
}

/** One failure must not spare the rest. */
function attempt(path: Buffer, work: () => string[]): string[] {
  try {
    return work();
  } catch (error) {
    return [`Tell the user to check ${path}, which the call may not change but did: ${messageOf(error)}`];
  }
}

/** Nothing can be mounted on a link, and snapshots do not record the private ones. */
function restoreLink(path: Buffer, text: Buffer, home: string): string[] {
  const now = lstatSync(path, { throwIfNoEntry: false });
  if (now?.isSymbolicLink() && readlinkSync(path, "buffer").equals(text)) return [];
  const moved = now ? [setAside(path, home)] : [];
  symlinkSync(text, path);
  return [...moved, `The link ${path} was put back`];
}

function setAside(path: Buffer, home: string): string {
  const suffix = `.blocked-${randomUUID().slice(0, 8)}`;
  const kept = join(home, "kept");
  let place: string | Buffer = join(kept, basename(path.toString()) + suffix);
  try {
    mkdirSync(kept, { recursive: true, mode: 0o700 });
    renameSync(path, place);
  } catch {
    // Our home is on another disk, or the call took away the right to write. Another name disarms it as well.
    const { mode } = lstatSync(parentOf(path));
    if (!(mode & 0o200)) chmodSync(parentOf(path), mode | 0o200);
    place = Buffer.concat([path.subarray(0, parentOf(path).length + 1), Buffer.from(suffix.slice(1))]);
    renameSync(path, place);
  }
  return `${path} may not be made in the sandbox, and was moved to ${place}`;
}
