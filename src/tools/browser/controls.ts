// Finds what can be acted on in a page, and the row that tells each from its lookalikes.
import { ancestors, type Dom, type DomNode, descendants } from "./dom.js";
import {
  CARD,
  givenName,
  guessedName,
  isControlRole,
  isField,
  isShown,
  ownText,
  roleOf,
  shortened,
  statesOf,
  textOf,
  typeOf,
} from "./elements.js";

const POINTER_EVENT = /^((dbl|aux)?click|contextmenu|(mouse|pointer)(down|up|over|enter)|touchstart|dragstart|drop)$/;
const ACTING_CURSOR = /pointer|grab|move|resize|crosshair/;
/** A framework listens for every kind of event at its root, which says nothing about that element. */
const MOST_EVENTS = 30;
/** With more text than this, an element is a part of the page, and no row or button. */
const ROW_LENGTH = 500;
const ROW = /^(li|tr|article|dialog|listitem|row|alertdialog|treeitem)$/;
const PAGE_PART = /^(body|html|main|form|#document)$/;
const OTHER_CARD = /gift|loyalty|library|member|\bid card|礼品|会员|借书|校园|社保/i;
const COLOURS = {
  "background-color": "background",
  color: "color",
  "border-top-color": "border",
  fill: "fill",
} as const;

/** Something on the page that can be acted on. */
export interface Control {
  node: DomNode;
  role: string;
  name: string;
  /** Its role, name and link. Controls that share it are lookalikes. */
  kind: string;
  /** The text that goes with it, such as the name beside a Delete button. */
  row: string;
  rowNode?: DomNode;
  /** The texts of the parts of the page that hold it and none of its lookalikes. */
  rows(): string[];
  /** A lookalike has the same row, so only the node tells them apart. */
  hasTwin: boolean;
  /** The colours in which it differs from most of its like. */
  colours: string[];
  labels: DomNode[];
}

/** A page as it was at one moment. */
export interface Reading extends Dom {
  controls: Map<DomNode, Control>;
  /** The control that each `label` element stands for. */
  labelled: Map<DomNode, Control>;
  /** The fields for a bank card's number, date or code. */
  cardFields: DomNode[];
}

export function findControls(dom: Dom): Reading {
  const labels = labelsIn(dom);
  const controls = new Map<DomNode, Control>();
  const labelNodes = new Set([...labels.values()].flat().filter(({ tag }) => tag === "label"));
  for (const node of dom.nodes) {
    const own = labels.get(node) ?? [];
    const role = labelNodes.has(node) ? undefined : controlRole(node, own);
    if (!role) continue;
    const given = role === "scrollable" ? node.attributes["aria-label"] : givenName(node, own);
    const name = shortened(given || textBeside(node, own) || guessedName(node), ROW_LENGTH);
    const kind = JSON.stringify([role, name, node.attributes.href, node.document.owner?.attributes.src]);
    controls.set(node, { node, role, name, kind, row: "", rows: () => [], hasTwin: false, colours: [], labels: own });
  }
  const all = [...controls.values()];
  for (const lookalikes of groups(all, ({ kind }) => kind)) {
    findRows(lookalikes, controls);
    for (const twins of groups(lookalikes, ({ row }) => row)) for (const twin of twins) twin.hasTwin = twins.length > 1;
    compareColours(lookalikes);
  }
  for (const siblings of groups(all, ({ node }) => (node.parent?.tag === "li" ? node.parent.parent : node.parent))) {
    for (const peers of groups(siblings, ({ role, node }) => role + node.tag))
      if (peers.length > 2) compareColours(peers);
  }
  const labelled = all.flatMap((control) =>
    control.labels.filter((label) => labelNodes.has(label)).map((label) => [label, control] as const),
  );
  return { ...dom, controls, labelled: new Map(labelled), cardFields: all.filter(isCardField).map(({ node }) => node) };
}

/** The control that a click on a node works. */
export function controlAt({ controls, labelled }: Reading, node: DomNode | undefined): Control | undefined {
  return ancestors(node)
    .map((each) => controls.get(each) ?? labelled.get(each))
    .find(Boolean);
}

export function isCardField({ node, name }: Control): boolean {
  const { autocomplete = "", name: key = "", id = "" } = node.attributes;
  const hints = [autocomplete, key, id, name];
  return (
    node.tag === "input" && isField(node) && hints.some((hint) => CARD.test(hint)) && !OTHER_CARD.test(hints.join(" "))
  );
}

/** For each element, those that name it. */
function labelsIn({ nodes }: Dom): Map<DomNode, DomNode[]> {
  const withIds = groups(
    nodes.filter(({ attributes }) => attributes.id),
    ({ attributes }) => attributes.id,
  );
  const byId = new Map(withIds.map((same) => [same[0]?.attributes.id, same]));
  function find(id: string, from: DomNode): DomNode | undefined {
    const same = byId.get(id)?.filter(({ document }) => document === from.document) ?? [];
    if (same.length < 2) return same[0];
    // Each shadow root has ids of its own, so the nearest is meant.
    const holder = ancestors(from).find((outer) => same.some((each) => ancestors(each).includes(outer)));
    return same.find((each) => holder && ancestors(each).includes(holder));
  }
  const isLabelable = (node: DomNode): boolean =>
    /^(input|select|textarea)$/.test(node.tag) && typeOf(node) !== "hidden";
  const labels = new Map<DomNode, DomNode[]>();
  for (const node of nodes) {
    const { for: id, "aria-labelledby": ids } = node.attributes;
    if (ids)
      labels.set(
        node,
        ids.split(/\s+/).flatMap((each) => find(each, node) ?? []),
      );
    const field = node.tag === "label" && (id ? find(id, node) : descendants(node).find(isLabelable));
    if (field && !labels.get(field)?.includes(node)) labels.set(field, [...(labels.get(field) ?? []), node]);
  }
  return labels;
}

function controlRole(node: DomNode, labels: DomNode[]): string | undefined {
  if (/^[#:]|^(html|body|option|iframe)/.test(node.tag) || typeOf(node) === "hidden") return undefined;
  const role = roleOf(node);
  if (!isShown(node)) {
    // Styled checkboxes and upload buttons hide the real input, and show its label.
    return /^(checkbox|radio|file)$/.test(typeOf(node)) && labels.some(isShown) ? role : undefined;
  }
  if (node.document.owner && !isShown(node.document.owner)) return undefined;
  if (isControlRole(role) || node.tag === "select") return role;
  if (scrolls(node)) return "scrollable";
  const isItem = node.parent && reacts(node.parent) && isList(node.parent) && !hasRoleWithin(node);
  const isOwn = reacts(node) && !isList(node) && textOf(node).length <= ROW_LENGTH;
  if (!isItem && !isOwn && node.attributes.draggable !== "true") return undefined;
  // The icon and the text inside a button are that button, unless they listen for themselves.
  const isInButton = ancestors(node.parent).some((outer) =>
    /^(button|link|option|tab|label)$/.test(roleOf(outer) ?? outer.tag),
  );
  return isInButton && node.events.length === 0 ? undefined : "clickable";
}

function reacts({ tag, events, style, parent }: DomNode): boolean {
  if (/^(html|body|#document)$/.test(tag)) return false;
  if (events.length <= MOST_EVENTS && events.some((type) => POINTER_EVENT.test(type))) return true;
  const inherited = ancestors(parent).find((outer) => outer.style)?.style?.cursor;
  return ACTING_CURSOR.test(style?.cursor ?? "") && style?.cursor !== inherited;
}

/** A list often has one listener for all its items, and it is the items that are acted on. */
function isList(node: DomNode): boolean {
  if (node.isList === undefined) {
    const items = node.children.filter((child) => isShown(child) && !/^[#:]/.test(child.tag));
    const shapes = new Set(items.map(({ tag, attributes }) => `${tag} ${attributes.class?.split(" ")[0]}`));
    const isPlain =
      items.length > 2 && shapes.size === 1 && !/^(tr|li|svg|g)$/.test(node.tag) && node.style?.cursor !== "pointer";
    const isDrawing = node.tag === "svg" && (node.box?.width ?? 0) > 64;
    node.isList = items.length > 0 && (/^(ul|ol|tbody)$/.test(node.tag) || isPlain || isDrawing);
  }
  return node.isList;
}

/** Whether an item is no more than the wrapping of a link or a button. */
function hasRoleWithin(item: DomNode): boolean {
  return descendants(item).some((inner) => isControlRole(roleOf(inner)) && textOf(inner) === textOf(item));
}

function scrolls(node: DomNode): boolean {
  const { box, style } = node;
  if (!box || !/auto|scroll/.test(style?.["overflow-y"] ?? "")) return false;
  const sticksOut = ({ box: inner }: DomNode): boolean =>
    Boolean(
      inner && (inner.y + inner.height > box.y + box.height + 4 || inner.y < box.y - 4 || inner.width > box.width + 4),
    );
  return node.children.some(sticksOut);
}

/** A field without a label goes by the words just before it, and a checkbox by those just after. */
function textBeside(node: DomNode, labels: DomNode[]): string {
  const isBox = /^(checkbox|radio)$/.test(typeOf(node));
  const { parent, place } = labels[0] ?? node;
  const siblings = isBox || isField(node) ? (parent?.children ?? []) : [];
  const beside = isBox
    ? siblings.slice(place + 1, place + 4).find(textOf)
    : siblings.slice(Math.max(place - 4, 0), place).findLast(textOf);
  const isLabel =
    beside && textOf(beside).length <= 40 && !descendants(beside).some((each) => isControlRole(roleOf(each)));
  return isLabel ? textOf(beside) : "";
}

/** A list that is sorted or scrolled often keeps its nodes and swaps their text, so a control is known by its row. */
function findRows(lookalikes: Control[], controls: Map<DomNode, Control>): void {
  const held = new Map<DomNode, number>();
  for (const outer of lookalikes.length > 1 ? lookalikes.flatMap(({ node }) => ancestors(node.parent)) : []) {
    held.set(outer, (held.get(outer) ?? 0) + 1);
  }
  const rowText = (node: DomNode): string => shortened(textOf(node), ROW_LENGTH);
  for (const control of lookalikes) {
    const { node, name } = control;
    const own = ancestors(node.parent).filter(
      (outer) => outer.document === node.document && (held.get(outer) ?? 1) === 1 && !PAGE_PART.test(outer.tag),
    );
    const heading = isField(node)
      ? undefined
      : own.map(headingOf).find((each) => each && !ancestors(node).includes(each));
    if (lookalikes.length === 1) control.rowNode = rowOfSingle(node, own, controls) ?? heading;
    else control.rowNode = own.findLast((outer) => textOf(outer) !== textOf(node));
    const row = control.rowNode
      ? rowText(control.rowNode)
      : lookalikes.length > 1
        ? textAround(own.at(-1) ?? node)
        : "";
    control.row = row === name ? "" : row;
    control.rows = () => [control.row, ...own.map(rowText)];
  }
}

/** A panel that shows one thing at a time names it in its heading. */
function headingOf({ children }: DomNode): DomNode | undefined {
  return children.slice(0, 6).find((child) => isShown(child) && roleOf(child) === "heading");
}

/** The last row of a list has no lookalikes to show where it ends. It is marked up as a row, or is on one line. */
function rowOfSingle(node: DomNode, outers: DomNode[], controls: Map<DomNode, Control>): DomNode | undefined {
  const small = outers.filter((outer) => textOf(outer).length <= ROW_LENGTH && textOf(outer) !== textOf(node));
  const marked = small.find(({ tag, attributes }) => ROW.test(attributes.role ?? tag));
  // The text beside a field is its label, and its error message once there is one.
  if (isField(node)) return marked?.tag === "tr" ? marked : undefined;
  const middle = (node.box?.y ?? 0) + (node.box?.height ?? 0) / 2;
  const isBeside = (text: DomNode): boolean =>
    Boolean(text.box && text.box.y <= middle && middle <= text.box.y + text.box.height && ownText(text).trim()) &&
    !ancestors(text).some((outer) => outer === node || controls.get(outer)?.role === "button");
  const isCard = ({ attributes }: DomNode): boolean => /(^|[\s_-])(item|card|row)(\s|$)/.test(attributes.class ?? "");
  return marked ?? small.find((outer) => isCard(outer) || descendants(outer).some(isBeside));
}

/** For rows that are no elements of their own: what comes just before and after. */
function textAround({ parent, place }: DomNode): string {
  const texts = (from: number, to: number): string[] =>
    (parent?.children ?? [])
      .slice(Math.max(from, 0), to)
      .map((each) => shortened(textOf(each), 100))
      .filter(Boolean);
  return [...texts(place - 6, place).slice(-2), ...texts(place + 1, place + 4).slice(0, 1)].join(" ");
}

/** A state that only a colour shows, such as a gold star among grey ones. */
function compareColours(peers: Control[]): void {
  const painted = ({ node }: Control): DomNode =>
    descendants(node).findLast((inner) => inner.style && !/^[#:]/.test(inner.tag)) ?? node;
  for (const [property, word] of peers.length > 1 ? Object.entries(COLOURS) : []) {
    const colourOf = (peer: Control): string =>
      (/^(color|fill)$/.test(property) ? painted(peer) : peer.node).style?.[property as keyof typeof COLOURS] ?? "";
    const [usual = [], ...others] = groups(peers, colourOf).sort((a, b) => b.length - a.length);
    for (const peer of [...others.flat(), ...(others[0]?.length === usual.length ? usual : [])]) {
      if (peer.colours.length === 0 && statesOf(peer.node).length === 0 && colourOf(peer))
        peer.colours.push(`${word} ${hex(colourOf(peer))}`);
    }
  }
}

export function hex(colour: string): string {
  const [red, green, blue, alpha] = colour.startsWith("rgb") ? (colour.match(/[\d.]+/g) ?? []).map(Number) : [];
  if (red === undefined || alpha === 0) return "none";
  return `#${[red, green, blue].map((part = 0) => Math.round(part).toString(16).padStart(2, "0")).join("")}`;
}

export function groups<T>(items: T[], keyOf: (item: T) => unknown): T[][] {
  const grouped = new Map<unknown, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!grouped.get(key)?.push(item)) grouped.set(key, [item]);
  }
  return [...grouped.values()];
}
