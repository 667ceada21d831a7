import type { ToolDefinition } from "@langchain/core/language_models/base";
import { type AIMessage, type BaseMessage, SystemMessage } from "@langchain/core/messages";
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

/** A message's text. Its own `text` converts even a string to blocks, which is slow over a long thread. */
export function textOf(message: BaseMessage): string {
  return typeof message.content === "string" ? message.content : message.text;
}

/** A message as plain text, with its calls. */
export function textWithCalls(message: BaseMessage): string {
  const calls = (message as AIMessage).tool_calls?.map(({ name, args }) => `${name} ${JSON.stringify(args)}`) ?? [];
  return [textOf(message), ...calls].filter(Boolean).join("\n");
}

export function speakerOf({ type, name }: BaseMessage): string {
  return type === "tool" ? `result of ${name}` : type === "ai" ? "assistant" : "user";
}
