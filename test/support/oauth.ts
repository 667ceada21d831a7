import { randomUUID } from "node:crypto";
import { DemoInMemoryAuthProvider } from "@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js";
import { InvalidGrantError, InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { mcpAuthRouter } from "@modelcontextprotocol/sdk/server/auth/router.js";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { startSite } from "./web.js";

/** The SDK's example issuer, with the refresh tokens that it lacks. Each works once. */
class Issuer extends DemoInMemoryAuthProvider {
  refreshTokens = new Set<string>();
  renewals = 0;
  isDown = false;

  async exchangeAuthorizationCode(client, code) {
    return this.#withRefreshToken(await super.exchangeAuthorizationCode(client, code));
  }

  async exchangeRefreshToken(client, refreshToken, _scopes, resource) {
    if (this.isDown) throw new Error("down");
    this.renewals++;
    if (!this.refreshTokens.delete(refreshToken)) throw new InvalidGrantError("Used or revoked");
    this.codes.set("renewal", { client, params: { resource } });
    return this.exchangeAuthorizationCode(client, "renewal");
  }

  verifyAccessToken(token) {
    return super.verifyAccessToken(token).catch(({ message }) => Promise.reject(new InvalidTokenError(message)));
  }

  expireTokens() {
    for (const token of this.tokens.values()) token.expiresAt = Date.now() - 1;
  }

  #withRefreshToken(tokens) {
    const refresh_token = randomUUID();
    this.refreshTokens.add(refresh_token);
    return { ...tokens, refresh_token };
  }
}

/** The SDK's authorization server, and on another port an MCP server behind the SDK's check of tokens. */
export async function serveWithOAuth() {
  const [issuing, serving] = [createMcpExpressApp(), createMcpExpressApp()];
  const [issuerSite, site] = [await startSite(issuing), await startSite(serving)];
  const url = `${site.url}/mcp`;
  const issuerUrl = new URL(issuerSite.url);
  const issuer = new Issuer((resource) => resource?.href === url);
  issuing.use(mcpAuthRouter({ provider: issuer, issuerUrl }));
  serving.get("/about", (_, response) => response.json({ resource: url, authorization_servers: [issuerUrl.href] }));

  const calls: string[] = [];
  const guard = requireBearerAuth({ verifier: issuer, resourceMetadataUrl: `${site.url}/about` });
  serving.all("/mcp", guard, async (request, response) => {
    if (request.method !== "POST") return response.status(405).end();
    const called = request.body.method === "tools/call" && request.body.params.name;
    if (called) calls.push(called);
    if (called === "halfway") return response.status(401).end();
    if (called === "admin") {
      return response.status(403).set("www-authenticate", 'Bearer error="insufficient_scope", scope="admin"').end();
    }
    const server = new McpServer({ name: "notes", version: "1" });
    for (const name of ["whoami", "halfway", "admin"]) {
      server.registerTool(name, {}, ({ authInfo }) => ({
        content: [{ type: "text", text: `You are ${authInfo.token}` }],
      }));
    }
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await server.connect(transport);
    await transport.handleRequest(request, response, request.body);
  });
  return { url, issuer, calls };
}
