import type { AIMessage, BaseMessage, ToolMessage } from "@langchain/core/messages";
import { textOf } from "../../model/prompt.js";
import type { Prompt } from "../../model/types.js";
import { clip } from "../../tools/clip.js";

const IMAGE_TOKENS = 1_300;
/** What a chat template puts around a message or a call, with the call's id. */
const FRAME_TOKENS = 25;

/** A guess on the high side: 3.5 ASCII characters to a token, and a token for each Chinese one. */
export function tokensIn(text: string): number {
  const wide = (Buffer.byteLength(text) - text.length) / 2;
  return (text.length - wide) / 3.5 + wide;
}

/** Every step measures the whole thread. */
const sizes = new WeakMap<BaseMessage, number>();

export function sizeOf(messages: readonly BaseMessage[]): number {
  return messages.reduce((sum, message) => sum + (sizes.get(message) ?? measure(message)), 0);
}

function measure(message: BaseMessage): number {
  let size = FRAME_TOKENS + tokensIn(textOf(message)) + imagesIn(message) * IMAGE_TOKENS;
  const { reasoning_content: reasoning } = message.additional_kwargs;
  if (typeof reasoning === "string") size += tokensIn(reasoning);
  for (const { args } of (message as AIMessage).tool_calls ?? []) size += FRAME_TOKENS + tokensIn(JSON.stringify(args));
  sizes.set(message, size);
  return size;
}

export function sizeOfPrompt({ system, tools, messages }: Prompt): number {
  const sent = tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
  return tokensIn(system) + tokensIn(JSON.stringify(sent)) + sizeOf(messages);
}

/**
 * How many real tokens there were to each one guessed, in the last request that the provider counted. Never below 1:
 * the next result may be denser, and a server that cuts a prompt short reports too few.
 */
export function calibration(prompt: Prompt): number {
  const counted = prompt.messages.findLastIndex((message) => (message as AIMessage).usage_metadata?.input_tokens);
  const reported = (prompt.messages[counted] as AIMessage | undefined)?.usage_metadata?.input_tokens;
  if (!reported) return 1;
  const guessed = sizeOfPrompt({ ...prompt, messages: prompt.messages.slice(0, counted) });
  return Math.min(Math.max(reported / guessed, 1), 3);
}

/** How many characters of this text come to about that many tokens. */
export function charactersFor(text: string, tokens: number): number {
  let characters = text.length;
  // The head and the tail may be denser than the whole.
  for (let size = tokensIn(text); size > tokens && characters > 100; size = tokensIn(clip(text, characters))) {
    characters = Math.max(100, Math.floor(characters * (tokens / size) * 0.95));
  }
  return characters;
}

export function imagesIn(message: BaseMessage): number {
  const { content, additional_kwargs } = message;
  const files: unknown[] = (message as ToolMessage).artifact?.images ?? additional_kwargs.images ?? [];
  return files.length + (typeof content === "string" ? 0 : content.filter(({ type }) => /^image/.test(type)).length);
}
