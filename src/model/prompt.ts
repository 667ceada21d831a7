import type { ToolDefinition } from "@langchain/core/language_models/base";
import { type BaseMessage, SystemMessage } from "@langchain/core/messages";
import type { Prompt } from "./types.js";

export function messagesOf({ system, messages }: Prompt): BaseMessage[] {
  return system ? [new SystemMessage(system), ...messages] : messages;
}

export function toolsOf({ tools }: Pick<Prompt, "tools">): ToolDefinition[] | undefined {
  if (tools.length === 0) return undefined;
  return tools.map(({ name, description, parameters }) => ({
    type: "function",
    function: { name, description: description.toWellFormed(), parameters },
  }));
}

/** A copy of a message with other text. */
export function withText(message: BaseMessage, content: BaseMessage["content"]): BaseMessage {
  return Object.assign(Object.create(Object.getPrototypeOf(message)), message, { content });
}
