import { createHash } from "node:crypto";
import { mkdir, readdir, readFile, realpath, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { UsageError } from "../base/errors.js";
import { isInside } from "../base/files.js";
import type { Say } from "../base/text.js";

export const MAX_ENTRIES = 5000;
export const MAX_BYTES = 50e6;
/** Names that Windows keeps for devices, in lower case. */
export const DEVICE: RegExp = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/;
const LEFT_OUT = /^(\.git|node_modules|__pycache__|\.DS_Store)$/i;

export interface Content {
  /** Relative to the skill's folder, with forward slashes. */
  path: string;
  bytes: Buffer;
  executable: boolean;
}

/** All of a skill's files, held in memory so that what is installed is what was shown. */
export async function readContents(folder: string, say: Say): Promise<Content[]> {
  const root = await realpath(folder);
  const contents: Content[] = [];
  const queue = [""];
  let size = 0;
  for (const prefix of queue) {
    for (const entry of await readdir(join(root, prefix), { withFileTypes: true })) {
      if (LEFT_OUT.test(entry.name)) continue;
      const path = prefix + entry.name;
      const stats = await stat(join(root, path)).catch(() => undefined);
      size += stats?.isFile() ? stats.size : 0;
      if (size > MAX_BYTES || queue.length + contents.length > MAX_ENTRIES) throw tooLarge(say);
      if (entry.isDirectory()) queue.push(`${path}/`);
      else if (stats?.isFile() && isOwn(root, await realpath(join(root, path)))) {
        contents.push({ path, bytes: await readFile(join(root, path)), executable: (stats.mode & 0o100) !== 0 });
      } else {
        throw new UsageError(
          say(
            `Refused: ${path} is neither a file nor a link to one of the skill's own files.`,
            `已拒绝：${path} 既不是普通文件，也不是指向本技能内文件的链接。`,
          ),
        );
      }
    }
  }
  return contents.sort((a, b) => (a.path < b.path ? -1 : 1));
}

export function tooLarge(say: Say): Error {
  return new UsageError(say("A skill may hold 5,000 files and 50 MB.", "一个技能最多 5000 个文件、50 MB。"));
}

/** Whether a file belongs to the skill. Nothing in `.git` does: it may hold the token that fetched the clone. */
function isOwn(root: string, path: string): boolean {
  return isInside(root, path) && !isInside(join(root, ".git"), path);
}

export async function writeContents(folder: string, contents: Content[]): Promise<void> {
  for (const { path, bytes, executable } of contents) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    // Where a disk ignores letter case, two names may be one file: fail, rather than keep the wrong one.
    await writeFile(join(folder, path), bytes, { flag: "wx", mode: executable ? 0o777 : 0o666 });
  }
}

export function digestOf(contents: Content[], label = ""): string {
  const hash = createHash("sha256").update(JSON.stringify(label));
  for (const { path, bytes, executable } of contents) {
    hash.update(JSON.stringify([path, executable, bytes.length])).update(bytes);
  }
  return hash.digest("hex").slice(0, 24);
}
