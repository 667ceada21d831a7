// Anthropic's Messages API, which some other providers offer too.
import type { AIMessage, BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { RawCall } from "../calls.js";
import type { Api, HttpRequest, RequestInput } from "./api.js";
import { Draft, fromObject, type Slot, usageOf } from "./draft.js";
import { callName, filledText, type ReplyPart, replyParts, type UserPart, userContent } from "./history.js";
import { temperatureFor } from "./sampling.js";

interface Message {
  role: "user" | "assistant";
  content: object[];
}

export const anthropic: Api = {
  request,
  draft: () => new AnthropicDraft(),
  // A gateway may not know the newer fields.
  refusals: {
    binding: /block_binding|anthropic-beta|beta flag/i,
    thinking: /adaptive|thinking\.display/i,
    eager: /eager_input_streaming/i,
  },
};

/** The format demands a limit. This one fits in the fifth of a 200,000-token window that a prompt leaves free. */
const MAX_TOKENS = 32_000;
const UNKNOWN_MODEL_MAX_TOKENS = 8192;
const cached = { cache_control: { type: "ephemeral" } };

function request(input: RequestInput): HttpRequest {
  const { model, system, tools, refused } = input;
  const { thinking: given, ...extraBody } = model.extraBody ?? {};
  const version = claudeVersion(model.name);
  // Older models think only on a fixed budget, which is left to `extraBody`.
  const adaptive = version >= 4.6 && !refused.has("thinking") ? { type: "adaptive", display: "summarized" } : undefined;
  const thinking = (given ?? adaptive) as { type: string } | undefined;
  // From 5.1 on, thinking is valid only after the very prompt that led to it, which compaction or a new skill changes.
  const binding = version >= 5.1 && /^(adaptive|enabled)$/.test(thinking?.type ?? "") && !refused.has("binding");
  // Without this a long call is held back until it is whole.
  const eager = version > 0 && !refused.has("eager") ? { eager_input_streaming: true } : {};
  const maxOutput = model.maxOutput ?? (version >= 4 ? MAX_TOKENS : UNKNOWN_MODEL_MAX_TOKENS);

  const body = {
    model: model.name,
    max_tokens: model.maxTokens ?? Math.min(maxOutput, MAX_TOKENS),
    temperature: version > 0 ? undefined : temperatureFor(model, undefined),
    thinking: binding ? { block_binding: { prefix_mismatch_behavior: "drop_block" }, ...thinking } : thinking,
    ...(system && { system: [{ type: "text", text: system, ...cached }] }),
    ...(tools.length > 0 && {
      tools: tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters, ...eager })),
    }),
    ...extraBody,
    messages: withCacheMarks(messagesOf(input)),
    stream: true,
  };
  const headers = {
    "x-api-key": model.apiKey || "none",
    // The current version has no `temperature`. Other makers' servers follow the one before.
    "anthropic-version": version > 0 ? "2026-10-21" : "2023-06-01",
    ...(binding && { "anthropic-beta": "thinking-binding-controls-2026-08-01" }),
  };
  return { path: "/v1/messages", headers, body };
}

/** 4.5 for `claude-haiku-4-5-20251001`, and 0 for another maker's model. */
function claudeVersion(name: string): number {
  const [, major = 0, minor = 0] = /claude-(?:[a-z]+-)?(\d+)(?:[-.](\d)(?!\d))?/i.exec(name) ?? [];
  return Number(`${major}.${minor}`);
}

/** All results of a reply must be in the one user message that follows it. */
function messagesOf({ messages, isOwn }: RequestInput): Message[] {
  const joined: Message[] = [];
  for (const message of messages) {
    const role = message.type === "ai" ? "assistant" : "user";
    const content = blocksOf(message, isOwn);
    const last = joined.at(-1);
    if (last?.role === role) last.content.push(...content);
    else joined.push({ role, content });
  }
  return joined;
}

/** Marks where this request ends, and where the one before did: a mark finds a cached prefix only 20 blocks back. */
function withCacheMarks(messages: Message[]): Message[] {
  for (const { content } of messages.filter(({ role }) => role === "user").slice(-2)) {
    content.push({ ...content.pop(), ...cached });
  }
  return messages;
}

function blocksOf(message: BaseMessage, isOwn: RequestInput["isOwn"]): object[] {
  if (message.type === "ai") return replyParts(message as AIMessage, isOwn(message as AIMessage)).map(replyBlock);
  if (message.type === "tool") {
    const { tool_call_id, status } = message as ToolMessage;
    const failed = status === "error" && { is_error: true };
    return [{ type: "tool_result", tool_use_id: callId(tool_call_id), content: filledText(message), ...failed }];
  }
  const content = userContent(message);
  return typeof content === "string" ? [{ type: "text", text: content }] : content.map(userBlock);
}

