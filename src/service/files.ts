import { statSync } from "node:fs";
import { open, readdir, rm, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import type { Readable } from "node:stream";
import { ensureFolder } from "../base/disk.js";
import { UsageError } from "../base/errors.js";
import { say } from "../base/language.js";
import { readImage } from "../model/image-file.js";
import { pacer } from "../store/snapshots/disk.js";
import { createBoundary, realPath } from "../tools/boundary.js";
import { type Access, NotFoundError, TooLargeError } from "./access.js";
import { type DocumentPreview, pageOf, previewOf } from "./document-preview.js";
import { makeFolder, removeEntry, renameEntry } from "./file-changes.js";
import { foldersOf, outsideError, ownerOf, type Place } from "./places.js";

export const UPLOAD_BYTES = 100e6;
const MOST_ENTRIES = 20_000;

export interface FileEntry {
  name: string;
  kind: "file" | "folder";
  size: number;
  /** ISO 8601. */
  modifiedAt: string;
}

type Bytes = AsyncIterable<Uint8Array> | Uint8Array[];

/** The user's files. A front end reaches only what the agent's file tools would reach without asking. */
export interface FileService {
  list(place: Place): Promise<FileEntry[]>;
  read(place: Place): Promise<Readable>;
  image(place: Place): Promise<{ type: string; bytes: Buffer }>;
  /** Saves a new file, whole or not at all, and returns its real path. Where there is one, it fails with `EEXIST`. */
  upload(place: Place, bytes: Bytes, signal: AbortSignal): Promise<string>;
  /** The text and tables of a PDF, Word, Excel or PowerPoint file. */
  preview(place: Place, signal: AbortSignal): Promise<DocumentPreview>;
  /** A JPEG of a PDF's page, counted from 1. */
  page(place: Place, page: number, signal: AbortSignal): Promise<Buffer>;
  makeFolder(folder: Place, name: string, signal: AbortSignal): Promise<void>;
  /** Gives a file or folder another name in the same folder. */
  rename(place: Place, name: string, signal: AbortSignal): Promise<void>;
  /** Moves it to the trash or, if it is not the operator's own, to the path `kept`. */
  remove(place: Place, signal: AbortSignal): Promise<{ kept?: string }>;
}

/** `secrets` are kept from the program that moves files to the trash. */
export function fileService(access: Access, secrets: string[]): FileService {
  const { store, say } = access.runner;

  /** Other pages then show the change. It is made by then, so a failure to tell them is no error. */
  async function announcing<Result>({ thread }: Place, change: () => Promise<Result>): Promise<Result> {
    const owner = await ownerOf(access, thread);
    const result = await change();
    await store.threads.announceTo(owner).catch(() => {});
    return result;
  }

  return {
    async list({ thread, path }) {
      const folder = await locate(access, thread, path, "mayRead");
      const names = await readdir(folder);
      if (names.length > MOST_ENTRIES) {
        throw new TooLargeError(
          say(
            `The folder has over ${MOST_ENTRIES} entries, too many to list.`,
            `文件夹中超过 ${MOST_ENTRIES} 项，无法列出。`,
          ),
        );
      }
      const [entries, pace] = [[] as FileEntry[], pacer()];
      for (const name of names) {
        entries.push(...entryOf(folder, name));
        await pace();
      }
      return entries;
    },

    read: async (place) => (await open(await fileAt(access, place))).createReadStream(),
    preview: async (place, signal) => previewOf(access, await fileAt(access, place), signal),
    page: async (place, page, signal) => pageOf(access, await fileAt(access, place), page, signal),
    makeFolder: (folder, name, signal) => announcing(folder, () => makeFolder(access, folder, name, signal)),
    rename: (place, name, signal) => announcing(place, () => renameEntry(access, place, name, signal)),
    remove: (place, signal) => announcing(place, () => removeEntry(access, place, secrets, signal)),

    async image(place) {
      const image = await readImage(await imageAt(access, place), say);
      if ("fault" in image) throw new NotFoundError(image.fault);
      return image;
    },

    async upload({ thread, path }, bytes, signal) {
      const file = await locate(access, thread, path, "mayWrite");
      // A file that arrived during a call would count as that call's, and be undone with it.
      const release = await store.snapshots.lock({ folders: [], paths: [file] }, "upload", { signal });
      await announcing({ thread, path }, () => save(file, bytes)).finally(release);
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
  const { store, say } = access.runner;
  const folders = await foldersOf(access, thread);
  const real = await realPath(resolve(folders[0], path));
  const boundary = createBoundary({ home: store.home, skillFolders: () => [] });
  if (boundary[may](real, { thread: thread || undefined, folders })) return real;
  throw outsideError(path, say);
}

async function fileAt(access: Access, { thread, path }: Place): Promise<string> {
  const file = await locate(access, thread, path, "mayRead");
  if ((await stat(file)).isFile()) return file;
  throw new UsageError(access.runner.say(`${path} is not a file.`, `${path} 不是文件。`));
}

/** A fork's earlier messages name images that are stored with the thread that it came from. */
function imageAt(access: Access, { thread, path }: Place): Promise<string> {
  return locate(access, thread, path, "mayRead").catch(async (error) => {
    const parent = thread && (await access.thread(thread)).parent;
    if (!parent) throw error;
    return imageAt(access, { thread: parent, path });
  });
}

/** Synchronous, which for thousands of entries is several times faster. */
function entryOf(folder: string, name: string): FileEntry[] {
  try {
    const stats = statSync(join(folder, name));
    return [
      { name, kind: stats.isDirectory() ? "folder" : "file", size: stats.size, modifiedAt: stats.mtime.toISOString() },
    ];
  } catch {
    return [];
  }
}

async function save(path: string, bytes: Bytes): Promise<void> {
  await ensureFolder(dirname(path));
  const file = await open(path, "wx");
  try {
    let size = 0;
    for await (const chunk of bytes) {
      size += chunk.length;
      if (size > UPLOAD_BYTES)
        throw new TooLargeError(
          say(`An upload has at most ${UPLOAD_BYTES / 1e6} MB.`, `上传的文件最大 ${UPLOAD_BYTES / 1e6} MB。`),
        );
      await file.appendFile(chunk);
    }
    await file.close();
  } catch (error) {
    await file.close();
    await rm(path);
    throw error;
  }
}
