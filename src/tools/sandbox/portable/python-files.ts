// Gives Python the call's files and standard streams, through the file system interface of Emscripten.
import { fstatSync, readSync } from "node:fs";
import { type Files, type Status, status } from "./files.js";

interface Node {
  id: number;
  name: string;
  parent: Node;
  mode: number;
  node_ops: object;
  stream_ops: object;
}

interface Stream {
  node: Node;
  flags: number;
  position: number;
  /** The same for all duplicates of a descriptor. */
  shared: { descriptor?: number; users: number };
  stream_ops: object;
  tty?: object;
}

export interface EmscriptenFs {
  root: Node;
  streams: Stream[];
  ErrnoError: new (errno: number) => object;
  createNode(parent: Node, name: string, mode: number): Node;
  getPath(node: Node): string;
  isFile(mode: number): boolean;
  isDir(mode: number): boolean;
  mkdirTree(path: string): void;
  rmdir(path: string): void;
  chdir(path: string): void;
  writeFile(path: string, bytes: Uint8Array): void;
}

export interface Stdio {
  stdin: Buffer;
  stdout(bytes: Buffer): void;
  stderr(bytes: Buffer): void;
}

type Changes = Partial<Record<"mode" | "size" | "atime" | "mtime", number | null>>;

/** WASI's numbers. */
export const ERRNO = {
  ...{ EACCES: 2, EBADF: 8, EBUSY: 10, EEXIST: 20, EINVAL: 28, EIO: 29, EISDIR: 31, ELOOP: 32, EMFILE: 33 },
  ...{ ENAMETOOLONG: 37, ENETUNREACH: 40, ENOENT: 44, ENOSPC: 51, ENOTDIR: 54, ENOTEMPTY: 55, EPERM: 63 },
  ...{ EROFS: 69, EXDEV: 75 },
};
const [SEEK_CUR, SEEK_END, ACCESS_MODE] = [1, 2, 3];

/** Everything but /dev, /proc and what is in memory already comes from `files`. */
export function mountFiles(FS: EmscriptenFs, files: Files): void {
  const pathOf = (node: Node, name?: string): string => FS.getPath(node) + (name ? `/${name}` : "");
  const descriptorOf = ({ shared }: Stream): number => shared.descriptor ?? -1;

  function lookup(parent: Node, name: string): Node {
    // Permissions are for the host and the view to check.
    const node = FS.createNode(parent, name, files.stat(pathOf(parent, name), false).mode | 0o777);
    return Object.assign(node, operations);
  }

  function setattr(node: Node, { mode, size, atime, mtime }: Changes): void {
    const path = pathOf(node);
    // Emscripten sets a new file's mode without a umask, which the host has applied already.
    if (mode != null) files.chmod(path, created.delete(node) ? mode & files.stat(path).mode : mode);
    if (size != null) files.using(path, "r+", (descriptor) => files.truncate(descriptor, size));
    else if (mtime != null) files.utimes(path, new Date(atime ?? mtime), new Date(mtime));
  }

  const created = new WeakSet<Node>();
  const operations = {
    node_ops: withErrno(FS, {
      lookup,
      setattr,
      getattr: (node: Node) => attributes(files.stat(pathOf(node), false)),
      mknod(parent: Node, name: string, mode: number) {
        if (FS.isDir(mode)) files.mkdir(pathOf(parent, name));
        else files.close(files.open(pathOf(parent, name), "wx"));
        const node = lookup(parent, name);
        if (FS.isFile(mode)) created.add(node);
        return node;
      },
      rename(node: Node, parent: Node, name: string) {
        files.rename(pathOf(node), pathOf(parent, name));
        node.name = name;
      },
      unlink: (parent: Node, name: string) => files.remove(pathOf(parent, name)),
      rmdir: (parent: Node, name: string) => files.remove(pathOf(parent, name)),
      readdir: (node: Node) => [".", "..", ...files.list(pathOf(node))],
      symlink: (parent: Node, name: string, target: string) => files.symlink(target, pathOf(parent, name)),
      readlink: (node: Node) => files.readlink(pathOf(node)),
    }),
    stream_ops: withErrno(FS, {
      open({ node, flags, shared }: Stream) {
        shared.users = 1;
        if (!FS.isDir(node.mode)) shared.descriptor = files.open(pathOf(node), flags & ACCESS_MODE ? "r+" : "r");
      },
      dup: ({ shared }: Stream) => void shared.users++,
      close(stream: Stream) {
        if (--stream.shared.users === 0) files.close(descriptorOf(stream));
      },
      // An open file may have been deleted.
      getattr({ node, shared: { descriptor } }: Stream) {
        if (descriptor === undefined) return attributes(files.stat(pathOf(node)));
        return attributes(status(fstatSync(descriptor, { bigint: true })));
      },
      setattr(stream: Stream, changes: Changes) {
        if (changes.size == null) setattr(stream.node, changes);
        else files.truncate(descriptorOf(stream), changes.size);
      },
      read: (stream: Stream, heap: Int8Array, offset: number, length: number, position: number) =>
        readSync(descriptorOf(stream), slice(heap, offset, length), 0, length, position),
      write(stream: Stream, heap: Int8Array, offset: number, length: number, position: number) {
        files.write(descriptorOf(stream), slice(heap, offset, length), position);
        return length;
      },
      llseek(stream: Stream, offset: number, whence: number) {
        if (whence === SEEK_END) return offset + fstatSync(descriptorOf(stream)).size;
        return whence === SEEK_CUR ? offset + stream.position : offset;
      },
    }),
  };
  for (const folder of ["/tmp", "/home/web_user", "/home"]) FS.rmdir(folder);
  Object.assign(FS.root, operations);
}

/** Replaces Emscripten's terminal, which works in lines of text, by streams of bytes. */
export function redirect(FS: EmscriptenFs, { stdin, stdout, stderr }: Stdio): void {
  let consumed = 0;
  function read(_: Stream, heap: Int8Array, offset: number, length: number): number {
    const count = stdin.copy(slice(heap, offset, length), 0, consumed);
    consumed += count;
    return count;
  }
  const writeTo = (sink: Stdio["stdout"]) => (_: Stream, heap: Int8Array, offset: number, length: number) => {
    if (length > 0) sink(Buffer.from(slice(heap, offset, length)));
    return length;
  };
  for (const [number, stream_ops] of [{ read }, { write: writeTo(stdout) }, { write: writeTo(stderr) }].entries()) {
    Object.assign(FS.streams[number] as Stream, { stream_ops, tty: undefined });
  }
}

function slice(heap: Int8Array, offset: number, length: number): Buffer {
  return Buffer.from(heap.buffer, heap.byteOffset + offset, length);
}

function attributes(found: Status): object {
  const ino = Number(BigInt.asUintN(53, found.ino));
  return { ...found, dev: 1, ino, uid: 0, gid: 0, rdev: 0, blksize: 65536, blocks: Math.ceil(found.size / 512) };
}

function withErrno(FS: EmscriptenFs, operations: Record<string, (...args: never[]) => unknown>): object {
  const wrapped = Object.entries(operations).map(([name, operation]) => [
    name,
    (...args: never[]) => {
      try {
        return operation(...args);
      } catch (error) {
        throw new FS.ErrnoError(ERRNO[(error as { code: keyof typeof ERRNO }).code] ?? ERRNO.EIO);
      }
    },
  ]);
  return Object.fromEntries(wrapped);
}
