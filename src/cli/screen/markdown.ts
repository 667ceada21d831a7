import type { MarkedToken, Token, Tokens } from "marked";
import { lexMarkdown } from "../../base/markdown.js";
import { columns, widthOf } from "./columns.js";
import { printable } from "./printable.js";
import type { Layout } from "./progress.js";
import { type Screen, wrap } from "./screen.js";

type Colors = Screen["colors"];
type Page = Pick<Screen, "colors" | "width">;

export function renderMarkdown(source: string, { colors, width }: Page): string {
  try {
    return blocks(lexMarkdown(source), colors, width);
  } catch {
    // Nesting too deep for the parser is still text that the person should get.
    return printable(source);
  }
}

/** For Markdown that is still arriving: a block is settled once a whole line of the next one has come. */
export function markdownLayout(page: Page): Layout {
  return (source) => {
    const text = source.replaceAll("\r\n", "\n");
    const at = lastBlockStart(text.slice(0, text.lastIndexOf("\n") + 1));
    const rest = text.slice(at);
    return { settled: renderMarkdown(text.slice(0, at), page), open: renderMarkdown(rest, page), rest };
  };
}

function lastBlockStart(lines: string): number {
  try {
    const last = lexMarkdown(lines).findLast(({ type }) => type !== "space");
    return last ? Math.max(0, lines.lastIndexOf(last.raw)) : 0;
  } catch {
    return 0;
  }
}

function blocks(tokens: Token[], colors: Colors, width: number, between = "\n\n"): string {
  const rendered = tokens.map((token) => block(token as MarkedToken, colors, width));
  return rendered.filter(Boolean).join(between);
}

function block(token: MarkedToken, colors: Colors, width: number): string {
  switch (token.type) {
    case "space":
    case "checkbox":
      return "";
    case "heading":
      return wrap(colors.bold(colors.magenta(inline(token.tokens, colors))), width);
    case "code":
      // Neither wrapped nor framed, so that it can be copied.
      return printable(token.text).replace(/.+/g, (line) => colors.cyan(line));
    case "blockquote":
      return blocks(token.tokens, colors, width - 2).replace(/^/gm, colors.dim("┃ "));
    case "list":
      return list(token, colors, width);
    case "table":
      return table(token, colors, width);
    case "hr":
      return colors.dim("─".repeat(Math.max(3, Math.min(width, 40))));
    default:
      return wrap(span(token, colors).trimEnd(), width);
  }
}

function list({ items, ordered, start }: Tokens.List, colors: Colors, width: number): string {
  const rendered = items.map(({ tokens, task, checked }, index) => {
    const bullet = ordered ? `${Number(start) + index}. ` : "• ";
    const marker = task ? `${bullet}[${checked ? "x" : " "}] ` : bullet;
    const body = blocks(tokens, colors, width - marker.length, "\n");
    return marker + body.replaceAll("\n", `\n${" ".repeat(marker.length)}`);
  });
  return rendered.join("\n");
}

function table({ header, rows, align }: Tokens.Table, colors: Colors, width: number): string {
  const cells = (row: Tokens.TableCell[]): string[] => row.map(({ tokens }) => inline(tokens, colors));
  const lines = columns([cells(header).map(colors.bold), ...rows.map(cells)], width, colors.dim(" │ "), align);
  return lines.toSpliced(1, 0, colors.dim("─".repeat(widthOf(lines.join("\n"))))).join("\n");
}

function inline(tokens: Token[], colors: Colors): string {
  return tokens.map((token) => span(token as MarkedToken, colors)).join("");
}

function span(token: MarkedToken, colors: Colors): string {
  const inner = "tokens" in token && token.tokens ? inline(token.tokens, colors) : undefined;
  const text = inner ?? printable("text" in token ? token.text : token.raw);
  switch (token.type) {
    case "strong":
      return colors.bold(text);
    case "em":
      return colors.italic(text);
    case "del":
      return colors.strikethrough(text);
    case "codespan":
      return colors.cyan(text);
    case "escape":
      // Keeps the backslash of a Windows path such as C:\Users\me\.config.
      return /[*_`|#[\]<>~$]/.test(text) ? text : token.raw;
    case "link":
    case "image":
      return token.raw === token.text || token.text === token.href
        ? colors.underline(text)
        : `${text} (${colors.underline(printable(token.href))})`;
    case "br":
      return "\n";
    case "html":
      return text.replace(/<br\s*\/?>/gi, "\n");
    case "checkbox":
      return "";
    default:
      return text;
  }
}
