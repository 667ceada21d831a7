import { extname } from "node:path";
import { codeOf } from "../base/errors.js";

/** In characters. Disks allow 255 bytes, and a character takes up to four. */
const STEM_LENGTH = 50;

interface Name {
  stem: string;
  extension: string;
}

/** A name that is valid on every system, is not hidden, and cannot pass for a path or a command's option. */
export function safeName(suggested: string): Name {
  const name = suggested
    .replace(/[\p{C}<>:"/\\|?*]/gu, "_")
    .replace(/^[\s.~-]+|[\s.]+$/g, "")
    .replace(/^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))/i, "_");
  const extension = name.match(/\.tar\.\w{1,4}$/i)?.[0] ?? (extname(name).length <= 12 ? extname(name) : "");
  const stem = [...name.slice(0, name.length - extension.length)].slice(0, STEM_LENGTH).join("");
  return { stem: stem || "download", extension };
}

/** Tries `a.pdf`, `a (1).pdf` and so on, until `create` no longer fails with `EEXIST`. */
export async function createBeside<T>({ stem, extension }: Name, create: (name: string) => Promise<T>): Promise<T> {
  for (let copy = 0; ; copy++) {
    try {
      return await create(`${stem}${copy ? ` (${copy})` : ""}${extension}`);
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    }
  }
}
