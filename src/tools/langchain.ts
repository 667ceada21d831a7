import { type ContentBlock, parseBase64DataUrl, ToolMessage } from "@langchain/core/messages";
import { isStructuredTool, type StructuredToolInterface } from "@langchain/core/tools";
import type { z } from "zod";
import { Attachments } from "./attachments.js";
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
    async run(args, { callId, signal, outputFolder }) {
      const output = await tool.invoke({ type: "tool_call", id: callId, name, args }, { signal });
      if (!ToolMessage.isInstance(output)) return JSON.stringify(output);
      const files = new Attachments(outputFolder);
      const lines = [output.text];
      for (const image of imagesIn(output)) lines.push(await saveImage(image, files));
      const text = lines.filter(Boolean).join("\n");
      return { text, images: files.images, details: output.artifact, failed: output.status === "error" };
    },
  };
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
