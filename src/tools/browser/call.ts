import { stripVTControlCharacters } from "node:util";
import type { Page } from "playwright";
import { messageOf } from "../../base/errors.js";
import type { BuiltinResult } from "../builtin.js";
import { clip } from "../clip.js";
import { actions } from "./actions.js";
import { type Action, INPUT, SKILL } from "./arguments.js";
import { Inspector } from "./dom.js";
import { saveDownloads } from "./downloads.js";
import { type ActionInput, goTo, type Typed } from "./page.js";
import type { Payment } from "./payment.js";
import { PageRefs } from "./refs.js";
import { paysAmount } from "./review.js";
import { withoutRefs } from "./snapshot.js";
import { reviewedFacts } from "./target.js";
import { downloadedPdf, lastSnapshotIn, readings, snapshot, type View } from "./views.js";
import { untilQuiet, within } from "./waits.js";

/** Longer than any wait that an action has of its own. Only a page whose script never yields takes this long. */
const ACTION_MS = 45_000;
const VIEW_MS = 20_000;
/** A page that has crashed may never confirm that it has closed. */
const CLOSE_MS = 5000;
/** The actions during which the workspace is recorded for undo, so that a download may be saved there. */
const SAVES_DOWNLOADS: Action[] = [...INPUT, "navigate", "back", "forward", "reload", "wait"];
/** Those that move on to a tab which opens while they run. Any other answers for the tab that it acted on. */
const OPENS_TABS: Action[] = ["click", "press", "select", "type", "hand_over"];
const MORE = `[To find text in a long page, fill a whole form, double-click, let the user log in, read the console and more: read_skill ${SKILL}]`;

type CallInput = Omit<ActionInput, "page" | "inspector" | "signal">;

/** Carries out one call, and says what happened and what the page now shows. */
export async function perform(given: Omit<CallInput, "refs">): Promise<BuiltinResult> {
  const { args, options, context, tabs } = given;
  const call = { ...given, refs: await PageRefs.of(options.home, context.thread) };
  const errors = new Set<string>();
  async function attempt<T>(work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (context.signal.aborted) throw new Error("The browser action was cancelled. It may have partly happened.");
      errors.add(`Error: ${withoutRefs(explain(error))}`);
      return undefined;
    }
  }

  const typed = await attempt(() => act(call));
  const saves = args.url || SAVES_DOWNLOADS.includes(args.action);
  const pdf = (saves ? await attempt(() => saveDownloads(tabs, options, context)) : [])?.find((path) =>
    /\.pdf$/i.test(path),
  );
  if (tabs.downloads.size > 0) tabs.note("A download is not saved yet. Use wait to save it.", true);
  const pdfView = pdf && (await downloadedPdf(pdf, context.signal));
  const wanted = errors.size === 0 && (pdfView ? async () => pdfView : readings[args.action]);
  const reading = wanted ? await attempt(() => readPage(call, wanted)) : undefined;
  const view = reading ?? (await attempt(() => readPage(call, (input) => snapshot(input, errors.size === 0))));

  const url = tabs.current?.url();
  if (url && !url.startsWith("chrome-error:")) call.refs.url = url;
  await call.refs.save();
  const where = url ? [`Page: ${withoutRefs(clip(view?.title ?? "", 200))} <${clip(url, 400)}>`, ...tabList(call)] : [];
  const more = given.hasMore && view?.snapshot && !lastSnapshotIn(context) ? [MORE] : [];
  const heading =
    [...errors, ...tabs.takeNotes().map((note) => `[${note}]`), ...where, ...more].join("\n") || "The tab closed.";
  return {
    text: (view ? `${heading}\n${view.text}` : heading).toWellFormed(),
    details: {
      url,
      snapshotAt: view?.snapshot === undefined ? undefined : heading.length + 1,
      // Sent after the changes, should the snapshot that they build on be left out of a request.
      wholeSnapshot: view?.snapshot === view?.text ? undefined : view?.snapshot,
    },
    images: view?.images,
    failed: errors.size > 0,
    // With `accept`, the text may also have answered a prompt for a password.
    nothingSecret: typed?.isSecret === false && !args.accept,
  };
}

async function act(call: CallInput): Promise<Typed | undefined> {
  const { args, context, review, tabs, refs } = call;
  await tabs.closeForbidden();
  // A log-in often ends in a tab that the user opened.
  if (args.action !== "hand_over") tabs.mentionOpened();
  const page = tabs.current ?? (await reopen(call));
  const wasApproved = review?.ask || context.approvedFacts.length > 0;
  if (INPUT.includes(args.action) && wasApproved && page.url() !== refs.url) {
    throw new Error("The page is no longer the one that this call was approved for, so nothing was done.");
  }
  const action = actions[args.url ? "navigate" : args.action];
  if (!action) return undefined;
  // With a listener, the system's file dialog stays shut.
  const onChooser = (): void => {
    if (args.action !== "upload") tabs.note("The page asks for a file. Use upload on the same element, with path.");
  };
  page.on("filechooser", onChooser);
  // A button that was approved for an amount may ask once more whether to pay it.
  const mayPay = ({ amount }: Payment): boolean => reviewedFacts(call).some((fact) => paysAmount(fact, amount));
  tabs.accepting = args.accept ? { text: args.text, mayPay } : undefined;
  try {
    return await onPage(call, page, ACTION_MS, (input) => untilQuiet(input, () => action(input)));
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
  if (args.url) return tabs.open();
  if (tabs.pages.length > 0) throw new Error("The tab has closed, so nothing was done.");
  const { url = "about:blank" } = refs;
  if (url === "about:blank") throw new Error("No page is open. Use navigate first.");
  if (!(await tabs.mayOpen(url))) throw new Error(`The browser was closed. Use navigate to open ${url} again.`);
  const page = await tabs.open();
  tabs.note("The browser or tab had closed, so the last page was reopened. Anything typed into it is gone.", true);
  await onPage(call, page, ACTION_MS, (input) => untilQuiet(input, () => goTo(input, new URL(url))));
  if (INPUT.includes(args.action) && !args.ref && !args.selector && !args.fields) {
    throw new Error("The page has lost its focus and its place, so nothing was done.");
  }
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
  const inspector = new Inspector(page);
  try {
    const working = work({ ...call, page, inspector, signal: ended.signal }).then((value) => ({ value }));
    const done = await within(limitMs, working, call.context.signal);
    if (done) return done.value;
    await within(CLOSE_MS, page.close(), call.context.signal);
    throw new Error("The page stopped responding, so its tab was closed. A script in it may loop for ever.");
  } finally {
    ended.abort();
    inspector.close();
  }
}

function tabList({ args, tabs: { pages, current } }: CallInput): string[] {
  if (args.action !== "tabs")
    return current && pages.length > 1 ? [`Tab ${pages.indexOf(current) + 1} of ${pages.length}`] : [];
  return pages.map((page, at) => `Tab ${at + 1}${page === current ? " (current)" : ""}: ${page.url().slice(0, 120)}`);
}

/** An error's first line, without Playwright's log. */
function explain(error: unknown): string {
  const [first = ""] = stripVTControlCharacters(messageOf(error)).split("\n");
  if (/crashed|has been closed/.test(first)) return "The page or the browser has closed. The next call reopens it.";
  const advice = first.includes("Unknown key") ? "Keys look like: Enter ArrowUp Control+a. Use fill for text." : "";
  return clip([first.replace(/^\w+\.\w+: (Error: )?/, ""), advice].filter(Boolean).join(" "), 800);
}
