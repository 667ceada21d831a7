// A page as text: whole, as the lines around some words, or as what has changed.
import { diffArrays } from "diff";
import { type Control, hex, isCardField, type Reading } from "./controls.js";
import { type DomNode, descendants } from "./dom.js";
import {
  fieldValue,
  HIDDEN,
  isField,
  isInline,
  isShown,
  optionsOf,
  optionText,
  ownText,
  roleOf,
  shortened,
  statesOf,
  textOf,
  typeOf,
} from "./elements.js";
import { nodeId } from "./refs.js";

/** In characters: half of what a result may hold. */
const SNAPSHOT_LENGTH = 8000;
const TEXT_LENGTH = 1000;
const URL_LENGTH = 80;
/** A control with more text than this shows it on lines of its own. */
const NAME_LENGTH = 150;
const MAX_OPTIONS = 30;
const MAX_INDENT = 8;
const MAX_EDITS = 600;
const MAX_REMOVED = 3;
const MAX_FOUND = 20;
const UNSEEN = /^(head|script|style|noscript|template|::marker)$/;

/** A piece of text, or a control that is given its ref only once it is shown. */
type Part = string | Control;
type RefFor = (control: Control) => string;

export interface Line {
  parts: Part[];
  depth: number;
  /** From the top of the window. */
  y?: number;
  /** It belongs to something that lies over the page, so it is shown wherever the page is scrolled to. */
  covers?: boolean;
}

/** What is kept of a line, to tell later whether it has changed. */
export interface PastLine {
  text: string;
  /** Differs whenever its text, or the meaning of a ref in it, does. */
  key: string;
}

/** One part of the page, from line `offset` or else from where the window is scrolled to. */
export function snapshotOf(lines: Line[], refFor: RefFor, offset?: number): string {
  if (lines.length === 0) return "(Nothing to read. It may still be loading: try wait, or screenshot.)";
  if (offset && offset >= lines.length) return `[The snapshot has only ${lines.length} lines.]`;
  const start = offset ?? (lengthOf(lines) <= SNAPSHOT_LENGTH ? 0 : firstInView(lines));
  const covering =
    offset === undefined
      ? fitting(
          lines.slice(0, start).filter(({ covers }) => covers),
          SNAPSHOT_LENGTH * 0.75,
        )
      : [];
  const part = fitting(lines.slice(start), SNAPSHOT_LENGTH - lengthOf(covering));
  const shown = [...covering, ...part].map((line) => written(line, refFor));
  const end = start + part.length;
  const more = end < lines.length ? ` For more, use snapshot with offset ${end}.` : "";
  if (start > 0 || more) shown.push(`[Lines ${start} to ${end} of ${lines.length}.${more}]`);
  return shown.join("\n");
}

/** The lines that hold some words, with those around them. */
export function search(lines: Line[], words: string, refFor: RefFor): string {
  const plain = (text: string): string => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");
  const hits = lines.flatMap((line, at) => (plain(written(line)).includes(plain(words).trim()) ? at : []));
  if (hits.length === 0) return `[No line of ${lines.length} has these words. A list may load more as it is scrolled.]`;
  const near = [
    ...new Set(hits.slice(0, MAX_FOUND).flatMap((at) => [-2, -1, 0, 1, 2, 3, 4].map((step) => at + step))),
  ].filter((at) => lines[at]);
  const shown = fitting(
    near.flatMap((at) => lines[at] ?? []),
    SNAPSHOT_LENGTH,
  ).map((line, index) => {
    const at = near[index] ?? 0;
    return (near[index - 1] === at - 1 ? "" : `[From line ${at}]\n`) + written(line, refFor);
  });
  const rest = hits.filter((at) => at > (near[shown.length - 1] ?? 0)).length;
  return [...shown, ...(rest > 0 ? [`[${rest} more lines match. Use more words.]`] : [])].join("\n");
}

export function pastLines(lines: Line[], reading: Reading): PastLine[] {
  const meaning = (part: Part): string =>
    typeof part === "string" ? part : part.kind + part.row + (part.hasTwin ? nodeId(reading, part) : "");
  return lines.map((line) => ({ text: written(line).trim(), key: line.parts.map(meaning).join(" ") }));
}

/** What has changed anywhere in the page, unless that is too much for a result. */
export function differenceOf(before: PastLine[], now: PastLine[], lines: Line[], refFor: RefFor): string | undefined {
  const changes = diffArrays(before, now, { comparator: (a, b) => a.key === b.key, maxEditLength: MAX_EDITS });
  if (!changes) return undefined;
  const shown: Line[] = [];
  const marked = (mark: string, parts: Part[]): void => void shown.push({ parts: [mark, ...parts], depth: 0 });
  let at = 0;
  for (const [index, { added, removed, value }] of changes.entries()) {
    if (removed) {
      // A line that comes back with no more than a new ref is shown once.
      const next = changes[index + 1];
      const gone = value.filter(({ text }) => !(next?.added && next.value.some((line) => line.text === text)));
      for (const { text } of gone.slice(0, MAX_REMOVED)) marked("-", [shortened(text, NAME_LENGTH)]);
      if (gone.length > MAX_REMOVED) marked("-", [`and ${gone.length - MAX_REMOVED} more lines`]);
      continue;
    }
    if (added) for (const { parts } of lines.slice(at, at + value.length)) marked("+", parts);
    at += value.length;
    if (!added && index < changes.length - 1) marked(" ", [shortened(value.at(-1)?.text ?? "", URL_LENGTH)]);
  }
  if (shown.length === 0) return "[The page's text has not changed.]";
  if (lengthOf(shown) > SNAPSHOT_LENGTH) return undefined;
  return ["[Changes only. Other refs still hold.]", ...shown.map((line) => written(line, refFor))].join("\n");
}

