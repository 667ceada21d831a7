// Reads a page through the DevTools protocol. Unlike a script in the page, that sees listeners, closed shadow roots and
// frames of other sites, and the page's own scripts cannot interfere with it.
import type { CDPSession, Frame, Page } from "playwright";
import { abortable, deadline } from "../../base/deadline.js";

const STYLES = [
  "display",
  "visibility",
  "opacity",
  "pointer-events",
  "position",
  "cursor",
  "overflow-y",
  "color",
  "background-color",
  "border-top-color",
  "fill",
  "text-decoration-line",
  "-webkit-text-security",
] as const;
/** An advert that hangs must not keep the page from being read. */
const FRAME_MS = 3000;
const WORLD = "clawgraph";
const [ELEMENT, TEXT, DOCUMENT] = [1, 3, 9];

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

export interface DomDocument {
  session: CDPSession;
  frameId: string;
  /** What its links are relative to. */
  baseUrl: string;
  /** The frame's element, unless it is the page itself. */
  owner?: DomNode;
}

/** An element, a text or a document, in the tree as it is drawn: shadow roots and frames are in place. */
export interface DomNode {
  /** In lower case, or `#text`, `#document`, `::before`. */
  tag: string;
  backendNodeId: number;
  document: DomDocument;
  parent?: DomNode;
  children: DomNode[];
  attributes: Record<string, string | undefined>;
  /** Of a text. */
  text?: string;
  /** Of a field. */
  value?: string;
  /** Of a checkbox, a radio button or an option. */
  checked: boolean;
  /** The types of the events that it listens for. */
  events: string[];
  /** In CSS pixels of the viewport. A node that is not laid out has neither this nor a style. */
  box?: Box;
  style?: Readonly<Record<(typeof STYLES)[number], string>>;
  /** What has been worked out about it, kept so that a page is read in linear time. */
  said?: string;
  spaced?: string;
  isList?: boolean;
  /** Its place among its parent's children. */
  place: number;
}

export interface Dom {
  root: DomNode;
  /** In the order of the page. */
  nodes: DomNode[];
  url: string;
  /** Differs from one loading of the page to the next. */
  loadId: string;
  viewport: { width: number; height: number };
}

/** The protocol sessions of one page, for the length of one call. */
export class Inspector {
  readonly #sessions = new Map<Page | Frame, Promise<CDPSession>>();

  constructor(private readonly page: Page) {}

  async read(): Promise<Dom> {
    const main = await this.#session(this.page);
    const [metrics, { frameTree }] = await Promise.all([
      main.send("Page.getLayoutMetrics"),
      main.send("Page.getFrameTree"),
    ]);
    const { clientWidth: width, clientHeight: height } = metrics.cssLayoutViewport;
    // On a dense screen, boxes come in device pixels.
    const scale = width / metrics.layoutViewport.clientWidth || 1;
    const root = await readDocuments(main, scale);
    const roots = new Map([[main, root]]);
    // Only a frame in another process has a session of its own. Parents come before their children.
    for (const frame of framesOf(this.page).slice(1)) {
      const reading = this.#session(frame).then(async (session) => {
        const inner = await readDocuments(session, scale);
        await attach(inner, roots);
        roots.set(session, inner);
      });
      await abortable(reading, deadline(FRAME_MS)).catch(() => {});
    }
    const nodes = descendants(root);
    for (const { box, document } of nodes) {
      if (box && document.owner?.box) [box.x, box.y] = [box.x + document.owner.box.x, box.y + document.owner.box.y];
    }
    return { root, nodes, url: this.page.url(), loadId: frameTree.frame.loaderId, viewport: { width, height } };
  }

  close(): void {
    for (const session of this.#sessions.values()) session.then((open) => open.detach()).catch(() => {});
  }

  #session(target: Page | Frame): Promise<CDPSession> {
    const session = this.#sessions.get(target) ?? this.page.context().newCDPSession(target);
    this.#sessions.set(target, session);
    return session;
  }
}

/** The page's own frame first. A lazy frame that has not begun to load has no URL, and would never answer. */
export function framesOf(page: Page): Frame[] {
  return page.frames().filter((frame) => frame.url());
}

