import {
  type BaseMessageLike,
  type ContentBlock,
  coerceMessageLikeToMessage,
  parseBase64DataUrl,
  ToolMessage,
} from "@langchain/core/messages";
import { isStructuredTool, type StructuredToolInterface } from "@langchain/core/tools";
import { type Command, isCommand } from "@langchain/langgraph";
import type { z } from "zod";
import { Attachments } from "./attachments.js";
import type { BuiltinContext, BuiltinTool } from "./builtin.js";
import type { Tool, ToolContext } from "./tool.js";

/** Takes ours as they are. A LangChain tool does not say what it may do, so it asks like a command. */
export function adoptTool(tool: Tool | BuiltinTool | StructuredToolInterface): BuiltinTool {
  return isStructuredTool(tool) ? fromLangChain(tool) : (tool as BuiltinTool);
}

/** `stateIn` gives the `state` of the tool's runtime. */
export function fromLangChain(
  tool: StructuredToolInterface,
  stateIn?: (context: BuiltinContext) => object,
): BuiltinTool {
  const { name, description } = tool;
  return {
    name,
    description,
    // It checks its own arguments, against a zod or JSON schema.
    schema: tool.schema as z.ZodType,
    parsesArguments: true,
    async run(args, context) {
      const { callId, signal, outputFolder } = context;
      const runtime = { signal, toolCallId: callId, ...(stateIn && { state: stateIn(context) }) };
      const returned = await tool.invoke({ type: "tool_call", id: callId, name, args }, runtime);
      const command = isCommand(returned) ? readCommand(returned, context) : undefined;
      const [output, updates] = command ? [command.message, [command.update]] : [returned];
      if (!ToolMessage.isInstance(output)) return { text: JSON.stringify(output) ?? "", updates };
      const files = new Attachments(outputFolder);
      const lines = [output.text];
      for (const image of imagesIn(output)) lines.push(await saveImage(image, files));
      const text = lines.filter(Boolean).join("\n");
      return { text, images: files.images, details: output.artifact, failed: output.status === "error", updates };
    },
  };
}

/** What a `Command` changes in the state. The graph's route is fixed, because approval lies on it. */
export function updateOf({ update = {}, goto }: Command, { emit }: Pick<ToolContext, "emit">): Record<string, unknown> {
  if ([goto ?? []].flat().length > 0)
    emit({ type: "notice", text: "A Command's goto is not followed. Use jumpTo in middleware." });
  return Array.isArray(update) ? Object.fromEntries(update) : update;
}

/** Splits a call's `Command` into its result and the rest of its update, which is then plain JSON. */
export function readCommand(
  command: Command,
  context: Pick<ToolContext, "emit" | "callId">,
): { message?: ToolMessage; update: Record<string, unknown> } {
  const { messages = [], ...update } = updateOf(command, context);
  const all = [messages as BaseMessageLike[]].flat().map(coerceMessageLikeToMessage);
  const message = all.filter(ToolMessage.isInstance).find(({ tool_call_id }) => tool_call_id === context.callId);
  const others = all
    .filter(({ type }) => ["human", "ai", "system"].includes(type))
    .map(({ id, type, content }) => ({ id, type, content }));
  return { message, update: others.length > 0 ? { ...update, messages: others } : update };
}

function imagesIn({ contentBlocks }: ToolMessage): ContentBlock.Multimodal.Image[] {
  return contentBlocks.flatMap((block) => {
    // The one older form that `contentBlocks` does not convert.
    if ("image_url" in block && typeof block.image_url === "string") return { type: "image", url: block.image_url };
    return block.type === "image" ? block : [];
  });
}

/** An image at an address is named, and not fetched: nobody has approved that request. */
async function saveImage(
  { data, mimeType, url, fileId }: ContentBlock.Multimodal.Image,
  files: Attachments,
): Promise<string> {
  if (typeof data === "string" || data instanceof Uint8Array) return files.save(data, mimeType ?? "image/png");
  const inline = typeof url === "string" && parseBase64DataUrl({ dataUrl: url });
  return inline ? files.save(inline.data, inline.mime_type) : `[An image, which was not fetched: ${url ?? fileId}]`;
}
