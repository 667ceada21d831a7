import { randomBytes } from "node:crypto";
import { constants, type Stats } from "node:fs";
import { access, copyFile, open, readFile, rm } from "node:fs/promises";
import { dirname, extname, join } from "node:path";
import { ensureFolder, rename } from "../../base/disk.js";
import { requireUsablePath } from "../../platform/portable-name.js";
import { unfinishedPathOf } from "../../store/snapshots/unfinished-writes.js";
import { isDocument, kindOf } from "../documents/kind.js";
import { decoderFor, encode, encodingOf } from "./encoding.js";
import { requireFile, statExisting, statIfThere } from "./locate.js";
import { formatSize } from "./page.js";

const MAX_BYTES = 50e6;
export const BOM = "\ufeff";

/** A whole file, with all that is needed to write the same bytes again. */
export interface TextFile {
  /** With its own line endings, and without the BOM. */
  text: string;
  encoding: string;
  bom: boolean;
}

const SKILLS: Record<string, string> = { ".docx": "word", ".xlsx": "spreadsheets", ".pptx": "slides", ".pdf": "pdf" };

/** `read_file` shows a document as Markdown, and saving that, or any other text, in its place would destroy it. */
export async function refuseDocument(path: string): Promise<void> {
  const kind = (await statIfThere(path))?.isFile() ? await kindOf(path) : undefined;
  if (!isDocument(kind) && !/\.(docx|xlsx|pptx)$/i.test(path)) return;
  const skill = SKILLS[extname(path).toLowerCase()];
  const way = skill ? `Call read_skill with the name "${skill}", and follow it.` : "Make or change it with python.";
  throw new Error(`Nothing was written: ${path} is a document or an archive, which cannot be written as text. ${way}`);
}

export async function loadText(path: string, label: string | undefined, signal: AbortSignal): Promise<TextFile> {
  const stats = await statExisting(path);
  requireFile(path, stats);
  await refuseDocument(path);
  if (stats.size > MAX_BYTES) throw new Error(`${path} is over ${formatSize(MAX_BYTES)}. Use python or shell.`);
  const bytes = await readFile(path, { signal });
  const encoding = await encodingOf(bytes, label);
  const decode = await decoderFor(path, bytes, encoding, { fatal: true, ignoreBOM: true });
  const text = decode(bytes) + decode();
  // Some older encodings have two spellings for one character, and saving would swap them.
  const again = await encode(text, encoding);
  if (!again || !bytes.equals(again)) {
    throw new Error(`Saving ${path} as ${encoding} would change other bytes. Try another \`encoding\`, or use python.`);
  }
  const bom = text.startsWith(BOM);
  return { text: bom ? text.slice(1) : text, encoding, bom };
}

export async function saveText(path: string, { text, encoding, bom }: TextFile, signal: AbortSignal): Promise<void> {
  const bytes = await encode(bom ? BOM + text : text, encoding);
  if (!bytes) throw new Error(`The new text has a character that ${encoding} cannot hold. Nothing was written.`);
  const old = await statIfThere(path);
  if (old) {
    requireFile(path, old);
    // A rename would replace even a file that its owner has made read-only.
    await access(path, constants.W_OK).catch(() => {
      throw new Error(`${path} is read-only. Nothing was written. Ask the user before changing that.`);
    });
  } else requireUsablePath(path);
  await ensureFolder(dirname(path));
  await (old && old.nlink > 1 ? overwriteFile(path, bytes, signal) : replaceFile(path, bytes, old, signal));
}

/** Replacing a file would part it from its hard links. So it is written in place, with a copy beside it meanwhile. */
async function overwriteFile(path: string, bytes: Uint8Array, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  const copy = join(dirname(path), `.clawgraph-${randomBytes(6).toString("hex")}.tmp`);
  await copyFile(path, copy, constants.COPYFILE_EXCL);
  try {
    await writeInPlace(path, bytes);
  } catch (error) {
    await writeInPlace(path, await readFile(copy)).catch((cause) => {
      throw new Error(`Writing ${path} failed, and it may be damaged. Its old content is in ${copy}.`, { cause });
    });
    await rm(copy);
    throw error;
  }
  await rm(copy);
}

/** Shortens the file only afterwards, so that it keeps the room that its old content needs. */
async function writeInPlace(path: string, bytes: Uint8Array): Promise<void> {
  const file = await open(path, "r+");
  try {
    await file.writeFile(bytes);
    await file.truncate(bytes.length);
    await file.sync();
  } finally {
    await file.close();
  }
}

/** Not write-file-atomic: on a full disk, that takes a partial write for success and puts it in the file's place. */
async function replaceFile(
  path: string,
  bytes: Uint8Array,
  old: Stats | undefined,
  signal: AbortSignal,
): Promise<void> {
  const temporary = unfinishedPathOf(path);
  const file = await open(temporary, "wx", old?.mode);
  try {
    try {
      await file.writeFile(bytes, { signal });
      // Only root may give a file away, and some disks have no owners or modes.
      if (old) await file.chown(old.uid, old.gid).catch(() => {});
      if (old) await file.chmod(old.mode).catch(() => {});
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(temporary, path);
  } finally {
    await rm(temporary, { force: true });
  }
}
