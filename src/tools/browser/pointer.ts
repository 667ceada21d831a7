// What is done with the mouse.
import { setTimeout as sleep } from "node:timers/promises";
import { locate } from "../files/locate.js";
import { controlAt } from "./controls.js";
import { ancestors, type Box, boxOf, callOn, type DomNode, nodeAt, type Point } from "./dom.js";
import { guessedName, isControlRole, isDisabled, isField, shortened, textOf, typeOf } from "./elements.js";
import type { ActionInput } from "./page.js";
import { paymentByClick } from "./payment.js";
import { nodeId } from "./refs.js";
import { defused } from "./snapshot.js";
import { type Place, read, requireApproved, requireInView, requireReviewed, type Target, targetOf } from "./target.js";

/** How long an element gets to become ready for input. */
const READY_MS = 3000;
const FRAME_MS = 20;
const DRAG_STEPS = 10;
const MAX_POINTS = 100;
/** Where in an element to try, as shares of its box. Its middle may be covered, or hold another control. */
const SPOTS = [
  [0.5, 0.5],
  [0.2, 0.5],
  [0.8, 0.5],
  [0.5, 0.2],
  [0.5, 0.8],
  [0.03, 0.5],
  [0.97, 0.5],
] as const;

/** The pointer rests on a target. */
interface Aimed extends Target {
  point: Point;
  /** The node that a press would reach. */
  hit: DomNode;
}

export async function click(input: ActionInput, place: Place = input.args): Promise<void> {
  const { button, clicks = 1 } = input.args;
  await aimToPress(input, place);
  await holding(input, async () => {
    for (let clickCount = 1; clickCount <= clicks; clickCount++) {
      await input.page.mouse.down({ button, clickCount });
      await input.page.mouse.up({ button, clickCount });
    }
  });
}

export async function hover(input: ActionInput): Promise<void> {
  await aim(input, input.args);
}

export async function drag(input: ActionInput): Promise<void> {
  const { args, page, signal } = input;
  const to = args.to?.trim() ?? "";
  const path = /^[\d\s.,;()-]+$/.test(to) && to.includes(",") ? pointsIn(to) : undefined;
  const end = path
    ? undefined
    : await targetOf(input, input.refs.find(to) || /^e\d+$/.test(to) ? { ref: to } : { selector: to });
  const start = await aimToPress(input, args);
  for (const point of path ?? []) requireInView(point, start.reading);
  let at = start.point;
  // Libraries follow a drag frame by frame, and miss a pointer that jumps.
  async function glide(next: Point, steps: number): Promise<void> {
    for (let step = 1; step <= steps; step++) {
      await page.mouse.move(at.x + ((next.x - at.x) * step) / steps, at.y + ((next.y - at.y) * step) / steps);
      await sleep(FRAME_MS, undefined, { signal });
    }
    at = next;
  }
  await holding(input, async () => {
    await page.mouse.down();
    try {
      for (const point of path ?? []) await glide(point, path?.length === 1 ? DRAG_STEPS : 3);
      if (end) {
        const before = await boxOf(end.node);
        // The drag has to begin before the page scrolls away under it.
        if (before && (before.y < 0 || before.y + before.height > end.reading.viewport.height))
          await glide({ x: at.x + 8, y: at.y + 8 }, 2);
        const box = await inView(end.node);
        if (!box) throw new Error(`${to} is not visible, so the drag ended where it began.`);
        await glide({ x: box.x + box.width / 2, y: box.y + box.height / 2 }, DRAG_STEPS);
      }
      await glide(at, 2);
    } finally {
      await page.mouse.up();
    }
  });
}

function pointsIn(text: string): Point[] {
  const points = [...text.matchAll(/(-?[\d.]+)\s*,\s*(-?[\d.]+)/g)].map(([, x, y]) => ({ x: Number(x), y: Number(y) }));
  if (points.length === 0 || points.length > MAX_POINTS)
    throw new Error(`to takes 1 to ${MAX_POINTS} points, as in "10,20 30,40".`);
  return points;
}