/** The document of a session, with the frames that share its process. Boxes are relative to their own frame. */
async function readDocuments(session: CDPSession, scale: number): Promise<DomNode> {
  const [{ documents, strings }, events] = await Promise.all([
    session.send("DOMSnapshot.captureSnapshot", { computedStyles: [...STYLES] }),
    listenersIn(session),
  ]);
  const string = (index = -1): string => strings[index] ?? "";
  const byNode = (data?: { index: number[]; value: number[] }): Map<number, number | undefined> =>
    new Map(data?.index.map((node, at) => [node, data.value[at]]));

  // Thousands of nodes share a few styles.
  const styles = new Map<string, DomNode["style"]>();
  function styleOf(values: number[] = []): DomNode["style"] {
    const key = values.join();
    if (!styles.has(key))
      styles.set(key, Object.fromEntries(STYLES.map((name, at) => [name, string(values[at])])) as DomNode["style"]);
    return styles.get(key);
  }

  function build(index: number, owner?: DomNode): DomNode {
    const snapshot = documents[index];
    if (!snapshot) throw new Error("The page has no document yet.");
    const { nodes: raw, layout, scrollOffsetX = 0, scrollOffsetY = 0 } = snapshot;
    const document = { session, frameId: string(snapshot.frameId), baseUrl: string(snapshot.baseURL), owner };
    const values = new Map([...byNode(raw.inputValue), ...byNode(raw.textValue)]);
    const checked = new Set([...(raw.inputChecked?.index ?? []), ...(raw.optionSelected?.index ?? [])]);
    const nodes = (raw.backendNodeId ?? []).map((backendNodeId, at): DomNode => {
      const pairs = raw.attributes?.[at] ?? [];
      const attributes: DomNode["attributes"] = {};
      for (let each = 0; each < pairs.length; each += 2) attributes[string(pairs[each])] = string(pairs[each + 1]);
      return {
        tag: string(raw.nodeName?.[at]).toLowerCase(),
        backendNodeId,
        document,
        children: [],
        place: 0,
        attributes,
        text: raw.nodeType?.[at] === TEXT ? string(raw.nodeValue?.[at]) : undefined,
        value: values.has(at) ? string(values.get(at)) : undefined,
        checked: checked.has(at),
        events: events.get(backendNodeId) ?? [],
      };
    });
    // The protocol lists both pseudo-elements before a node's content.
    const isAfter = ([, { tag }]: [number, DomNode]): number => Number(tag === "::after");
    for (const [at, node] of [...nodes.entries()].sort((a, b) => isAfter(a) - isAfter(b))) {
      node.parent = nodes[raw.parentIndex?.[at] ?? -1] ?? owner;
      if (node.parent && [ELEMENT, TEXT, DOCUMENT].includes(raw.nodeType?.[at] ?? 0))
        node.place = node.parent.children.push(node) - 1;
    }
    for (const [at, nodeIndex] of layout.nodeIndex.entries()) {
      const node = nodes[nodeIndex];
      if (!node || node.tag === "#document") continue;
      if (/^::(before|after)/.test(node.tag)) node.text = (node.text ?? "") + string(layout.text[at]);
      const [x = 0, y = 0, width = 0, height = 0] = layout.bounds[at] ?? [];
      node.box ??= {
        x: (x - scrollOffsetX) * scale,
        y: (y - scrollOffsetY) * scale,
        width: width * scale,
        height: height * scale,
      };
      node.style ??= styleOf(layout.styles[at]);
    }
    hideFaded(nodes);
    for (const [at, inner] of byNode(raw.contentDocumentIndex)) if (inner) build(inner, nodes[at]);
    return nodes[0] as DomNode;
  }
  return build(0);
}

/** Menus and dialogs are often closed by making them transparent and letting clicks through. Parents come first. */
function hideFaded(nodes: DomNode[]): void {
  const faded = new Set<DomNode | undefined>();
  for (const node of nodes) {
    const { style, parent, tag } = node;
    // A text is given the style of its parent.
    const fades = tag !== "#text" && style?.opacity === "0" && style["pointer-events"] === "none";
    if (!fades && !faded.has(parent)) continue;
    faded.add(node);
    if (style) node.style = { ...style, visibility: "hidden" };
  }
}

async function listenersIn(session: CDPSession): Promise<Map<number, string[]>> {
  const events = new Map<number, string[]>();
  const { objectId = "" } = (await session.send("Runtime.evaluate", { expression: "document" })).result;
  const { listeners } = await session.send("DOMDebugger.getEventListeners", { objectId, depth: -1, pierce: true });
  for (const { backendNodeId = 0, type } of listeners) {
    if (!events.get(backendNodeId)?.push(type)) events.set(backendNodeId, [type]);
  }
  return events;
}

/** Puts the document of another process under its frame's element. */
async function attach(inner: DomNode, roots: Map<CDPSession, DomNode>): Promise<void> {
  for (const [session, root] of roots) {
    const found = await session.send("DOM.getFrameOwner", { frameId: inner.document.frameId }).catch(() => undefined);
    const owner = found && nodeWithId(descendants(root), session, found.backendNodeId);
    if (!owner) continue;
    inner.parent = inner.document.owner = owner;
    owner.children.push(inner);
    return;
  }
}

