import type { BrowserContext, Page, Route } from "playwright";
import { abortable, deadline } from "../../base/deadline.js";
import type { BuiltinContext, BuiltinResult } from "../builtin.js";
import { AddressGuard, type HostCheck } from "../web/guard.js";
import type { Arguments } from "./arguments.js";
import { perform } from "./call.js";
import { destinationOf } from "./destination.js";
import { Inspector } from "./dom.js";
import { type Launched, launch } from "./launch.js";
import type { BrowserCall } from "./page.js";
import { PageRefs } from "./refs.js";
import type { BrowserOptions, Foreseen } from "./review.js";
import { Tabs } from "./tabs.js";
import { foresee } from "./target.js";

const TEMPORARY =
  "The browser profile is in use by another process or cannot be opened, so this is a temporary one, without saved logins.";

const GONE = { text: "Error: The page or the browser has closed. The next call reopens it.", failed: true };
/** Longer than all the waits of one call together. */
const CALL_MS = 200_000;
const FORESEE_MS = 10_000;
/** The person may be away when a hand-over comes, or have to wait for a code. */
const HAND_OVER_MINUTES = 60;

/** One run of the browser's program. */
interface Running extends Launched {
  threads: Map<string, Tabs>;
  /** Aborts when the program has ended. */
  closed: AbortSignal;
  guardFiles(): Promise<unknown>;
}

/** One browser for all of an owner's threads. It starts on demand, and closes with the last thread's tabs. */
export class Browser {
  readonly #guard: AddressGuard;
  /** Every thread that uses the browser, with the timer that closes its tabs. A thread in a call has none. */
  readonly #idleTimers = new Map<string, NodeJS.Timeout | undefined>();
  /** The hosts that navigate was allowed to open, so a rule that asks about them has been answered. */
  readonly #opened = new Set<string>();
  /** The owner's rules, as they were at the last call. */
  #checkHost: HostCheck | undefined;
  #running: Promise<Running> | undefined;
  #closing: Promise<void> | undefined;

  constructor(
    private readonly options: BrowserOptions,
    private readonly owner: string,
  ) {
    this.#guard = new AddressGuard(options.home);
  }

