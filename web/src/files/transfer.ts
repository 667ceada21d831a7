import { request } from "../api.js";
import { say } from "../say.js";
import { nameOf } from "./paths.js";

const UPLOAD_BYTES = 100e6;

const IMAGE_TYPES = new Map(
  Object.entries({ png: "png", jpg: "jpeg", jpeg: "jpeg", gif: "gif", webp: "webp", avif: "avif", svg: "svg+xml" }),
);

export function imageType(path: string): string | undefined {
  const type = IMAGE_TYPES.get(path.split(".").at(-1)?.toLowerCase() ?? "");
  return type && `image/${type}`;
}

export async function readFile(thread: string | undefined, path: string, signal?: AbortSignal): Promise<Blob> {
  return (await request("GET /api/file", { query: { thread, path }, signal })).blob();
}

/** At most the first `limit` bytes. The rest is never fetched. */
export async function readStart(
  thread: string | undefined,
  path: string,
  limit: number,
  signal: AbortSignal,
): Promise<Uint8Array> {
  const reader = (await request("GET /api/file", { query: { thread, path }, signal })).body?.getReader();
  const bytes = new Uint8Array(limit);
  let size = 0;
  while (size < limit) {
    const chunk = (await reader?.read())?.value?.subarray(0, limit - size);
    if (!chunk) break;
    bytes.set(chunk, size);
    size += chunk.length;
  }
  await reader?.cancel();
  return bytes.slice(0, size);
}

export async function upload(thread: string | undefined, path: string, file: File): Promise<void> {
  if (file.size > UPLOAD_BYTES) throw new Error(say(`${file.name} is over 100 MB.`, `${file.name} 超过了 100 MB。`));
  await request("PUT /api/file", { query: { thread, path }, file });
}

/** A plain link could not send the token. */
export async function download(thread: string | undefined, path: string): Promise<void> {
  const href = URL.createObjectURL(await readFile(thread, path));
  Object.assign(document.createElement("a"), { href, download: nameOf(path) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Unlike a blob's address, this has no origin, so an SVG that is opened in a tab cannot read the token. */
export function dataUrl(blob: Blob, type: string = blob.type): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(new Blob([blob], { type }));
  });
}
