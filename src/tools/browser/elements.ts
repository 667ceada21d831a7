// What one element is, says and shows, as a person would put it.
import { cut } from "../../base/text.js";
import { ancestors, type DomNode, descendants } from "./dom.js";

const TAG_ROLES = new Map(
  Object.entries({
    button: "button",
    summary: "button",
    textarea: "textbox",
    canvas: "canvas",
    dialog: "dialog",
    nav: "navigation",
    table: "table",
    tr: "row",
    img: "img",
    iframe: "iframe",
    progress: "progressbar",
  }),
);
const INPUT_ROLES: [types: RegExp, role: string][] = [
  [/^(button|submit|reset|image|file)$/, "button"],
  [/^checkbox$/, "checkbox"],
  [/^radio$/, "radio"],
  [/^range$/, "slider"],
  [/^number$/, "spinbutton"],
  [/^search$/, "searchbox"],
];
const FIELD = /^(textbox|searchbox|combobox|slider|spinbutton)$/;
const PRESSED = /^(link|button|checkbox|radio|switch|tab|option|treeitem|menuitem(checkbox|radio)?|canvas)$/;
const STRUCTURE =
  /^(heading|(alert)?dialog|alert|status|navigation|table|grid|row|img|listbox|menu|tablist|progressbar)$/;
const ARIA_STATES = ["checked", "selected", "pressed", "expanded", "current", "invalid", "disabled"];
const STATE_CLASS =
  /(^|[-_])((in)?active|(un)?selected|(un)?checked|(un)?starred|liked|current|invalid|error|disabled|done|completed|unread|on|off)$/i;

/** What marks a field as being for a password, or for a bank card. */
export const PASSWORD = /passw|pwd|one-time-code/i;
export const CARD =
  /\bcc[-_]?(num|csc|exp)|card[-_ ]?(num|no\b)|(credit|debit)[-_ ]?card|\b(cvv|cvc)2?\b|^card$|支付密码|卡号|卡號|信用卡/i;
export const HIDDEN = "••••";

/** Its ARIA role, if it is one that we show. Any other word in `role` is the page's, and is not repeated. */
export function roleOf(node: DomNode): string | undefined {
  const { tag, attributes } = node;
  const given = attributes.role?.trim().split(/\s+/)[0] ?? "";
  if (isControlRole(given) || STRUCTURE.test(given)) return given;
  if (tag === "input") return INPUT_ROLES.find(([types]) => types.test(typeOf(node)))?.[1] ?? "textbox";
  if (tag === "select") return attributes.multiple === undefined ? "combobox" : "listbox";
  if (tag === "a" && (attributes.href ?? attributes["xlink:href"]) !== undefined) return "link";
  if (isEditor(node)) return "textbox";
  return /^h[1-6]$/.test(tag) ? "heading" : TAG_ROLES.get(tag);
}

export function isControlRole(role = ""): boolean {
  return FIELD.test(role) || PRESSED.test(role);
}

/** Whether it holds a value, which is then no part of its name. */
export function isField(node: DomNode): boolean {
  return node.tag === "select" || FIELD.test(roleOf(node) ?? "");
}

export function isEditor({ attributes }: DomNode): boolean {
  return /^(|true|plaintext-only)$/i.test(attributes.contenteditable ?? "false");
}

export function typeOf({ tag, attributes }: DomNode): string {
  return tag === "input" ? (attributes.type?.toLowerCase() ?? "text") : "";
}

export function isShown({ style }: DomNode): boolean {
  return style?.visibility === "visible";
}

export function isInline({ tag, style }: DomNode): boolean {
  return tag === "#text" || (tag !== "br" && (style?.display ?? "inline") === "inline");
}

/** What a node itself adds to the text. An icon font's private characters say nothing. */
export function ownText(node: DomNode): string {
  const { text = "", tag, parent } = node;
  // Words that a style adds to an element's own are mostly hints, which come and go with the pointer.
  if (
    tag.startsWith("::") &&
    text.length > 2 &&
    parent?.children.some((each) => each.tag === "#text" && each.text?.trim())
  )
    return "";
  return isShown(node) ? text.replace(/\p{Co}/gu, "") : text && !text.trim() ? " " : "";
}

/** The visible text in a node, without its frames, and without what has been typed or chosen there. */
export function textOf(node: DomNode): string {
  node.said ??= squeezed(spacedText(node));
  return node.said;
}

function spacedText(node: DomNode): string {
  if (node.spaced === undefined) {
    const inner = isField(node) || node.tag === "iframe" ? "" : ownText(node) + node.children.map(spacedText).join("");
    const alt = node.tag === "img" && isShown(node) && node.attributes.alt;
    node.spaced = alt ? ` ${alt} ` : isInline(node) ? inner : ` ${inner} `;
  }
  return node.spaced;
}

