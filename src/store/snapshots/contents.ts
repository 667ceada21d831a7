import { createHash, randomUUID } from "node:crypto";
import { closeSync, constants, mkdirSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { chmod, copyFile, open, readdir, readFile, rm, statfs } from "node:fs/promises";
import { dirname, join } from "node:path";
import { onDisk, statOf } from "./disk.js";

/** Up to this size a file is read in one go. A larger one is streamed, and cloned where the disk can. */
const SMALL_BYTES = 256 * 1024;
/** A link or a pipe may have taken the file's place since it was listed. */
const READ = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/** The content of files, each stored once, under its hash. */
export class Contents {
  constructor(readonly folder: string) {}

  /** Stores a file's content and returns its hash. The copy gets that name only once it is complete. */
  async put(path: string, size: number): Promise<string> {
    if (size <= SMALL_BYTES) {
      const bytes = readSmall(path);
      const hash = hashOfBytes(bytes);
      if (this.has(hash, bytes.length)) return hash;
      return this.add(async (temp) => {
        writeFileSync(temp, bytes, { mode: 0o600 });
        return hash;
      });
    }
    const hash = await hashOf(path, size);
    if (this.has(hash, size)) return hash;
    return this.add(async (temp) => {
      await clone(path, temp);
      await chmod(temp, 0o600);
      // The file may have been written to meanwhile.
      return hashOf(temp, size);
    });
  }

  /** Writes stored content to a new file, and makes sure that it is what was stored. */
  async copyTo(hash: string | undefined, path: string): Promise<void> {
    const stored = hash && statOf(join(this.folder, hash));
    if (stored) {
      await clone(join(this.folder, hash), path);
      if ((await hashOf(path, stored.size)) === hash) return;
      await rm(onDisk(path));
    }
    throw new Error("its stored copy is missing or damaged");
  }

  read(hash: string): Promise<Buffer> {
    return readFile(join(this.folder, hash));
  }

  async freeBytes(): Promise<number> {
    const { bavail, bsize } = await statfs(dirname(this.folder));
    return bavail * bsize;
  }

  /** Deletes all but `hashes`, including temporary files of killed processes. Nobody may be storing meanwhile. */
  async retain(hashes: Set<string>): Promise<void> {
    for (const name of statOf(this.folder) ? await readdir(this.folder) : []) {
      if (!hashes.has(name)) await rm(join(this.folder, name), { force: true });
    }
  }

  private has(hash: string, size: number): boolean {
    return statOf(join(this.folder, hash))?.size === size;
  }

  private async add(write: (temp: string) => Promise<string>): Promise<string> {
    const temp = join(this.folder, `${randomUUID()}.tmp`);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    try {
      const hash = await write(temp);
      renameSync(temp, join(this.folder, hash));
      return hash;
    } catch (error) {
      rmSync(temp, { force: true });
      throw error;
    }
  }
}

export function clone(from: string, to: string): Promise<void> {
  return copyFile(onDisk(from), onDisk(to), constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
}

export async function hashOf(path: string, size: number): Promise<string> {
  if (size <= SMALL_BYTES) return hashOfBytes(readSmall(path));
  const hash = createHash("sha256");
  const file = await open(onDisk(path), READ);
  for await (const chunk of file.createReadStream({ highWaterMark: 1 << 20 })) hash.update(chunk);
  return hash.digest("hex");
}

/** The hashes that stored JSON refers to. */
export function hashesIn(json: string): string[] {
  return json.match(/(?<=")[0-9a-f]{64}(?=")/g) ?? [];
}

function hashOfBytes(bytes: Buffer): string {
  return createHash("sha256").update(bytes).digest("hex");
}

function readSmall(path: string): Buffer {
  const file = openSync(onDisk(path), READ);
  try {
    return readFileSync(file);
  } finally {
    closeSync(file);
  }
}
