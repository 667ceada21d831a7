// Logging in to an MCP server from the settings screen.
import { z } from "zod";
import { messageOf } from "../../base/errors.js";
import { loadSettings } from "../../config/settings.js";
import { serverOptions } from "../../service/mcp.js";
import type { ServerService } from "../../service/types.js";
import type { PendingLogin } from "../../tools/mcp/oauth/login.js";
import { logOut } from "../../tools/mcp/oauth/saved.js";
import type { ServerOptions } from "../../tools/mcp/transports.js";
import { refusal, route } from "../route.js";

export function mcpLoginRoutes() {
  const begun = new Map<string, { login: PendingLogin; cancel: AbortController }>();

  async function optionsOf(name: string, { settings, say }: ServerService): Promise<ServerOptions> {
    return serverOptions(name, { ...(await loadSettings(settings.home)), say });
  }

  return [
    route({
      at: "POST /api/mcp/:name/login",
      callers: "operator",
      summary: "Begin a log-in to an MCP server, and give the address to open",
      async handle({ params: { name } }, service) {
        const { startLogin } = await import("../../tools/mcp/oauth/login.js");
        const earlier = begun.get(name);
        earlier?.cancel.abort();
        // It may hold the port.
        await earlier?.login.done.catch(() => {});
        const cancel = new AbortController();
        const login = await startLogin(await optionsOf(name, service), cancel.signal).catch(failed);
        begun.set(name, { login, cancel });
        return { url: login.url };
      },
    }),
    route({
      at: "POST /api/mcp/:name/login/finish",
      callers: "operator",
      summary: "Wait for a log-in to end, or end it with the address that the browser was sent to",
      body: z.strictObject({ address: z.string().optional() }),
      async handle({ params: { name }, body: { address } }, { say }) {
        const login = begun.get(name)?.login;
        if (!login) throw refusal(404, say("No log-in has begun.", "还没有开始登录。"));
        if (address !== undefined) login.paste(address);
        await login.done.catch(failed);
      },
    }),
    route({
      at: "DELETE /api/mcp/:name/login",
      callers: "operator",
      summary: "Forget an MCP server's tokens",
      handle: async ({ params: { name } }, service) => void (await logOut(await optionsOf(name, service))),
    }),
  ];
}

function failed(error: unknown): never {
  throw refusal(502, messageOf(error));
}
