import { open } from "node:fs/promises";
import { basename } from "node:path";
import { imageTypeOf } from "../../model/image-file.js";

/** A document cannot be read. The message tells the model the cause and the next step. */
export class DocumentError extends Error {}

/** Today's Office files are zips. Those before 2007, and all encrypted ones, are compound files. */
export type DocumentKind = "pdf" | "zip" | "compound";
export type FileKind = DocumentKind | "image" | "lock";

const HEAD_BYTES = 1024;
/** The file that Office keeps beside an open document holds only a user's name. */
const LOCK_BYTES = 512;

/** By its first bytes, because downloads often have no extension or the wrong one. Text has no kind. */
export async function kindOf(path: string): Promise<FileKind | undefined> {
  const file = await open(path);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(HEAD_BYTES)).finally(() => file.close());
  const head = buffer.toString("latin1", 0, bytesRead);
  // PDF viewers accept a little junk before the signature.
  if (head.startsWith("%PDF-") || (/\.pdf$/i.test(path) && /%PDF-\d/.test(head))) return "pdf";
  if (head.startsWith("PK\x03\x04") || head.startsWith("PK\x05\x06")) return "zip";
  if (head.startsWith("\xd0\xcf\x11\xe0")) return "compound";
  if (imageTypeOf(buffer) && head.includes("\0")) return "image";
  return basename(path).startsWith("~$") && bytesRead < LOCK_BYTES && head.includes("\0") ? "lock" : undefined;
}

export function isDocument(kind: FileKind | undefined): kind is DocumentKind {
  return kind === "pdf" || kind === "zip" || kind === "compound";
}

/** The line that stands for a PDF page whose content is a picture. */
export function scanLine(page: number): string {
  return `[Page ${page} is a scan or a picture, with little or no text.]`;
}

export function scannedPageOf(line: string): number | undefined {
  const page = Number(/^\[Page (\d+) /.exec(line)?.[1]);
  return page && line === scanLine(page) ? page : undefined;
}
