// Chat Completions, with the fields that other providers add to OpenAI's.
import type { AIMessage, BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { OpenAIClient } from "@langchain/openai";
import { addDelta, type CallDelta } from "../calls.js";
import { toolsOf } from "../prompt.js";
import type { Api, HttpRequest, RequestInput } from "./api.js";
import { Draft, type Ending, fromObject, usageOf } from "./draft.js";
import { callName, filledText, plainText, userContent } from "./history.js";
import { reasoningModels, temperatureFor } from "./sampling.js";

type Message = OpenAIClient.ChatCompletionMessageParam;

interface ReasoningDetail {
  type?: string;
  index?: number;
  text?: string;
  summary?: string;
  signature?: string;
}

type Echo = {
  reasoning_content?: string;
  reasoning_details?: ReasoningDetail[];
  /** By the call's position. */
  extra_content?: unknown[];
};

export const chat: Api = {
  request,
  draft: () => new ChatDraft(),
  refusals: {
    // From GPT-5.6 on, at OpenAI. A gateway that turns the request into one for the Responses API has no such limit.
    reasoning: /function tools with reasoning_effort are not supported/i,
    max_tokens: /use .?max_completion_tokens/i,
  },
};

function request(input: RequestInput): HttpRequest {
  const { model, system, messages, tools, refused } = input;
  const { name, baseURL, preset, maxTokens, extraBody } = model;
  const effort = extraBody?.reasoning_effort ?? (refused.has("reasoning") ? "none" : undefined);
  // OpenAI has deprecated `max_tokens`, which is all that many other servers know.
  const atOpenAI = preset?.id === "openai" && preset.hosts.test(new URL(baseURL).host);
  const renamed = atOpenAI || reasoningModels.test(name) || refused.has("max_tokens");
  const history = messages.map((message) => messageOf(message, input));
  const body = {
    model: name,
    temperature: temperatureFor(model, effort),
    reasoning_effort: effort,
    [renamed ? "max_completion_tokens" : "max_tokens"]: maxTokens,
    ...(tools.length > 0 && { tools: toolsOf(input), ...preset?.toolFields }),
    stream_options: { include_usage: true },
    ...extraBody,
    messages: system ? [{ role: "system", content: system }, ...history] : history,
    stream: true,
  };
  return { path: "/chat/completions", body };
}

function messageOf(message: BaseMessage, input: RequestInput): Message {
  if (message.type === "ai") return replyOf(message as AIMessage, input);
  if (message.type === "tool") {
    return { role: "tool", tool_call_id: (message as ToolMessage).tool_call_id, content: filledText(message) };
  }
  // A later system message too, as Qwen's templates refuse one anywhere but first.
  return { role: "user", content: userContent(message) };
}

function replyOf(reply: AIMessage, { model, isOwn }: RequestInput): Message {
  const { standIns } = model.preset ?? {};
  const { reasoning_content, reasoning_details, extra_content } = (isOwn(reply) ? reply.additional_kwargs : {}) as Echo;
  const reasoning = {
    reasoning_content,
    ...standIns?.reply,
    ...(reasoning_content && { reasoning_content: reasoning_content.toWellFormed() }),
    reasoning_details,
  };
  if (!reply.tool_calls?.length) return { role: "assistant", content: filledText(reply), ...reasoning };
  const tool_calls = reply.tool_calls.map((call, position) => ({
    id: call.id ?? "",
    type: "function" as const,
    function: { name: callName(call), arguments: JSON.stringify(call.args) },
    ...(position === 0 && standIns?.call),
    ...(extra_content?.[position] ? { extra_content: extra_content[position] } : {}),
  }));
  return { role: "assistant", content: plainText(reply), tool_calls, ...reasoning };
}

interface Usage {
  prompt_tokens?: number;
  completion_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number } | null;
  /** DeepSeek's and Kimi's names for the same count. */
  prompt_cache_hit_tokens?: number;
  cached_tokens?: number;
}

/** Some servers send a list of parts in place of text. Mistral's reasoning is a part that holds more of them. */
type Content = string | null | undefined | { type?: string; text?: string; thinking?: Content } | Content[];

interface Delta {
  content?: Content;
  refusal?: string | null;
  reasoning?: string | null;
  reasoning_content?: string | null;
  reasoning_details?: ReasoningDetail[] | null;
  tool_calls?: CallDelta[] | null;
}

interface StreamEvent {
  choices?: { delta?: Delta; finish_reason?: string | null; usage?: Usage }[];
  usage?: Usage | null;
}

class ChatDraft extends Draft {
  private readonly kept: Echo = {};

  /** Some servers give no finish reason. A stream that stops in a call is kept too: the model is told of the cut. */
  override get ending(): Ending {
    return !this.finishReason && (this.usage || this.calls.length > 0) ? "complete" : super.ending;
  }

  protected read(event: StreamEvent): void {
    const { delta, finish_reason, usage } = event.choices?.[0] ?? {};
    this.count(event.usage ?? usage);
    this.finishReason = finish_reason || this.finishReason;
    for (const piece of delta?.tool_calls ?? []) this.addCall(piece);
    for (const detail of delta?.reasoning_details ?? []) this.addDetail(detail);
    if (typeof delta?.reasoning_content === "string") {
      this.kept.reasoning_content = (this.kept.reasoning_content ?? "") + delta.reasoning_content;
    }
    this.write("reasoning", delta?.reasoning_content || delta?.reasoning);
    this.addContent("text", delta?.content || delta?.refusal);
  }

  protected echo(): Echo {
    const extras = this.calls.map(({ extra }) => extra ?? null);
    return { ...this.kept, ...(extras.some(Boolean) && { extra_content: extras }) };
  }

  private count(usage: Usage | undefined): void {
    if (!usage) return;
    const cached = usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens;
    this.usage = usageOf(usage.prompt_tokens ?? 0, usage.completion_tokens ?? 0, cached);
  }

  private addContent(type: "text" | "reasoning", content: Content): void {
    if (!content) return;
    if (typeof content === "string") this.write(type, content);
    else if (Array.isArray(content)) for (const part of content) this.addContent(type, part);
    else if (/^(thinking|reasoning)/.test(content.type ?? "")) {
      this.addContent("reasoning", content.thinking ?? content.text);
    } else this.addContent(type, content.text);
  }

  private addCall(piece: CallDelta): void {
    const args: unknown = piece.function?.arguments;
    const whole = args && typeof args === "object" ? fromObject(args) : undefined;
    addDelta(this.calls, whole ? { ...piece, function: { ...piece.function, arguments: whole.text } } : piece);
    if (whole?.fault) for (const call of this.calls) if (call.text === whole.text) call.fault = whole.fault;
  }

  /** OpenRouter streams a block of reasoning in pieces, signs it in the last, and wants it back whole. */
  private addDetail(detail: ReasoningDetail): void {
    this.kept.reasoning_details ??= [];
    const last = this.kept.reasoning_details.at(-1);
    const field =
      detail.type === "reasoning.text" ? "text" : detail.type === "reasoning.summary" ? "summary" : undefined;
    if (field && last && last.type === detail.type && last.index === detail.index && !last.signature) {
      Object.assign(last, detail, { [field]: (last[field] ?? "") + (detail[field] ?? "") });
    } else {
      this.kept.reasoning_details.push(detail);
    }
  }
}