export async function scroll(input: ActionInput): Promise<void> {
  const { args, page } = input;
  const element = args.ref || args.selector ? await targetOf(input, args) : undefined;
  if (element && !args.text && element.control?.role !== "scrollable")
    return callOn(element.node, "this.scrollIntoView()");
  const [width = 0, height = 0] = await page.evaluate<number[]>("[innerWidth, innerHeight]");
  const box = (element && (await inView(element.node))) ?? { x: 0, y: 0, width, height };
  const [across, down] = [
    0.8 * Math.min(box.width, width),
    0.8 * (element?.control?.role === "scrollable" ? Math.min(box.height, height) : height),
  ];
  const way = args.text?.trim().toLowerCase() || "down";
  const ways: Record<string, number> = { down, up: -down, bottom: 1e7, top: -1e7, right: across, left: -across };
  const pixels = ways[way] ?? Number(way);
  if (!Number.isFinite(pixels))
    throw new Error("For scroll, text is up, down, left, right, top, bottom or a number of pixels.");
  // The wheel moves whatever is under the pointer, which in many apps is a pane and not the page.
  const { x, y } = spotIn(box, { width, height }, SPOTS[0]);
  await page.mouse.move(x, y);
  await (/left|right/.test(way) ? page.mouse.wheel(pixels, 0) : page.mouse.wheel(0, pixels));
}

export async function upload(input: ActionInput): Promise<void> {
  const { args, context, page, signal } = input;
  const file = await locate(args.path ?? "", context.workspace);
  const target = await targetOf(input, args);
  const { document, backendNodeId } = target.node;
  requireApproved(input, target);
  if (typeOf(target.node) === "file")
    return void (await document.session.send("DOM.setFileInputFiles", { files: [file], backendNodeId }));
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser", { timeout: 3 * READY_MS, signal }),
    click(input),
  ]);
  await chooser.setFiles(file, { signal });
}

async function holding({ args: { hold = [] }, page }: ActionInput, work: () => Promise<void>): Promise<void> {
  try {
    for (const key of hold) await page.keyboard.down(key);
    await work();
  } finally {
    for (const key of hold) await page.keyboard.up(key);
  }
}

async function aimToPress(input: ActionInput, place: Place): Promise<Aimed> {
  const aimed = await aim(input, place, true);
  const { reading, node, hit } = aimed;
  requireReviewed(input, aimed, paymentByClick(reading, hit) ?? paymentByClick(reading, node));
  return aimed;
}

/** Moves the pointer onto a place, once that is visible, still and uncovered. */
async function aim(input: ActionInput, place: Place, toPress = false): Promise<Aimed> {
  const deadline = Date.now() + READY_MS;
  for (;;) {
    const target = await targetOf(input, place);
    if (toPress) requireApproved(input, target);
    const aimed =
      toPress && !target.point && isDisabled(target.node) ? "is not enabled" : await tryToAim(input, target);
    if (typeof aimed !== "string") return aimed;
    if (Date.now() > deadline) throw new Error(`The element ${aimed}, so nothing was done.`);
    await sleep(100, undefined, { signal: input.signal });
  }
}

