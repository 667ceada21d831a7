import { open } from "node:fs/promises";
import { StringDecoder } from "node:string_decoder";
import { RESULT_LIMIT } from "../clip.js";
import { decoderFor, splitLines } from "./encoding.js";

/** The most characters of content in one result. The rest is room for notes, so that no result is clipped. */
export const PAGE_LENGTH = RESULT_LIMIT - 1000;
const CHUNK_BYTES = 64 * 1024;
/** Leaves room on a page for the line break. */
const PART_LENGTH = PAGE_LENGTH - 1;

/** Collects lines for as long as they fit in one result. */
export class Page {
  readonly lines: string[] = [];
  #length = 0;

  /** False once the page is full. */
  add(line: string): boolean {
    this.#length += line.length + 1;
    if (this.#length > PAGE_LENGTH) return false;
    this.lines.push(line);
    return true;
  }

  text(...notes: string[]): string {
    return [...this.lines, ...notes.map((note) => `[${note}]`)].join("\n");
  }
}

export function formatSize(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** A line without its ending. One that is longer than a page comes in parts, counted from 0. */
export interface Line {
  number: number;
  part: number;
  text: string;
}

interface Options {
  encoding?: string;
  /** Throw on bytes that the encoding does not allow, instead of giving U+FFFD. */
  fatal: boolean;
  signal: AbortSignal;
}

/** An ordinary file's lines, a batch at a time, in the same small memory whatever its size. */
export function readLines(path: string, options: Options): AsyncGenerator<Line[]> {
  return linesOf(readChunks(path, options));
}

/** The same for UTF-8 that is in memory. */
export function linesIn(bytes: Uint8Array): AsyncGenerator<Line[]> {
  function* chunks(): Generator<string> {
    const decoder = new StringDecoder();
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield decoder.write(bytes.subarray(at, at + CHUNK_BYTES));
  }
  return linesOf(chunks());
}

async function* linesOf(chunks: AsyncIterable<string> | Iterable<string>): AsyncGenerator<Line[]> {
  let line: Line = { number: 1, part: 0, text: "" };
  let endedInReturn = false;
  for await (const chunk of chunks) {
    const batch: Line[] = [];
    // A CRLF can fall across two chunks.
    const pieces = splitLines(endedInReturn && chunk.startsWith("\n") ? chunk.slice(1) : chunk);
    endedInReturn = chunk.endsWith("\r");
    for (const [index, piece] of pieces.entries()) {
      if (index > 0) {
        batch.push(line);
        line = { number: line.number + 1, part: 0, text: "" };
      }
      line.text += piece;
      while (line.text.length > PART_LENGTH) {
        const end = line.text.slice(0, PART_LENGTH).isWellFormed() ? PART_LENGTH : PART_LENGTH - 1;
        batch.push({ ...line, text: line.text.slice(0, end) });
        line = { number: line.number, part: line.part + 1, text: line.text.slice(end) };
      }
    }
    yield batch;
  }
  if (line.text) yield [line];
}

async function* readChunks(path: string, { encoding, fatal, signal }: Options): AsyncGenerator<string> {
  const file = await open(path);
  try {
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    const next = async (): Promise<Buffer> => buffer.subarray(0, (await file.read(buffer, 0, CHUNK_BYTES)).bytesRead);
    let bytes = await next();
    const decode = await decoderFor(path, bytes, encoding, { fatal });
    for (; bytes.length > 0; bytes = await next()) {
      signal.throwIfAborted();
      yield decode(bytes);
    }
    yield decode();
  } finally {
    await file.close();
  }
}

/** The lines from `offset` that fit in one result, or fewer if `isFull` says so. */
export async function fillPage(
  batches: AsyncIterable<Line[]>,
  offset: number,
  isFull: (lines: string[]) => boolean,
): Promise<{ page: Page; last?: Line; next?: Line }> {
  const page = new Page();
  let last: Line | undefined;
  for await (const batch of batches) {
    for (const line of batch) {
      if (offsetOf(line) >= offset) {
        // Two parts of one line never share a page, where they would look like two lines.
        const full = isFull(page.lines) || (line.part > 0 && page.lines.length > 0);
        if (full || !page.add(line.text)) return { page, last, next: line };
      }
      last = line;
    }
  }
  return { page, last };
}

/** The parts of a very long line 7 are at 7, 7.000001 and so on: all can be reached, and line 8 is still at 8. */
export function offsetOf({ number, part }: Line): number {
  return (number * 1e6 + part) / 1e6;
}
