import { constants, copyFile, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import type { BrowserContext, Download, Page, Request } from "playwright";
import { abortable } from "../../base/deadline.js";
import { messageOf } from "../../base/errors.js";
import { outputFolder } from "../../base/files.js";
import { createBeside, safeName } from "../../platform/file-name.js";
import type { BuiltinContext, BuiltinResult } from "../builtin.js";
import { clip } from "../clip.js";
import { actions } from "./actions.js";
import type { Action, Arguments } from "./arguments.js";
import { type ActionInput, goTo } from "./page.js";
import { PageRefs } from "./refs.js";
import { asksFirst, type BrowserOptions } from "./review.js";
import type { Tabs } from "./tabs.js";
import { readings, snapshot, type View } from "./views.js";

/** Longer than any wait that an action has of its own. Only a page whose script never yields takes this long. */
const ACTION_MS = 45_000;
const VIEW_MS = 20_000;
/** A page that has crashed may never confirm that it has closed. */
const CLOSE_MS = 5000;
/** The actions during which the workspace is recorded for undo, so that a download may be saved there. */
const SAVES_DOWNLOADS: Action[] = ["navigate", "click", "fill", "select", "press", "upload", "back", "wait"];
/** Those that move on to a tab which opens while they run. Any other answers for the tab that it acted on. */
const OPENS_TABS: Action[] = ["click", "press", "select"];
const WAIT_MS = 60_000;
const QUIET_MS = 200;
const SETTLE_MS = 4000;
const AWAITED = ["document", "script", "xhr", "fetch"];

type CallInput = Omit<ActionInput, "page" | "signal">;

/** Carries out one call, and says what happened and what the page now shows. */
export async function perform(
  args: Arguments,
  given: Omit<CallInput, "args" | "refs" | "typedOpenly">,
): Promise<BuiltinResult> {
  const { options, context, tabs } = given;
  let nothingSecret = false;
  function typedOpenly(): void {
    // With `accept`, the text may also have answered a prompt for a password.
    nothingSecret = !args.accept;
  }
  const call = { ...given, args, typedOpenly, refs: await PageRefs.of(options.home, context.thread) };
  const errors = new Set<string>();
  async function attempt<T>(work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (context.signal.aborted) throw new Error("The browser action was cancelled. It may have partly happened.");
      errors.add(`Error: ${explain(error)}`);
      return undefined;
    }
  }

  await attempt(() => act(call));
  if (SAVES_DOWNLOADS.includes(args.action)) await attempt(() => saveDownloads(tabs, options, context));
  if (tabs.downloads.size > 0) tabs.note("A download is not saved yet. Use wait to save it.", true);
  const wanted = errors.size === 0 && readings[args.action];
  const reading = wanted ? await attempt(() => readPage(call, wanted)) : undefined;
  const view = reading ?? (await attempt(() => readPage(call, snapshot)));

  const url = tabs.current?.url();
  if (url && !url.startsWith("chrome-error:")) call.refs.url = url;
  await call.refs.save();
  const where = url ? [`Page: ${clip(view?.title ?? "", 200)} <${clip(url, 400)}>`, ...tabList(call)] : [];
  const heading = [...errors, ...tabs.takeNotes().map((note) => `[${note}]`), ...where].join("\n") || "The tab closed.";
  return {
    text: (view ? `${heading}\n${view.text}` : heading).toWellFormed(),
    details: { url, ...(view && !reading && { snapshotAt: heading.length + 1 }) },
    images: view?.images,
    failed: errors.size > 0,
    nothingSecret,
  };
}

async function act(call: CallInput): Promise<void> {
  const { args, options, tabs, refs } = call;
  await tabs.closeForbidden();
  tabs.mentionOpened();
  const page = tabs.current ?? (await reopen(call));
  if (asksFirst(args.action, options.settings) && page.url() !== refs.url) {
    throw new Error("The page is no longer the one that this call was approved for, so nothing was done.");
  }
  const action = actions[args.action];
  if (!action) return;
  // With a listener, the system's file dialog stays shut.
  const onChooser = (): void => {
    if (args.action !== "upload") tabs.note("The page asks for a file. Use upload on the same element, with path.");
  };
  page.on("filechooser", onChooser);
  tabs.accepting = args.accept ? { text: args.text } : undefined;
  try {
    await onPage(call, page, ACTION_MS, (input) => untilQuiet(page.context(), input.signal, () => action(input)));
  } finally {
    tabs.accepting = undefined;
    page.off("filechooser", onChooser);
  }
}

async function readPage(
  call: CallInput,
  view: (input: ActionInput) => Promise<View>,
): Promise<(View & { title: string }) | undefined> {
  const { args, tabs } = call;
  await tabs.closeForbidden();
  if (!OPENS_TABS.includes(args.action)) tabs.mentionOpened();
  await tabs.follow();
  const page = tabs.current;
  return page && onPage(call, page, VIEW_MS, async (input) => ({ ...(await view(input)), title: await page.title() }));
}

