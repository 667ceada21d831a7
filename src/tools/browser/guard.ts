import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { networkInterfaces } from "node:os";
import type { BrowserContext } from "playwright";
import { registeredPorts } from "../../store/own-servers.js";
import { hostOf, isLocalhost, refusalOf } from "./address.js";

/** How long an answer of the resolver is reused, since a page asks the same host for many things. */
const REUSE_MS = 10_000;

/** Applies the address rules to this machine as it is now. */
export class AddressGuard {
  readonly #lookups = new Map<string, Promise<string[]>>();

  constructor(private readonly home: string) {}

  async refusal(url: URL): Promise<string | undefined> {
    const [resolved, ownPorts] = await Promise.all([this.#resolve(hostOf(url)), registeredPorts(this.home)]);
    const interfaces = Object.values(networkInterfaces()).flatMap((all = []) => all.map(({ address }) => address));
    return refusalOf(url, { resolved, interfaces, ownPorts });
  }

  /** Holds up each web request until it is judged. Playwright's own routes would miss redirects and turn caching off. */
  async watch(context: BrowserContext): Promise<void> {
    const session = await context.browser()?.newBrowserCDPSession();
    if (!session) throw new Error("This browser does not let its requests be checked.");
    const passes = async (url: string): Promise<boolean> => !(await this.refusal(new URL(url)));
    session.on("Fetch.requestPaused", async ({ requestId, request }) => {
      const answer = (await passes(request.url).catch(() => false))
        ? session.send("Fetch.continueRequest", { requestId })
        : session.send("Fetch.failRequest", { requestId, errorReason: "BlockedByClient" });
      // The page may be gone by now.
      await answer.catch(() => {});
    });
    await session.send("Fetch.enable", { patterns: [{ urlPattern: "http*" }] });
  }

  async #resolve(host: string): Promise<string[]> {
    if (isIP(host) || isLocalhost(host)) return [];
    const known = this.#lookups.get(host);
    if (known) return known;
    // A name that we cannot resolve may still be known to the user's proxy.
    const found = lookup(host, { all: true }).then(
      (all) => all.map(({ address }) => address),
      () => [],
    );
    this.#lookups.set(host, found);
    setTimeout(() => this.#lookups.delete(host), REUSE_MS).unref();
    return found;
  }
}
