// A page's main text. Parts are left out only where the page marks them as surroundings, and never by how much they
// look like an article, so that a list or a table is kept whole.
import { type DefaultTreeAdapterTypes as Html, parse } from "parse5";
import { type Content, toMarkdown } from "./markdown.js";

const NOT_TEXT = /^(head|script|style|noscript|template|svg|select|textarea|iframe|noframes|noembed)$/;
const BLOCK =
  /^(address|article|aside|blockquote|body|caption|center|d[dlt]|details|dialog|div|fieldset|fig(caption|ure)|footer|form|h[1-6r]|header|li|main|menu|nav|[ou]l|p|pre|section|summary|t(able|body|[dhr]|foot|head))$/;
const AROUND_ROLE = /^(navigation|banner|contentinfo|complementary|search)$/;
const AROUND_NAME =
  /(^|\s)((site|top|main)[-_]?)?(nav|navbar|sidebar|footer|breadcrumbs?|cookie-?(banner|notice))(\s|$)/i;
const BOT_CHECK =
  /just a moment|checking your browser|verify(ing)? (that )?you are (a )?human|are you a robot|unusual traffic|attention required|captcha|安全验证|人机验证|环境异常|访问验证|滑块/i;
const WANTS_SCRIPTS =
  /(enable|requires?|turn on) javascript|(启用|开启|打开) ?javascript|^(loading|(正在)?加载中?)[.…\s]*$/i;
/** A page with less text than this may be only the door to its content. */
const LITTLE_TEXT = 600;
const MAX_CHARACTERS = 5_000_000;

export type Obstacle = "scripts" | "login" | "bot check";

export interface PageText {
  text: string;
  obstacle?: Obstacle;
  /** Where a page with next to no text sends its reader at once. */
  refresh?: string;
}

/** Parses and does nothing else: no script runs, and nothing is fetched. */
export function readHtml(html: string, address: string): PageText {
  const all = elementsIn(parse(html));
  const named = (tag: string): Html.Element[] => all.filter(({ tagName }) => tagName === tag);
  const base =
    resolve(
      named("base")
        .map((each) => attribute(each, "href"))
        .find(Boolean),
      address,
    ) ?? address;
  const title = named("title")
    .slice(0, 1)
    .flatMap(({ childNodes }) => childNodes.map((node) => ("value" in node ? node.value : "")))
    .join("")
    .replace(/\s+/g, " ")
    .trim();

  const read = (roots: Html.Element[], mainOnly = true): Content[] =>
    roots.map((root) => contentOf(root, base, mainOnly));
  const body = read(named("body"));
  const mains = all.filter((each) => each.tagName === "main" || attribute(each, "role") === "main");
  const only = (found: Html.Element[], share: number): Content[] | undefined => {
    const part = found.length === 1 && !found.some(isHidden) ? read(found) : [];
    return lengthOf(part) > share * lengthOf(body) ? part : undefined;
  };
  // An article may be only the introduction to a list, so it must be nearly all of the page.
  let content = only(mains, 0.5) ?? only(named("article"), 0.9) ?? body;
  // A table of contents may be all navigation, and some pages hide everything until a script shows it.
  if (lengthOf(content) < LITTLE_TEXT) {
    const whole = read(named("body"), false);
    if (lengthOf(whole) > 10 * lengthOf(content)) content = whole;
  }

  const markdown = toMarkdown(content);
  if (markdown.length > MAX_CHARACTERS) throw new Error(`its text is over ${MAX_CHARACTERS} characters`);
  const text = [title && `Title: ${title}`, markdown].filter(Boolean).join("\n\n");
  const length = lengthOf(content);
  if (length >= LITTLE_TEXT) return { text };
  const refresh = named("meta").find((meta) => attribute(meta, "http-equiv")?.toLowerCase() === "refresh");
  const target =
    refresh && /^\s*[0-5]\s*[;,]\s*url\s*=\s*['"]?([^'"]+)/i.exec(attribute(refresh, "content") ?? "")?.[1];
  if (target) return { text, refresh: resolve(target, base) };
  if (named("input").some((input) => attribute(input, "type")?.toLowerCase() === "password"))
    return { text, obstacle: "login" };
  if (BOT_CHECK.test(text)) return { text, obstacle: "bot check" };
  const isShell = named("script").length > 0 && (length < 100 || WANTS_SCRIPTS.test(markdown));
  return { text, obstacle: isShell || named("frame").length > 0 ? "scripts" : undefined };
}

function elementsIn(parent: Html.ParentNode, found: Html.Element[] = []): Html.Element[] {
  for (const node of parent.childNodes) {
    if (!("tagName" in node)) continue;
    found.push(node);
    if (node.tagName !== "svg") elementsIn(node, found);
  }
  return found;
}

function contentOf(element: Html.Element, base: string, mainOnly: boolean): Content {
  const { tagName: tag, childNodes } = element;
  const children: Content["children"] = [];
  for (const node of childNodes) {
    if ("value" in node) children.push(node.value);
    if (!("tagName" in node) || NOT_TEXT.test(node.tagName)) continue;
    if (!mainOnly || !(isHidden(node) || isAround(node, tag))) children.push(contentOf(node, base, mainOnly));
  }
  const span = (name: string): number => Math.max(1, Number.parseInt(attribute(element, name) ?? "", 10) || 1);
  return {
    tag,
    children,
    block: BLOCK.test(tag),
    url: resolve(attribute(element, tag === "a" ? "href" : "src"), base),
    alt: attribute(element, "alt"),
    colSpan: span("colspan"),
    rowSpan: span("rowspan"),
  };
}

function isHidden(element: Html.Element): boolean {
  // A hidden cell is kept, so that the others stay under their headings.
  if (/^t[dh]$/.test(element.tagName)) return false;
  return attribute(element, "hidden") === "" || /display\s*:\s*none/i.test(attribute(element, "style") ?? "");
}

function isAround(element: Html.Element, parentTag: string): boolean {
  const { tagName } = element;
  if (tagName === "nav" || AROUND_ROLE.test(attribute(element, "role") ?? "")) return true;
  if (/^(header|footer|aside)$/.test(tagName) && parentTag === "body") return true;
  const names = `${attribute(element, "id") ?? ""} ${attribute(element, "class") ?? ""}`;
  return /^(div|ul|aside|footer)$/.test(tagName) && AROUND_NAME.test(names);
}

function lengthOf(nodes: Content["children"]): number {
  return nodes.reduce<number>(
    (sum, node) => sum + (typeof node === "string" ? node.trim().length : lengthOf(node.children)),
    0,
  );
}

function attribute({ attrs }: Html.Element, wanted: string): string | undefined {
  return attrs.find(({ name }) => name === wanted)?.value;
}

/** A link within the page leads nowhere new, so it has no address. */
function resolve(link: string | undefined, base: string): string | undefined {
  return link && !link.startsWith("#") && URL.canParse(link, base) ? new URL(link, base).href : undefined;
}
