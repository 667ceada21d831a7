import type { PageRefs } from "./refs.js";
import type { AriaNode, Control, Tree } from "./tree.js";

/** In characters. Every action returns a snapshot, so it is half of what a result may hold. */
const SNAPSHOT_LENGTH = 8000;
const TEXT_LENGTH = 1000;
const URL_LENGTH = 80;
const MAX_OPTIONS = 30;
const MAX_INDENT = 8;
const STATES = ["checked", "selected", "pressed", "expanded", "disabled", "invalid"];
/** Roles that add nothing to what they hold. */
const PLAIN =
  /^(generic|text|paragraph|rowgroup|list|listitem|cell|gridcell|\w+header|strong|emphasis|code|separator)$/;

/** A piece of text, or a control that is given its ref only once it is shown. */
type Part = string | Control;

interface Line {
  parts: Part[];
  depth: number;
  /** From the top of the window. */
  y?: number;
}

/** One page of the tree, from line `offset` or else from where the window is scrolled to. */
export function snapshotOf(tree: Tree, refs: PageRefs, offset?: number): string {
  const lines = linesOf(tree);
  if (lines.length === 0) return "(Nothing to read. It may still be loading: try wait, or screenshot.)";
  if (offset && offset >= lines.length) return `[The snapshot has only ${lines.length} lines.]`;
  const fits = lines.reduce((sum, line) => sum + lengthOf(line), 0) <= SNAPSHOT_LENGTH;
  const start = offset ?? (fits ? 0 : firstInView(lines));
  const shown: string[] = [];
  let room = SNAPSHOT_LENGTH;
  for (const line of lines.slice(start)) {
    room -= lengthOf(line);
    if (room < 0 && shown.length > 0) break;
    const words = line.parts.map((part) => (typeof part === "string" ? part : `[ref=${refs.refFor(part)}]`));
    shown.push(" ".repeat(Math.min(line.depth, MAX_INDENT)) + words.join(" "));
  }
  const end = start + shown.length;
  const more = end < lines.length ? ` For more, use snapshot with offset ${end}.` : "";
  if (start > 0 || more) shown.push(`[Lines ${start} to ${end} of ${lines.length}.${more}]`);
  return shown.join("\n");
}

function lengthOf({ parts, depth }: Pick<Line, "parts" | "depth">): number {
  const indent = Math.min(depth, MAX_INDENT);
  return parts.reduce((sum, part) => sum + 1 + (typeof part === "string" ? part : "[ref=e1234]").length, indent);
}

/** A fixed header is always in view, so the search begins where lines have scrolled out of it. */
function firstInView(lines: Line[]): number {
  const above = lines.findIndex(({ y = 0 }) => y < 0);
  if (above < 0) return 0;
  const inView = lines.findIndex(({ y = -1 }, index) => index > above && y >= 0);
  return Math.max(inView - 1, 0);
}

function linesOf({ root, controls }: Tree): Line[] {
  const lines: Line[] = [];
  const dialogs: Line[] = [];

  function walk(node: AriaNode | string, depth: number, into: Line[], framed: boolean): void {
    if (typeof node === "string") return void into.push({ parts: [cut(node, TEXT_LENGTH)], depth });
    // A dialog is usually last in the document, and yet the first thing to deal with.
    if (node.role.endsWith("dialog") && into !== dialogs) return void walk(node, 0, dialogs, true);
    const y = framed || !node.box?.height ? undefined : node.box.y;
    const row = node.role === "row" && rowOf(node);
    if (row) return void into.push({ parts: row, depth, y });
    const parts = describe(node, controls.get(node));
    if (parts.length > 0) into.push({ parts, depth, y });
    const inner = parts.length > 0 ? depth + 1 : depth;
    for (const child of childrenOf(node)) walk(child, inner, into, framed || node.role === "iframe");
  }

  /** A table's row on one line, unless it is too long for that, as when a table lays out a whole page. */
  function rowOf(row: AriaNode): Part[] | undefined {
    const flat = (node: AriaNode | string): Part[] =>
      typeof node === "string" ? [node] : [...describe(node, controls.get(node)), ...childrenOf(node).flatMap(flat)];
    const own = controls.has(row) ? describe(row, controls.get(row)) : [];
    const parts = [...own, "|", ...childrenOf(row).flatMap((cell) => [...flat(cell), "|"])];
    return lengthOf({ parts, depth: 0 }) <= TEXT_LENGTH ? parts : undefined;
  }

  walk(root, 0, lines, false);
  return [...dialogs, ...lines];
}

function describe(node: AriaNode, control: Control | undefined): Part[] {
  const { role, name = "", text = "", url } = node;
  if (!control && PLAIN.test(role)) return [...new Set([name, text])].filter(Boolean).map((s) => cut(s, TEXT_LENGTH));
  if (!control && role === "img" && !name) return [];
  const states = STATES.filter((state) => node[state]).map((state) => `[${node[state] === "mixed" ? "mixed" : state}]`);
  const parts = [
    role === "generic" ? "clickable" : role,
    name && JSON.stringify(cut(name, TEXT_LENGTH)),
    control,
    ...states,
    typeof node.placeholder === "string" && `(${cut(node.placeholder, URL_LENGTH)})`,
    url && !/^(#|javascript:|data:)/.test(url) && cut(url, URL_LENGTH),
    text && `= ${cut(text, TEXT_LENGTH)}`,
  ];
  return parts.filter((part): part is Part => Boolean(part));
}

/** A list of countries would fill the snapshot. `select` takes any option, shown or not. */
function childrenOf({ role, children = [] }: AriaNode): (AriaNode | string)[] {
  if (role !== "combobox" || children.length <= MAX_OPTIONS) return children;
  const kept = children.filter(
    (option, index) => index < MAX_OPTIONS || (typeof option === "object" && option.selected),
  );
  return [...kept, `… ${children.length - kept.length} more options`];
}

function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).replace(/\p{Cs}$/u, "")}…` : text;
}
