import type { z } from "zod";
import { cut } from "../../config/cut.js";
import { outputFolder } from "../../config/paths.js";
import type { BuiltinTool } from "../builtin.js";
import { plain } from "../process/plain.js";
import type { Connection } from "./connection.js";
import type { ListedTool } from "./listing.js";
import { fingerprint } from "./names.js";
import type { ServerOptions } from "./options.js";
import { resultOf } from "./result.js";

/** A server's tool as one of ours. It asks like a command: `readOnlyHint` and its kin are only the server's claims. */
export function mcpTool(
  { name, original, description, schema, fullSchema }: ListedTool,
  { name: server, entry, home, say, mask }: ServerOptions,
  call: Connection["call"],
): BuiltinTool {
  return {
    name,
    description,
    // A JSON schema, which the server checks the arguments against.
    schema: schema as unknown as z.ZodType,
    fullSchema: fullSchema ?? {},
    parsesArguments: true,
    review(args) {
      const [tool, owner] = [JSON.stringify(original), JSON.stringify(server)];
      const lines = [
        say(`Call ${tool} of the MCP server ${owner} with:`, `调用 MCP 服务器 ${owner} 的工具 ${tool}，参数：`),
        JSON.stringify(args, null, 2),
        say("What it does outside the workspace cannot be undone.", "它在工作区之外所做的操作无法撤销。"),
      ];
      // If the name has come to mean another program or address, the call asks again.
      const target = fingerprint(JSON.stringify([entry.command, entry.args, entry.cwd, entry.url]));
      return { ask: true, description: lines.join("\n"), facts: [`MCP server ${target}`] };
    },
    async run(args, { thread, signal, emit }) {
      const params = { name: original, arguments: args as Record<string, unknown> };
      const result = await call(params, signal, ({ message, progress, total }) =>
        emit(`${message ? cut(plain(mask(message)), 0, 200) : `${progress}/${total ?? "?"}`}\n`),
      );
      return resultOf(result, outputFolder(home, thread));
    },
  };
}