/** The pointer on its target, or what stands in the way. */
async function tryToAim(input: ActionInput, before: Target): Promise<Aimed | string> {
  const point = before.point ?? (await pointOn(before));
  if (typeof point === "string") return point;
  await input.page.mouse.move(point.x, point.y);
  // Scrolling and pointing change pages too: a virtual list may now use the same node for another row.
  const reading = await read(input);
  const again = (old: DomNode | undefined): DomNode | undefined =>
    old &&
    reading.nodes.find(
      (node) =>
        node.backendNodeId === old.backendNodeId && nodeId(reading, { node }) === nodeId(before.reading, { node: old }),
    );
  const [node, hit] = [again(before.node), await nodeAt(reading, point)];
  if (!node || !hit) return "keeps changing";
  const control = controlAt(reading, node);
  const rowNode = again(before.control?.rowNode);
  // A row may show more under the pointer, but must still say all that it said.
  const rowWords = new Set(((rowNode && textOf(rowNode)) ?? control?.row ?? "").split(" "));
  const isSameRow = (before.control?.row.replace(/\S*…$/, "").match(/\S+/g) ?? []).every((word) => rowWords.has(word));
  const now = { reading, node, control, point, hit };
  if (control?.kind !== before.control?.kind || !isSameRow) return "keeps changing";
  return (await reaches(now, hit)) ? now : "keeps moving";
}

async function pointOn(target: Target): Promise<Point | string> {
  const { reading, node, control } = target;
  let obstacle = "is not visible";
  for (const face of [node, ...(control?.node === node ? control.labels.filter(({ tag }) => tag === "label") : [])]) {
    const box = await inView(face);
    if (!box) continue;
    await sleep(FRAME_MS);
    if (JSON.stringify(await boxOf(face)) !== JSON.stringify(box)) return "keeps moving";
    const point = await openSpot(box);
    if (point) return point;
    // It may be under a sticky header.
    await callOn(face, 'this.scrollIntoView({ block: "center", inline: "center", behavior: "instant" })');
    const centred = await openSpot((await boxOf(face)) ?? box);
    if (centred) return centred;
  }
  return obstacle;

  async function openSpot(box: Box): Promise<Point | undefined> {
    for (const spot of SPOTS) {
      const point = spotIn(box, reading.viewport, spot);
      const hit = await nodeAt(reading, point);
      if (hit && (await reaches(target, hit))) return point;
      if (hit && spot === SPOTS[0])
        obstacle = `is covered by ${defused(JSON.stringify(shortened(textOf(hit) || guessedName(hit) || hit.tag, 80)))}`;
    }
    return undefined;
  }
}

/** Whether a press on `hit` works the target, and nothing else. */
async function reaches({ reading, node, control }: Target, hit: DomNode): Promise<boolean> {
  const worked = controlAt(reading, hit);
  const isWithin = ancestors(hit).includes(node);
  if (worked === control && (isWithin || control?.node === node)) return true;
  if (isWithin) {
    // A selector names what it names. A row's ref does not name the Delete button in its middle.
    return control?.node !== node || !worked || (worked.role === "clickable" && worked.name === control.name);
  }
  // A styled field lies under a part of its own widget, which is about as large as it is.
  const wrapper = ancestors(node)
    .slice(1, 5)
    .find((outer) => ancestors(hit).includes(outer));
  const isWidget = isField(node) || /^(checkbox|radio|switch)$/.test(control?.role ?? "");
  if (!isWidget || !wrapper || /^(body|html|form)$/.test(wrapper.tag)) return false;
  if (worked && isControlRole(worked.role) && !ancestors(node).includes(worked.node)) return false;
  const cover = await boxOf(hit);
  return cover !== undefined && cover.height <= 2 * (node.box?.height ?? 0) + 40;
}

async function inView(node: DomNode): Promise<Box | undefined> {
  // A node that is not laid out cannot be scrolled to, and has no box either.
  await node.document.session.send("DOM.scrollIntoViewIfNeeded", { backendNodeId: node.backendNodeId }).catch(() => {});
  return boxOf(node);
}

/** A point in the part of a box that is in the viewport. */
function spotIn(
  box: Box,
  viewport: { width: number; height: number },
  [across, down]: readonly [number, number],
): Point {
  const [left, top] = [Math.max(box.x, 0), Math.max(box.y, 0)];
  const [right, bottom] = [Math.min(box.x + box.width, viewport.width), Math.min(box.y + box.height, viewport.height)];
  return { x: Math.floor(left + (right - left) * across), y: Math.floor(top + (bottom - top) * down) };
}
