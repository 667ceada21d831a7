import { setTimeout as sleep } from "node:timers/promises";
import type { Action } from "./arguments.js";
import { destinationOf, fileOf } from "./destination.js";
import { framesOf } from "./dom.js";
import { fill, fillForm, press, select, selectText, type } from "./keyboard.js";
import { type ActionInput, goTo, type Typed } from "./page.js";
import { click, drag, hover, scroll, upload } from "./pointer.js";

const WAIT_SECONDS = 30;
const LOADED = "domcontentloaded";

/** The actions that do something to a page. Each is answered with a snapshot. */
export const actions: Partial<Record<Action, (input: ActionInput) => Promise<Typed> | Promise<void>>> = {
  navigate,
  click,
  fill,
  select,
  press,
  hover,
  scroll,
  upload,
  back,
  tabs,
  wait,
  drag,
  type,
  forward,
  reload,
  resize,
  fill_form: fillForm,
  select_text: selectText,
  hand_over: takeBack,
};

async function navigate(input: ActionInput): Promise<void> {
  const url = await destinationOf(input.args.url ?? "", input.context.workspace);
  // A file outside the workspace gets this far only once the call has been approved.
  if (url.protocol === "file:") input.tabs.approvedFiles.add(await fileOf(url));
  await goTo(input, url);
}

async function back({ page, tabs, signal }: ActionInput): Promise<void> {
  const before = page.url();
  const response = await page.goBack({ waitUntil: LOADED, signal });
  if (!response && page.url() === before) tabs.note("This tab has no earlier page.");
}

async function forward({ page, tabs, signal }: ActionInput): Promise<void> {
  const before = page.url();
  const response = await page.goForward({ waitUntil: LOADED, signal });
  if (!response && page.url() === before) tabs.note("This tab has no later page.");
}

async function reload({ page, tabs, signal }: ActionInput): Promise<void> {
  // The browser would ask first, but not when it is driven.
  if (tabs.posted.has(page))
    throw new Error("This page answers a form, and reloading would send that again. Use navigate.");
  await page.reload({ waitUntil: LOADED, signal });
}

async function resize({ args, page }: ActionInput): Promise<void> {
  const [width = 0, height = 0] = args.text?.match(/\d+/g)?.map(Number) ?? [];
  if (Math.min(width, height) < 100 || Math.max(width, height) > 4000)
    throw new Error("For resize, text is like 390x844, each from 100 to 4000.");
  await page.setViewportSize({ width, height });
}

/** It runs once the person has said that they have finished. */
async function takeBack({ tabs }: ActionInput): Promise<void> {
  // An address or a message from that time may hold what they typed.
  tabs.log.length = 0;
  tabs.note("The user has finished. Check that it worked.", true);
}

async function tabs({ args, page, tabs }: ActionInput): Promise<void> {
  const wish = args.text?.trim().toLowerCase() || "list";
  const chosen = tabs.pages[Number(wish) - 1];
  if (chosen) await tabs.switchTo(chosen);
  else if (wish === "new") await tabs.open();
  else if (wish === "close") {
    // A window's last tab would take the browser with it.
    if (tabs.pages.length === 1) await tabs.open();
    await page.close();
  } else if (wish !== "list") throw new Error(`For tabs, text is new, close or a number up to ${tabs.pages.length}.`);
}

/** Waits for a selector or some text to be visible, or for some seconds. */
async function wait({ args: { selector, text }, page, signal }: ActionInput): Promise<void> {
  const seconds = Number(text || 2);
  if (!selector && seconds >= 0 && seconds <= WAIT_SECONDS) return sleep(seconds * 1000, undefined, { signal });
  const deadline = Date.now() + WAIT_SECONDS * 1000;
  while (Date.now() < deadline) {
    for (const frame of framesOf(page)) {
      const match = selector ? frame.locator(selector) : frame.getByText(text ?? "");
      if (await match.filter({ visible: true }).count()) return;
    }
    await sleep(200, undefined, { signal });
  }
  throw new Error(`${selector || text} did not appear in ${WAIT_SECONDS} s.`);
}
