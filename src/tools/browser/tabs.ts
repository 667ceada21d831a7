import type { BrowserContext, Dialog, Download, Page } from "playwright";
import type { Boundary } from "../boundary.js";
import type { BuiltinContext } from "../builtin.js";
import { clip, oneLine } from "../clip.js";
import { fileOf } from "./destination.js";
import { type Payment, paymentByDialog } from "./payment.js";
import { type PastLine, withoutRefs } from "./snapshot.js";

const MAX_TABS = 20;
const MAX_DOWNLOADS = 20;
const MAX_NOTES = 10;
const NOTE_LENGTH = 400;
const MAX_LOG = 40;

/** One thread's tabs, and what has happened in them since the model last heard. */
export class Tabs {
  readonly pages: Page[] = [];
  /** Those not yet saved. */
  readonly downloads = new Set<Download>();
  /** Real paths outside the workspace that the thread was allowed to open. */
  readonly approvedFiles = new Set<string>();
  /** Set during a call that asked for dialogs to be accepted. */
  accepting: { text?: string; mayPay(payment: Payment): boolean } | undefined;
  /** What the last dismissed dialog on this page would have paid. */
  declined: Payment | undefined;
  /** The latest console messages, script errors and failed requests. */
  readonly log: string[] = [];
  /** The tabs that show the answer to a form. */
  readonly posted = new WeakSet<Page>();
  /** What the next result may give the changes to. */
  lastSnapshot: { callId: string; page: Page; url: string; lines: PastLine[] } | undefined;
  #current: Page | undefined;
  #opened: Page | undefined;
  readonly #notes = new Set<string>();

  constructor(
    private readonly browser: BrowserContext,
    private readonly boundary: Boundary,
    public scope: Pick<BuiltinContext, "folders" | "thread">,
    private spare?: Page,
  ) {}

  get current(): Page | undefined {
    return this.#current;
  }

  async open(): Promise<Page> {
    if (this.pages.length >= MAX_TABS) throw new Error(`A thread has at most ${MAX_TABS} tabs. Close one first.`);
    const page = this.spare?.isClosed() === false ? this.spare : await this.browser.newPage();
    this.spare = undefined;
    this.#adopt(page);
    this.#current = page;
    return page;
  }

  async switchTo(page: Page): Promise<void> {
    this.#current = page;
    await page.bringToFront();
  }

  /** Tells of the tab that a page has opened, so that `follow` does not move to it. */
  mentionOpened(): void {
    const number = this.#opened ? this.pages.indexOf(this.#opened) + 1 : 0;
    this.#opened = undefined;
    if (number > 0) this.note(`A page opened tab ${number}. To see it, use tabs with text ${number}.`, true);
  }