export function nodeWithId(nodes: DomNode[], session: CDPSession, id: number): DomNode | undefined {
  return nodes.find(({ backendNodeId, document }) => backendNodeId === id && document.session === session);
}

/** A node and all that it holds. */
export function descendants(node: DomNode, into: DomNode[] = []): DomNode[] {
  into.push(node);
  for (const child of node.children) descendants(child, into);
  return into;
}

/** A node and all that hold it, the nearest first. */
export function ancestors(node: DomNode | undefined): DomNode[] {
  const found: DomNode[] = [];
  for (let each = node; each; each = each.parent) found.push(each);
  return found;
}

/** Runs a function body with the node as `this`, in a world that the page's scripts cannot reach. */
export async function callOn<T>(node: DomNode, body: string, arg?: unknown): Promise<T> {
  return (await invoke(node, body, arg, true)).value;
}

async function invoke(
  { document: { session, frameId }, backendNodeId }: Pick<DomNode, "document" | "backendNodeId">,
  body: string,
  value: unknown,
  returnByValue: boolean,
) {
  const { executionContextId } = await session.send("Page.createIsolatedWorld", { frameId, worldName: WORLD });
  const { object } = await session.send("DOM.resolveNode", { backendNodeId, executionContextId });
  const { result, exceptionDetails } = await session.send("Runtime.callFunctionOn", {
    objectId: object.objectId,
    functionDeclaration: `async function (arg) { ${body} }`,
    arguments: [{ value }],
    awaitPromise: true,
    returnByValue,
  });
  if (exceptionDetails) throw new Error(exceptionDetails.exception?.description ?? exceptionDetails.text);
  return result;
}

/** The element that keys go to, through shadow roots and frames. */
export async function focusIn({ root, nodes }: Dom): Promise<DomNode | undefined> {
  let focused: DomNode | undefined;
  for (let holder: Pick<DomNode, "document" | "backendNodeId"> | undefined = root; holder; ) {
    const document: DomDocument = holder.document;
    const { objectId } = await invoke(holder, "return this.activeElement", undefined, false);
    if (!objectId) break;
    const { node } = await document.session.send("DOM.describeNode", { objectId, pierce: true });
    focused = nodeWithId(nodes, document.session, node.backendNodeId);
    const shadow = node.shadowRoots?.find(({ shadowRootType }) => shadowRootType !== "user-agent");
    holder = shadow
      ? { document, backendNodeId: shadow.backendNodeId }
      : focused?.children.find(({ tag }) => tag === "#document");
  }
  return focused;
}

/** The node that a click at a point of the viewport would reach, if it was there when the page was read. */
export async function nodeAt({ root, nodes }: Dom, point: Point): Promise<DomNode | undefined> {
  for (let top = root; ; ) {
    const { session } = top.document;
    const [origin, scroll] = await Promise.all([
      originOf(top.document),
      callOn<Point>(top, "return { x: scrollX, y: scrollY }"),
    ]);
    const [x, y] = [Math.round(point.x - origin.x + scroll.x), Math.round(point.y - origin.y + scroll.y)];
    const found = await session.send("DOM.getNodeForLocation", { x, y }).catch(() => undefined);
    const node = found && nodeWithId(nodes, session, found.backendNodeId);
    const inner = node?.children.find(({ document }) => document.session !== session);
    if (!inner) return node;
    top = inner;
  }
}

/** Where a node is now, in the viewport. Of a link that runs over two lines, its first part. */
export async function boxOf({ document, backendNodeId }: DomNode): Promise<Box | undefined> {
  const origin = await originOf(document);
  const { quads } = await document.session.send("DOM.getContentQuads", { backendNodeId }).catch(() => ({ quads: [] }));
  const boxes = quads.map((quad) => {
    const [xs, ys] = [quad.filter((_, at) => at % 2 === 0), quad.filter((_, at) => at % 2 === 1)];
    const [x, y] = [Math.min(...xs), Math.min(...ys)];
    return { x: x + origin.x, y: y + origin.y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
  });
  return boxes.find(({ width, height }) => width > 0 && height > 0);
}

/** Where in the viewport the coordinates of a document's session begin. */
async function originOf({ session, owner }: DomDocument): Promise<Point> {
  if (!owner) return { x: 0, y: 0 };
  const outer = await originOf(owner.document);
  if (owner.document.session === session) return outer;
  const { model } = await owner.document.session.send("DOM.getBoxModel", { backendNodeId: owner.backendNodeId });
  const [x = 0, y = 0] = model.content;
  return { x: outer.x + x, y: outer.y + y };
}
