import type { MarkedToken, Token, Tokens } from "marked";
import { createElement, Fragment, type ReactNode } from "react";
import { lexMarkdown } from "../../../src/base/markdown.js";
import { folderOf, isLocal, resolvePath } from "../files/paths.js";
import { ThreadImage } from "../files/thread-image.js";
import { Fallback } from "../parts/fallback.js";
import { linkTo } from "../place.js";
import { say } from "../say.js";
import "./markdown.css";

interface Props {
  text: string;
  thread?: string;
}

/** Tokens become elements, and never HTML, so markup in the text stays text. Paths lead into the thread's files. */
export function Markdown(props: Props): ReactNode {
  return (
    <Fallback text={props.text}>
      <Blocks {...props} />
    </Fallback>
  );
}

function Blocks({ text, thread }: Props): ReactNode {
  return <div className="markdown">{all(lexMarkdown(text, { breaks: true }), thread)}</div>;
}

function all(tokens: Token[], thread?: string): ReactNode {
  return tokens.map((token, index) => <Fragment key={index}>{one(token as MarkedToken, thread)}</Fragment>);
}

function one(token: MarkedToken, thread?: string): ReactNode {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "br":
    case "hr":
      return createElement(token.type);
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return createElement(token.type, null, all(token.tokens, thread));
    case "paragraph":
      return <p>{all(token.tokens, thread)}</p>;
    case "heading":
      return createElement(`h${Math.min(token.depth + 1, 6)}`, null, all(token.tokens, thread));
    case "text":
      return token.tokens ? all(token.tokens, thread) : withCharacters(token.text);
    case "escape":
      return token.text;
    case "codespan":
      return <code>{token.text}</code>;
    case "code":
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard can scroll only what has the focus
      return <pre tabIndex={0}>{token.text}</pre>;
    case "list":
      return createElement(token.ordered ? "ol" : "ul", { start: token.start || undefined }, all(token.items, thread));
    case "list_item":
      return <li>{all(token.tokens, thread)}</li>;
    case "checkbox":
      return <input type="checkbox" aria-label={say("Done", "已完成")} checked={token.checked} disabled />;
    case "table":
      return table(token, thread);
    case "link":
      return link(token.href, all(token.tokens, thread), thread);
    case "image":
      // Fetching a remote image would tell its host whatever the model put in the address.
      if (thread && isLocal(token.href)) return <ThreadImage thread={thread} path={resolvePath("", token.href)} />;
      return link(token.href, say("Image: ", "图片：") + (token.text || token.href));
    case "html":
      return createElement(token.block ? "p" : "span", { className: "raw" }, token.raw.trimEnd());
    default:
      return (token as Token).raw;
  }
}

function link(href: string, label: ReactNode, thread?: string): ReactNode {
  if (thread && isLocal(href)) {
    const file = resolvePath("", href);
    return <a href={linkTo({ thread, view: "files", folder: folderOf(file), file })}>{label}</a>;
  }
  if (!/^(https?|mailto):/i.test(href)) return label;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {label}
    </a>
  );
}

function table({ header, rows }: Tokens.Table, thread?: string): ReactNode {
  const row = (cells: Tokens.TableCell[], tag: string): ReactNode =>
    createElement(
      "tr",
      null,
      ...cells.map(({ align, tokens }) => createElement(tag, { style: { textAlign: align } }, all(tokens, thread))),
    );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard can scroll only what has the focus
    <table tabIndex={0}>
      <thead>{row(header, "th")}</thead>
      {createElement("tbody", null, ...rows.map((cells) => row(cells, "td")))}
    </table>
  );
}

/** The lexer leaves references such as `&amp;` as they are. The parser is given nothing but the reference. */
function withCharacters(text: string): string {
  const decode = (reference: string): string =>
    new DOMParser().parseFromString(`<p>${reference}`, "text/html").body.textContent;
  return text.replace(/&#?\w+;/g, decode);
}
