// The ways in which a call is answered.
import { randomUUID } from "node:crypto";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { ToolMessage } from "@langchain/core/messages";
import type { Locator } from "playwright";
import { documentToMarkdown } from "../documents/index.js";
import { locate } from "../files/locate.js";
import { toMarkdown } from "../web/markdown.js";
import { partOf } from "../web/text.js";
import { type Action, INPUT } from "./arguments.js";
import { readContent } from "./content.js";
import { controlAt, type Reading } from "./controls.js";
import { fileOf } from "./destination.js";
import { boxOf, callOn, framesOf, nodeAt } from "./dom.js";
import { CARD, HIDDEN, PASSWORD } from "./elements.js";
import type { ActionInput } from "./page.js";
import { defused, differenceOf, linesOf, pastLines, search, snapshotOf, withoutRefs } from "./snapshot.js";
import { elementsOf, read, targetOf } from "./target.js";

const MAX_MATCHES = 200;
const MAX_LABELS = 200;
const MAX_PDF_BYTES = 30e6;
/** A snapshot this short is as easily read whole. */
const SHORT_SNAPSHOT = 400;
/** After these the model is looking at the same part of the page as before. */
const IN_PLACE: Action[] = [...INPUT, "hover", "wait", "select_text"];

const FETCH_DOCUMENT = `
  const blob = await (await fetch(location.href, { cache: "force-cache" })).blob();
  if (blob.size > arg) return undefined;
  const reader = new FileReader();
  await new Promise((done) => { reader.onloadend = done; reader.readAsDataURL(blob); });
  return reader.result.slice(reader.result.indexOf(",") + 1);`;
const DRAW_LABELS = `
  const layer = document.createElement("div");
  layer.popover = "manual";
  layer.style.cssText = "all: initial; position: fixed; inset: 0; pointer-events: none";
  const shadow = layer.attachShadow({ mode: "closed" });
  for (const { ref, x, y, width, height } of arg) {
    const [frame, label] = [shadow.appendChild(document.createElement("div")), shadow.appendChild(document.createElement("div"))];
    frame.style.cssText = \`position: absolute; left: \${x}px; top: \${y}px; width: \${width}px; height: \${height}px; outline: 1px solid #d00\`;
    label.style.cssText = \`position: absolute; left: \${Math.max(x, 0)}px; top: \${Math.max(y - 11, 0)}px; background: #d00; color: #fff; font: bold 11px/12px sans-serif; padding: 0 2px\`;
    label.textContent = ref;
  }
  (globalThis.labels = this.documentElement.appendChild(layer)).showPopover();`;

export interface View {
  text: string;
  images?: string[];
  /** Set if the text is a page snapshot, or says how that has changed. It is then the whole snapshot. */
  snapshot?: string;
}

/** The actions that are answered with something other than a snapshot. */
export const readings: Partial<Record<Action, (input: ActionInput) => Promise<View>>> = {
  extract,
  get_html: html,
  screenshot,
  find,
  console: consoleLog,
  pdf: saveAsPdf,
};

