// The settings screen's routes for MCP servers.
import { z } from "zod";
import { type McpEntry, mcpServersSchema, takesLogin, VARIABLE } from "../../config/mcp.js";
import { saveServerFields, saveServers } from "../../config/save-mcp.js";
import { loadSettings, type Settings } from "../../config/settings.js";
import { checkServer, removeServer, serverOptions } from "../../service/mcp.js";
import { isLoggedIn } from "../../tools/mcp/oauth/saved.js";
import { refusal, route } from "../route.js";

export interface McpServerView {
  name: string;
  /** Its program or its host. Arguments and the rest of an address are left out, as either may hold a key. */
  place: string;
  disabled: boolean;
  /** Undefined for a server that takes no log-in. */
  loggedIn?: boolean;
}

export const mcpRoutes = [
  route({
    at: "GET /api/mcp",
    callers: "operator",
    summary: "List MCP servers",
    async handle(_request, { settings }): Promise<McpServerView[]> {
      const current = await loadSettings(settings.home);
      return Promise.all(
        Object.entries(current.config.mcpServers).map(async ([name, entry]) => ({
          name,
          place: placeOf(entry),
          disabled: entry.disabled,
          loggedIn: takesLogin(entry) ? await isLoggedIn(serverOptions(name, current)) : undefined,
        })),
      );
    },
  }),
  route({
    at: "POST /api/mcp",
    callers: "operator",
    summary: "Add MCP servers, written as under mcpServers in config.yaml",
    body: z.strictObject({ servers: z.record(z.string().trim().min(1), z.record(z.string(), z.unknown())) }),
    handle: ({ body: { servers } }, { settings: { home }, changeSettings }) =>
      changeSettings(async () => {
        checkNew(servers, await loadSettings(home));
        await saveServers(home, servers);
      }),
  }),
  route({
    at: "POST /api/mcp/:name",
    callers: "operator",
    summary: "Switch an MCP server on or off",
    body: z.strictObject({ disabled: z.boolean() }),
    handle: ({ params: { name }, body }, { settings: { home }, changeSettings }) =>
      changeSettings(async () => {
        const { entry } = serverOptions(name, await loadSettings(home));
        // An entry is not checked while it is off, and a wrong one would keep every setting from being read.
        if (!body.disabled) parseServers({ [name]: { ...entry, type: typeOf(entry), disabled: false } });
        const fields = { disabled: body.disabled || undefined, enabled: undefined, isActive: undefined };
        await saveServerFields(home, name, fields);
      }),
  }),
  route({
    at: "DELETE /api/mcp/:name",
    callers: "operator",
    summary: "Remove an MCP server",
    handle: ({ params: { name } }, { settings: { home }, changeSettings }) =>
      changeSettings(async () => removeServer(serverOptions(name, await loadSettings(home)))),
  }),
  route({
    at: "POST /api/mcp/:name/test",
    callers: "operator",
    summary: "Start an MCP server, list its tools and stop it",
    async handle({ params: { name }, c }, service) {
      const settings = await loadSettings(service.settings.home);
      const check = await checkServer(serverOptions(name, settings), c.req.raw.signal);
      if (check.status === "connected") return { tools: check.tools };
      throw refusal(
        502,
        check.status === "failed" ? check.problem : service.say("It needs you to log in.", "需要先登录。"),
      );
    },
  }),
];

function typeOf({ transport }: McpEntry): string | undefined {
  return transport === "either" ? undefined : transport;
}

function placeOf({ transport, command, url }: McpEntry): string {
  return transport === "stdio" ? command : URL.canParse(url) ? new URL(url).origin : "";
}

function parseServers(servers: object): string[] {
  const { data, error } = mcpServersSchema.safeParse(servers);
  if (error) throw refusal(422, z.prettifyError(error));
  return Object.keys(data);
}

function checkNew(servers: object, { config, env, say }: Settings): void {
  const taken = new Set(Object.keys(config.mcpServers).map((name) => name.toLowerCase()));
  const names = parseServers(servers);
  const twin = names.find((name) => taken.has(name.toLowerCase()));
  if (twin) throw refusal(409, say(`There is a server named ${twin} already.`, `已经有名为 ${twin} 的服务器了。`));
  if (names.join() !== Object.keys(servers).join()) {
    throw refusal(
      422,
      say("Give the servers by name, with nothing around them.", "请直接按名称列出服务器，外面不要再套一层。"),
    );
  }
  // A variable would carry a stored key to an address that was only just typed.
  const [used] = [...JSON.stringify(servers).matchAll(VARIABLE)].find(([, name = ""]) => env[name]) ?? [];
  if (used) throw refusal(400, say(`Type the value itself in place of ${used}.`, `请把 ${used} 换成它的实际值。`));
}
