import { UsageError } from "../base/errors.js";
import { cut, type Translations, translate } from "../base/text.js";
import { type Converter, withConverter } from "../tools/documents/converter.js";
import { DocumentError, type DocumentKind, isDocument, kindOf } from "../tools/documents/kind.js";
import type { Access } from "./access.js";

const TABLE_ROWS = 1000;
const CHARACTERS = 500_000;
const FOR_THE_MODEL = /^\[Sheets: .*|, or see the spreadsheets skill(?=\.)/g;
/** What the converters add to a document's own words. It is English for the model's sake. */
const CHINESE: Translations = [
  [/^## Sheet: /gm, "## 工作表："],
  [/^\| Row \|(?= [A-Z]{1,3} )/gm, "| 行 |"],
  [/ \(hidden\)(?= \||$)/gm, "（已隐藏）"],
  [/ \(merged ([A-Z\d:]+)\)(?= \|)/g, "（合并 $1）"],
  [/^\[No cell has a value\. ?/gm, "[所有单元格都是空的。"],
  [/^\[Rows with values: (\d+)\. The last is row (\d+)\. ?/gm, "[$1 行有内容，最后一行是第 $2 行。"],
  [
    /Formulas with no saved value: (\d+)\. Excel calculates them on opening\. ?/g,
    "$1 个公式没有保存结果，用 Excel 打开时会算出。",
  ],
  [/Its charts and pictures are not shown\.(?=\])/g, "图表和图片未显示。"],
  [/^\[Comment on (\w+): /gm, "[$1 的批注："],
  [/^## Page (\d+) of (\d+)$/gm, "## 第 $1 页，共 $2 页"],
  [/^## Slide (\d+)/gm, "## 幻灯片 $1"],
  [/^\[Notes: /gm, "[备注："],
  [/^\[Chart(?=[:\]])/gm, "[图表"],
  [/ \(merged with above\)/g, "（与上格合并）"],
  [/\[Picture(?=[:\]])/g, "[图片"],
  [/\[Text box: /g, "[文本框："],
  [/\[inserted: /g, "[插入："],
  [/\[deleted: /g, "[删除："],
];

/** Markdown, or the first `rows` of a table that has `total`. Cells are plain text, so `2*3*4` keeps its asterisks. */
type Block = { markdown: string } | { rows: string[][]; total: number };

export interface DocumentPreview {
  blocks: Block[];
  /** The document goes on after these blocks. */
  partial: boolean;
  /** For a PDF: how many it has. */
  pages?: number;
}

export function previewOf(access: Access, path: string, signal: AbortSignal): Promise<DocumentPreview> {
  return converting(access, path, signal, async (converter, kind) => {
    const { markdown, partial } = await converter.run("markdown", { path, kind, enough: CHARACTERS / 10 });
    const text = markdown.toString();
    const preview = blocksOf(translate(text.replace(FOR_THE_MODEL, ""), CHINESE, access.runner.say));
    const pages = kind === "pdf" ? Number(/^## Page 1 of (\d+)/.exec(text)?.[1] ?? 0) : undefined;
    return { ...preview, partial: partial || preview.partial, pages };
  });
}

/** A JPEG of a PDF's page, counted from 1. */
export function pageOf(access: Access, path: string, page: number, signal: AbortSignal): Promise<Buffer> {
  return converting(access, path, signal, async (converter) =>
    Buffer.concat(await converter.run("render", { path, pages: [page] })),
  );
}

/** One at a time for each owner, as a converter may take a gigabyte of memory. */
async function converting<T>(
  { runner: { store, say }, owner = "" }: Access,
  path: string,
  signal: AbortSignal,
  work: (converter: Converter, kind: DocumentKind) => Promise<T>,
): Promise<T> {
  const unreadable = new UsageError(
    say(
      "No preview: it is encrypted, damaged, too large or in an older format. Download it instead.",
      "无法预览：文件已加密、已损坏、太大或是旧版格式。请下载后查看。",
    ),
  );
  const kind = await kindOf(path);
  if (!isDocument(kind)) throw unreadable;
  return store.locks
    .holding(["preview", owner], signal, (signal) => withConverter(signal, (converter) => work(converter, kind)))
    .catch((error) => Promise.reject(error instanceof DocumentError ? unreadable : error));
}

/** Each table is cut by itself, so that a long sheet does not crowd out the ones after it. */
function blocksOf(text: string): Pick<DocumentPreview, "blocks" | "partial"> {
  const blocks: Block[] = [];
  let room = CHARACTERS;
  for (const [line] of text.matchAll(/[^\n]*\n?/g)) {
    if (room <= 0 && line) return { blocks, partial: true };
    const last = blocks.at(-1);
    if (/^\|(---\|)+\s*$/.test(line)) continue;
    if (line.startsWith("| ") && line.trimEnd().endsWith(" |")) {
      const table = last && "rows" in last ? last : { rows: [], total: 0 };
      if (table !== last) blocks.push(table);
      if (++table.total > TABLE_ROWS + 1) continue;
      table.rows.push(cellsOf(cut(line, 0, CHARACTERS)));
    } else {
      // A footnote would be taken for the definition of a link, and not be shown.
      const markdown = cut(line, 0, CHARACTERS).replace(/^\[\^/, "\\[^");
      if (last && "markdown" in last) last.markdown += markdown;
      else blocks.push({ markdown });
    }
    room -= line.length;
  }
  return { blocks, partial: room < 0 };
}

function cellsOf(row: string): string[] {
  const cells = row.split(/(?<!\\)\|/).slice(1, -1);
  return cells.map((cell) => cell.trim().replaceAll("\\|", "|").replaceAll("<br>", "\n"));
}