/** Gives a thread without a tab one, at its last page unless it is about to go elsewhere. */
async function reopen(call: CallInput): Promise<Page> {
  const { args, tabs, refs } = call;
  if (args.action === "navigate") return tabs.open();
  if (tabs.pages.length > 0) throw new Error("The tab has closed, so nothing was done.");
  const { url = "about:blank" } = refs;
  if (url === "about:blank") throw new Error("No page is open. Use navigate first.");
  if (!(await tabs.mayOpen(url))) throw new Error(`The browser was closed. Use navigate to open ${url} again.`);
  const page = await tabs.open();
  tabs.note("The browser or tab had closed, so the last page was reopened. Anything typed into it is gone.", true);
  await onPage(call, page, ACTION_MS, (input) =>
    untilQuiet(page.context(), input.signal, () => goTo(input, new URL(url))),
  );
  return page;
}

/** Works on a page for as long as it responds. */
async function onPage<T>(
  call: CallInput,
  page: Page,
  limitMs: number,
  work: (input: ActionInput) => Promise<T>,
): Promise<T> {
  const ended = new AbortController();
  try {
    const working = work({ ...call, page, signal: ended.signal }).then((value) => ({ value }));
    const done = await within(limitMs, working, call.context.signal);
    if (done) return done.value;
    await within(CLOSE_MS, page.close(), call.context.signal);
    throw new Error("The page stopped responding, so its tab was closed. A script in it may loop for ever.");
  } finally {
    ended.abort();
  }
}

function tabList({ args, tabs: { pages, current } }: CallInput): string[] {
  if (args.action !== "tabs")
    return current && pages.length > 1 ? [`Tab ${pages.indexOf(current) + 1} of ${pages.length}`] : [];
  return pages.map((page, at) => `Tab ${at + 1}${page === current ? " (current)" : ""}: ${page.url().slice(0, 120)}`);
}

/** Playwright's first line, and from its log the last thing that stood in the way. */
function explain(error: unknown): string {
  const [first = "", ...log] = stripVTControlCharacters(messageOf(error)).split("\n");
  if (/crashed|has been closed/.test(first)) return "The page or the browser has closed. The next call reopens it.";
  const obstacle = log.findLast((line) => /intercepts pointer|element is (not|outside)|did not find/.test(line));
  const advice = first.includes("Unknown key") ? "Keys look like: Enter ArrowUp Control+a. Use fill for text." : "";
  return clip([first.replace(/^\w+\.\w+: (Error: )?/, ""), obstacle?.trim(), advice].filter(Boolean).join(" "), 800);
}

/** Moves finished downloads into the workspace. Only a call whose file changes are recorded may do this. */
async function saveDownloads(tabs: Tabs, options: BrowserOptions, context: BuiltinContext): Promise<void> {
  const deadline = Date.now() + WAIT_MS;
  for (const download of [...tabs.downloads]) {
    const failure = await within(Math.max(deadline - Date.now(), 100), download.failure(), context.signal);
    if (failure === undefined) continue;
    tabs.downloads.delete(download);
    if (failure) tabs.note(`The download of ${download.suggestedFilename()} failed: ${failure}.`);
    else if (await tabs.mayOpen(download.url()))
      tabs.note(`Downloaded to ${await save(download, options, context)}`, true);
    else tabs.note(`Blocked the download of ${download.url()}: it is outside the workspace.`);
    await download.delete();
  }
}

async function save(download: Download, { boundary, home }: BrowserOptions, context: BuiltinContext): Promise<string> {
  const name = safeName(download.suggestedFilename());
  // A workspace such as a skill's folder is not written to unasked.
  const isFree = boundary.mayWrite(join(context.workspace, name.stem + name.extension), context);
  const folder = isFree ? context.workspace : outputFolder(home, context.thread);
  await mkdir(folder, { recursive: true });
  const source = await download.path();
  return createBeside(name, async (free) => {
    await copyFile(source, join(folder, free), constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    return join(folder, free);
  });
}

/** The result of `work`, or nothing if it takes too long. */
export async function within<T>(ms: number, work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  const finished = new AbortController();
  const late = sleep(ms, undefined, { signal: finished.signal });
  return abortable(Promise.race([work, late]), signal).finally(() => finished.abort());
}

/** Does something to a page, then waits for the requests that it set off, so that the result shows their effect. */
async function untilQuiet(browser: BrowserContext, signal: AbortSignal, work: () => Promise<void>): Promise<void> {
  const open = new Set<Request>();
  let lastEnded = 0;
  function began(request: Request): void {
    if (AWAITED.includes(request.resourceType())) open.add(request);
  }
  function ended(request: Request): void {
    if (open.delete(request)) lastEnded = Date.now();
  }
  browser.on("request", began).on("requestfinished", ended).on("requestfailed", ended);
  try {
    await work();
    lastEnded = Date.now();
    const deadline = lastEnded + SETTLE_MS;
    while (Date.now() < deadline && (open.size > 0 || Date.now() - lastEnded < QUIET_MS)) {
      await sleep(QUIET_MS / 4, undefined, { signal });
    }
  } finally {
    browser.off("request", began).off("requestfinished", ended).off("requestfailed", ended);
  }
}
