import { ToolMessage } from "@langchain/core/messages";
import { isStructuredTool, type StructuredToolInterface } from "@langchain/core/tools";
import type { z } from "zod";
import type { BuiltinTool } from "./builtin.js";
import type { Tool } from "./tool.js";

/** Takes ours as they are. A LangChain tool does not say what it may do, so it asks like a command. */
export function adoptTool(tool: Tool | BuiltinTool | StructuredToolInterface): BuiltinTool {
  if (!isStructuredTool(tool)) return tool as BuiltinTool;
  const { name, description } = tool;
  return {
    name,
    description,
    // It checks its own arguments, against a zod or JSON schema.
    schema: tool.schema as z.ZodType,
    parsesArguments: true,
    async run(args, { callId, signal }) {
      const output = await tool.invoke({ type: "tool_call", id: callId, name, args }, { signal });
      if (!ToolMessage.isInstance(output)) return JSON.stringify(output);
      return { text: output.text, details: output.artifact, failed: output.status === "error" };
    },
  };
}
