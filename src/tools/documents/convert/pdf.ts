import { type PDFiumDocument, PDFiumLibrary, type PDFiumPage } from "@hyzyla/pdfium";
import { DocumentError, scanLine } from "../kind.js";
import { type Glyph, layOut } from "./pdf-layout.js";

/** A scanner's stamp or a page number is shorter than this. */
const SCAN_CHARACTERS = 60;
const RENDERED_SIDE = 1800;
const WIDGET = 20;
const SCRATCH_BYTES = 16_384;

/** PDFium's C functions. The wrapper has no methods for the positions of characters, forms, or closing a page. */
type Native = Record<
  | `_FPDFText_${"LoadPage" | "ClosePage" | "CountChars" | "GetUnicode" | "GetLooseCharBox" | "IsGenerated"}`
  | `_FPDFAnnot_${"GetSubtype" | "GetFormFieldName" | "GetFormFieldValue"}`
  | `_FPDFPage_${"GetAnnotCount" | "GetAnnot" | "CloseAnnot"}`
  | "_FPDF_ClosePage",
  (...args: number[]) => number
> & { HEAPU8: Uint8Array; HEAPF32: Float32Array; wasmExports: { malloc(bytes: number): number } };

const library = await PDFiumLibrary.init();
const native: Native = Reflect.get(library, "module");
/** Where those functions write their results. */
const scratch = native.wasmExports.malloc(SCRATCH_BYTES);

export async function* pdfLines(bytes: Buffer): AsyncGenerator<string> {
  const document = await openPdf(bytes);
  try {
    const count = document.getPageCount();
    for (let number = 1; number <= count; number++) {
      yield `## Page ${number} of ${count}`;
      const page = document.getPage(number - 1);
      const handle: number = Reflect.get(page, "pageIdx");
      const lines = layOut(glyphsOf(handle));
      if (isScan(page, lines.join(""))) lines.push(scanLine(number));
      lines.push(...formFieldsOf(document, handle), "");
      native._FPDF_ClosePage(handle);
      yield* lines;
    }
  } finally {
    document.destroy();
  }
}

/** A JPEG of each page, counted from 1. */
export async function renderPages(bytes: Buffer, numbers: number[]): Promise<Buffer[]> {
  const { jpegOf } = await import("./image.js");
  const document = await openPdf(bytes);
  const images = [];
  for (const number of numbers) {
    const page = document.getPage(number - 1);
    const { originalWidth, originalHeight } = page.getOriginalSize();
    const scale = RENDERED_SIDE / Math.max(originalWidth, originalHeight);
    const { data, width, height } = await page.render({ scale, render: "bitmap" });
    images.push(jpegOf(data, width, height));
  }
  document.destroy();
  return images;
}

function openPdf(bytes: Buffer): Promise<PDFiumDocument> {
  return library.loadDocument(bytes).catch((error: Error) => {
    if (!/password|security/i.test(error.message)) throw error;
    throw new DocumentError(
      "The PDF is encrypted. Ask the user for its password, then call read_skill for pdf-extractor, which takes one.",
    );
  });
}

function glyphsOf(page: number): Glyph[] {
  const text = native._FPDFText_LoadPage(page);
  const glyphs = Array.from({ length: native._FPDFText_CountChars(text) }, (_, index) => {
    native._FPDFText_GetLooseCharBox(text, index, scratch);
    const [left = 0, top = 0, right = 0, bottom = 0] = native.HEAPF32.subarray(scratch / 4, scratch / 4 + 4);
    const code = native._FPDFText_GetUnicode(text, index);
    // PDFium gives 2 for a hyphen at the end of a line.
    const character = code === 2 ? "-" : code > 0 && code <= 0x10ffff ? String.fromCodePoint(code) : "\ufffd";
    const isGenerated = character === " " && native._FPDFText_IsGenerated(text, index) === 1;
    return { character, left, right, top, height: top - bottom, isGenerated };
  });
  native._FPDFText_ClosePage(text);
  return glyphs;
}

function isScan(page: PDFiumPage, text: string): boolean {
  // A font that does not say which characters it draws leaves only the picture to read.
  if (text.replace(/[^\ufffd\p{Co}]/gu, "").length > text.length / 2) return true;
  if (text.length >= SCAN_CHARACTERS) return false;
  return [...page.objects()].some(({ type }) => text === "" || type === "image");
}

/** What was typed into a form is not part of the page's text. */
function formFieldsOf(document: PDFiumDocument, page: number): string[] {
  const fields = new Set<string>();
  for (let index = 0; index < native._FPDFPage_GetAnnotCount(page); index++) {
    const annotation = native._FPDFPage_GetAnnot(page, index);
    if (native._FPDFAnnot_GetSubtype(annotation) === WIDGET) {
      const [name, value] = [native._FPDFAnnot_GetFormFieldName, native._FPDFAnnot_GetFormFieldValue].map((get) => {
        const length = get(document.initializeFormFields(), annotation, scratch, SCRATCH_BYTES);
        if (length > SCRATCH_BYTES) return "(too long to show)";
        return Buffer.from(native.HEAPU8.subarray(scratch, scratch + length - 2)).toString("utf16le");
      });
      fields.add(`[Form field ${name}: ${value}]`.replace(/\s+/g, " "));
    }
    native._FPDFPage_CloseAnnot(annotation);
  }
  return [...fields];
}
