import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import type { z } from "zod";
import { cut } from "../../base/text.js";
import { Attachments } from "../attachments.js";
import type { BuiltinResult, BuiltinTool } from "../builtin.js";
import { plain } from "../process/output.js";
import type { Connection } from "./connection.js";
import type { ListedTool } from "./listing.js";
import { announceLogin } from "./login-needed.js";
import { fingerprint } from "./names.js";
import { addsTo } from "./structured.js";
import type { ServerOptions } from "./transports.js";

/**
 * A server's tool as one of ours. It asks like a command: `readOnlyHint` and similar hints are only the server's
 * claims.
 */
export function mcpTool(
  { name, original, description, schema, fullSchema }: ListedTool,
  { name: server, entry, say, mask }: ServerOptions,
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
        say("What it does outside the workspace cannot be undone.", "它在工作文件夹之外所做的操作无法撤销。"),
      ];
      // If the name has come to mean another program or address, the call asks again.
      const target = fingerprint(JSON.stringify([entry.command, entry.args, entry.cwd, entry.url]));
      return { ask: true, description: lines.join("\n"), facts: [`MCP server ${target}`] };
    },
    async run(args, { outputFolder, signal, emit }) {
      const params = { name: original, arguments: args as Record<string, unknown> };
      const result = await call(params, signal, ({ message, progress, total }) =>
        emit(`${message ? cut(plain(mask(message)), 0, 200) : `${progress}/${total ?? "?"}`}\n`),
      ).catch((error) => announceLogin(error, { emit }, say));
      return resultOf(result, new Attachments(outputFolder));
    },
  };
}

async function resultOf(
  { content = [], structuredContent, isError }: CallToolResult,
  files: Attachments,
): Promise<BuiltinResult> {
  async function textOf(block: ContentBlock): Promise<string> {
    if (block.type === "text") return block.text;
    if (block.type === "resource_link") return `[Resource ${block.name}: ${block.uri}] ${block.description ?? ""}`;
    if (block.type !== "resource") return files.save(block.data, block.mimeType);
    const { resource } = block;
    return `[Resource ${resource.uri}]\n${"text" in resource ? resource.text : await files.save(resource.blob, resource.mimeType)}`;
  }

  const parts: string[] = [];
  for (const block of content) parts.push(await textOf(block));
  if (addsTo(content, structuredContent)) parts.push(JSON.stringify(structuredContent));
  return { text: parts.join("\n"), failed: isError, images: files.images };
}
