import { mkdir, open, readdir, rm, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import type { Readable } from "node:stream";
import { UsageError } from "../base/errors.js";
import { readImage } from "../model/image-file.js";
import { createBoundary, realPath } from "../tools/boundary.js";
import { type Access, ForbiddenError, NotFoundError, TooLargeError } from "./access.js";

export const UPLOAD_BYTES = 100e6;
const MOST_ENTRIES = 20_000;

export interface FileEntry {
  name: string;
  kind: "file" | "folder";
  size: number;
  /** ISO 8601. */
  modifiedAt: string;
}

/** A path in a thread's folders or, without a thread, in the caller's workspace. */
interface Place {
  thread?: string;
  path: string;
}

type Bytes = AsyncIterable<Uint8Array> | Uint8Array[];

/** The user's files. A front end reaches only what the agent's file tools would reach without asking. */
export interface FileService {
  list(place: Place): Promise<FileEntry[]>;
  read(place: Place): Promise<Readable>;
  image(place: Place): Promise<{ type: string; bytes: Buffer }>;
  /** Saves a new file, whole or not at all, and returns its real path. Where there is one, it fails with `EEXIST`. */
  upload(place: Place, bytes: Bytes, signal: AbortSignal): Promise<string>;
}

export function fileService(access: Access): FileService {
  const { store, say } = access.runner;
  return {
    async list({ thread, path }) {
      const folder = await locate(access, thread, path, "mayRead");
      const names = await readdir(folder);
      if (names.length > MOST_ENTRIES) {
        throw new TooLargeError(`The folder has over ${MOST_ENTRIES} entries, too many to list.`);
      }
      return (await Promise.all(names.map((name) => entryOf(folder, name)))).flat();
    },

    async read({ thread, path }) {
      const file = await locate(access, thread, path, "mayRead");
      if (!(await stat(file)).isFile()) throw new UsageError(`${path} is not a file.`);
      return (await open(file)).createReadStream();
    },

    async image({ thread, path }) {
      const image = await readImage(await locate(access, thread, path, "mayRead"), say);
      if ("fault" in image) throw new NotFoundError(image.fault);
      return image;
    },

    async upload({ thread, path }, bytes, signal) {
      const file = await locate(access, thread, path, "mayWrite");
      // A file that arrived during a call would count as that call's, and be undone with it.
      const release = await store.snapshots.lock({ folders: [], paths: [file] }, "upload", { signal });
      await save(file, bytes).finally(release);
      return file;
    },
  };
}

/** The real path, if the caller may reach it. */
export async function locate(
  access: Access,
  thread: string | undefined,
  path: string,
  may: "mayRead" | "mayWrite",
): Promise<string> {
  access.require("person");
  const { store, say } = access.runner;
  const { workspace, folders } = thread ? await access.thread(thread) : { workspace: access.workspace, folders: [] };
  const real = await realPath(resolve(workspace, path));
  const boundary = createBoundary({ home: store.home, skillFolders: () => [] });
  if (boundary[may](real, { thread: thread || undefined, folders: [workspace, ...folders] })) return real;
  throw new ForbiddenError(
    say(
      `${path} is outside the workspace, or is a file that grants rights.`,
      `${path} 不在工作文件夹内，或者是用于授权的文件。`,
    ),
  );
}

async function entryOf(folder: string, name: string): Promise<FileEntry | []> {
  const stats = await stat(join(folder, name)).catch(() => undefined);
  if (!stats) return [];
  const kind = stats.isDirectory() ? "folder" : "file";
  return { name, kind, size: stats.size, modifiedAt: stats.mtime.toISOString() };
}

async function save(path: string, bytes: Bytes): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  const file = await open(path, "wx");
  try {
    let size = 0;
    for await (const chunk of bytes) {
      size += chunk.length;
      if (size > UPLOAD_BYTES) throw new TooLargeError(`An upload has at most ${UPLOAD_BYTES / 1e6} MB.`);
      await file.appendFile(chunk);
    }
    await file.close();
  } catch (error) {
    await file.close();
    await rm(path);
    throw error;
  }
}
