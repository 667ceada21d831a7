const MAX_COLUMNS = 200;
const MARKS: Record<string, string> = { b: "**", strong: "**", em: "*", code: "`", del: "~~", s: "~~" };

/** The visible part of a document, as plain data. */
export interface Content {
  tag: string;
  children: (Content | string)[];
  block: boolean;
  /** Of a link or an image. */
  url?: string;
  alt?: string;
  colSpan?: number;
  rowSpan?: number;
}

type Node = Content | string;

/** Blocks, with a blank line between them. Neighbouring inline nodes make one block. */
export function toMarkdown(nodes: Node[], gap = "\n\n"): string {
  const blocks: string[] = [];
  let run = "";
  const endRun = (): void => {
    blocks.push(
      run
        .replace(/ +/g, " ")
        .replace(/ ?\n ?/g, "\n")
        .trim(),
    );
    run = "";
  };
  function add(node: Node): void {
    if (typeof node === "string") run += node.replace(/\s+/g, " ");
    else if (node.block || node.tag === "table") {
      endRun();
      blocks.push(written(node) ?? toMarkdown(node.children, gap));
    } else {
      const text = written(node);
      if (text === undefined) node.children.forEach(add);
      else run += text;
    }
  }
  nodes.forEach(add);
  endRun();
  return blocks.filter(Boolean).join(gap);
}

/** The Markdown of an element that has a form of its own. */
function written(node: Content): string | undefined {
  const { tag, children, url, alt } = node;
  if (/^h[1-6]$/.test(tag)) return wrapped(node, `${"#".repeat(Number(tag[1]))} `, "");
  if (Object.hasOwn(MARKS, tag)) return wrapped(node, MARKS[tag] ?? "", MARKS[tag] ?? "");
  switch (tag) {
    case "br":
      return "\n";
    case "a":
      return isAddress(url) ? wrapped(node, "[", `](${escaped(url)})`) : undefined;
    case "img":
      return alt ? `![${alt}](${isAddress(url) ? escaped(url) : ""})` : "";
    case "sup":
      return wrapped(node, "^", "");
    case "pre": {
      const code = rawText(node).trimEnd();
      const fence = code.includes("```") ? "~~~~" : "```";
      return `${fence}\n${code}\n${fence}`;
    }
    case "blockquote":
      return toMarkdown(children).replace(/^/gm, "> ");
    case "ul":
    case "ol":
      return listOf(node);
    case "table":
      return tableOf(node);
    default:
      return undefined;
  }
}

/** Spaces at the edges of the content move outside the marks. */
function wrapped(node: Content, before: string, after: string): string {
  const text = oneLine(node.children);
  const raw = rawText(node);
  const space = (edge = ""): string => (!node.block && /\s/.test(edge) ? " " : "");
  return space(raw[0]) + (text && before + text + after) + space(raw.at(-1));
}

function listOf({ tag, children }: Content): string {
  const items = children.map((item) => toMarkdown([item], "\n")).filter(Boolean);
  const marked = items.map((item, index) => {
    const mark = tag === "ol" ? `${index + 1}. ` : "- ";
    return mark + item.replaceAll("\n", `\n${" ".repeat(mark.length)}`);
  });
  return marked.join("\n");
}

function tableOf(table: Content): string | undefined {
  const rows = childrenNamed(table, /^(tr|thead|tbody|tfoot)$/).flatMap((part) =>
    part.tag === "tr" ? part : childrenNamed(part, /^tr$/),
  );
  // A table around other tables only lays out the page.
  if (rows.length === 0 || rows.some(holdsTable)) return undefined;
  const grid: string[][] = rows.map(() => []);
  for (const [index, row] of rows.entries()) {
    let column = 0;
    for (const { children, colSpan = 1, rowSpan = 1 } of childrenNamed(row, /^t[dh]$/)) {
      while (grid[index]?.[column] !== undefined) column++;
      const text = oneLine(children).replaceAll("|", "\\|");
      // A merged cell is repeated, so that every value stays under its heading.
      const end = Math.max(column + 1, Math.min(column + colSpan, MAX_COLUMNS));
      for (const cells of grid.slice(index, rowSpan ? index + rowSpan : undefined)) {
        for (let place = column; place < end; place++) cells[place] = text;
      }
    }
  }
  const length = grid.reduce((widest, cells) => Math.max(widest, cells.length), 0);
  const line = (cells: string[]): string => `| ${Array.from({ length }, (_, at) => cells[at] ?? "").join(" | ")} |`;
  const lines = grid.map(line).toSpliced(1, 0, line(Array(length).fill("---")));
  return [oneLine(childrenNamed(table, /^caption$/)), lines.join("\n")].filter(Boolean).join("\n\n");
}

function childrenNamed({ children }: Content, tags: RegExp): Content[] {
  return children.filter((child): child is Content => typeof child === "object" && tags.test(child.tag));
}

function holdsTable(node: Node): boolean {
  return typeof node === "object" && (node.tag === "table" || node.children.some(holdsTable));
}

function oneLine(nodes: Node[]): string {
  return toMarkdown(nodes).replace(/\s+/g, " ");
}

function rawText(node: Node): string {
  if (typeof node === "string") return node;
  return node.tag === "br" ? "\n" : node.children.map(rawText).join("");
}

function isAddress(url: unknown): url is string {
  return typeof url === "string" && /^(https?|file|mailto|tel):/.test(url);
}

function escaped(url: string): string {
  return url.replaceAll("(", "%28").replaceAll(")", "%29");
}