function replyBlock(part: ReplyPart): object {
  if (part.type === "reasoning") return part.block;
  if (part.type === "text") return { type: "text", text: part.text };
  return { type: "tool_use", id: callId(part.call.id), name: callName(part.call), input: part.call.args };
}

/** Our own ids fit as they are. Those of a history that the caller brought may not. */
function callId(id = ""): string {
  return id.replace(/[^\w-]/g, "_");
}

function userBlock(part: UserPart): object {
  if (part.type === "image_url") return { type: "image", source: sourceOf(part.image_url.url) };
  if (part.type === "file" && part.file.file_data) return { type: "document", source: sourceOf(part.file.file_data) };
  return part;
}

function sourceOf(url: string): object {
  const [head, media_type] = /^data:([^;,]+);base64,/.exec(url) ?? [];
  return head ? { type: "base64", media_type, data: url.slice(head.length) } : { type: "url", url };
}

interface Usage {
  /** Only those that were neither read from the cache nor written to it. */
  input_tokens?: number | null;
  cache_creation_input_tokens?: number | null;
  cache_read_input_tokens?: number | null;
  output_tokens?: number | null;
}

type Block =
  | { type: "text"; text?: string }
  | { type: "thinking"; thinking?: string; signature?: string }
  | { type: "redacted_thinking"; data: string }
  | { type: "tool_use"; name: string; input?: object };

interface Delta {
  text?: string;
  thinking?: string;
  signature?: string;
  partial_json?: string;
}

type StreamEvent =
  | { type: "message_start"; message: { usage?: Usage } }
  | { type: "content_block_start"; index: number; content_block: Block }
  | { type: "content_block_delta"; index: number; delta: Delta }
  | { type: "message_delta"; delta: { stop_reason?: string | null }; usage?: Usage };

class AnthropicDraft extends Draft {
  private readonly layout: Slot[] = [];
  /** By a block's index, what takes its deltas. */
  private readonly readers = new Map<number, (delta: Delta) => void>();
  private readonly counts: Usage = {};

  protected read(event: StreamEvent): void {
    if (event.type === "message_start") this.count(event.message.usage);
    else if (event.type === "content_block_start") this.readers.set(event.index, this.open(event.content_block));
    else if (event.type === "content_block_delta") this.readers.get(event.index)?.(event.delta);
    else if (event.type === "message_delta") {
      this.finishReason = event.delta.stop_reason ?? this.finishReason;
      this.count(event.usage);
    }
  }

  protected echo(): Record<string, unknown> {
    return this.layoutEcho(this.layout);
  }

  private open(block: Block): (delta: Delta) => void {
    if (block.type === "text") return this.openText(block);
    if (block.type === "thinking") return this.openThinking(block);
    if (block.type === "tool_use") return this.openCall(block.name, block.input);
    if (block.type === "redacted_thinking") this.layout.push({ type: "reasoning", block });
    return () => {};
  }

  private openText(first: Delta): (delta: Delta) => void {
    const slot = { type: "text" as const, length: 0 };
    this.layout.push(slot);
    const add = ({ text = "" }: Delta): void => {
      slot.length += text.length;
      this.write("text", text);
    };
    add(first);
    return add;
  }

  private openThinking(first: Delta): (delta: Delta) => void {
    const block = { type: "thinking", thinking: "", signature: "" };
    this.layout.push({ type: "reasoning", block });
    const add = ({ thinking = "", signature }: Delta): void => {
      block.thinking += thinking;
      block.signature = signature || block.signature;
      this.write("reasoning", thinking);
    };
    add(first);
    return add;
  }

  /** Anthropic starts a call with an empty input. Some gateways give all of it there, and no deltas. */
  private openCall(name: string, input: object = {}): (delta: Delta) => void {
    const call: RawCall = { name, text: "" };
    this.calls.push(call);
    this.layout.push({ type: "call" });
    if (Object.keys(input).length > 0) Object.assign(call, fromObject(input));
    let streamed = "";
    return ({ partial_json = "" }) => {
      streamed += partial_json;
      call.text = streamed || call.text;
    };
  }

  /** Each count is a running total, and a later event leaves out those that have not changed. */
  private count(usage: Usage = {}): void {
    Object.assign(this.counts, Object.fromEntries(Object.entries(usage).filter(([, count]) => count)));
    const { input_tokens, cache_creation_input_tokens, cache_read_input_tokens, output_tokens } = this.counts;
    const input = (input_tokens ?? 0) + (cache_creation_input_tokens ?? 0) + (cache_read_input_tokens ?? 0);
    this.usage = usageOf(input, output_tokens ?? 0, cache_read_input_tokens);
  }
}
