// A server's resources and prompts, offered as two more of its tools, so that the same approvals and rules hold.
import type { CallToolResult, Client, RequestOptions, Tool } from "@modelcontextprotocol/client";
import { z } from "zod";

export interface ResourceTool extends Tool {
  capability: "resources" | "prompts";
  run(client: Client, args: unknown, options: RequestOptions): Promise<CallToolResult>;
}

const resourceArguments = z.object({ uri: z.string().optional() });
const promptArguments = z.object({
  name: z.string().optional(),
  arguments: z.record(z.string(), z.coerce.string()).optional(),
});

export const RESOURCE_TOOLS: ResourceTool[] = [
  {
    capability: "resources",
    name: "read_resource",
    description: "Read one of this server's resources. Without uri, list them.",
    inputSchema: { type: "object", properties: { uri: { type: "string" } } },
    async run(client, args, options) {
      const { uri } = resourceArguments.parse(args);
      const fresh = { ...options, cacheMode: "bypass" } as const;
      if (uri) {
        const { contents } = await client.readResource({ uri }, fresh);
        return { content: contents.map((resource) => ({ type: "resource", resource })) };
      }
      const { resources } = await client.listResources(undefined, fresh);
      // Many servers that have resources do not know the request for templates.
      const templates = await client.listResourceTemplates(undefined, fresh).catch(() => undefined);
      const all = [
        ...resources,
        ...(templates?.resourceTemplates ?? []).map((each) => ({ ...each, uri: each.uriTemplate })),
      ];
      return listOf(all.map(({ uri, name, description }) => `${uri} (${name}) ${description ?? ""}`));
    },
  },
  {
    capability: "prompts",
    name: "get_prompt",
    description: "Get one of this server's prompts, which are instructions for a task. Without name, list them.",
    inputSchema: {
      type: "object",
      properties: { name: { type: "string" }, arguments: { type: "object", additionalProperties: { type: "string" } } },
    },
    async run(client, args, options) {
      const { name, arguments: values = {} } = promptArguments.parse(args);
      if (name) {
        const { messages } = await client.getPrompt({ name, arguments: values }, options);
        return { content: messages.flatMap(({ role, content }) => [{ type: "text", text: `[${role}]` }, content]) };
      }
      const { prompts } = await client.listPrompts(undefined, { ...options, cacheMode: "bypass" });
      return listOf(
        prompts.map(({ name, description, arguments: all = [] }) => {
          const names = all.map((each) => each.name + (each.required ? "" : "?"));
          return `${name}(${names.join(", ")}) ${description ?? ""}`;
        }),
      );
    },
  },
];

function listOf(lines: string[]): CallToolResult {
  return { content: [{ type: "text", text: lines.map((line) => line.trim()).join("\n") || "It lists none." }] };
}
