// The converter's process. Each job loads only the parser that it needs.
import { readFile, stat } from "node:fs/promises";
import { DocumentError, type DocumentKind } from "../kind.js";

const MAX_FILE_MB = 200;
const MAX_TEXT_MB = 50;
const CUT_SHORT = `[The rest is left out: the text is over ${MAX_TEXT_MB} MB. Call python to read it.]`;

export type Jobs = typeof jobs;
export type Reply = { result: unknown } | { fault: string };

const jobs = {
  /**
   * In UTF-8, which for a sheet of figures is half the size of a string. Only a PDF stops at `enough` characters: the
   * other kinds have been parsed whole by then.
   */
  async markdown({ path, kind, enough = Infinity }: { path: string; kind: DocumentKind; enough?: number }) {
    // Memory that is never written to costs nothing.
    const buffer = Buffer.allocUnsafeSlow(MAX_TEXT_MB * 1e6 + CUT_SHORT.length);
    let [size, characters] = [0, 0];
    for await (const line of await linesOf(path, kind)) {
      const fits = size + Buffer.byteLength(line) < MAX_TEXT_MB * 1e6;
      size += buffer.write(fits ? `${line}\n` : CUT_SHORT, size);
      characters += line.length + 1;
      if (!fits) break;
      if (kind === "pdf" && characters > enough) return { markdown: buffer.subarray(0, size), partial: true };
    }
    while (size > 0 && buffer[size - 1] === 0x0a) size--;
    return { markdown: buffer.subarray(0, size), partial: false };
  },

  async render({ path, pages }: { path: string; pages: number[] }) {
    return (await import("./pdf.js")).renderPages(await load(path), pages);
  },

  async scale({ path, scale, orientation }: { path: string; scale: number; orientation: number }) {
    return (await import("./image.js")).scaleImage(await load(path), scale, orientation);
  },
};

async function linesOf(path: string, kind: DocumentKind): Promise<AsyncIterable<string>> {
  if (kind === "pdf") return (await import("./pdf.js")).pdfLines(await load(path));
  if (kind === "zip") return (await import("./office.js")).zipLines(path);
  if ((await load(path)).includes("EncryptedPackage", 0, "utf16le")) {
    throw new DocumentError(
      "The file is encrypted. Ask the user for a copy without a password, or for the password, " +
        "and then call python and decrypt a copy with msoffcrypto-tool.",
    );
  }
  throw new DocumentError(
    "The file has an old Office format (.doc, .xls, .ppt, .wps or .et), whatever its name. Call shell to convert a copy " +
      "with `soffice --headless --convert-to docx` (or xlsx, pptx), read a sheet in python with xlrd, " +
      "or ask the user to save it in the newer format.",
  );
}

async function load(path: string): Promise<Buffer> {
  if ((await stat(path)).size <= MAX_FILE_MB * 1e6) return readFile(path);
  throw new DocumentError(`The file is over ${MAX_FILE_MB} MB. Call python and read a part of it at a time.`);
}

function faultOf(error: unknown): string {
  if (error instanceof DocumentError) return error.message;
  const detail = (error instanceof Error ? error.message : String(error)).slice(0, 150);
  return `The file is damaged or incomplete (${detail}). Ask the user for another copy, or try to repair one in python.`;
}

process.on("message", async ({ job, input }: { job: keyof Jobs; input: never }) => {
  const reply: Reply = await jobs[job](input).then(
    (result) => ({ result }),
    (error) => ({ fault: faultOf(error) }),
  );
  process.send?.(reply);
});
