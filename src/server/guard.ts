import { createHash, timingSafeEqual } from "node:crypto";
import { isIP } from "node:net";
import type { Context, MiddlewareHandler } from "hono";
import { z } from "zod";
import { say } from "../base/language.js";
import type { ServerSettings } from "../config/settings.js";
import type { ServerService } from "../service/types.js";
import { refusal, route } from "./route.js";

const CODE_MS = 60 * 60_000;

/** Refuses pages of other sites, and names that a stranger's DNS could point at this computer. */
export function checkHostAndOrigin({ hosts, origins }: ServerSettings): MiddlewareHandler {
  return (c, next) => {
    const { hostname, host } = new URL(c.req.url);
    if (hostname !== "localhost" && !isIP(hostname.replace(/^\[|\]$/g, "")) && !hosts.includes(hostname)) {
      throw refusal(
        403,
        say(
          `The host ${hostname} is not listed under server.hosts in config.yaml.`,
          `主机名 ${hostname} 不在 config.yaml 的 server.hosts 中。`,
        ),
      );
    }
    const origin = c.req.header("origin");
    if (origin && ![`http://${host}`, `https://${host}`, ...origins].includes(origin)) {
      throw refusal(
        403,
        say(
          `The origin ${origin} is not listed under server.origins in config.yaml.`,
          `来源 ${origin} 不在 config.yaml 的 server.origins 中。`,
        ),
      );
    }
    return next();
  };
}

/** The service with the rights of whoever holds the request's token. `token` is the operator's. */
export async function authenticate(c: Context, service: ServerService, token: string): Promise<ServerService> {
  for (const given of [c.req.header("authorization")?.replace(/^bearer +/i, ""), c.req.header("x-api-key")]) {
    if (!given) continue;
    if (same(given, token)) return service;
    const caller = await service.users.authenticate(given);
    if (caller) return service.as(caller);
  }
  throw refusal(401, "Send the token as Authorization: Bearer, or as x-api-key. It is CLAWGRAPH_TOKEN.");
}

/** Trades `code` for the token, once and within an hour, so that the token itself is never in a URL. */
export function loginRoute(code: string, token: string) {
  let expires = Date.now() + CODE_MS;
  return route({
    at: "POST /login",
    summary: "Trade the code of the printed link for the token",
    body: z.object({ code: z.string() }),
    handle({ body }) {
      if (Date.now() >= expires || !same(body.code, code)) {
        throw refusal(
          401,
          say("That link was used already, or is over an hour old.", "这个链接已经用过，或已超过一小时。"),
        );
      }
      expires = 0;
      return { token };
    },
  });
}

function same(a: string, b: string): boolean {
  const hash = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(hash(a), hash(b));
}