/** Text from a page, changed where it would pass for a ref or a note of ours. */
export function defused(text: string): string {
  return withoutRefs(text).replace(/^(?=\[|(Page|Error|Tab \d+.*):|[+-] )/, "\\");
}

export function withoutRefs(text: string): string {
  return text.replace(/\[(?=\W{0,5}ref\W{0,5}=)/gi, "(");
}

function written({ parts, depth }: Line, refFor?: RefFor): string {
  const words = parts.map((part) => (typeof part === "string" ? part : refFor ? `[ref=${refFor(part)}]` : ""));
  return " ".repeat(Math.min(depth, MAX_INDENT)) + words.filter(Boolean).join(" ");
}

function lengthOf(lines: Line[]): number {
  return lines.reduce((sum, line) => sum + 1 + written(line, () => "e1234").length, 0);
}

/** As many lines as there is room for, and at least one. */
function fitting(lines: Line[], room: number): Line[] {
  let left = room;
  const over = lines.findIndex((line) => {
    left -= lengthOf([line]);
    return left < 0;
  });
  return over < 0 ? lines : lines.slice(0, Math.max(over, 1));
}

/** A fixed header is always in view, so the search begins where lines have scrolled out of it. */
function firstInView(lines: Line[]): number {
  const above = lines.findIndex(({ y = 0 }) => y < 0);
  if (above < 0) return 0;
  const inView = lines.findIndex(({ y = -1 }, index) => index > above && y >= 0);
  return Math.max(inView - 1, 0);
}

export function linesOf(reading: Reading): Line[] {
  const { root, controls, labelled } = reading;
  const dialogs: Line[][] = [];
  const floating: Line[][] = [];

  function linesIn(top: DomNode, depth: number): Line[] {
    const lines: Line[] = [];
    let run: { text: string; y?: number } = { text: "" };
    function endRun(depth: number): void {
      const text = run.text.replace(/\s+/g, " ").trim();
      for (const piece of text.match(new RegExp(`.{1,${TEXT_LENGTH}}`, "gu")) ?? [])
        lines.push({ parts: [defused(piece)], depth, y: run.y });
      run = { text: "" };
    }
    function walk(node: DomNode, depth: number): void {
      if (UNSEEN.test(node.tag) || (node.tag === "iframe" && !isShown(node))) return;
      const y = node.box?.height ? node.box.y : undefined;
      if (node.text !== undefined) {
        // A label's words are shown as the name of its field.
        if (!isNameOfField(node)) run = { text: run.text + ownText(node), y: run.y ?? y };
        return;
      }
      const layer = node === top ? undefined : layerOf(node, reading);
      // What lies over the page is usually last in the document, and yet the first thing to deal with.
      if (layer) return void (layer === "dialog" ? dialogs : floating).push(linesIn(node, 0));
      const control = controls.get(node);
      const row = node !== top && roleOf(node) === "row" && rowOf(node);
      const parts = row || describe(node, control);
      if (parts.length === 0 && isInline(node)) return void node.children.map((child) => walk(child, depth));
      endRun(depth);
      if (parts.length > 0) lines.push({ parts, depth, y });
      if (row || (parts.length > 0 && saysAll(node, control))) return;
      const inner = parts.length > 0 ? depth + 1 : depth;
      for (const child of node.children) walk(child, inner);
      endRun(inner);
    }
    walk(top, depth);
    endRun(depth);
    return lines;
  }

  /** A table's row on one line, unless it is too long for that, as when a table lays out a whole page. */
  function rowOf(row: DomNode): Part[] | undefined {
    if (!isShown(row) || textOf(row).length > TEXT_LENGTH) return undefined;
    const cells = row.children.filter((cell) => cell.text === undefined && isShown(cell));
    const own = controls.get(row);
    const marks = [...(own ? ["row", own] : []), ...bracketed([...statesOf(row), ...(own?.colours ?? [])])];
    return [...marks, "|", ...cells.flatMap((cell) => [...linesIn(cell, 0).flatMap(({ parts }) => parts), "|"])];
  }

  function isNameOfField(text: DomNode): boolean {
    for (let outer = text.parent; outer; outer = outer.parent) {
      if (outer.tag === "label") return labelled.get(outer)?.name.includes(ownText(text).trim()) ?? false;
    }
    return false;
  }

  /** Whether a node's own line leaves nothing in it to show. */
  function saysAll(node: DomNode, control: Control | undefined): boolean {
    if (node.tag === "select") return true;
    if (descendants(node).some((inner) => inner !== node && controls.has(inner))) return false;
    if (!control) return roleOf(node) === "heading";
    return isField(node) || (control.name.length <= NAME_LENGTH && control.name.includes(textOf(node)));
  }

  function describe(node: DomNode, control: Control | undefined): Part[] {
    if (control) return describeControl(control, saysAll(node, control));
    const role = isShown(node) ? roleOf(node) : undefined;
    if (!role || role === "row")
      return node.tag === "li" && isShown(node) && statesOf(node).length > 0
        ? ["item", ...bracketed(statesOf(node))]
        : [];
    const { "aria-label": label, alt, title, value } = node.attributes;
    const name = role === "heading" ? (saysAll(node, undefined) ? textOf(node) : "") : (label ?? alt ?? title ?? value);
    if (!name && /^(img|status|alert|listbox|menu)$/.test(role) && !textOf(node)) return [];
    return name ? [role, quoted(name, TEXT_LENGTH)] : [role];
  }

  const page = linesIn(root, 0);
  const covering = [...dialogs.reverse(), ...floating]
    .flat()
    .map(({ parts, depth }) => ({ parts, depth, covers: true }));
  return [...covering, ...page];
}

function layerOf(node: DomNode, { viewport }: Reading): "dialog" | "floating" | undefined {
  const { box, style, parent } = node;
  if (!box || !isShown(node)) return undefined;
  if (roleOf(node)?.endsWith("dialog")) return "dialog";
  const floats = style?.position === "fixed" || (style?.position === "absolute" && parent?.tag === "body");
  const inView = box.y < viewport.height && box.y + box.height > 0 && box.x < viewport.width && box.x + box.width > 0;
  // An app's whole frame may be fixed too.
  if (!floats || !inView || textOf(node).length > 3 * TEXT_LENGTH) return undefined;
  const [x, y] = [viewport.width / 2 - box.x, viewport.height / 2 - box.y];
  if (style.position === "fixed" && x > 0 && x < box.width && y > 0 && y < box.height) return "dialog";
  return textOf(node).length <= TEXT_LENGTH / 2 ? "floating" : undefined;
}

/** Unless it `isWhole`, the lines below it show its text, and it needs only the start of that for a name. */
function describeControl(control: Control, isWhole: boolean): Part[] {
  const { node, role, name, colours } = control;
  const { href, placeholder, min, max } = node.attributes;
  const options = node.tag === "select" ? optionsOf(node).map(optionText) : [];
  // A list of countries would fill the snapshot. `select` takes any option, shown or not.
  const more = options.length > MAX_OPTIONS ? [`${options.length - MAX_OPTIONS} more`] : [];
  const hints = [
    /^(date|time|month|week|color|file)/.test(typeOf(node)) && typeOf(node),
    placeholder !== name && placeholder,
    role === "slider" &&
      `${min ?? node.attributes["aria-valuemin"] ?? 0} to ${max ?? node.attributes["aria-valuemax"] ?? 100}`,
    role === "canvas" &&
      node.box &&
      `${Math.round(node.box.width)}×${Math.round(node.box.height)} at ${Math.round(node.box.x)},${Math.round(node.box.y)}`,
    ...options.slice(0, MAX_OPTIONS),
    ...more,
  ].filter((hint) => typeof hint === "string" && hint !== "") as string[];
  // An icon has nothing but its colour to show that it is on.
  const isIcon = role === "clickable" && colours.length === 0 && !/[\p{L}\p{N}]/u.test(textOf(node));
  const value = fieldValue(node);
  const parts = [
    role,
    name && quoted(name, isWhole || isField(node) ? NAME_LENGTH : 40),
    control,
    ...bracketed([...statesOf(node), ...colours, ...(isIcon ? colourOfIcon(node) : [])]),
    hints.length > 0 && fromPage(`(${hints.map((hint) => shortened(hint, URL_LENGTH)).join(", ")})`),
    href && !/^(#|javascript:|data:)/.test(href) && fromPage(shortened(href, URL_LENGTH)),
    value && fromPage(`= ${isCardField(control) ? HIDDEN : shortened(value, TEXT_LENGTH)}`),
  ];
  return parts.filter((part): part is Part => Boolean(part));
}

function colourOfIcon(node: DomNode): string[] {
  const { tag = "", style } = descendants(node).findLast((inner) => inner.style) ?? {};
  if (!style || tag === "img") return [];
  const colour = /^(path|rect|circle|ellipse|polygon|use)$/.test(tag)
    ? style.fill
    : /^[#:]/.test(tag)
      ? style.color
      : style["background-color"];
  return hex(colour) === "none" ? [] : [`color ${hex(colour)}`];
}

function fromPage(text: string): string {
  return defused(text.replace(/\r?\n/g, "\\n").replace(/\s/g, " "));
}

function quoted(text: string, length: number): string {
  return defused(JSON.stringify(shortened(text, length)));
}

function bracketed(states: string[]): string[] {
  return states.map((state) => `[${state}]`);
}
