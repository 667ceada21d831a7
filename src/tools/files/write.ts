import { z } from "zod";
import type { Say } from "../../base/text.js";
import { type BuiltinTool, defineBuiltin } from "../builtin.js";
import { unifiedDiff } from "./diff.js";
import { isCrlf, withNewline } from "./encoding.js";
import { locate, nameIn, showPath, statIfThere } from "./locate.js";
import { formatSize } from "./page.js";
import { type FileToolOptions, readableIn, reviewWrite } from "./review.js";
import { requireKnown, versionOf } from "./seen.js";
import { BOM, loadText, refuseDocument, saveText, type TextFile } from "./text-file.js";

export function writeFileTool(options: FileToolOptions): BuiltinTool {
  return defineBuiltin({
    name: "write_file",
    description: "Create a file. For one that exists, prefer edit_file.",
    schema: z.object({ path: z.string(), content: z.string() }),
    effect: "write",
    neverOfferedWhole: true,
    summary: ({ path }) => path,
    touches: ({ path }) => ({ writes: [path] }),
    review: ({ path, content }, context) =>
      reviewWrite(options, path, context, (real) => describe(options.say, real, content, context.signal)),
    async run({ path: written, content }, context) {
      const { workspace, signal } = context;
      if (/[\\/]$/.test(written))
        throw new Error("path ends in a slash. Add a file name: folders are made on the way.");
      const path = await locate(written, workspace);
      await refuseDocument(path);
      const { size, before, after } = await plan(path, content, signal);
      const mayQuote = readableIn(options, context).has(path);
      await requireKnown(path, { now: before?.text, content: after.text, mayQuote }, context);
      await saveText(path, after, signal);
      const seen = [{ path, version: (await versionOf(path)) ?? "" }];
      const name = nameIn(workspace, path);
      return { text: size === undefined ? `Created ${name}.` : reportReplaced(name, before, after), seen };
    },
  });
}

function reportReplaced(path: string, before: TextFile | undefined, after: TextFile): string {
  if (!before) return `Replaced ${path}. It is UTF-8 text now, which it may not have been before.`;
  const kept = [before.bom && `${before.encoding} BOM`, isCrlf(before.text) && isCrlf(after.text) && "CRLF endings"];
  return `Replaced ${path}${kept.some(Boolean) ? `, keeping its ${kept.filter(Boolean).join(" and ")}` : ""}.`;
}

/** What is there now, if anything, and what will be. It never throws, as a review must tell the model nothing. */
async function plan(
  path: string,
  content: string,
  signal: AbortSignal,
): Promise<{ size?: number; before?: TextFile; after: TextFile }> {
  const stats = await statIfThere(path).catch(() => undefined);
  const before = stats && (await loadText(path, undefined, signal).catch(() => undefined));
  // Excel and Windows scripts rely on a BOM and on CRLF, and the model never sees either.
  const bom = content.startsWith(BOM);
  const text = bom ? content.slice(1) : content;
  const after = {
    text: before && isCrlf(before.text) && !/\r(?!\n)/.test(text) ? withNewline(text, "\r\n") : text,
    encoding: before?.encoding ?? "utf-8",
    bom: bom || !!before?.bom,
  };
  return { size: stats?.size, before, after };
}

async function describe(say: Say, path: string, content: string, signal: AbortSignal): Promise<string> {
  const shown = showPath(path);
  const { size, before, after } = await plan(path, content, signal);
  if (size === undefined) return `${say(`Create ${shown}`, `新建 ${shown}`)}\n${content}`;
  const diff = before && (await unifiedDiff(before.text, after.text));
  if (diff) return `${say(`Overwrite ${shown}`, `覆盖 ${shown}`)}\n${diff}`;
  const old = formatSize(size);
  return `${say(`Replace all of ${shown} (${old}) with:`, `将 ${shown}（${old}）的全部内容替换为：`)}\n${content}`;
}
