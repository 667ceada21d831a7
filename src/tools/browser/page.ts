import type { Page } from "playwright";
import { messageOf } from "../../base/errors.js";
import type { BuiltinContext, BuiltinReview } from "../builtin.js";
import { statExisting } from "../files/locate.js";
import type { AddressGuard } from "../web/guard.js";
import type { Arguments } from "./arguments.js";
import { fileOf } from "./destination.js";
import type { Inspector } from "./dom.js";
import type { PageRefs } from "./refs.js";
import type { BrowserOptions } from "./review.js";
import type { Tabs } from "./tabs.js";

const NAVIGATION_MS = 30_000;

export interface BrowserCall {
  args: Arguments;
  context: BuiltinContext;
  /** What the call was judged by. */
  review?: BuiltinReview;
  /** The skill would bring more actions than the tool has now. */
  hasMore: boolean;
}

/** What an action or a view works with. */
export interface ActionInput extends BrowserCall {
  options: BrowserOptions;
  tabs: Tabs;
  refs: PageRefs;
  guard: AddressGuard;
  /** To be awaited before a local file opens. */
  guardFiles(): Promise<unknown>;
  page: Page;
  inspector: Inspector;
  /** Aborts on cancel, and when the call gives up on the page. */
  signal: AbortSignal;
}

/** What an action that types has found out. */
export interface Typed {
  /** The text went into a password or card field. */
  isSecret: boolean;
  /** A script of the page listens for it, and so may answer a little later. */
  isHeard: boolean;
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
