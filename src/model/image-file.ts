import { readFile, stat } from "node:fs/promises";
import type { Say } from "../base/text.js";

/** Encoded, this stays under the 10 MB that providers commonly take. */
const LARGEST_MB = 7;
export const IMAGES_PER_MESSAGE = 10;

/** By their first bytes: providers refuse a file whose stated type is wrong, and extensions often are. */
const formats = { png: /^\x89PNG/, jpeg: /^\xff\xd8\xff/, gif: /^GIF8/, webp: /^RIFF.{4}WEBP/s };

/** An image that a model can be sent, or why the file is not one. */
export async function readImage(path: string, say: Say): Promise<{ type: string; bytes: Buffer } | { fault: string }> {
  const unreadable = { fault: say("the file is missing or cannot be read", "文件不存在或无法读取") };
  const found = await stat(path).catch(() => undefined);
  if (!found?.isFile()) return unreadable;
  if (found.size > LARGEST_MB * 2 ** 20) {
    return { fault: say(`it is over ${LARGEST_MB} MB; make a smaller copy`, `超过了 ${LARGEST_MB} MB，请先缩小`) };
  }
  const bytes = await readFile(path).catch(() => undefined);
  if (!bytes) return unreadable;
  const [format] = Object.entries(formats).find(([, start]) => start.test(bytes.toString("latin1", 0, 12))) ?? [];
  if (format) return { type: `image/${format}`, bytes };
  return { fault: say("it is not a PNG, JPEG, GIF or WebP image", "不是 PNG、JPEG、GIF 或 WebP 图片") };
}
