import {
  computeScopeUnion,
  extractWWWAuthenticateParams,
  OAuthError,
  refreshAuthorization,
} from "@modelcontextprotocol/client";
import { deadline } from "../../../base/deadline.js";
import { type Fetch, fetchFor } from "../../../model/fetch.js";
import { reasonOf } from "../../web/download.js";
import { AddressGuard } from "../../web/guard.js";
import type { ServerOptions } from "../transports.js";
import { changeLogin, type Login, savedLogin, withTokens } from "./saved.js";

const ISSUER_SECONDS = 30;
/** The issuer's ways of saying that a log-in is over. Any other failure may pass, so the tokens are kept. */
const ENDED: string[] = ["invalid_grant", "invalid_client", "unauthorized_client"];

/**
 * Adds the saved token to a server's requests, and renews it. It never starts a log-in: that needs a person. The
 * library's own provider would start one, renew in every process at once, and repeat a call.
 */
export function withLogin(fetch: Fetch, server: URL, options: ServerOptions): Fetch {
  return async (url, init) => {
    function send(login?: Login): Promise<Response> {
      const headers = new Headers(init?.headers);
      if (login) headers.set("authorization", `Bearer ${login.tokens.access_token}`);
      return fetch(url, { ...init, headers: Object.fromEntries(headers) });
    }

    let login = new URL(url).origin === server.origin ? await savedLogin(options.home, server) : undefined;
    if (login?.renewAt && login.renewAt <= Date.now()) login = await renew(login, server, options);
    const response = await send(login);
    if (login && response.status === 403) await noteScope(response, server, options);
    if (!login || response.status !== 401) return response;

    const renewed = await renew(login, server, options);
    if (!renewed || renewed.tokens.access_token === login.tokens.access_token) return response;
    await response.body?.cancel();
    // A server may answer 401 halfway through a call, when a service behind it does.
    if (isToolCall(init)) throw new Error("It refused the token, which has now been renewed.");
    return send(renewed);
  };
}

/** For the addresses of a log-in. The server names them, so they are guarded as a web page's are. */
export function issuerFetch({ home, env }: ServerOptions): Fetch {
  const guard = new AddressGuard(home);
  return async (address, init) => {
    const url = new URL(address);
    const refusal = await guard.refusal(url);
    if (refusal) throw new Error(`${url.host} may not be reached: ${refusal}.`);
    const fetch = fetchFor(env, { lookup: guard.lookupFor(url) });
    const { body, status, headers } = await fetch(url, {
      ...init,
      redirect: "manual",
      signal: deadline(ISSUER_SECONDS * 1000),
    }).catch((error) => {
      throw new Error(`${url.host} could not be reached: ${reasonOf(error, ISSUER_SECONDS)}.`);
    });
    // The library reads an issuer's error only from the global kind of `Response`.
    return new Response(body, { status, headers: [...headers] });
  };
}

/** A refresh token may work only once, so whoever waited for the lock takes what the first one got. */
function renew(stale: Login, server: URL, options: ServerOptions): Promise<Login | undefined> {
  return changeLogin(options.home, server, async (login) => {
    const refreshToken = login?.tokens.refresh_token;
    const isRenewed = login?.tokens.access_token !== stale.tokens.access_token || login.renewAt !== stale.renewAt;
    if (!refreshToken || isRenewed) return login;
    const { issuer, metadata, client: clientInformation, resource } = login;
    try {
      const how = { metadata, clientInformation, refreshToken, resource, fetchFn: issuerFetch(options) };
      return withTokens(login, { scope: login.tokens.scope, ...(await refreshAuthorization(issuer, how)) });
    } catch (cause) {
      if (cause instanceof OAuthError && ENDED.includes(cause.code)) return undefined;
      throw new Error("The log-in could not be renewed", { cause });
    }
  });
}

async function noteScope(response: Response, server: URL, { home }: ServerOptions): Promise<void> {
  const { error, scope } = extractWWWAuthenticateParams(response);
  if (error !== "insufficient_scope") return;
  await changeLogin(
    home,
    server,
    (login) => login && { ...login, wantedScope: computeScopeUnion(login.tokens.scope, login.wantedScope, scope) },
  );
}

function isToolCall(init?: RequestInit): boolean {
  return typeof init?.body === "string" && JSON.parse(init.body).method === "tools/call";
}
