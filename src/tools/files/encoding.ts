import { extname } from "node:path";

const MULTI_BYTE = ["gbk", "gb18030", "big5", "euc-jp", "iso-2022-jp", "shift_jis", "euc-kr"];
const NEWLINE = /\r\n|\r|\n/;

/** The file is there, but holds no text that we can read. The message tells the model how else to get at it. */
export class NotTextError extends Error {}

const READERS: [extensions: RegExp, advice: string][] = [
  [
    /^\.(pdf|docx|xls[xm]|pptx)$/,
    "It is not what its name says: it is damaged, or encrypted by other software. Ask the user for another copy.",
  ],
  [
    /^\.(hei[cf]|avif)$/,
    "Convert a copy to JPEG and read that: call python with pillow-heif, or on macOS `sips -s format jpeg`.",
  ],
  [/^\.(bmp|tiff?)$/, "Call python to convert a copy to PNG with Pillow, and read that."],
  [/^\.(tar|t?gz|7z|rar)$/, "Call shell to list or unpack it."],
];
const ANY_READER =
  'Call python or shell to look into it. If it is UTF-16 text, call again with `encoding`: "utf-16le" or "utf-16be".';

/** A decoder for the file that starts with `head`. Its BOM names the encoding, or else `label`, or else it is UTF-8. */
export async function decoderFor(
  path: string,
  head: Buffer,
  label: string | undefined,
  options: { fatal: boolean; ignoreBOM?: boolean },
): Promise<(bytes?: Uint8Array) => string> {
  const encoding = await encodingOf(head, label);
  const isPdf = head.toString("latin1", 0, 5) === "%PDF-";
  if (isPdf || (!encoding.startsWith("utf-16") && head.includes(0))) {
    const extension = isPdf ? ".pdf" : extname(path).toLowerCase();
    const advice = READERS.find(([extensions]) => extensions.test(extension))?.[1] ?? ANY_READER;
    throw new NotTextError(`${path} is ${isPdf ? "a PDF" : "a binary file"}, not text. ${advice}`);
  }
  const { TextDecoder } = await import("@exodus/bytes/encoding.js");
  const decoder = new TextDecoder(encoding, options);
  return (bytes) => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      throw new NotTextError(
        `${path} is not valid ${encoding}, and its encoding is not known. ` +
          'Call again with `encoding`, such as "gbk", "big5", "shift_jis" or "windows-1252".',
      );
    }
  };
}

export async function encodingOf(head: Buffer, label: string | undefined): Promise<string> {
  const { getBOMEncoding, normalizeEncoding } = await import("@exodus/bytes/encoding.js");
  const encoding = getBOMEncoding(head) ?? normalizeEncoding(label || "utf-8");
  if (encoding && encoding !== "replacement") return encoding;
  throw new Error(`Unknown encoding "${label}". Use a name such as "utf-8", "gbk", "big5" or "utf-16le".`);
}

/** Nothing where the encoding lacks one of the characters: a stand-in is never written. */
export async function encode(text: string, encoding: string): Promise<Uint8Array | undefined> {
  if (!text.isWellFormed()) return undefined;
  if (encoding === "utf-8") return Buffer.from(text);
  if (encoding === "utf-16le") return Buffer.from(text, "utf16le");
  if (encoding === "utf-16be") return Buffer.from(text, "utf16le").swap16();
  const encoder = MULTI_BYTE.includes(encoding)
    ? (await import("@exodus/bytes/multi-byte.js")).createMultibyteEncoder(encoding)
    : (await import("@exodus/bytes/single-byte.js")).createSinglebyteEncoder(encoding);
  try {
    return encoder(text);
  } catch {
    return undefined;
  }
}

export function splitLines(text: string): string[] {
  return text.split(NEWLINE);
}

export function withNewline(text: string, newline: string): string {
  return text.replace(new RegExp(NEWLINE, "g"), newline);
}

export function firstNewline(text: string): string | undefined {
  return NEWLINE.exec(text)?.[0];
}

/** Whether there are line endings, and every one is CRLF. */
export function isCrlf(text: string): boolean {
  return text.includes("\r\n") && !/\r(?!\n)|(?<!\r)\n/.test(text);
}
