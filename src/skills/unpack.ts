// A downloaded skill's files. They are read into memory, and no name is used as a path before it is checked.
import { isUtf8 } from "node:buffer";
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { TextDecoder } from "@exodus/bytes/encoding.js";
import tar from "tar-stream";
import yauzl from "yauzl";
import { codeOf, messageOf, UsageError } from "../base/errors.js";
import { cut, type Say, visible } from "../base/text.js";
import { type Content, DEVICE, MAX_BYTES, MAX_ENTRIES, tooLarge } from "./contents.js";

/** Room for each file's headers and padding. */
const MAX_TAR_BYTES = MAX_BYTES + MAX_ENTRIES * 2048;
/** What macOS adds to an archive. */
const RESOURCE_FORK = /(^|\/)(__MACOSX\/|\._)/;
const [FILE_TYPE, LINK] = [0o170000, 0o120000];

/** Gathers files, within a skill's limits. */
export class Collector {
  readonly #files: Content[] = [];
  #size = 0;

  constructor(private readonly say: Say) {}

  /** Throws unless that many more files and bytes fit. */
  checkRoom(files: number, bytes: number): void {
    if (this.#files.length + files > MAX_ENTRIES || this.#size + bytes > MAX_BYTES) throw tooLarge(this.say);
  }

  checkPath(path: string): void {
    if (path.split("/").some((part) => /^[. ]*$/.test(part))) this.refuse(path);
  }

  add(written: string, bytes: Buffer, mode = 0): void {
    const path = written.replaceAll("\\", "/").replace(/^(\.\/)+/, "");
    this.checkPath(path);
    this.checkRoom(1, bytes.length);
    this.#size += bytes.length;
    this.#files.push({ path, bytes, executable: (mode & 0o100) !== 0 });
  }

  /** Without the one folder that may be around them all, whose name may have a colon. */
  contents(): Content[] {
    const files = this.#files.filter(({ path }) => !RESOURCE_FORK.test(path));
    const top = /^[^/]+\//.exec(files[0]?.path ?? "")?.[0] ?? "";
    const start = files.every(({ path }) => path.startsWith(top)) ? top.length : 0;
    const seen = new Set<string>();
    return files.map((file) => {
      const path = file.path.slice(start);
      const key = path.toLowerCase();
      // On Windows these name a drive, a stream or a device, and letter case tells no two files apart.
      if (/[:\p{Cc}]/u.test(path) || key.split("/").some((part) => DEVICE.test(part)) || seen.has(key))
        this.refuse(path);
      seen.add(key);
      return { ...file, path };
    });
  }

  refuse(path: string): never {
    const shown = visible(cut(path, 0, 200));
    throw new UsageError(
      this.say(
        `Refused: ${shown} is not an ordinary file with a safe name inside the skill.`,
        `已拒绝：${shown} 不是技能内名称安全的普通文件。`,
      ),
    );
  }
}

/** Adds the files of a zip or a gzipped tar. */
export async function unpack(archive: Buffer, files: Collector, say: Say): Promise<void> {
  try {
    await (archive.toString("latin1", 0, 2) === "PK" ? unzip : untar)(archive, files);
  } catch (error) {
    if (error instanceof UsageError) throw error;
    if (codeOf(error) === "ERR_BUFFER_TOO_LARGE") throw tooLarge(say);
    const why = messageOf(error);
    throw new UsageError(
      say(`It is not a sound .zip or .tar.gz (${why}).`, `不是完好的 .zip 或 .tar.gz 文件（${why}）。`),
    );
  }
}

async function unzip(archive: Buffer, files: Collector): Promise<void> {
  const zip = await yauzl.fromBufferPromise(archive, { decodeStrings: false });
  files.checkRoom(zip.entryCount, 0);
  for await (const entry of zip.eachEntry()) {
    // Chinese Windows writes names in GBK.
    const path = new TextDecoder(isUtf8(entry.fileNameRaw) ? "utf-8" : "gbk").decode(entry.fileNameRaw);
    const mode = entry.externalFileAttributes >>> 16;
    if (/[\\/]$/.test(path)) continue;
    if ((mode & FILE_TYPE) === LINK) files.refuse(path);
    // The stream fails as soon as an entry outgrows the size that it declares.
    files.checkRoom(1, entry.uncompressedSize);
    files.add(path, await buffer(await zip.openReadStreamPromise(entry)), mode);
  }
}

async function untar(archive: Buffer, files: Collector): Promise<void> {
  const whole = await promisify(gunzip)(archive, { maxOutputLength: MAX_TAR_BYTES });
  async function take({ name, type, mode }: tar.Headers, content: Readable): Promise<void> {
    if (type !== "file" && type !== "directory") files.refuse(name);
    const bytes = await buffer(content);
    if (type === "file") files.add(name, bytes, mode);
  }
  await new Promise((resolve, reject) => {
    const reader = tar.extract().on("finish", resolve).on("error", reject);
    reader.on("entry", (header, content, next) => take(header, content).then(() => next(), reject));
    reader.end(whole);
  });
}
