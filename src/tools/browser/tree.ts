import type { Frame, Page } from "playwright";
import { digest } from "../../store/digest.js";

/** A node of Playwright's accessibility tree. Its `ref` holds only until the next snapshot. */
export interface AriaNode {
  role: string;
  name?: string;
  text?: string;
  children?: (AriaNode | string)[];
  ref?: string;
  cursor?: string;
  url?: string;
  box?: { y: number; height: number };
  [state: string]: unknown;
}

/** Something on the page that can be acted on. */
export interface Control {
  /** The same for as long as acting on it means the same thing, even in another run of the browser. */
  key: string;
  /** For a person who is asked to approve. */
  label: string;
  selector: string;
}

export interface Tree {
  root: AriaNode;
  controls: Map<AriaNode, Control>;
}

const FIELDS = new Set(["textbox", "searchbox", "combobox", "listbox", "slider", "spinbutton"]);
const PRESSED = /^(link|button|checkbox|radio|switch|tab|option|treeitem|menuitem\w*)$/;
/** How much of the text around an element tells it from its lookalikes. */
const CONTEXT_LENGTH = 200;

export async function readTree(page: Page, signal: AbortSignal): Promise<Tree> {
  const children = await page.ariaSnapshotJSON({ mode: "ai", boxes: true, timeout: 0, signal });
  const root: AriaNode = { role: "generic", children: children as AriaNode[] };
  const parents = new Map<AriaNode, AriaNode>();
  const visit = (node: AriaNode): void => {
    for (const child of node.children ?? []) {
      if (typeof child === "string") continue;
      parents.set(child, node);
      visit(child);
    }
  };
  visit(root);
  const nodes = [...parents.keys()];
  await hidePasswords(page, nodes);
  return { root, controls: identify(nodes.filter(isControl), parents, page.url()) };
}

/** The page's own frame first. A lazy frame that has not begun to load has no URL, and would never answer. */
export function framesOf(page: Page): Frame[] {
  return page.frames().filter((frame) => frame.url());
}

/** The start of what a node says, without what has been typed into it. */
function textOf(node: AriaNode | string | undefined): string {
  if (typeof node !== "object") return node?.slice(0, CONTEXT_LENGTH) ?? "";
  let text = node.name ?? "";
  for (const part of FIELDS.has(node.role) ? [] : [node.text, ...(node.children ?? [])]) {
    if (text.length >= CONTEXT_LENGTH) break;
    text = `${text} ${textOf(part)}`.trim();
  }
  return text.slice(0, CONTEXT_LENGTH);
}

function isControl({ role, ref, cursor }: AriaNode): boolean {
  return ref !== undefined && (cursor === "pointer" || FIELDS.has(role) || PRESSED.test(role));
}

/**
 * Knows an element by what it says, not by its DOM node: a list that is sorted again often keeps its nodes and swaps
 * their text. Lookalikes, such as each row's Delete button, are told apart by their rows.
 */
function identify(nodes: AriaNode[], parents: Map<AriaNode, AriaNode>, url: string): Map<AriaNode, Control> {
  const controls = new Map<AriaNode, Control>();
  for (const [kind, lookalikes] of groups(nodes, (node) => JSON.stringify([node.role, textOf(node), node.url]))) {
    const rowText = lookalikes.length > 1 ? rowsOf(lookalikes, parents) : () => "";
    for (const [row, alike] of groups(lookalikes, rowText)) {
      for (const node of alike) {
        // Where even the rows read the same, only the DOM node is left to go by.
        const key = digest(JSON.stringify([url, kind, row, alike.length > 1 && node.ref]));
        const label = `${node.role} ${JSON.stringify(textOf(node))}${row && ` (${row})`}`;
        controls.set(node, { key, label, selector: `aria-ref=${node.ref}` });
      }
    }
  }
  return controls;
}

/** A lookalike's row is the largest part of the page that holds it and no other lookalike. */
function rowsOf(lookalikes: AriaNode[], parents: Map<AriaNode, AriaNode>): (lookalike: AriaNode) => string {
  const held = new Map<AriaNode, number>();
  for (const lookalike of lookalikes) {
    for (let node = parents.get(lookalike); node; node = parents.get(node)) held.set(node, (held.get(node) ?? 0) + 1);
  }
  return (lookalike) => {
    let row = lookalike;
    let parent = parents.get(row);
    while (parent && held.get(parent) === 1) [row, parent] = [parent, parents.get(parent)];
    if (row !== lookalike) return textOf(row);
    // Rows that are no elements of their own: go by what comes just before and after.
    const siblings = parent?.children ?? [];
    const place = siblings.indexOf(lookalike);
    return [-2, -1, 1].map((step) => textOf(siblings[place + step])).join(" ");
  };
}

function groups(nodes: AriaNode[], nameOf: (node: AriaNode) => string): Map<string, AriaNode[]> {
  const grouped = new Map<string, AriaNode[]>();
  for (const node of nodes) {
    const name = nameOf(node);
    if (!grouped.get(name)?.push(node)) grouped.set(name, [node]);
  }
  return grouped;
}

/** A password that the user typed into the window is not for the model. */
async function hidePasswords(page: Page, nodes: AriaNode[]): Promise<void> {
  const filled = nodes.filter(({ role, text }) => role === "textbox" && text);
  if (filled.length === 0) return;
  const found = await Promise.allSettled(
    framesOf(page).map((frame) =>
      frame
        .locator("input[type=password]")
        .evaluateAll((all) => all.map((node) => ("value" in node ? String(node.value) : ""))),
    ),
  );
  const squeezed = (text = ""): string => text.replace(/\s/g, "");
  const passwords = new Set(found.flatMap((each) => (each.status === "fulfilled" ? each.value.map(squeezed) : [])));
  for (const node of filled) if (passwords.has(squeezed(node.text))) node.text = "••••";
}
