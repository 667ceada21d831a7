// Finds what a call means, and makes sure that it is what was approved.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Locator } from "playwright";
import type { Arguments } from "./arguments.js";
import { type Control, controlAt, findControls, type Reading } from "./controls.js";
import { type DomNode, focusIn, framesOf, nodeAt, type Point } from "./dom.js";
import type { ActionInput } from "./page.js";
import { type Payment, paymentByClick, paymentByKey } from "./payment.js";
import { type Subject, subjectOf } from "./refs.js";
import { ELEMENT_FACT, paymentFact } from "./review.js";

const APPEAR_MS = 2000;

export type Place = Pick<Arguments, "ref" | "selector" | "x" | "y">;
export type PageInput = Pick<ActionInput, "page" | "inspector" | "refs" | "signal">;

export interface Target {
  reading: Reading;
  node: DomNode;
  /** The node's own, or the one that it is a part of. */
  control?: Control;
  /** Set if the call named a point, and no element. */
  point?: Point;
}

export async function read({ inspector }: Pick<ActionInput, "inspector">): Promise<Reading> {
  return findControls(await inspector.read());
}

/** What is at a place or, where none is named, what has the focus. */
export async function targetOf(input: PageInput, { ref, selector, x, y }: Place): Promise<Target> {
  if (selector && !ref) return bySelector(input, selector);
  const reading = await read(input);
  if (ref) {
    const control = input.refs.resolve(ref, reading);
    if (control) return { reading, node: control.node, control };
    throw new Error(`Ref ${ref} is not on the page as it is now, so nothing was done. Use a ref from below.`);
  }
  const point = x === undefined || y === undefined ? undefined : { x, y };
  if (point) requireInView(point, reading);
  const node = (await (point ? nodeAt(reading, point) : focusIn(reading))) ?? (point ? undefined : reading.root);
  if (!node) throw new Error(`The page is changing at ${x},${y}, so nothing was done.`);
  return { reading, node, control: controlAt(reading, node), point };
}

export function requireInView({ x, y }: Point, { viewport: { width, height } }: Reading): void {
  if (x >= 0 && y >= 0 && x < width && y < height) return;
  throw new Error(`${x},${y} is outside the viewport of ${width}×${height}. Scroll, and take a new screenshot.`);
}

/** Playwright and the protocol share no name for a node, so it carries a mark while the page is read. */
async function bySelector(input: PageInput, selector: string): Promise<Target> {
  const [element, ...others] = await elementsOf(input, selector);
  if (!element || others.length > 0) {
    throw new Error(`${selector} matches ${others.length + 1} elements, so nothing was done. Use a ref.`);
  }
  const mark = `data-${randomUUID()}`;
  const marked = await element.evaluateHandle((node, name) => node.toggleAttribute(name) && node, mark, {
    timeout: APPEAR_MS,
  });
  const reading = await read(input).finally(() =>
    marked.evaluate((node, name) => (node ? node.removeAttribute(name) : undefined), mark).catch(() => {}),
  );
  const node = reading.nodes.find(({ attributes }) => attributes[mark] !== undefined);
  if (!node) throw new Error(`${selector} has left the page, so nothing was done.`);
  return { reading, node, control: controlAt(reading, node) };
}

/** What a selector matches in the first frame where it matches. Hidden elements count only if none is visible. */
export async function elementsOf({ page, signal }: PageInput, selector: string): Promise<Locator[]> {
  const deadline = Date.now() + APPEAR_MS;
  do {
    const matches = framesOf(page).map((frame) => frame.locator(selector));
    for (const match of [...matches.map((all) => all.filter({ visible: true })), ...matches]) {
      const found = await match.all();
      if (found.length > 0) return found;
    }
    await sleep(200, undefined, { signal });
  } while (Date.now() < deadline);
  throw new Error(`Nothing matches ${selector}. Use a ref from below.`);
}

/** What a call would act on if it ran now, for its review. */
export async function foresee(input: PageInput, args: Arguments): Promise<Subject> {
  const target = await targetOf(input, args);
  const { reading, node } = target;
  const keys = args.action === "type" ? keysIn(args.text) : args.text?.trim() || "Space";
  const payment = ["press", "type"].includes(args.action)
    ? paymentByKey(reading, node, keys)
    : paymentByClick(reading, node);
  return { ...subjectAt(target), payment };
}

/** The keys in typed text that could work a button or send a form. */
function keysIn(text = ""): string {
  return `${/[\r\n]/.test(text) ? "Enter" : ""} ${text.includes(" ") ? "Space" : ""}`;
}

function subjectAt({ reading, node, control }: Target): Subject {
  return control ? subjectOf(reading, control) : { name: "", label: node.tag, isSecret: false };
}

/** A ref is checked by what it was shown as. A point, a selector or the focus may have come to mean something else. */
export function requireApproved({ args, context }: ActionInput, target: Target): void {
  const approved = context.approvedFacts.find((fact) => fact.startsWith(ELEMENT_FACT));
  if (args.ref || !approved || approved === ELEMENT_FACT + subjectAt(target).label) return;
  throw new Error("The element is no longer the one that this call was approved for, so nothing was done.");
}

/** What the call was allowed with, by a person or by a rule. */
export function reviewedFacts({ context, review }: Pick<ActionInput, "context" | "review">): string[] {
  return [...context.approvedFacts, ...(review?.facts ?? [])];
}

/** Stops a payment that the call's review did not see, or saw with another amount. */
export function requireReviewed(input: ActionInput, { reading, control }: Target, payment: Payment | undefined): void {
  if (!payment || reviewedFacts(input).includes(paymentFact(payment))) return;
  // The next review goes by what the ref was last shown as.
  const ref = control && input.refs.issuer(reading)(control);
  throw new Error(
    `That would pay ${payment.amount ?? "an unknown amount"} with ${JSON.stringify(payment.button)}, which was not approved, so it was not done. If the user wants it, do it in a call of its own${ref ? `, on ${ref}` : ""}, and they are asked.`,
  );
}
