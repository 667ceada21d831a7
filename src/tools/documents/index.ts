import type { Say } from "../../base/text.js";
import { type ImageFile, readImage, SENDABLE_BYTES } from "../../model/image-file.js";
import { withConverter } from "./converter.js";
import { DocumentError, isDocument, kindOf } from "./kind.js";

export { DocumentError };

/** An image under this size is sent as it is. Encoded, it stays under the 5 MB that Anthropic takes. */
const UNSCALED_BYTES = 3.5e6;
const MOST_PIXELS = 4e6;
const LONGEST_SIDE = 7900;
/** Decoding takes about 12 bytes of memory for each pixel. */
const MOST_MEGAPIXELS_DECODED = 65;

/**
 * A PDF, Word, Excel or PowerPoint file as Markdown, or the entries of a zip. The content decides, not the name, and
 * any other file gives `undefined`. A document that cannot be read throws a `DocumentError`, written for the model.
 */
export async function documentToMarkdown(path: string, signal?: AbortSignal): Promise<string | undefined> {
  const kind = await kindOf(path);
  if (!isDocument(kind)) return undefined;
  const { markdown } = await withConverter(signal, (converter) => converter.run("markdown", { path, kind }));
  return markdown.toString();
}

/** The image in a file, upright and small enough for a model, or why there is none. The file stays as it is. */
export async function fitImage(path: string, say: Say, signal?: AbortSignal): Promise<ImageFile> {
  const image = await readImage(path, say);
  if ("fault" in image) return image;
  const { width = 1, height = 1, orientation = 1 } = await headerOf(image.bytes);
  const scale = Math.min(1, Math.sqrt(MOST_PIXELS / (width * height)), LONGEST_SIDE / Math.max(width, height));
  if (scale === 1 && orientation <= 1 && image.bytes.length <= UNSCALED_BYTES) return image;
  if (width * height > MOST_MEGAPIXELS_DECODED * 1e6) {
    const most = MOST_MEGAPIXELS_DECODED;
    return {
      fault: say(`it is over ${most} megapixels; make a smaller copy`, `超过了 ${most * 100} 万像素，请先缩小`),
    };
  }
  try {
    const bytes = await withConverter(signal, (converter) => converter.run("scale", { path, scale, orientation }));
    return { type: "image/jpeg", bytes };
  } catch (error) {
    if (!(error instanceof DocumentError)) throw error;
    // A provider's decoder may be more forgiving than ours.
    if (image.bytes.length <= SENDABLE_BYTES) return image;
    return { fault: say("it is over 7 MB, and too damaged to scale down", "超过了 7 MB，且文件已损坏，无法缩小") };
  }
}

async function headerOf(bytes: Buffer): Promise<{ width?: number; height?: number; orientation?: number }> {
  const { imageMeta } = await import("image-meta");
  try {
    return imageMeta(bytes);
  } catch {
    return {};
  }
}