/** The page, or what has changed in it if `mayBeChanges` and that is much shorter. */
export async function snapshot(input: ActionInput, mayBeChanges = false): Promise<View> {
  const { args, context, page, refs, tabs } = input;
  if (await showsPdf(input)) return pdfText(input);
  const reading = await read(input);
  const [lines, refFor] = [linesOf(reading), refs.issuer(reading)];
  const whole = snapshotOf(lines, refFor, args.action === "snapshot" ? args.offset : undefined);
  const [before, now] = [
    tabs.lastSnapshot,
    { callId: context.callId, page, url: reading.url, lines: pastLines(lines, reading) },
  ];
  tabs.lastSnapshot = now;
  // After a rewind, or in a sub-agent, the last snapshot that the model has is not the last that was taken.
  const seen = lastSnapshotIn(context);
  const buildsOn = before?.page === page && before.url === now.url && before.callId === seen?.tool_call_id;
  const wanted = mayBeChanges && buildsOn && IN_PLACE.includes(args.action) && whole.length > SHORT_SNAPSHOT;
  const changes = wanted ? differenceOf(before.lines, now.lines, lines, refFor) : undefined;
  // The changes may lie outside the part of a long page that a snapshot shows.
  const isPartial = /^\[Lines \d/m.test(whole);
  return { text: changes && (isPartial || changes.length < whole.length * 0.7) ? changes : whole, snapshot: whole };
}

/** The latest result that gave the model a snapshot, or the changes to one. */
export function lastSnapshotIn({ messages }: ActionInput["context"]): ToolMessage | undefined {
  return (messages as ToolMessage[]).findLast(({ artifact }) => artifact?.details?.snapshotAt !== undefined);
}

async function find(input: ActionInput): Promise<View> {
  const reading = await read(input);
  return { text: search(linesOf(reading), input.args.text ?? "", input.refs.issuer(reading)) };
}

async function extract(input: ActionInput): Promise<View> {
  const { args, signal } = input;
  if (await showsPdf(input)) return pdfText(input);
  const isWhole = !args.ref && !args.selector;
  const roots = args.ref
    ? [(await targetOf(input, args)).node]
    : await (isWhole ? visibleBodies(input) : selected(input));
  const parts: string[] = [];
  for (const root of roots) parts.push(toMarkdown(await readContent(root, isWhole, signal)));
  return paged(parts.filter(Boolean).join("\n\n") || "(No text. Try snapshot or screenshot.)", input);
}

async function html(input: ActionInput): Promise<View> {
  const { args, page } = input;
  const parts = args.ref
    ? [callOn<string>((await targetOf(input, args)).node, "return this.outerHTML")]
    : args.selector
      ? (await selected(input)).map((element) => element.evaluate((node): string => node.outerHTML))
      : [page.content()];
  // React copies what is typed into the `value` attribute.
  const hidden = (tag: string): string =>
    PASSWORD.test(tag) || CARD.test(tag) ? tag.replace(/ value="[^"]+"/, ` value="${HIDDEN}"`) : tag;
  return paged((await Promise.all(parts)).join("\n").replace(/<input (?:[^>"]|"[^"]*")*>/g, hidden), input);
}

async function screenshot(input: ActionInput): Promise<View> {
  const { args, context, page, signal } = input;
  const path = args.path ? await locate(args.path, context.workspace) : scratchFile(input, "png");
  const how = { path, type: "png", scale: "css", signal } as const;
  if (args.ref || args.selector) {
    const { node } = await targetOf(input, args);
    await callOn(node, 'this.scrollIntoView({ block: "nearest", behavior: "instant" })');
    const [box, [left = 0, top = 0]] = [await boxOf(node), await page.evaluate<number[]>("[scrollX, scrollY]")];
    if (!box) throw new Error("The element is not visible.");
    await page.screenshot({ ...how, fullPage: true, clip: { ...box, x: box.x + left, y: box.y + top } });
  } else if (args.text === "labels") {
    const reading = await read(input);
    await callOn(reading.root, DRAW_LABELS, await labelsOf(input, reading));
    await page.screenshot(how).finally(() => callOn(reading.root, "globalThis.labels.remove()"));
  } else await page.screenshot({ ...how, fullPage: args.text === "full" });
  return { text: `Screenshot saved as ${path}`, images: [path] };
}

/** The refs and boxes of the controls that can be seen in the viewport. */
async function labelsOf({ refs }: ActionInput, reading: Reading): Promise<object[]> {
  const { width, height } = reading.viewport;
  const refFor = refs.issuer(reading);
  const inView = [...reading.controls.values()].flatMap((control) => {
    const box = [control.node, ...control.labels].find((face) => (face.box?.width ?? 0) > 1)?.box;
    return box && box.x < width && box.y < height && box.x + box.width > 0 && box.y + box.height > 0
      ? { control, box }
      : [];
  });
  const labels = inView.slice(0, MAX_LABELS).map(async ({ control, box }) => {
    const hit = controlAt(reading, await nodeAt(reading, { x: box.x + box.width / 2, y: box.y + box.height / 2 }));
    return hit === control || control.role === "scrollable" ? { ref: refFor(control), ...box } : [];
  });
  return (await Promise.all(labels)).flat();
}

async function consoleLog({ tabs }: ActionInput): Promise<View> {
  return {
    text: tabs.log.splice(0).map(defused).join("\n") || "(No console messages or failed requests since the last look.)",
  };
}

async function saveAsPdf({ args, context, page }: ActionInput): Promise<View> {
  const path = await locate(args.path ?? "", context.workspace);
  await page.pdf({ path, printBackground: true, format: "A4", preferCSSPageSize: true });
  return { text: `Saved as ${path}` };
}

async function showsPdf({ page }: ActionInput): Promise<boolean> {
  return (await page.evaluate("document.contentType")) === "application/pdf";
}

/** The viewer keeps its file to itself, so the tab fetches it again, with its cookies and past the same guards. */
async function pdfText(input: ActionInput): Promise<View> {
  const { page, inspector, signal } = input;
  if (page.url().startsWith("file:"))
    return paged((await documentToMarkdown(await fileOf(page.url()), signal)) ?? "", input, "extract");
  const base64 = await callOn<string | undefined>((await inspector.read()).root, FETCH_DOCUMENT, MAX_PDF_BYTES);
  if (base64 === undefined)
    throw new Error(`This PDF is over ${MAX_PDF_BYTES / 1e6} MB. Download it, and use read_file.`);
  const file = scratchFile(input, "pdf");
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, base64, "base64");
  const text = await documentToMarkdown(file, signal).finally(() => rm(file, { force: true }));
  if (text === undefined)
    throw new Error("The site did not send this PDF a second time. Download it, and use read_file.");
  return paged(text, input, "extract");
}

/** The start of a PDF that a link has downloaded. */
export async function downloadedPdf(path: string, signal: AbortSignal): Promise<View | undefined> {
  const text = await documentToMarkdown(path, signal).catch(() => undefined);
  const { part, note } = partOf(text ?? "", 0, "read_file");
  return text ? { text: withoutRefs(part) + (note ? "\n[It goes on. Use read_file on the file.]" : "") } : undefined;
}

function scratchFile({ context }: ActionInput, extension: string): string {
  return join(context.outputFolder, `${randomUUID().slice(0, 8)}.${extension}`);
}

async function selected(input: ActionInput): Promise<Locator[]> {
  const elements = await elementsOf(input, input.args.selector ?? "");
  if (elements.length > MAX_MATCHES) {
    input.tabs.note(`These are the first ${MAX_MATCHES} of ${elements.length} matches. Select their parent for all.`);
  }
  return elements.slice(0, MAX_MATCHES);
}

async function visibleBodies({ page }: ActionInput): Promise<Locator[]> {
  const bodies: Locator[] = [];
  for (const frame of framesOf(page)) {
    const body = frame.locator("html > body").first();
    const isShown = !frame.parentFrame() || frame.frameElement().then((element) => element.isVisible());
    // Adverts come and go while we read.
    const [shown, count] = await Promise.all([isShown, body.count()]).catch(() => []);
    if (shown && count) bodies.push(body);
  }
  return bodies;
}

function paged(text: string, { args }: ActionInput, action: Action = args.action): View {
  const { part, note } = partOf(text, args.action === action ? (args.offset ?? 0) : 0, action);
  return { text: [withoutRefs(part), note].filter(Boolean).join("\n") };
}