  /** Moves to the tab that a page has opened or, if ours has closed, to the newest. Never done before an action. */
  async follow(): Promise<void> {
    const opened = this.#opened?.isClosed() === false ? this.#opened : undefined;
    const next = opened ?? (this.#current ? undefined : this.pages.at(-1));
    this.#opened = undefined;
    if (!next) return;
    this.note(`${opened ? "A new tab opened" : "The tab closed"}. Now on tab ${this.pages.indexOf(next) + 1}.`);
    await this.switchTo(next);
  }

  /** Whether the thread may see what is at a URL. Web addresses are judged elsewhere, request by request. */
  async mayOpen(url: string): Promise<boolean> {
    if (!url.startsWith("file:")) return !/^(view-source|chrome|edge|devtools):/.test(url);
    const file = await fileOf(url).catch(() => undefined);
    return file !== undefined && (this.approvedFiles.has(file) || this.boundary.mayRead(file, this.scope));
  }

  /** Closes any tab that shows what it may not, however it got there. */
  async closeForbidden(): Promise<void> {
    for (const page of [...this.pages]) {
      if (await this.mayOpen(page.url())) continue;
      this.#noteBlocked(page.url());
      await page.close();
    }
  }

  answer(dialog: Dialog): Promise<void> {
    const type = dialog.type();
    if (type === "beforeunload") return dialog.accept();
    const payment = type === "alert" ? undefined : paymentByDialog(dialog.message());
    const accepting = !payment || this.accepting?.mayPay(payment) ? this.accepting : undefined;
    this.declined = accepting ? undefined : payment;
    const outcome = accepting ? " Accepted." : " Dismissed. To accept it, repeat the action with accept: true.";
    this.note(`Dialog (${type}): ${JSON.stringify(clip(dialog.message(), 250))}.${type === "alert" ? "" : outcome}`);
    return accepting ? dialog.accept(accepting.text ?? dialog.defaultValue()) : dialog.dismiss();
  }

  /** `always` is for what must be told even when a noisy page has used up the room. */
  note(text: string, always = false): void {
    if (always || this.#notes.size < MAX_NOTES)
      this.#notes.add(withoutRefs(clip(text, NOTE_LENGTH)).replace(/\s*\n\s*/g, " "));
  }

  takeNotes(): string[] {
    const notes = [...this.#notes];
    this.#notes.clear();
    return notes;
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.pages.map((page) => page.close()));
  }

  #adopt(page: Page): void {
    this.pages.push(page);
    const drop = (): void => {
      if (this.pages.includes(page)) this.pages.splice(this.pages.indexOf(page), 1);
      if (this.#current === page) this.#current = undefined;
    };
    page.on("close", drop);
    page.on("crash", () => {
      this.note("The page crashed.", true);
      drop();
      page.close().catch(() => {});
    });
    page.on("popup", (popup) => {
      if (this.pages.length >= MAX_TABS) {
        this.note(`A new tab was closed, since a thread has at most ${MAX_TABS}.`);
        popup.close().catch(() => {});
        return;
      }
      this.#adopt(popup);
      this.#opened = popup;
    });
    page.on("download", (download) => {
      if (this.downloads.size < MAX_DOWNLOADS) this.downloads.add(download);
      else {
        this.note(`Downloads beyond ${MAX_DOWNLOADS} at a time were cancelled.`);
        download.cancel().catch(() => {});
      }
    });
    page.on("console", (message) => {
      // The browser's own line on a failed request lacks the address.
      if (!message.text().startsWith("Failed to load resource")) this.#record(`${message.type()}: ${message.text()}`);
    });
    page.on("response", (response) => {
      const request = response.request();
      if (response.status() >= 400 && !request.url().endsWith("/favicon.ico"))
        this.#record(`${request.method()} ${request.url()}: ${response.status()}`);
      if (!request.isNavigationRequest() || request.frame() !== page.mainFrame()) return;
      this.declined = undefined;
      if (request.method() === "POST") this.posted.add(page);
      else this.posted.delete(page);
    });
    page.on("requestfailed", (request) => {
      this.#record(`${request.method()} ${request.url()}: ${request.failure()?.errorText}`);
      if (request.failure()?.errorText.includes("BLOCKED_BY_CLIENT")) this.#noteBlocked(request.url());
    });
    page.on("pageerror", (error) => {
      this.#record(`uncaught: ${error.stack || error.message}`);
      // On the user's own pages these are bugs to fix. Elsewhere they are noise.
      if (/^(file:|http:\/\/(localhost|127\.0\.0\.1)[:/])/.test(page.url()))
        this.note(`Script error: ${error.message}`);
    });
  }

  #record(entry: string): void {
    if (this.log.push(oneLine(entry, NOTE_LENGTH)) > MAX_LOG) this.log.shift();
  }

  #noteBlocked(url: string): void {
    const why = url.startsWith("file:")
      ? "it is outside the workspace. Use navigate on it, which asks the user"
      : "the browser may not go there, or the user must be asked first, which navigate does";
    this.note(`Blocked ${url}: ${why}.`);
  }
}
