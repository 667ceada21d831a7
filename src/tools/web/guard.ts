import { lookup as resolve } from "node:dns";
import { lookup } from "node:dns/promises";
import { BlockList, isIP, type LookupFunction } from "node:net";
import { networkInterfaces } from "node:os";
import { portOf } from "../../config/hosts.js";
import { registeredPorts } from "../../store/own-servers.js";

/** How long an answer of the resolver is reused, since a page asks the same host for many things. */
const REUSE_MS = 10_000;
const LOOPBACK = ["127.0.0.0/8", "0.0.0.0/8", "::1", "::"];

/** The user's rule that denies going to an address, or wants to be asked first. */
export type HostCheck = (url: URL) => { type: "deny" | "ask"; rule: string } | undefined;

export interface GuardOptions {
  home: string;
  /** For the addresses that a call is led to after it was judged. With `tool`, rules that name it count too. */
  hostCheck(caller: { owner: string; thread: string }, tool?: string): Promise<HostCheck>;
}

/** Keeps the browser and `web_fetch` from the addresses that no rule opens, on this machine as it is now. */
export class AddressGuard {
  readonly #lookups = new Map<string, Promise<string[]>>();

  constructor(private readonly home: string) {}

  async refusal(url: URL): Promise<string | undefined> {
    return this.#refusalAt(url, await this.#resolve(hostOf(url)));
  }

  /** The resolver for a connection to `url`. It judges the answer that is used, as a name may change its address. */
  lookupFor(url: URL): LookupFunction {
    return (host, options, done) =>
      resolve(host, options, (error, found, family) => {
        if (error) return done(error, found);
        const addresses = typeof found === "string" ? [found] : found.map(({ address }) => address);
        this.#refusalAt(url, addresses).then(
          (refusal) => done(refusal ? new Error(refusal) : null, found, family),
          (failure) => done(failure, found),
        );
      });
  }

  async #refusalAt(url: URL, resolved: string[]): Promise<string | undefined> {
    const ownPorts = await registeredPorts(this.home);
    const interfaces = Object.values(networkInterfaces()).flatMap((all = []) => all.map(({ address }) => address));
    return refusalOf(url, { resolved, interfaces, ownPorts });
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

/** What a URL is judged against. */
export interface NetworkFacts {
  /** The addresses that the URL's host name resolves to. */
  resolved: string[];
  /** The addresses of this machine's network interfaces. */
  interfaces: string[];
  /** The ports that Clawgraph's own servers listen on. */
  ownPorts: number[];
}

/** Cloud machines hand out credentials on link-local addresses, and on the last three. 64:ff9b:: is NAT64. */
const LINK_LOCAL = listOf([
  "169.254.0.0/16",
  "fe80::/10",
  "::169.254.0.0/112",
  "64:ff9b::169.254.0.0/112",
  "100.100.100.200",
  "fd00:ec2::254",
  "fd20:ce::254",
]);

/** Why a URL may not be fetched, if it may not. `URL` has already undone decimal, octal and hex spellings. */
export function refusalOf(url: URL, { resolved, interfaces, ownPorts }: NetworkFacts): string | undefined {
  const host = hostOf(url);
  const addresses = isIP(host) ? [host] : [...resolved, ...(isLocalhost(host) ? ["127.0.0.1"] : [])];
  const isIn = (list: BlockList): boolean => addresses.some((address) => list.check(address, familyOf(address)));
  if (isIn(LINK_LOCAL)) return "it is a link-local or cloud metadata address";

  if (ownPorts.includes(portOf(url)) && isIn(listOf([...LOOPBACK, ...interfaces])))
    return "it is Clawgraph's own server";
  return undefined;
}

/** A URL's host, as a resolver takes it. */
function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}

/** Browsers send these names to this machine without asking the resolver. */
function isLocalhost(host: string): boolean {
  return /(^|\.)localhost\.?$/.test(host);
}

/** A `BlockList` also matches the IPv4-mapped IPv6 form of its IPv4 ranges. */
function listOf(ranges: string[]): BlockList {
  const list = new BlockList();
  for (const [address = "", bits] of ranges.map((range) => range.split("/"))) {
    if (bits) list.addSubnet(address, Number(bits), familyOf(address));
    else list.addAddress(address, familyOf(address));
  }
  return list;
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return address.includes(":") ? "ipv6" : "ipv4";
}
