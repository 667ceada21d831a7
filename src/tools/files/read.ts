import { z } from "zod";
import { type BuiltinTool, defineBuiltin } from "../builtin.js";
import type { DocumentCache } from "../documents/cache.js";
import { isDocument, kindOf } from "../documents/kind.js";
import { locate, requireFile } from "./locate.js";
import { statOrSuggest } from "./missing.js";
import { fillPage, formatSize, offsetOf, readLines } from "./page.js";
import { readDocument, readImageFile } from "./read-document.js";
import { type FileToolOptions, readableIn, reviewRead } from "./review.js";
import { countRedacted, versionOf } from "./seen.js";

export function readFileTool(options: FileToolOptions, documents: DocumentCache): BuiltinTool {
  return defineBuiltin({
    name: "read_file",
    advanced: ["offset", "limit", "encoding"],
    description: "Read a text, PDF, Word, Excel, PowerPoint, image or zip file.",
    schema: z.object({
      path: z.string(),
      offset: z
        .number()
        .refine((line) => line >= 0, "Give a line number")
        .optional()
        .describe("First line, from 1"),
      limit: z
        .number()
        .refine((lines) => lines >= 1, "Give at least 1 line")
        .optional(),
      encoding: z.string().optional(),
    }),
    effect: "read",
    neverOfferedWhole: true,
    summary: ({ path }) => path,
    touches: ({ path }) => ({ reads: [path] }),
    review: ({ path }, context) =>
      reviewRead(options, path, context, (shown) => options.say(`Read ${shown}`, `读取 ${shown}`)),
    async run({ path: written, offset = 1, limit = Infinity, encoding }, context) {
      const { workspace, signal } = context;
      const path = await locate(written, workspace);
      const stats = await statOrSuggest(path, readableIn(options, context));
      requireFile(path, stats);
      const kind = await kindOf(path);
      if (isDocument(kind)) return readDocument(documents, { path, kind, offset, limit }, context);
      if (kind === "image") return readImageFile(path, context);
      if (kind === "lock") {
        throw new Error(
          `${path} is the lock file that Office keeps beside an open document. Read the one without "~$".`,
        );
      }
      // Taken first, so that a save during the read counts as a later change.
      const version = (await versionOf(path)) ?? "";
      // Naming an encoding is also the way to read past a few damaged bytes.
      const lines = readLines(path, { encoding, fatal: !encoding, signal });
      const { page, last, next } = await fillPage(lines, offset, ({ length }) => length >= limit);
      const range = { start: offset, end: next && offsetOf(next) };
      const seen = [{ path, version, range, marks: countRedacted(page.text()) }];
      if (!last) return { text: "[The file is empty.]", seen: [{ path, version }] };
      if (page.lines.length === 0) throw new Error(`offset is past the end: the file has ${last.number} lines.`);
      const notes = [];
      if (encoding && page.text().includes("\ufffd")) {
        notes.push(`U+FFFD marks bytes that are not ${encoding}. Try another \`encoding\`; do not write this back.`);
      }
      if (next) {
        const stop = next.part > 0 ? `inside line ${next.number}, which is very long` : `after line ${last.number}`;
        notes.push(`Stopped ${stop}. The file has ${formatSize(stats.size)}. Continue with offset=${offsetOf(next)}.`);
      }
      return { text: page.text(...notes), seen };
    },
  });
}
