import { createHash, randomUUID } from "node:crypto";
import {
  closeSync,
  constants,
  createWriteStream,
  mkdirSync,
  openSync,
  read,
  readFileSync,
  rmSync,
  statfsSync,
  writeFileSync,
} from "node:fs";
import { chmod, copyFile, readFile, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { renameSync } from "../../base/disk.js";
import { chunksOf } from "./chunks.js";
import { namesIn, onDisk, pacer, statOf } from "./disk.js";

/** Up to this size a file is read in one go. A larger one is streamed, and cloned where the disk can. */
const SMALL_BYTES = 256 * 1024;
/** Over this size, a changed file is stored as its difference from the version before. */
const DIFFERENCE_BYTES = 2 ** 20;
const BLOCK_BYTES = 2 ** 20;
/** What stays free on the home's disk: 1 GB, or a tenth of a disk that is under 10 GB. */
const RESERVE = { bytes: 2 ** 30, share: 0.1 };

/** A piece of some content, and where it is stored. The digest is the chunk's. */
type Part = [blob: string, offset: number, length: number, digest: string];

/** Storing something would leave less than the reserve free. */
export class ReserveError extends Error {
  readonly code = "ENOSPC";

  constructor() {
    super("a copy for undo would leave too little free space");
  }
}

export interface PutOptions {
  /** The hash of the version before, with which it may have much in common. */
  base?: string;
  mayUseReserve?: boolean;
}

/**
 * The content of files, each stored once. A blob holds bytes, and is named by their hash. Content is either one blob,
 * or a list named `HASH.parts` of pieces of blobs. Nothing gets its name until it is complete.
 */
export class Contents {
  constructor(readonly folder: string) {}

  /** Stores a file's content and returns its hash. */
  async put(path: string, size: number, options: PutOptions = {}): Promise<string> {
    const bytes = size <= SMALL_BYTES ? readSmall(path) : undefined;
    const hash = bytes ? hashOfBytes(bytes) : await hashOf(path, size);
    if (this.has(hash, bytes?.length ?? size)) return hash;
    if (options.base && size > DIFFERENCE_BYTES) return withOpen(path, (file) => this.putOpen(file, size, options));
    this.requireRoom(size, options);
    return this.add(async (temp) => {
      if (bytes) {
        writeFileSync(temp, bytes, { mode: 0o600 });
        return hash;
      }
      await clone(path, temp);
      await chmod(temp, 0o600);
      // The file may have been written to meanwhile.
      return hashOf(temp, size);
    });
  }

  /** Stores an open file, which may have been deleted. Of its chunks, only those that `base` lacks are written. */
  async putOpen(file: number, size: number, options: PutOptions = {}): Promise<string> {
    this.requireRoom(size, options);
    const known = new Map((await this.chunksIn(options.base)).map((part) => [part[3], part]));
    const [whole, fresh] = [createHash("sha256"), createHash("sha256")];
    const parts: Part[] = [];
    async function* newBytes(): AsyncGenerator<Buffer> {
      let offset = 0;
      for await (const chunks of chunksOf(blocksOf(file))) {
        for (const { bytes, digest } of chunks) {
          whole.update(bytes);
          parts.push(known.get(digest) ?? ["", offset, bytes.length, digest]);
          if (known.has(digest)) continue;
          fresh.update(bytes);
          offset += bytes.length;
          yield bytes;
        }
      }
    }
    async function* allBytes(): AsyncGenerator<Buffer> {
      for await (const block of blocksOf(file)) {
        fresh.update(block);
        yield block;
      }
    }
    const blob = await this.add(async (temp) => {
      // Flushed, as this may be the only copy.
      await pipeline(known.size > 0 ? newBytes : allBytes, createWriteStream(temp, { mode: 0o600, flush: true }));
      return fresh.digest("hex");
    });
    const hash = known.size > 0 ? whole.digest("hex") : blob;
    if (this.has(hash)) return hash;
    await this.add(async (temp) => {
      const list = parts.map(([stored, ...rest]) => [stored || blob, ...rest]);
      writeFileSync(temp, JSON.stringify(list), { mode: 0o600, flush: true });
      return `${hash}.parts`;
    });
    return hash;
  }

  /** With `size`, a blob of another size counts as damaged. */
  has(hash: string | undefined, size?: number): boolean {
    if (!hash) return false;
    const blob = statOf(join(this.folder, hash));
    if (blob) return blob.size === (size ?? blob.size);
    return this.namesOf(hash).every((name) => statOf(join(this.folder, name)));
  }

  /** Writes stored content to a new file, and makes sure that it is what was stored. */
  async copyTo(hash: string | undefined, path: string): Promise<void> {
    if (hash && this.has(hash)) {
      const parts = this.partsOf(hash);
      if (parts) await pipeline(this.bytesOf(parts), createWriteStream(onDisk(path), { flags: "wx", mode: 0o600 }));
      else await clone(join(this.folder, hash), path);
      if ((await hashOf(path, statOf(path)?.size ?? 0)) === hash) return;
      await rm(onDisk(path));
    }
    throw new Error("its stored copy is missing or damaged");
  }

  /** For content of up to a megabyte, which is always one blob. */
  read(hash: string): Promise<Buffer> {
    return readFile(join(this.folder, hash));
  }

  /** The files in the store that hold this content. */
  namesOf(hash: string): string[] {
    const parts = this.partsOf(hash);
    return parts ? [`${hash}.parts`, ...new Set(parts.map(([blob]) => blob))] : [hash];
  }

  names(): string[] {
    return statOf(this.folder) ? namesIn(this.folder) : [];
  }

  /** Deletes every file but these, including temporary files of killed processes. Nobody may be storing meanwhile. */
  async retain(names: Set<string>): Promise<void> {
    const pace = pacer();
    for (const name of this.names()) {
      if (!names.has(name)) rmSync(join(this.folder, name), { force: true });
      await pace();
    }
  }

  /** How many more bytes can be stored. */
  room({ mayUseReserve }: PutOptions = {}): number {
    const { bavail, blocks, bsize } = statfsSync(dirname(this.folder));
    return bavail * bsize - (mayUseReserve ? 0 : Math.min(RESERVE.bytes, blocks * bsize * RESERVE.share));
  }

  private requireRoom(size: number, options: PutOptions): void {
    if (size > this.room(options)) throw new ReserveError();
  }

  /** Undefined for content that is one blob, or is not stored. */
  private partsOf(hash: string): Part[] | undefined {
    const path = join(this.folder, `${hash}.parts`);
    return statOf(path) && !statOf(join(this.folder, hash)) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
  }

  private async chunksIn(hash: string | undefined): Promise<Part[]> {
    if (!hash || !this.has(hash)) return [];
    return (
      this.partsOf(hash) ??
      withOpen(join(this.folder, hash), async (file) => {
        const parts: Part[] = [];
        let offset = 0;
        for await (const chunks of chunksOf(blocksOf(file))) {
          for (const { bytes, digest } of chunks) {
            parts.push([hash, offset, bytes.length, digest]);
            offset += bytes.length;
          }
        }
        return parts;
      })
    );
  }

  private async *bytesOf(parts: Part[]): AsyncGenerator<Buffer> {
    for (const [blob, offset, length] of parts) {
      yield await withOpen(join(this.folder, blob), (file) => readAt(file, offset, length));
    }
  }

  /** `write` fills a temporary file, and returns the name that it is to have. */
  private async add(write: (temp: string) => Promise<string>): Promise<string> {
    const temp = join(this.folder, `${randomUUID()}.tmp`);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    try {
      const name = await write(temp);
      renameSync(temp, join(this.folder, name));
      return name;
    } catch (error) {
      rmSync(temp, { force: true });
      throw error;
    }
  }
}

export function clone(from: string, to: string): Promise<void> {
  return copyFile(onDisk(from), onDisk(to), constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
}

/** A link or a pipe may have taken the file's place since it was listed. */
export function openToRead(path: string): number {
  return openSync(onDisk(path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
}

export async function hashOf(path: string, size: number): Promise<string> {
  if (size <= SMALL_BYTES) return hashOfBytes(readSmall(path));
  return withOpen(path, async (file) => {
    const hash = createHash("sha256");
    for await (const block of blocksOf(file)) hash.update(block);
    return hash.digest("hex");
  });
}

/** The hashes that stored JSON refers to. */
export function hashesIn(json: string): string[] {
  return json.match(/(?<=")[0-9a-f]{64}(?=")/g) ?? [];
}

function hashOfBytes(bytes: Buffer): string {
  return createHash("sha256").update(bytes).digest("hex");
}

function readSmall(path: string): Buffer {
  const file = openToRead(path);
  try {
    return readFileSync(file);
  } finally {
    closeSync(file);
  }
}

async function withOpen<T>(path: string, use: (file: number) => Promise<T>): Promise<T> {
  const file = openToRead(path);
  return use(file).finally(() => closeSync(file));
}

async function readAt(file: number, offset: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await promisify(read)(file, Buffer.allocUnsafe(length), 0, length, offset);
  return buffer.subarray(0, bytesRead);
}

/** Unlike a stream, this never closes the file, which is the caller's. */
async function* blocksOf(file: number): AsyncGenerator<Buffer> {
  for (let offset = 0; ; ) {
    const block = await readAt(file, offset, BLOCK_BYTES);
    if (block.length === 0) return;
    offset += block.length;
    yield block;
  }
}
