// The two halves of OAuth's authorization code grant: before the person goes to the browser, and after.
import { randomUUID } from "node:crypto";
import {
  auth,
  computeScopeUnion,
  exchangeAuthorization,
  extractWWWAuthenticateParams,
  type OAuthClientInformationMixed,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
} from "@modelcontextprotocol/client";
import type { McpEntry } from "../../../config/mcp.js";
import { addressOf, type ServerOptions } from "../transports.js";
import { issuerFetch } from "./fetch.js";
import { changeLogin, savedLogin, withTokens } from "./saved.js";

export interface Grant {
  /** The issuer's page, where the person agrees. */
  url: URL;
  /** What the answer must repeat, to show that it belongs to this log-in. */
  state: string;
  /** Trades the answer's code for tokens, and saves them. */
  redeem(answer: URLSearchParams): Promise<void>;
}

interface Draft {
  discovery?: OAuthDiscoveryState;
  client?: OAuthClientInformationMixed;
  resource?: string;
  codeVerifier?: string;
  url?: URL;
}

/** Finds the server's issuer, and registers with it unless the entry names a client. `entry` is filled in. */
export async function requestGrant(entry: McpEntry, redirectUri: string, options: ServerOptions): Promise<Grant> {
  const { home, say } = options;
  const [serverUrl, fetchFn, state] = [addressOf(entry), issuerFetch(options), randomUUID()];
  const { clientId, clientSecret, scopes = [] } = entry.oauth ?? {};
  const draft: Draft = { client: clientId ? { client_id: clientId, client_secret: clientSecret } : undefined };
  const keep = (part: Draft): void => void Object.assign(draft, part);
  const provider: OAuthClientProvider = {
    redirectUrl: redirectUri,
    clientMetadata: {
      client_name: "Clawgraph",
      redirect_uris: [redirectUri],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    state: () => state,
    clientInformation: (context) => draft.client && { ...draft.client, issuer: context?.issuer },
    saveClientInformation: (client) => keep({ client }),
    saveDiscoveryState: (discovery) => keep({ discovery }),
    saveResourceUrl: (resource) => keep({ resource }),
    saveCodeVerifier: (codeVerifier) => keep({ codeVerifier }),
    redirectToAuthorization: (url) => keep({ url }),
    codeVerifier: () => draft.codeVerifier ?? "",
    tokens: () => undefined,
    saveTokens() {},
  };

  const { resourceMetadataUrl, scope: asked } = await challengeOf(entry, options);
  const scope = computeScopeUnion(scopes.join(" ") || asked, (await savedLogin(home, serverUrl))?.wantedScope);
  await auth(provider, { serverUrl, resourceMetadataUrl, scope, fetchFn });
  const { discovery, client, resource, codeVerifier, url } = draft;
  // The address is handed to a browser, and the server chose it.
  if (!discovery || !client || !codeVerifier || !url || !isSecure(url)) {
    throw new Error(say("Its log-in page is not an https address.", "它的登录页面不是 https 地址。"));
  }
  const { authorizationServerUrl: issuer, authorizationServerMetadata: metadata } = discovery;

  return {
    url,
    state,
    async redeem(answer) {
      const tokens = await exchangeAuthorization(issuer, {
        authorizationCode: answer.get("code") ?? "",
        iss: answer.get("iss") ?? undefined,
        clientInformation: client,
        metadata,
        codeVerifier,
        redirectUri,
        resource,
        fetchFn,
      });
      await changeLogin(home, serverUrl, () => withTokens({ issuer, metadata, client, resource }, tokens));
    },
  };
}

/** A server's answer to a request without a token may say where its issuer is, and which scopes to ask for. */
async function challengeOf(
  entry: McpEntry,
  options: ServerOptions,
): Promise<ReturnType<typeof extractWWWAuthenticateParams>> {
  const headers = {
    ...entry.headers,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
  };
  const ping = { method: "POST", body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }) };
  const response = await issuerFetch(options)(addressOf(entry), { headers, ...(entry.transport !== "sse" && ping) });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}

function isSecure({ protocol, hostname }: URL): boolean {
  return protocol === "https:" || (protocol === "http:" && ["localhost", "127.0.0.1", "[::1]"].includes(hostname));
}
