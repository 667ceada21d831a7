import { api, type FileEntry } from "../api.js";
import type { Converted } from "./document.js";
import { guessEncoding } from "./encodings.js";
import { bundle } from "./player.js";
import { dataUrl, imageType, readFile, readStart } from "./transfer.js";

const TEXT_BYTES = 2e6;
const IMAGE_BYTES = 20e6;
const DOCUMENT = /\.(pdf|do[ct][xm]?|xl[st][xmb]?|pp[st][xm]?|od[tsp]|zip)$/i;

/** What can be shown of a file. It is empty if nothing can. */
export interface Content {
  image?: string;
  document?: Converted;
  text?: string;
  encoding?: string;
  /** The text as a page to play. */
  html?: string;
  /** The text as a table. */
  rows?: string[][];
  /** Only the file's beginning is here. */
  partial?: boolean;
}

export interface Source {
  thread?: string;
  path: string;
  entry: FileEntry;
  /** By default it is guessed. */
  encoding?: string;
}

export async function contentOf(source: Source, signal: AbortSignal): Promise<Content> {
  const { thread, path, entry } = source;
  if (entry.size === 0) return { text: "" };
  const type = imageType(path);
  if (type) return entry.size > IMAGE_BYTES ? {} : { image: await dataUrl(await readFile(thread, path, signal), type) };
  if (!DOCUMENT.test(path)) return textOf(source, signal);
  const document = await api("GET /api/file/preview", { query: { thread, path }, signal });
  return { document, partial: document.partial };
}

async function textOf({ thread, path, entry, encoding: chosen }: Source, signal: AbortSignal): Promise<Content> {
  const bytes = await readStart(thread, path, TEXT_BYTES, signal);
  const partial = entry.size > TEXT_BYTES;
  const encoding = chosen ?? guessEncoding(bytes, partial);
  if (!encoding) return {};
  const text = new TextDecoder(encoding).decode(bytes, { stream: partial });
  const content = { text, encoding, partial };
  if (/\.html?$/i.test(path) && !partial) return { ...content, html: await bundle(text, thread, path) };
  if (!/\.[ct]sv$/i.test(path)) return content;
  const { default: papa } = await import("papaparse");
  const { data } = papa.parse<string[]>(text, { skipEmptyLines: true, delimiter: /\.tsv$/i.test(path) ? "\t" : "" });
  // The last row of a beginning may be cut short.
  return { ...content, rows: partial ? data.slice(0, -1) : data };
}
