import { z } from "zod";
import { type BuiltinTool, defineBuiltin } from "../builtin.js";
import { locate, requireFile } from "./locate.js";
import { statOrSuggest } from "./missing.js";
import { formatSize, type Line, Page, readLines } from "./page.js";
import { type FileToolOptions, readableIn, reviewRead } from "./review.js";
import { countRedacted, versionOf } from "./seen.js";

export function readFileTool(options: FileToolOptions): BuiltinTool {
  return defineBuiltin({
    name: "read_file",
    advanced: ["offset", "limit", "encoding"],
    description: "Read a text file.",
    schema: z.object({
      path: z.string(),
      offset: z.number().min(0).optional().describe("First line, from 1"),
      limit: z.number().min(1).optional(),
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
      // Taken first, so that a save during the read counts as a later change.
      const version = (await versionOf(path)) ?? "";
      // Naming an encoding is also the way to read past a few damaged bytes.
      const lines = readLines(path, { encoding, fatal: !encoding, signal });
      const { page, last, next } = await fillPage(lines, offset, limit);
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

async function fillPage(
  batches: AsyncIterable<Line[]>,
  offset: number,
  limit: number,
): Promise<{ page: Page; last?: Line; next?: Line }> {
  const page = new Page();
  let last: Line | undefined;
  for await (const batch of batches) {
    for (const line of batch) {
      if (offsetOf(line) >= offset) {
        // Two parts of one line never share a page, where they would look like two lines.
        const full = page.lines.length >= limit || (line.part > 0 && page.lines.length > 0);
        if (full || !page.add(line.text)) return { page, last, next: line };
      }
      last = line;
    }
  }
  return { page, last };
}

/** The parts of a very long line 7 are at 7, 7.000001 and so on: all can be reached, and line 8 is still at 8. */
function offsetOf({ number, part }: Line): number {
  return (number * 1e6 + part) / 1e6;
}
