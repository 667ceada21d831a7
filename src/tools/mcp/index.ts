import type { ToolMessage } from "@langchain/core/messages";
import type { Settings } from "../../config/settings.js";
import type { BuiltinContext, BuiltinTool } from "../builtin.js";
import type { Skill } from "../skills/skill.js";
import { MAX_TOOLS } from "./listing.js";
import { SKILL_PREFIX } from "./names.js";
import { McpServer } from "./server.js";

/** One skill for each MCP server in the settings. A server starts when its skill is read, and `close` ends it. */
export function mcpSkills(
  { home, say, env, config, secrets }: Settings & { secrets: string[] },
  mask: (text: string) => string,
): { skills: Skill[]; releaseIdle(): Promise<unknown>; close(): Promise<unknown> } {
  const entries = Object.entries(config.mcpServers).filter(([, { disabled }]) => !disabled);
  const servers = new Map(
    entries.map(([name, entry]) => [
      SKILL_PREFIX + name,
      new McpServer({ name, entry, home, say, env, secrets, mask }),
    ]),
  );

  /** Where the servers that a thread has read have too many tools together, those read last are on offer. */
  async function offered(
    server: McpServer,
    { messages, signal }: Pick<BuiltinContext, "messages" | "signal">,
  ): Promise<BuiltinTool[]> {
    const read = messages.map((message) => servers.get((message as ToolMessage).artifact?.details?.skill));
    let room = MAX_TOOLS;
    for (const each of new Set(read.reverse())) {
      const tools = (await each?.tools(signal)) ?? [];
      const fits = tools.length <= room;
      if (each === server) return fits ? tools : [];
      if (fits) room -= tools.length;
    }
    return server.tools(signal);
  }

  const skills = [...servers].map(
    ([name, server]): Skill => ({
      name,
      description: mask(server.options.entry.description || `The tools of the MCP server ${server.options.name}.`),
      // So the bare name finds it too, where no other skill has that.
      folder: server.options.name,
      read: async ({ signal }) => `Skill: ${name}\n\n${await server.introduce(signal)}`,
      tools: (context) => offered(server, context),
    }),
  );
  return {
    skills,
    releaseIdle: () => Promise.all([...servers.values()].map((server) => server.releaseIdle())),
    close: () => Promise.all([...servers.values()].map((server) => server.close())),
  };
}
