// Gives just-bash the call's files, with the programs and devices that a shell expects beside them.
import { constants, fstatSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { toSandboxPath } from "../../../platform/portable.js";
import { fileError } from "./access.js";
import { copyTree, move, removeTree } from "./file-commands.js";
import { type Files, madeUpStatus, type Status } from "./files.js";
import { decode, encode } from "./text.js";

type Encoding = BufferEncoding | { encoding?: BufferEncoding | null };
type Content = string | Uint8Array;

/** just-bash holds each file that it reads, and each command's output, in one string. */
export const MAX_BYTES = 256 * 2 ** 20;
const PROGRAM = /^(?:\/usr)?\/bin\/([^/]+)$/;

export function resolvePath(cwd: string, path: string): string {
  return posix.resolve(cwd, toSandboxPath(path));
}

/** `warn` gets the failures that just-bash would pass over, or report as a missing file. */
export function shellFiles(files: Files, programs: Set<string>, warn: (text: string) => void): object {
  /** just-bash keeps the output of `<(...)` in files. */
  const pipes = new Map<string, Buffer>();

  function stat(path: string, follow: boolean): Status {
    if (path === "/dev/null" || pipes.has(path)) return madeUpStatus(path, constants.S_IFREG | 0o666);
    if (programs.has(PROGRAM.exec(path)?.[1] ?? "")) return madeUpStatus(path, constants.S_IFREG | 0o555);
    if (["/usr/bin", "/dev", "/dev/fd"].includes(path)) return madeUpStatus(path, constants.S_IFDIR | 0o555);
    if (/^\/dev\/(fd\/|std)/.test(path)) throw fileError("ENOENT", path);
    return files.stat(path, follow);
  }

  function read(path: string): Buffer {
    if (path === "/dev/null") return Buffer.alloc(0);
    return (
      pipes.get(path) ??
      files.using(path, "r", (descriptor) => {
        if (fstatSync(descriptor).size <= MAX_BYTES) return readFileSync(descriptor);
        throw files.access.refuse("EFBIG", path);
      })
    );
  }

  function write(path: string, how: "w" | "a", content: Content, encoding?: Encoding): void {
    if (path === "/dev/null") return;
    const bytes = toBytes(content, encodingOf(encoding));
    if (path.startsWith("/dev/fd/")) {
      pipes.set(path, how === "a" ? Buffer.concat([pipes.get(path) ?? Buffer.alloc(0), bytes]) : bytes);
    } else files.using(path, how, (descriptor) => files.write(descriptor, bytes));
  }

  function mkdir(path: string, { recursive = false } = {}): void {
    if (recursive && exists(path) && stat(path, true).isDirectory) return;
    if (recursive) mkdir(posix.dirname(path), { recursive });
    files.mkdir(path);
  }

  function exists(path: string): boolean {
    try {
      return Boolean(stat(path, true));
    } catch {
      return false;
    }
  }

  const operations = {
    exists,
    mkdir,
    stat: (path: string) => stat(path, true),
    lstat: (path: string) => stat(path, false),
    readFile(path: string, encoding?: Encoding) {
      const bytes = read(path);
      return encodingOf(encoding).startsWith("utf") ? decode(bytes) : bytes.toString(encodingOf(encoding));
    },
    readFileBytes: (path: string) => read(path).toString("latin1"),
    readFileBuffer: read,
    writeFile: (path: string, content: Content, encoding?: Encoding) => write(path, "w", content, encoding),
    appendFile: (path: string, content: Content, encoding?: Encoding) => write(path, "a", content, encoding),
    createExclusive(path: string, { mode, directory }: { mode: number; directory?: boolean }) {
      if (directory) files.mkdir(path);
      else files.close(files.open(path, "wx", mode));
    },
    readdir: (path: string) => (path === "/usr/bin" ? [...programs].sort() : files.list(path)),
    readdirWithFileTypes: (path: string) =>
      files.list(path).map((name) => ({ name, ...files.find(`${path}/${name}`, false) })),
    rm(path: string, { recursive = false, force = false } = {}) {
      if (pipes.delete(path) || (force && !files.find(path, false))) return;
      if (recursive) removeTree(files, path);
      else files.remove(path);
    },
    cp: (from: string, to: string) => copyTree(files, from, to, {}),
    mv: (from: string, to: string) => move(files, from, to),
    chmod: (path: string, mode: number) => files.chmod(path, mode),
    symlink: (target: string, path: string) => files.symlink(target, path),
    link: (from: string, to: string) => files.link(from, to),
    readlink: (path: string) => files.readlink(path),
    realpath: (path: string) => files.realpath(path),
    utimes: (path: string, atime: Date, mtime: Date) => files.utimes(path, atime, mtime),
  };

  const promised = Object.entries<(...args: never[]) => unknown>(operations).map(([name, operation]) => [
    name,
    async (...args: never[]) => {
      try {
        return operation(...args);
      } catch (error) {
        const { code = "", message } = error as NodeJS.ErrnoException;
        if (code === "EFBIG") warn(`${args[0]} was not read: this shell reads at most 256 MB of a file. Python can.`);
        else if (["EACCES", "EROFS", "ENOSPC"].includes(code)) warn(message);
        throw error;
      }
    },
  ]);
  return { ...Object.fromEntries(promised), resolvePath, getAllPaths: () => [] };
}

function toBytes(content: Content, encoding: BufferEncoding): Buffer {
  if (typeof content !== "string") return Buffer.from(content);
  return encoding.startsWith("utf") ? encode(content) : Buffer.from(content, encoding);
}

function encodingOf(encoding?: Encoding): BufferEncoding {
  return (typeof encoding === "string" ? encoding : encoding?.encoding) ?? "utf8";
}
