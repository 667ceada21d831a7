import type { Locator } from "playwright";
import type { Content } from "../web/markdown.js";
import { callOn, type DomNode } from "./dom.js";
import { CARD, HIDDEN, PASSWORD } from "./elements.js";

/** It runs in the page, so it is source text: a bundler would rewrite a function, and our types have no DOM. */
const READ_IN_PAGE = `
  const skipped = /^(script|style|noscript|template|svg|iframe)$/;
  const around = "nav, [role=navigation], [role=banner], [role=contentinfo], body > header, body > footer, aside";
  const only = (selector) => {
    const found = [...root.querySelectorAll(selector)].filter((element) => element.checkVisibility());
    return found.length === 1 && found[0].innerText?.trim() ? found[0] : undefined;
  };
  function fieldValue(field) {
    const { type, value, autocomplete, name, id } = field;
    if (/^(checkbox|radio)$/.test(type)) return field.checked ? "[x]" : "[ ]";
    if (field.selectedOptions) return "[" + [...field.selectedOptions].map(({ label }) => label).join(", ") + "]";
    const dots = getComputedStyle(field).webkitTextSecurity !== "none";
    const hints = [autocomplete, name, id, field.ariaLabel, field.placeholder, field.labels?.[0]?.innerText.trim()];
    const isCard = hints.some((hint) => ${CARD}.test(hint));
    const isSecret = value && (dots || isCard || ${PASSWORD}.test([type, autocomplete, name, id].join(" ")));
    const label = field.labels?.length ? "" : (field.ariaLabel ?? field.placeholder);
    return "[" + (label ? label + ": " : "") + (isSecret ? "${HIDDEN}" : value) + (field.disabled ? " (disabled)" : "") + "]";
  }
  function read(node, seen) {
    if (node.nodeType === Node.TEXT_NODE) return seen ? [node.data] : [];
    if (node.nodeType !== Node.ELEMENT_NODE || skipped.test(node.localName)) return [];
    const { display, visibility } = getComputedStyle(node);
    const isField = node.matches("input:not([type=hidden]), select, textarea");
    // A styled checkbox is hidden behind its label.
    const isSeen = isField && [node, ...node.labels].some((face) => face.checkVisibility({ visibilityProperty: true }));
    if (isField) return isSeen ? [" " + fieldValue(node) + " "] : [];
    if (display === "none" || (mainOnly && node.matches(around))) return [];
    const assigned = node.assignedNodes?.() ?? [];
    const inner = assigned.length > 0 ? assigned : (node.shadowRoot ?? node).childNodes;
    const children = [...inner].flatMap((child) => read(child, visibility === "visible"));
    const { localName: tag, href, src, alt, colSpan, rowSpan } = node;
    return [{ tag, children, block: !/^(inline|contents|ruby)/.test(display), url: href || src, alt, colSpan, rowSpan }];
  }
  return JSON.stringify(read((mainOnly && (only("main, [role=main]") ?? only("article"))) || root, true));`;

/** With `mainOnly`, the page's main part if it marks one, without navigation, banners and sidebars. */
export async function readContent(root: Locator | DomNode, mainOnly: boolean, signal: AbortSignal): Promise<Content[]> {
  if ("tag" in root)
    return JSON.parse(await callOn(root, `const [root, mainOnly] = [this, arg]; ${READ_IN_PAGE}`, mainOnly));
  const read = new Function("root", "mainOnly", READ_IN_PAGE) as (root: unknown, mainOnly: boolean) => string;
  return JSON.parse(await root.evaluate(read, mainOnly, { signal }));
}
