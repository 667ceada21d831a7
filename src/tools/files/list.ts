import type { Dirent } from "node:fs";
import { lstat, readdir, readlink } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { type BuiltinTool, defineBuiltin } from "../builtin.js";
import { locate, showPath } from "./locate.js";
import { statOrSuggest } from "./missing.js";
import { formatSize, Page } from "./page.js";
import { type FileToolOptions, readableIn, reviewRead } from "./review.js";

export const LIST_DIRECTORY = "list_directory";

export function listDirectoryTool(options: FileToolOptions): BuiltinTool {
  return defineBuiltin({
    name: LIST_DIRECTORY,
    description: "List a folder.",
    schema: z.object({ path: z.string().optional() }),
    effect: "read",
    neverOfferedWhole: true,
    summary: ({ path = "" }) => path,
    touches: ({ path = "." }) => ({ reads: [path] }),
    review: ({ path = "." }, context) =>
      reviewRead(options, path, context, (shown) => options.say(`List ${shown}`, `列出 ${shown} 的内容`)),
    async run({ path = "." }, context) {
      const { workspace, signal } = context;
      const folder = await locate(path, workspace);
      const stats = await statOrSuggest(folder, readableIn(options, context));
      if (!stats.isDirectory())
        throw new Error(`${folder} is a file, not a folder. Call read_file to see what it says.`);
      const entries = await readdir(folder, { withFileTypes: true });
      if (entries.length === 0) return "[The folder is empty.]";
      const { compare } = new Intl.Collator(undefined, { numeric: true });
      entries.sort((a, b) => Number(b.isDirectory()) - Number(a.isDirectory()) || compare(a.name, b.name));

      const page = new Page();
      for (const entry of entries) {
        signal.throwIfAborted();
        // An entry may be gone by now, or closed to us.
        const details = await detailsOf(entry, join(folder, entry.name)).catch(() => "");
        if (!page.add(nameOf(entry) + details)) return namesOnly(entries);
      }
      return page.text();
    },
  });
}

function nameOf(entry: Dirent): string {
  return showPath(entry.name) + (entry.isDirectory() ? "/" : "");
}

async function detailsOf(entry: Dirent, path: string): Promise<string> {
  if (entry.isDirectory()) return "";
  if (entry.isSymbolicLink()) return ` -> ${showPath(await readlink(path))}`;
  const { size, mtime } = await lstat(path);
  const localTime = new Date(mtime.getTime() - mtime.getTimezoneOffset() * 60_000);
  return `\t${formatSize(size)}\t${localTime.toISOString().slice(0, 16).replace("T", " ")}`;
}

function namesOnly(entries: Dirent[]): string {
  const page = new Page();
  if (entries.every((entry) => page.add(nameOf(entry)))) {
    return page.text(`${entries.length} entries: too many to show sizes and dates.`);
  }
  return page.text(
    `The first ${page.lines.length} of ${entries.length} entries. For others, use search_files with pattern "" and a glob.`,
  );
}
