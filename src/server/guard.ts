import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { isIP } from "node:net";
import type { Context, MiddlewareHandler } from "hono";
import type { ServerSettings } from "../config/settings.js";
import { workspaceOf } from "../runs/owners.js";
import { createThreads } from "../runs/threads.js";
import { refusal, type Site } from "./route.js";

const CODE_MS = 60 * 60_000;

/** Refuses pages of other sites, and names that a stranger's DNS could point at this computer. */
export function checkSite({ hosts, origins }: ServerSettings): MiddlewareHandler {
  return (c, next) => {
    const { hostname, host } = new URL(c.req.url);
    if (hostname !== "localhost" && !isIP(hostname.replace(/^\[|\]$/g, "")) && !hosts.includes(hostname)) {
      throw refusal(403, `The host ${hostname} is not listed under server.hosts in config.yaml.`);
    }
    const origin = c.req.header("origin");
    if (origin && ![`http://${host}`, `https://${host}`, ...origins].includes(origin)) {
      throw refusal(403, `The origin ${origin} is not listed under server.origins in config.yaml.`);
    }
    return next();
  };
}

/** The site as the holder of the request's token sees it. */
export async function admit(c: Context, site: Site, token: string): Promise<Site> {
  for (const given of [c.req.header("authorization")?.replace(/^bearer +/i, ""), c.req.header("x-api-key")]) {
    if (!given) continue;
    if (same(given, token)) return site;
    const user = await site.store.users.withToken(given);
    if (!user) continue;
    const workspace = await workspaceOf(site, user.name);
    return { ...site, user, workspace, threads: createThreads(site.runner, workspace, site.rulebook, user.name) };
  }
  throw refusal(401, "Send the token as Authorization: Bearer, or as x-api-key. It is CLAWGRAPH_TOKEN.");
}

/** A code that can be traded for the token once, within an hour, so that the token itself is never in a URL. */
export function loginCode(): { code: string; spend(given: string): boolean } {
  const code = randomBytes(18).toString("base64url");
  let expires = Date.now() + CODE_MS;
  return {
    code,
    spend(given) {
      const good = Date.now() < expires && same(given, code);
      if (good) expires = 0;
      return good;
    },
  };
}

function same(a: string, b: string): boolean {
  const hash = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(hash(a), hash(b));
}
