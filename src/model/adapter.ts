import type { CallbackManagerForLLMRun } from "@langchain/core/callbacks/manager";
import type { ToolDefinition } from "@langchain/core/language_models/base";
import { BaseChatModel, type LangSmithParams } from "@langchain/core/language_models/chat_models";
import {
  type AIMessage,
  type AIMessageChunk,
  type AIMessageFields,
  type BaseMessage,
  HumanMessage,
} from "@langchain/core/messages";
import type { ChatResult } from "@langchain/core/outputs";
import { finishCalls, type RawCall } from "./calls.js";
import { withText } from "./prompt.js";
import { Relay, type ReplyOptions } from "./relay.js";

/** Content blocks that repeat a call under the provider's id, which would then have no result. */
const callBlocks = ["tool_use", "tool_call", "tool_call_chunk", "input_json_delta", "functionCall"];

/** Any LangChain chat model, with our ids and our strict reading of calls. Retries are left to that model. */
export class ChatAdapter extends BaseChatModel<ReplyOptions & { tools?: ToolDefinition[] }> {
  readonly #model: BaseChatModel;
  readonly #callOptions: object;

  constructor(model: BaseChatModel, callOptions: object = {}) {
    super({});
    this.#model = model;
    this.#callOptions = callOptions;
  }

  _llmType(): string {
    return "clawgraph";
  }

  override getLsParams(options: this["ParsedCallOptions"]): LangSmithParams {
    return this.#model.getLsParams(options);
  }

  async _generate(
    messages: BaseMessage[],
    { tools, signal, onProgress, convert }: this["ParsedCallOptions"],
    run?: CallbackManagerForLLMRun,
  ): Promise<ChatResult> {
    const relay = new Relay(onProgress, run, convert);
    const model = (tools && this.#model.bindTools?.(tools, this.#callOptions)) ?? this.#model;
    const name = nameOf(this.#model);
    const history = messages.map((message, position) => sendable(message, position, name));
    let reply: AIMessageChunk | undefined;
    // Without the graph's callbacks, or its `messages` stream would get each token twice, under two ids.
    for await (const chunk of await model.stream(history, {
      ...(model === this.#model && this.#callOptions),
      signal,
      callbacks: [],
    })) {
      reply = reply ? reply.concat(chunk) : chunk;
      for (const block of chunk.contentBlocks) {
        if (block.type === "reasoning") await relay.send("reasoning", block.reasoning);
      }
      await relay.send("text", chunk.text);
    }
    return relay.end(reply ? fieldsOf(reply, name) : { content: "" });
  }
}

/** The message without what providers refuse: a late system message, another model's blocks, half of an emoji. */
function sendable(message: BaseMessage, position: number, model: string | undefined): BaseMessage {
  const { type, content, response_metadata } = message;
  if (type === "system" && position > 0) return new HumanMessage(message.text.toWellFormed());
  const foreign =
    type === "ai" && ((response_metadata as AIMessage["response_metadata"]).model_name ?? model) !== model;
  const fit = typeof content === "string" ? content.isWellFormed() : !foreign;
  return fit ? message : withText(message, message.text.toWellFormed());
}

export function nameOf(model: BaseChatModel): string | undefined {
  return model.getLsParams({}).ls_model_name;
}

function fieldsOf(reply: AIMessageChunk, model_name: string | undefined): AIMessageFields {
  const { content, usage_metadata, response_metadata: metadata } = reply;
  const { tool_calls: _calls, function_call: _call, ...additional_kwargs } = reply.additional_kwargs;
  const atLimit = /^(length|max_tokens)$/i.test(String(metadata.finish_reason ?? metadata.stop_reason));
  const { calls, faults } = finishCalls(rawCalls(reply), !atLimit);
  const { model_provider } = metadata;
  return {
    content: typeof content === "string" ? content : content.filter(({ type }) => !callBlocks.includes(type)),
    tool_calls: calls,
    additional_kwargs,
    response_metadata: {
      ...(model_name && { model_name }),
      ...(faults && { faults }),
      ...(model_provider && { model_provider }),
    },
    usage_metadata,
  };
}

/** A streamed reply's `tool_calls` have been repaired, so its chunks come first. */
function rawCalls({ tool_call_chunks, tool_calls = [], invalid_tool_calls = [] }: AIMessageChunk): RawCall[] {
  const parsed = tool_calls.map(({ name, args }) => ({ name, args: JSON.stringify(args) }));
  const calls = tool_call_chunks?.length ? tool_call_chunks : [...parsed, ...invalid_tool_calls];
  return calls.map(({ name = "", args = "" }) => ({ name, text: args }));
}
