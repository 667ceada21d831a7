import { z } from "zod";
import type { Say } from "../../base/text.js";
import { type BuiltinTool, defineBuiltin } from "../builtin.js";
import { marked, unifiedDiff } from "./diff.js";
import { adviceOnAbsent, adviceOnRepeated } from "./edit-advice.js";
import { firstNewline, withNewline } from "./encoding.js";
import { locate, nameIn, showPath } from "./locate.js";
import { statOrSuggest } from "./missing.js";
import { type FileToolOptions, readableIn, reviewWrite } from "./review.js";
import { ownChange, versionOf } from "./seen.js";
import { loadText, saveText } from "./text-file.js";

const MAX_GROWTH = 50e6;

const schema = z.object({
  path: z.string(),
  old_text: z.string(),
  new_text: z.string(),
  replace_all: z.boolean().optional(),
  encoding: z.string().optional(),
});

type Edit = z.output<typeof schema>;

export function editFileTool(options: FileToolOptions): BuiltinTool {
  return defineBuiltin({
    name: "edit_file",
    advanced: ["replace_all", "encoding"],
    description: "Change a file by replacing exact text.",
    schema,
    effect: "write",
    neverOfferedWhole: true,
    showsDiff: true,
    summary: ({ path }) => path,
    touches: ({ path }) => ({ writes: [path] }),
    review: (edit, context) =>
      reviewWrite(options, edit.path, context, (real) => describe(options.say, real, edit, context.signal)),
    async run(edit, context) {
      const { workspace, signal } = context;
      const path = await locate(edit.path, workspace);
      const readable = readableIn(options, context);
      await statOrSuggest(path, readable);
      const from = await versionOf(path);
      const file = await loadText(path, edit.encoding, signal);
      const { text, count } = applyEdit(file.text, edit, readable.has(path));
      await saveText(path, { ...file, text }, signal);
      const replacements = `${count} ${count === 1 ? "replacement" : "replacements"}`;
      return { text: `Edited ${nameIn(context.workspace, path)}: ${replacements}.`, seen: await ownChange(path, from) };
    },
  });
}

/**
 * Any line ending matches any other, new lines take the file's, and all else stays as it is. An error quotes the file
 * only if `mayQuote`, since permission to change a file is not permission to read it.
 */
function applyEdit(
  text: string,
  { old_text, new_text, replace_all }: Edit,
  mayQuote = false,
): { text: string; count: number } {
  const [plain, wanted] = [withNewline(text, "\n"), withNewline(old_text, "\n")];
  if (!wanted) throw new Error("old_text is empty. Give text that is in the file, or use write_file.");
  const [head = "", ...gaps] = plain.split(wanted);
  if (gaps.length === 0) {
    const advice = mayQuote ? adviceOnAbsent(plain, wanted) : "Call read_file, and copy old_text exactly from it.";
    throw new Error(`Nothing was changed: old_text is not in the file. ${advice}`);
  }
  if (!replace_all && plain.includes(wanted, head.length + 1)) {
    throw new Error(
      "Nothing was changed: old_text is in the file more than once. To change one place, add the text around it to " +
        `old_text and new_text. To change all, set replace_all.${mayQuote ? `\n${adviceOnRepeated(plain, wanted)}` : ""}`,
    );
  }
  if (gaps.length * (new_text.length - old_text.length) > MAX_GROWTH) {
    throw new Error(`${gaps.length} replacements would make the file too large. Use python or shell.`);
  }

  let position = 0;
  /** The next stretch of the file as it really is, where a CRLF counts as the one character that it is in `plain`. */
  function take(length: number): string {
    const start = position;
    for (let left = length; left > 0; left--) position += text.startsWith("\r\n", position) ? 2 : 1;
    return text.slice(start, position);
  }
  const usual = firstNewline(text);
  let result = take(head.length);
  for (const gap of gaps) {
    const newline = firstNewline(take(wanted.length)) ?? usual;
    result += (newline ? withNewline(new_text, newline) : new_text) + take(gap.length);
  }
  return { text: result, count: gaps.length };
}

async function describe(say: Say, path: string, edit: Edit, signal: AbortSignal): Promise<string> {
  const shown = showPath(path);
  // No failure gets out: an earlier call may yet make the edit fit, and an error would tell the model about the file.
  const diff = await loadText(path, edit.encoding, signal)
    .then(({ text }) => unifiedDiff(text, applyEdit(text, edit).text))
    .catch(() => undefined);
  if (diff) return `${say(`Edit ${shown}`, `修改 ${shown}`)}\n${diff}`;
  const heading = edit.replace_all
    ? say(`Edit ${shown}, replacing every occurrence:`, `修改 ${shown}，替换所有匹配之处：`)
    : say(`Edit ${shown}, replacing one occurrence:`, `修改 ${shown}，替换一处：`);
  return [heading, ...marked("-", edit.old_text), ...marked("+", edit.new_text)].join("\n");
}
