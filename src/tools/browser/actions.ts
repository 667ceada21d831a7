import { setTimeout as sleep } from "node:timers/promises";
import { locate } from "../files/locate.js";
import type { Action } from "./arguments.js";
import { destinationOf, fileOf } from "./destination.js";
import { type ActionInput, elementOf, goTo } from "./page.js";
import { isPasswordField, passwordHasFocus } from "./passwords.js";
import { framesOf } from "./tree.js";

/** How long an element gets to become ready for input. */
const timeout = 5000;
const WAIT_SECONDS = 30;
const MAX_KEYS = 100;
/** Long enough for a game or an animation to see each key. */
const KEY_GAP_MS = 100;

/** The actions that do something to a page. Each is answered with a snapshot. */
export const actions: Partial<Record<Action, (input: ActionInput) => Promise<void>>> = {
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
};

async function navigate(input: ActionInput): Promise<void> {
  const url = await destinationOf(input.args.url ?? "", input.context.workspace);
  // A file outside the workspace gets this far only once the call has been approved.
  if (url.protocol === "file:") input.tabs.approvedFiles.add(await fileOf(url));
  await goTo(input, url);
}

async function click(input: ActionInput): Promise<void> {
  await (await elementOf(input)).click({ timeout, signal: input.signal, noWaitAfter: true });
}

async function fill(input: ActionInput): Promise<void> {
  const element = await elementOf(input);
  const isSecret = await isPasswordField(element);
  await element.fill(input.args.text ?? "", { timeout, signal: input.signal });
  // Some fields turn into password fields only when they get the focus.
  if (!isSecret && !(await passwordHasFocus(input.page))) input.typedOpenly();
}

async function select(input: ActionInput): Promise<void> {
  await (await elementOf(input)).selectOption(input.args.text ?? "", { timeout, signal: input.signal });
}

async function hover(input: ActionInput): Promise<void> {
  await (await elementOf(input)).hover({ timeout, signal: input.signal });
}

async function press(input: ActionInput): Promise<void> {
  const { args, page, signal } = input;
  const keys = args.text?.match(/\S+/g) ?? ["Space"];
  if (keys.length > MAX_KEYS) throw new Error(`press takes at most ${MAX_KEYS} keys. Use fill for text.`);
  if (args.ref || args.selector) await (await elementOf(input)).focus({ timeout, signal });
  let isSecret = false;
  for (const key of keys) {
    // Any key may move the focus.
    isSecret ||= await passwordHasFocus(page);
    await page.keyboard.press(keyName(key));
    await sleep(KEY_GAP_MS, undefined, { signal });
  }
  if (!isSecret) input.typedOpenly();
}

/** Playwright's name for a key as people write it: `ctrl+a`, `enter`, `Up`. */
function keyName(key: string): string {
  const names: Record<string, string> = { Ctrl: "Control", Cmd: "Meta", Esc: "Escape", Return: "Enter" };
  return key.replace(/[a-z]{2,}/gi, (word) => {
    const name = word.charAt(0).toUpperCase() + word.slice(1);
    return /^(Up|Down|Left|Right)$/.test(name) ? `Arrow${name}` : (names[name] ?? name);
  });
}

async function scroll(input: ActionInput): Promise<void> {
  const { args, page, signal } = input;
  const element = args.ref || args.selector ? await elementOf(input) : undefined;
  if (element && !args.text) return element.evaluate((node) => node.scrollIntoView(), undefined, { timeout, signal });
  const [width = 0, height = 0] = await page.evaluate<number[]>("[innerWidth, innerHeight]");
  const way = args.text?.trim().toLowerCase() || "down";
  const ways: Record<string, number> = { down: 0.8 * height, up: -0.8 * height, bottom: 1e7, top: -1e7 };
  const pixels = ways[way] ?? Number(way);
  if (!Number.isFinite(pixels)) throw new Error("For scroll, text is up, down, top, bottom or a number of pixels.");
  // The wheel moves whatever is under the pointer, which in many apps is a pane and not the page.
  await (element ? element.hover({ timeout, signal }) : page.mouse.move(width / 2, height / 2));
  await page.mouse.wheel(0, pixels);
}

async function upload(input: ActionInput): Promise<void> {
  const { args, context, page, signal } = input;
  const file = await locate(args.path ?? "", context.workspace);
  const element = await elementOf(input);
  if (await element.evaluate((node) => node.matches("input[type=file]")))
    return element.setInputFiles(file, { timeout, signal });
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser", { timeout, signal }),
    element.click({ timeout, signal }),
  ]);
  await chooser.setFiles(file, { signal });
}

async function back({ page, tabs, signal }: ActionInput): Promise<void> {
  const before = page.url();
  const response = await page.goBack({ waitUntil: "domcontentloaded", signal });
  if (!response && page.url() === before) tabs.note("This tab has no earlier page.");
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
