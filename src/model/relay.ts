import { randomUUID } from "node:crypto";
import type { CallbackManagerForLLMRun } from "@langchain/core/callbacks/manager";
import type { BaseChatModelCallOptions } from "@langchain/core/language_models/chat_models";
import { AIMessage, AIMessageChunk, type AIMessageChunkFields, type AIMessageFields } from "@langchain/core/messages";
import { ChatGenerationChunk, type ChatResult } from "@langchain/core/outputs";
import { finishCalls } from "./calls.js";
import { MarkupReader, type Piece } from "./markup.js";
import type { AskOptions } from "./types.js";

export interface ReplyOptions extends BaseChatModelCallOptions {
  onProgress: AskOptions["onProgress"];
  convert?: AskOptions["convert"];
}

/**
 * Passes one reply on as it arrives, to our events and to LangGraph's `messages` stream, under one id of our own.
 * Reasoning and calls that the model wrote into its text are passed on as what they are.
 */
export class Relay {
  private id = randomUUID();
  private readonly markup = new MarkupReader();
  private openedInReasoning = false;

  constructor(
    private readonly onProgress: AskOptions["onProgress"],
    private readonly run?: CallbackManagerForLLMRun,
    private readonly convert?: AskOptions["convert"],
    private readonly filter?: (piece: string) => string,
  ) {}

  async send(type: "text" | "reasoning", text: string | null | undefined): Promise<void> {
    if (!text) return;
    if (type === "reasoning") this.markup.reasoned = true;
    await this.pass(type === "text" ? this.markup.add(this.filter?.(text) ?? text) : [{ type, text }]);
  }

  /** Calls go out last, whole and checked, so that the chunks add up to the stored reply. */
  async end(fields: AIMessageFields): Promise<ChatResult> {
    await this.pass(this.markup.end());
    const { tool_calls: calls = [], ...rest } = this.markup.found || this.filter ? this.withoutMarkup(fields) : fields;
    const tool_calls = this.convert ? await Promise.all(calls.map(this.convert)) : calls;
    const message = new AIMessage({ ...rest, tool_calls, id: this.id });
    const { usage_metadata } = message;
    const tool_call_chunks = tool_calls.map(({ id, name, args }, index) => ({
      index,
      id,
      name,
      args: JSON.stringify(args),
    }));
    await this.emit({ content: "", tool_call_chunks, usage_metadata });
    return { generations: [{ text: message.text, message }] };
  }

  private async pass(pieces: Piece[]): Promise<void> {
    for (const { type, text } of pieces) {
      if (type === "retraction") {
        // Chunks cannot be taken back, so the reply starts afresh under another id, as it does after a failed try.
        this.id = randomUUID();
        this.openedInReasoning = true;
      }
      this.onProgress({ type: type === "text" ? type : "reasoning", text });
      await this.emit(
        type === "text" ? { content: text } : { content: "", additional_kwargs: { reasoning_content: text } },
      );
    }
  }

  private withoutMarkup(fields: AIMessageFields): AIMessageFields {
    const { content, tool_calls = [], additional_kwargs, response_metadata } = fields;
    const { text, reasoning } = this.markup;
    // Beside structured calls, those in the text are the server's leftovers, and would run a second time.
    const { calls, faults } = finishCalls(tool_calls.length > 0 ? [] : this.markup.calls, true);
    const blocks = Array.isArray(content) ? content.filter(({ type }) => type !== "text") : [];
    return {
      ...fields,
      content: blocks.length > 0 ? [...blocks, ...(text ? [{ type: "text", text }] : [])] : text,
      tool_calls: [...tool_calls, ...calls],
      additional_kwargs: { ...(reasoning.trim() && { reasoning_content: reasoning.trim() }), ...additional_kwargs },
      response_metadata: {
        ...response_metadata,
        ...(faults && { faults }),
        ...(this.openedInReasoning && { openedInReasoning: true }),
      },
    };
  }

  private async emit(fields: AIMessageChunkFields): Promise<void> {
    if (!this.run?.handlers.length) return;
    const message = new AIMessageChunk({ ...fields, id: this.id });
    const chunk = new ChatGenerationChunk({ message, text: message.text });
    await this.run.handleLLMNewToken(chunk.text, undefined, undefined, undefined, undefined, { chunk });
  }
}
