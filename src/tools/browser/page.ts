import { setTimeout as sleep } from "node:timers/promises";
import type { Locator, Page } from "playwright";
import { messageOf } from "../../base/errors.js";
import type { BuiltinContext } from "../builtin.js";
import { statExisting } from "../files/locate.js";
import type { AddressGuard } from "../web/guard.js";
import type { Arguments } from "./arguments.js";
import { fileOf } from "./destination.js";
import type { PageRefs } from "./refs.js";
import type { BrowserOptions } from "./review.js";
import type { Tabs } from "./tabs.js";
import { framesOf, readTree } from "./tree.js";

const NAVIGATION_MS = 30_000;
const APPEAR_MS = 2000;

/** What an action or a view works with. */
export interface ActionInput {
  args: Arguments;
  options: BrowserOptions;
  context: BuiltinContext;
  tabs: Tabs;
  refs: PageRefs;
  guard: AddressGuard;
  /** To be awaited before a local file opens. */
  guardFiles(): Promise<unknown>;
  /** To be called once it is certain that `text` went into no password field. */
  typedOpenly(): void;
  page: Page;
  /** Aborts on cancel, and when the call gives up on the page. */
  signal: AbortSignal;
}

/** Loads a URL that the thread may open. */
export async function goTo({ page, tabs, guard, guardFiles, signal }: ActionInput, url: URL): Promise<void> {
  if (url.protocol === "file:") await Promise.all([fileOf(url).then(statExisting), guardFiles()]);
  const refusal = url.protocol.startsWith("http") && (await guard.refusal(url));
  if (refusal) throw new Error(`The browser may not open ${url.href}: ${refusal}. Do not look for another way there.`);
  try {
    const response = await page.goto(url.href, { waitUntil: "domcontentloaded", timeout: NAVIGATION_MS, signal });
    if (response && response.status() >= 400) tabs.note(`The server answered ${response.status()}.`);
  } catch (error) {
    if (messageOf(error).includes("Download is starting")) return;
    // A load that was given up on would go on, and keep the tab from answering.
    const session = await page.context().newCDPSession(page);
    await session
      .send("Page.stopLoading")
      .finally(() => session.detach())
      .catch(() => {});
    throw error;
  }
}

/** The one element that the call names. */
export async function elementOf(input: ActionInput): Promise<Locator> {
  const { args, page, refs, signal } = input;
  if (args.ref) {
    const key = refs.find(args.ref)?.key;
    const control = [...(await readTree(page, signal)).controls.values()].find((each) => each.key === key);
    if (control) return page.locator(control.selector);
    throw new Error(`Ref ${args.ref} is not on the page as it is now, so nothing was done. Use a ref from below.`);
  }
  const [element, ...others] = await elementsOf(input);
  if (element && others.length === 0) return element;
  throw new Error(`${args.selector} matches ${others.length + 1} elements, so nothing was done. Use a ref.`);
}

/** What the selector matches in the first frame where it matches. Hidden elements count only if none is visible. */
export async function elementsOf({ args, page, signal }: ActionInput): Promise<Locator[]> {
  const { selector = "" } = args;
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