  async call(call: BrowserCall): Promise<BuiltinResult> {
    const { args, context } = call;
    const { thread, signal } = context;
    clearTimeout(this.#idleTimers.get(thread));
    this.#idleTimers.set(thread, undefined);
    try {
      this.#checkHost = await this.options.hostCheck(context);
      if (args.url) this.#opened.add((await destinationOf(args.url, context.workspace)).host);
      this.#running ??= this.#start();
      const running = await abortable(this.#running, signal);
      const tabs = running.threads.get(thread) ?? this.#openTabs(running, context);
      tabs.scope = context;
      const { guardFiles } = running;
      const performing = perform({ ...call, options: this.options, tabs, guard: this.#guard, guardFiles });
      // After a crash, Playwright can leave a request such as the one for a new tab unanswered for ever.
      const result = await abortable(performing, deadline(CALL_MS, running.closed)).catch((error) => {
        if (running.closed.aborted || (error instanceof DOMException && error.name === "TimeoutError"))
          return undefined;
        throw error;
      });
      if (!result && !running.closed.aborted) void this.close();
      return result ?? GONE;
    } finally {
      this.#closeLater(thread);
    }
  }

  #closeLater(thread: string, leastMinutes = 0): void {
    const minutes = Math.max(this.options.settings.idleMinutes, leastMinutes);
    clearTimeout(this.#idleTimers.get(thread));
    this.#idleTimers.set(thread, setTimeout(() => this.closeTabs(thread), minutes * 60_000).unref());
  }

  async #tabsOf(thread: string): Promise<Tabs | undefined> {
    return (await this.#running?.catch(() => undefined))?.threads.get(thread);
  }

  /** Shows the person the thread's tab, if it has one, and leaves them time to work in it. */
  async present(thread: string): Promise<boolean> {
    const tabs = await this.#tabsOf(thread);
    if (!tabs?.pages.length) return false;
    this.#closeLater(thread, HAND_OVER_MINUTES);
    tabs.current?.bringToFront().catch(() => {});
    return true;
  }

  /** What a call would act on, if the thread's page is open and can tell. The call checks again when it runs. */
  async foresee(args: Arguments, context: BuiltinContext): Promise<Foreseen | undefined> {
    const tabs = await this.#tabsOf(context.thread);
    const page = tabs?.current;
    if (!page) return undefined;
    const [inspector, signal] = [new Inspector(page), deadline(FORESEE_MS, context.signal)];
    const refs = await PageRefs.of(this.options.home, context.thread);
    const subject = await abortable(foresee({ page, inspector, refs, signal }, args), signal).catch(() => undefined);
    inspector.close();
    return { subject, confirms: tabs.declined };
  }

  /** The threads that have tabs. */
  threads(): string[] {
    return [...this.#idleTimers.keys()];
  }

  /** Closes, unless a thread is in a call. */
  async releaseIdle(): Promise<void> {
    if ([...this.#idleTimers.values()].every(Boolean)) await this.close();
  }

  async close(): Promise<void> {
    for (const timer of this.#idleTimers.values()) clearTimeout(timer);
    this.#idleTimers.clear();
    this.#opened.clear();
    const running = this.#running;
    this.#running = undefined;
    // A browser that never started, or has crashed, is closed enough.
    if (running) this.#closing = running.then(({ close }) => close()).catch(() => {});
    await this.#closing;
  }

  #openTabs({ context, threads, temporary }: Running, scope: BuiltinContext): Tabs {
    // The browser starts with one empty tab, which goes to the first thread.
    const spare = threads.size === 0 ? context.pages().find((page) => page.url() === "about:blank") : undefined;
    const tabs = new Tabs(context, this.options.boundary, scope, spare);
    if (temporary) tabs.note(TEMPORARY);
    threads.set(scope.thread, tabs);
    return tabs;
  }

  async closeTabs(thread: string): Promise<void> {
    clearTimeout(this.#idleTimers.get(thread));
    if (!this.#idleTimers.delete(thread)) return;
    if (this.#idleTimers.size === 0) return this.close();
    const running = await this.#running?.catch(() => undefined);
    const tabs = running?.threads.get(thread);
    running?.threads.delete(thread);
    await tabs?.close();
  }

  #start(): Promise<Running> {
    const forget = (): void => {
      if (this.#running === started) this.#running = undefined;
    };
    const started = this.#launchGuarded();
    started.then(({ context }) => context.once("close", forget), forget);
    return started;
  }

  /** Holds up each web request until it is judged. Playwright's own routes would miss redirects and turn caching off. */
  async #watchRequests(context: BrowserContext): Promise<void> {
    const session = await context.browser()?.newBrowserCDPSession();
    if (!session) throw new Error("This browser does not let its requests be checked.");
    session.on("Fetch.requestPaused", async ({ requestId, request, resourceType }) => {
      const answer = (await this.#mayRequest(request.url, resourceType === "Document").catch(() => false))
        ? session.send("Fetch.continueRequest", { requestId })
        : session.send("Fetch.failRequest", { requestId, errorReason: "BlockedByClient" });
      // The page may be gone by now.
      await answer.catch(() => {});
    });
    await session.send("Fetch.enable", { patterns: [{ urlPattern: "http*" }] });
  }

  /** Nobody could be asked about each image and script, so a rule that asks stops only pages. */
  async #mayRequest(address: string, isPage: boolean): Promise<boolean> {
    const url = new URL(address);
    const { type } = this.#checkHost?.(url) ?? {};
    if (type === "deny" || (type === "ask" && isPage && !this.#opened.has(url.host))) return false;
    return !(await this.#guard.refusal(url));
  }

  async #launchGuarded(): Promise<Running> {
    await this.#closing;
    const launched = await launch(this.options, this.owner);
    const { context } = launched;
    const threads = new Map<string, Tabs>();
    const closing = new AbortController();
    context.once("close", () => closing.abort());
    const ownerOf = (page: Page | null | undefined): Tabs | undefined =>
      [...threads.values()].find((tabs) => page && tabs.pages.includes(page));

    async function judgeFile(route: Route): Promise<void> {
      const request = route.request();
      // A new tab's first request has no page yet. Its thread judges it again before anything of it is shown.
      const page = await Promise.resolve()
        .then(() => request.frame().page())
        .catch(() => undefined);
      const owner = ownerOf(page);
      const judges = owner ? [owner] : [...threads.values()];
      const verdicts = await Promise.all(judges.map((tabs) => tabs.mayOpen(request.url())));
      await (verdicts.includes(true) ? route.continue() : route.abort("blockedbyclient")).catch(() => {});
    }

    context.on("dialog", async (dialog) => {
      const owner = ownerOf(dialog.page()) ?? ownerOf(await dialog.page()?.opener());
      await (owner ? owner.answer(dialog) : dialog.dismiss()).catch(() => {});
    });
    await this.#watchRequests(context).catch(async (error) => {
      await launched.close();
      throw error;
    });
    // Only a local page can lead to a local file, and a route turns caching off: so not before the first one opens.
    let routed: Promise<unknown> | undefined;
    return {
      ...launched,
      threads,
      closed: closing.signal,
      guardFiles: () => (routed ??= context.route(/^file:/, judgeFile)),
    };
  }
}
