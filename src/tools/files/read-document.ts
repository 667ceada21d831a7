import { Attachments } from "../attachments.js";
import type { BuiltinContext, BuiltinResult } from "../builtin.js";
import { oneLine } from "../clip.js";
import type { DocumentCache } from "../documents/cache.js";
import { withConverter } from "../documents/converter.js";
import { fitImage } from "../documents/index.js";
import { type DocumentKind, scannedPageOf } from "../documents/kind.js";
import { fillPage, type Line, linesIn, offsetOf, PAGE_LENGTH } from "./page.js";

/** A request keeps at least five images from tools, so none of these is dropped before the model has seen it. */
const SCANS_PER_RESULT = 4;
const HEADING_LENGTH = 130;
const IF_UNSEEN =
  "If you cannot see images, read the text by OCR: call python with rapidocr-onnxruntime, or shell with tesseract.";

export async function readImageFile(path: string, { outputFolder, signal }: BuiltinContext): Promise<BuiltinResult> {
  const image = await fitImage(path, (english) => english, signal);
  if ("fault" in image) throw new Error(`Cannot show ${path}: ${image.fault}.`);
  // The thread keeps a copy, so that it goes on showing what the model saw when the file has changed.
  const attachments = new Attachments(outputFolder);
  await attachments.save(image.bytes, image.type);
  return { text: `[The file is an image. ${IF_UNSEEN}]`, images: attachments.images };
}

/** One page of a document's Markdown, with pictures of the scanned pages in it. */
export function readDocument(
  cache: DocumentCache,
  { path, kind, offset, limit }: { path: string; kind: DocumentKind; offset: number; limit: number },
  { owner, outputFolder, signal }: BuiltinContext,
): Promise<BuiltinResult> {
  return withConverter(signal, async (converter) => {
    // Often the start is all that is wanted. Any later page converts the whole file, once.
    const enough = offset <= 1 ? 2 * PAGE_LENGTH : undefined;
    const markdown = await cache.markdown(converter, owner, { path, kind, enough });
    const scansIn = (lines: string[]): number[] =>
      kind === "pdf" ? lines.flatMap((line) => scannedPageOf(line) ?? []) : [];
    const isFull = (lines: string[]): boolean => lines.length >= limit || scansIn(lines).length >= SCANS_PER_RESULT;
    const { page, last, next } = await fillPage(linesIn(markdown), offset, isFull);
    if (!last) return { text: "[The document has no text.]" };
    if (page.lines.length === 0) throw new Error(`offset is past the end: the document has ${last.number} lines.`);

    const notes = offset > 1 ? await placeOf(linesIn(markdown), offset) : [];
    const attachments = new Attachments(outputFolder);
    const scans = scansIn(page.lines);
    if (scans.length > 0) {
      for (const image of await converter.run("render", { path, pages: scans }))
        await attachments.save(image, "image/jpeg");
      notes.push(`The images are pages ${scans.join(", ")}. ${IF_UNSEEN}`);
    }
    if (next)
      notes.push(`Stopped at line ${last.number}. Continue with offset=${offsetOf(next)}, or use search_files.`);
    return { text: page.text(...notes), images: attachments.images };
  });
}

/** A later page makes no sense without its heading, and the first rows of the table that it begins in. */
async function placeOf(batches: AsyncIterable<Line[]>, offset: number): Promise<string[]> {
  let heading: string[] = [];
  let rows: string[] = [];
  for await (const batch of batches) {
    for (const { number, text } of batch) {
      if (text.startsWith("#")) heading = number < offset ? [text] : [];
      if (!text.startsWith("|")) rows = [];
      if (number >= offset) {
        const place = [...heading, ...rows].map((line) => oneLine(line, HEADING_LENGTH));
        return place.length > 0 ? [`This part comes under:\n${place.join("\n")}`] : [];
      }
      if (text.startsWith("| ") && rows.length < 3) rows.push(text);
    }
  }
  return [];
}
