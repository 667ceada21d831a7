// Stored messages as every wire format needs them. This runs over the whole thread at every step, so it does little.
import type { AIMessage, BaseMessage, ToolCall } from "@langchain/core/messages";
import { convertMessagesToCompletionsMessageParams, type OpenAIClient } from "@langchain/openai";
import type { Slot } from "./draft.js";

export type UserPart = OpenAIClient.ChatCompletionContentPart;

export type ReplyPart =
  | { type: "reasoning"; block: object }
  | { type: "text"; text: string; phase?: string }
  | { type: "call"; call: ToolCall };

/** Providers refuse an empty message. */
const EMPTY = "(empty)";

/** Providers refuse half of an emoji. `text` converts even a string to blocks, which is slow over a long thread. */
export function plainText(message: BaseMessage): string {
  return (typeof message.content === "string" ? message.content : message.text).toWellFormed();
}

export function filledText(message: BaseMessage): string {
  const text = plainText(message);
  return /\S/.test(text) ? text : EMPTY;
}

/** A name that the model made up would otherwise be refused in every later request. */
export function callName({ name }: ToolCall): string {
  return /^[a-z][\w-]{0,63}$/i.test(name) ? name : "invalid_name";
}

/** LangChain has several notations for images and files. This gives them all in that of Chat Completions. */
export function userContent(message: BaseMessage): string | UserPart[] {
  const { content } = message;
  if (typeof content === "string" || content.every(({ type }) => type === "text")) return filledText(message);
  const [converted] = convertMessagesToCompletionsMessageParams({ messages: [message] });
  return ((converted?.content ?? []) as UserPart[])
    .filter((part) => part.type !== "text" || /\S/.test(part.text))
    .map((part) => (part.type === "text" ? { ...part, text: part.text.toWellFormed() } : part));
}

/**
 * A reply's reasoning, text and calls, in the order in which its own model wrote them. A hook may have changed the text
 * or the calls since, so the layout gives only their places, and what it has no place for comes last.
 */
export function replyParts(reply: AIMessage, own: boolean): ReplyPart[] {
  const layout = (own && (reply.additional_kwargs.layout as Slot[] | undefined)) || [];
  const lastText = layout.findLast(({ type }) => type === "text");
  const calls = [...(reply.tool_calls ?? [])];
  const parts: ReplyPart[] = [];
  let rest = plainText(reply);
  function takeText(length: number, phase?: string): void {
    const text = rest.slice(0, length).toWellFormed();
    rest = rest.slice(length);
    if (/\S/.test(text)) parts.push({ type: "text", text, phase });
  }
  function takeCalls(count: number): void {
    for (const call of calls.splice(0, count)) parts.push({ type: "call", call });
  }

  for (const slot of layout) {
    if (slot.type === "reasoning") parts.push(slot);
    else if (slot.type === "text") takeText(slot === lastText ? rest.length : slot.length, slot.phase);
    else {
      if (!lastText) takeText(rest.length);
      takeCalls(1);
    }
  }
  takeText(rest.length);
  takeCalls(calls.length);
  // Reasoning with nothing after it is refused.
  while (parts.at(-1)?.type === "reasoning") parts.pop();
  return parts.length > 0 ? parts : [{ type: "text", text: EMPTY }];
}
