// OpenAI's Responses API. Nothing is stored at OpenAI: each request carries the thread, with its encrypted reasoning.
import type { AIMessage, BaseMessage, ToolMessage } from "@langchain/core/messages";
import { OpenAIClient } from "@langchain/openai";
import type { RawCall } from "../calls.js";
import type { Api, HttpRequest, RequestInput } from "./api.js";
import { Draft, fromObject, type Slot, usageOf } from "./draft.js";
import { callName, filledText, type ReplyPart, replyParts, type UserPart, userContent } from "./history.js";
import { temperatureFor } from "./sampling.js";

type OutputItem = OpenAIClient.Responses.ResponseOutputItem;

export const responses: Api = {
  request,
  draft: () => new ResponsesDraft(),
  refusals: {
    // Only an organization that OpenAI has verified gets summaries.
    summary: /reasoning[. ]summar/i,
    include: /encrypted content is not supported/i,
  },
};

const neverReason = /^(gpt-[34]|chatgpt)|-chat\b/i;

function request({ model, system, messages, tools, isOwn, refused }: RequestInput): HttpRequest {
  const { reasoning_effort, reasoning: given, ...extraBody } = model.extraBody ?? {};
  const wants = (feature: string): boolean => !neverReason.test(model.name) && !refused.has(feature);
  const reasoning = { effort: reasoning_effort, summary: wants("summary") ? "auto" : undefined, ...(given as object) };
  const body = {
    model: model.name,
    instructions: system || undefined,
    temperature: temperatureFor(model, reasoning.effort),
    max_output_tokens: model.maxTokens,
    // Left to its default, strict mode makes every optional argument required.
    ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: "function", ...tool, strict: false })) }),
    ...(Object.values(reasoning).some(Boolean) && { reasoning }),
    ...(wants("include") && { include: ["reasoning.encrypted_content"] }),
    store: false,
    ...extraBody,
    input: messages.flatMap((message) => itemsOf(message, isOwn)),
    stream: true,
  };
  return { path: "/responses", body };
}

function itemsOf(message: BaseMessage, isOwn: RequestInput["isOwn"]): object[] {
  if (message.type === "ai") return replyParts(message as AIMessage, isOwn(message as AIMessage)).map(replyItem);
  if (message.type === "tool") {
    const call_id = (message as ToolMessage).tool_call_id;
    return [{ type: "function_call_output", call_id, output: filledText(message) }];
  }
  const content = userContent(message);
  return [{ type: "message", role: "user", content: typeof content === "string" ? content : content.map(userPart) }];
}

/** Messages and calls go without their item ids, which OpenAI accepts only beside the reasoning that led to them. */
function replyItem(part: ReplyPart): object {
  if (part.type === "reasoning") return part.block;
  if (part.type === "text") {
    return { type: "message", role: "assistant", content: part.text.replace(/^\n\n/, ""), phase: part.phase };
  }
  const { call } = part;
  return { type: "function_call", call_id: call.id, name: callName(call), arguments: JSON.stringify(call.args) };
}

function userPart(part: UserPart): object {
  if (part.type === "text") return { type: "input_text", text: part.text };
  if (part.type === "file") return { type: "input_file", ...part.file };
  if (part.type !== "image_url") return part;
  const { url, detail = "auto" } = part.image_url;
  return { type: "input_image", image_url: url, detail };
}

/** An item of the output, as far as it has come. */
interface OpenItem {
  slot?: Slot;
  call?: RawCall;
}

class ResponsesDraft extends Draft {
  /** By their place in the output. */
  private readonly items = new Map<number, OpenItem>();

  protected read(event: OpenAIClient.Responses.ResponseStreamEvent): void {
    switch (event.type) {
      case "response.output_item.added":
        this.update(event.output_index, event.item, false);
        break;
      case "response.output_item.done":
        this.update(event.output_index, event.item, true);
        break;
      case "response.output_text.delta":
      case "response.refusal.delta":
        this.addText(event.output_index, event.delta);
        break;
      case "response.reasoning_summary_part.added":
        this.write("reasoning", this.reasoning && "\n\n");
        break;
      case "response.reasoning_summary_text.delta":
      case "response.reasoning_text.delta":
        this.write("reasoning", event.delta);
        break;
      case "response.function_call_arguments.delta": {
        const { call } = this.item(event.output_index);
        if (call) call.text += event.delta;
        break;
      }
      case "response.completed":
      case "response.incomplete":
      case "response.failed":
        this.end(event.response, event.type.slice("response.".length));
        break;
      case "error":
        throw new OpenAIClient.APIError(undefined, event, undefined, undefined);
    }
  }

  protected echo(): Record<string, unknown> {
    return this.layoutEcho([...this.items.values()].flatMap(({ slot }) => slot ?? []));
  }

  private item(index: number): OpenItem {
    const item = this.items.get(index) ?? {};
    this.items.set(index, item);
    return item;
  }

  private textSlot(index: number): Slot & { type: "text" } {
    const item = this.item(index);
    if (item.slot?.type !== "text") item.slot = { type: "text", length: 0 };
    return item.slot;
  }

  private addText(index: number, text: string): void {
    const slot = this.textSlot(index);
    // A reply may hold several messages, such as a remark and then the answer.
    const spaced = text && slot.length === 0 && this.text ? `\n\n${text}` : text;
    slot.length += spaced.length;
    this.write("text", spaced);
  }

  /** A finished item is whole, so it also serves where a server sent no deltas for it. */
  private update(index: number, output: OutputItem, done: boolean): void {
    const item = this.item(index);
    if (output.type === "message") {
      const slot = this.textSlot(index);
      if (output.phase) slot.phase = output.phase;
      if (!done || slot.length > 0) return;
      for (const part of output.content) this.addText(index, part.type === "refusal" ? part.refusal : part.text);
    } else if (output.type === "function_call") {
      if (!item.call) {
        item.call = { name: output.name, text: "" };
        item.slot = { type: "call" };
        this.calls.push(item.call);
      }
      const args: unknown = output.arguments;
      if (!done || !args) return;
      if (typeof args === "object") Object.assign(item.call, fromObject(args));
      else item.call.text = output.arguments;
    } else if (output.type === "reasoning" && done && (output.encrypted_content || output.content?.length)) {
      // With neither, the item would only name reasoning that was not stored.
      const { type, id, summary = [], content, encrypted_content } = output;
      item.slot = { type, block: { type, id, summary, encrypted_content, ...(content?.length && { content }) } };
    }
  }

  private end({ error, incomplete_details, usage, output }: OpenAIClient.Responses.Response, status: string): void {
    if (error) throw new OpenAIClient.APIError(undefined, error, undefined, undefined);
    if (this.items.size === 0) for (const [index, item] of (output ?? []).entries()) this.update(index, item, true);
    this.finishReason = incomplete_details?.reason ?? status;
    if (usage) this.usage = usageOf(usage.input_tokens, usage.output_tokens, usage.input_tokens_details?.cached_tokens);
  }
}
