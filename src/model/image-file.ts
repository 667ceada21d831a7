import { readFile, stat } from "node:fs/promises";
import type { Say } from "../base/text.js";

const LARGEST_MB = 50;
/** Encoded, this stays under the 10 MB that providers commonly take. */
export const SENDABLE_BYTES = 7 * 2 ** 20;
export const IMAGES_PER_MESSAGE = 10;

/** By their first bytes: providers refuse a file whose stated type is wrong, and extensions often are. */
const formats = { png: /^\x89PNG/, jpeg: /^\xff\xd8\xff/, gif: /^GIF8/, webp: /^RIFF.{4}WEBP/s };
const HEIC = /^.{4}ftyp(hei[cx]|mif1)/s;

/** An image, or why the file is not one. */
export type ImageFile = { type: string; bytes: Buffer } | { fault: string };

/** The media type of the image that begins with these bytes, if it is of a kind that models take. */
export function imageTypeOf(bytes: Buffer): string | undefined {
  const [format] = Object.entries(formats).find(([, start]) => start.test(bytes.toString("latin1", 0, 12))) ?? [];
  return format && `image/${format}`;
}

/** The image as it is stored, which may be too large to send. */
export async function readImage(path: string, say: Say): Promise<ImageFile> {
  const unreadable = { fault: say("the file is missing or cannot be read", "文件不存在或无法读取") };
  const found = await stat(path).catch(() => undefined);
  if (!found?.isFile()) return unreadable;
  if (found.size > LARGEST_MB * 2 ** 20) {
    return { fault: say(`it is over ${LARGEST_MB} MB; make a smaller copy`, `超过了 ${LARGEST_MB} MB，请先缩小`) };
  }
  const bytes = await readFile(path).catch(() => undefined);
  if (!bytes) return unreadable;
  const type = imageTypeOf(bytes);
  if (type) return { type, bytes };
  if (HEIC.test(bytes.toString("latin1", 0, 12))) {
    return {
      fault: say("it is a HEIC photo; export it as JPEG in Photos", "这是 HEIC 照片，请先在“照片”中导出为 JPEG"),
    };
  }
  return { fault: say("it is not a PNG, JPEG, GIF or WebP image", "不是 PNG、JPEG、GIF 或 WebP 图片") };
}
