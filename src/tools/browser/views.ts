import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { Locator } from "playwright";
import { outputFolder } from "../../base/files.js";
import { locate } from "../files/locate.js";
import { toMarkdown } from "../web/markdown.js";
import { partOf } from "../web/text.js";
import type { Action } from "./arguments.js";
import { readContent } from "./content.js";
import { type ActionInput, elementOf, elementsOf } from "./page.js";
import { snapshotOf } from "./snapshot.js";
import { framesOf, readTree } from "./tree.js";

const MAX_MATCHES = 200;

export interface View {
  text: string;
  images?: string[];
}

/** The actions that are answered with something other than a snapshot. */
export const readings: Partial<Record<Action, (input: ActionInput) => Promise<View>>> = {
  extract,
  get_html: html,
  screenshot,
};

export async function snapshot({ args, page, refs, signal }: ActionInput): Promise<View> {
  const offset = args.action === "snapshot" ? args.offset : undefined;
  return { text: snapshotOf(await readTree(page, signal), refs, offset) };
}

async function extract(input: ActionInput): Promise<View> {
  const { page, signal } = input;
  if ((await page.evaluate("document.contentType")) === "application/pdf") {
    throw new Error("This is a PDF, which extract cannot read. Get the file, and use the pdf-extractor skill.");
  }
  const named = await namedElements(input);
  const parts: string[] = [];
  for (const root of named ?? (await visibleBodies(input))) {
    parts.push(toMarkdown(await readContent(root, !named, signal)));
  }
  return paged(parts.filter(Boolean).join("\n\n") || "(No text. Try snapshot or screenshot.)", input);
}

async function html(input: ActionInput): Promise<View> {
  const named = await namedElements(input);
  const parts = named?.map((element) => element.evaluate((node): string => node.outerHTML)) ?? [input.page.content()];
  return paged((await Promise.all(parts)).join("\n"), input);
}

async function screenshot(input: ActionInput): Promise<View> {
  const { args, options, context, page, signal } = input;
  const path = args.path
    ? await locate(args.path, context.workspace)
    : join(outputFolder(options.home, context.thread), `${randomUUID().slice(0, 8)}.png`);
  const how = { path, type: "png", scale: "css", signal } as const;
  if (args.ref || args.selector) await (await elementOf(input)).screenshot(how);
  else await page.screenshot({ ...how, fullPage: args.text === "full" });
  return { text: `Screenshot saved as ${path}`, images: [path] };
}

async function namedElements(input: ActionInput): Promise<Locator[] | undefined> {
  if (input.args.ref) return [await elementOf(input)];
  if (!input.args.selector) return undefined;
  const elements = await elementsOf(input);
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

function paged(text: string, { args: { action, offset = 0 } }: ActionInput): View {
  const { part, note } = partOf(text, offset, action);
  return { text: [part, note].filter(Boolean).join("\n") };
}
