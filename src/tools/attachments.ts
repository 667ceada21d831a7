import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { IMAGES_PER_MESSAGE } from "../model/image-file.js";

const MAX_FILES = 50;
/** A tool never chooses a file's name, nor an extension that would run. */
const EXTENSIONS = new Map(
  Object.entries({
    "image/png": "png",
    "image/jpeg": "jpg",
    "image/gif": "gif",
    "image/webp": "webp",
    "audio/mpeg": "mp3",
    "audio/wav": "wav",
    "application/pdf": "pdf",
    "text/plain": "txt",
  }),
);

/** Saves what is not text in one result of someone else's tool as files, so that no checkpoint holds it. */
export class Attachments {
  /** The paths of the images that the model is to see. */
  images?: string[];
  #count = 0;

  constructor(private readonly folder: string) {}

  /** Returns the line that stands for it in the result's text. */
  async save(data: string | Uint8Array, type = "application/octet-stream"): Promise<string> {
    if (++this.#count > MAX_FILES) return `[${type}, not saved: a result keeps ${MAX_FILES} files]`;
    const path = join(this.folder, `${randomUUID().slice(0, 8)}.${EXTENSIONS.get(type) ?? "bin"}`);
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await writeFile(path, data, "base64");
    if (type.startsWith("image/")) this.images = [...(this.images ?? []), path].slice(0, IMAGES_PER_MESSAGE);
    return `[${type} saved as ${path}]`;
  }
}