function squeezed(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

export function shortened(text: string, length: number): string {
  return text.length > length ? `${cut(text, 0, length)}…` : text;
}

/** The name that its markup gives an element. `labels` are those that point to it. */
export function givenName(node: DomNode, labels: DomNode[]): string {
  const { tag, attributes } = node;
  const labelled = squeezed(labels.map(textOf).join(" "));
  const onButton = /^(submit|reset|button)$/.test(typeOf(node)) ? (attributes.value ?? typeOf(node)) : "";
  const inner = tag === "select" ? "" : textOf(node);
  const names = [
    attributes["aria-label"],
    labelled,
    onButton,
    inner,
    attributes.alt,
    attributes.title,
    attributes.placeholder,
  ];
  return names.map((name) => squeezed(name ?? "")).find(Boolean) ?? "";
}

/** For an icon or a shape: the best that its tooltip, image, class or id gives. */
export function guessedName(node: DomNode): string {
  const parts = descendants(node).slice(0, 20);
  const fileName = (url = ""): string =>
    url.startsWith("data:") ? "" : (url.split("?")[0]?.split(/[/#]/).at(-1) ?? "");
  const sources: ((part: DomNode) => string | undefined)[] = [
    ({ attributes }) =>
      attributes["aria-label"] || attributes.title || attributes["data-tooltip"] || attributes["data-title"],
    ({ tag, children }) => (tag === "title" ? children[0]?.text : ""),
    ({ tag, attributes }) =>
      /^(img|use|image)$/.test(tag) ? fileName(attributes.src ?? attributes.href ?? attributes["xlink:href"]) : "",
    ({ attributes }) => attributes["data-icon"] || attributes["data-action"] || attributes.name,
    (part) =>
      classesOf(part)
        .filter((name) => !STATE_CLASS.test(name))
        .join(" "),
    ({ attributes }) => attributes.id || attributes["data-testid"],
  ];
  const found = sources.flatMap((source) => parts.map(source)).find((name) => name?.trim());
  return shortened(squeezed(found ?? (/^(div|span|input|textarea|select)$/.test(node.tag) ? "" : node.tag)), 60);
}

function classesOf({ attributes }: DomNode): string[] {
  return attributes.class?.match(/\S+/g) ?? [];
}

/** What a field holds. A password that the user typed into the window is not for the model. */
export function fieldValue(node: DomNode): string {
  if (node.tag === "select")
    return optionsOf(node)
      .flatMap((option) => (option.checked ? optionText(option) : []))
      .join(", ");
  if (!isField(node) && typeOf(node) !== "file") return "";
  const { attributes } = node;
  // A widget's open list follows what it has chosen.
  const children = roleOf(node) === "combobox" ? node.children.filter(textOf).slice(0, 1) : node.children;
  const value =
    node.value ??
    attributes["aria-valuetext"] ??
    attributes["aria-valuenow"] ??
    squeezed(children.map(spacedText).join(""));
  return value && isPassword(node) ? HIDDEN : value;
}

export function optionsOf(select: DomNode): DomNode[] {
  return descendants(select).filter(({ tag }) => tag === "option");
}

export function optionText(option: DomNode): string {
  return squeezed(
    option.attributes.label ??
      descendants(option)
        .map(({ tag, text }) => (tag === "#text" ? text : ""))
        .join(""),
  );
}

/** Also a field that shows its password for now. */
export function isPassword({ attributes: { type, autocomplete, name, id }, style }: DomNode): boolean {
  const dots = /disc|circle|square/.test(style?.["-webkit-text-security"] ?? "");
  return dots || PASSWORD.test([type, autocomplete, name, id].join(" "));
}

export function isChecked(node: DomNode): boolean {
  return node.checked || node.attributes["aria-checked"] === "true";
}

export function isDisabled(node: DomNode): boolean {
  const disables = ({ tag, attributes }: DomNode): boolean =>
    attributes.disabled !== undefined && /^(button|input|select|textarea|fieldset)$/.test(tag);
  return node.attributes["aria-disabled"] === "true" || ancestors(node).some(disables);
}

/** The states that its markup declares, and those that only a class or a style shows. */
export function statesOf(node: DomNode): string[] {
  const { attributes, style, tag, parent } = node;
  const declared = ARIA_STATES.flatMap((state) => {
    const value = attributes[`aria-${state}`];
    return !value || value === "false" ? [] : value === "mixed" ? value : state;
  });
  const states = [
    node.checked && "checked",
    ...declared,
    attributes.disabled !== undefined && "disabled",
    attributes.readonly !== undefined && "readonly",
    attributes.draggable === "true" && "draggable",
    tag === "summary" && parent?.attributes.open !== undefined && "expanded",
    style?.["text-decoration-line"].includes("line-through") && "struck out",
    ...classesOf(node).flatMap((name) => name.match(STATE_CLASS)?.[2]?.toLowerCase() ?? []),
  ];
  return [...new Set(states.filter((state) => typeof state === "string"))];
}
