import { AsyncLocalStorage } from "node:async_hooks";
import {
  BaseChatModel,
  type BaseChatModelCallOptions,
  type BindToolsInput,
} from "@langchain/core/language_models/chat_models";
import { AIMessageChunk, type BaseMessage } from "@langchain/core/messages";
import type { ChatResult } from "@langchain/core/outputs";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import type { Say } from "../../base/text.js";
import { withAnswers } from "../../model/answer.js";
import { type ChatModel, chatModel } from "../../model/ask.js";
import { flatSchema } from "../../model/schema.js";
import type { Model } from "../../model/types.js";
import type { Values } from "./types.js";

/** The fields of a request with which middleware chooses a model, and how it is called. */
export interface ModelChoice {
  model: ChatModel;
  modelSettings?: Values;
  toolChoice?: unknown;
}

/** Lets middleware choose the model of one request, for the hooks inside it too: compaction needs that one's window. */
export class ModelSwitch {
  private readonly chosen = new AsyncLocalStorage<Model>();

  /** For the rest of the agent: the chosen model inside `using`, and otherwise its own. */
  readonly model: Model;

  constructor(
    private readonly own: Model,
    /** The `model` option, if it was one of LangChain's. */
    private readonly given: ChatModel | undefined,
    private readonly say: Say,
  ) {
    const current = (): Model => this.chosen.getStore() ?? own;
    this.model = {
      ...own,
      ask: (prompt, options) => current().ask(prompt, options),
      contextWindow: () => current().contextWindow(),
      name: () => current().name(),
    };
  }

  /** What middleware finds in `request.model`. */
  async offered(signal: AbortSignal): Promise<ChatModel> {
    return this.given ?? new OwnModel(this.own, await this.own.contextWindow(), signal);
  }

  using<T>({ model, modelSettings, toolChoice }: ModelChoice, work: () => Promise<T>): Promise<T> {
    const options: Values = { ...modelSettings, ...(toolChoice !== undefined && { tool_choice: toolChoice }) };
    const names = Object.keys(options);
    if (model === this.given && names.length === 0) return work();
    if (!(model instanceof OwnModel))
      return this.chosen.run(withAnswers(chatModel(model, this.say, options), this.say), work);

    const unknown = names.find((name) => name !== "maxRetries");
    if (unknown)
      throw new Error(`Middleware can set ${unknown} only for a LangChain model. Use the model's extraBody.`);
    const retry = options.maxRetries !== 0;
    return this.chosen.run({ ...this.own, ask: (prompt, rest) => this.own.ask(prompt, { ...rest, retry }) }, work);
  }
}

type CallOptions = BaseChatModelCallOptions & { tools?: BindToolsInput[] };

/** The agent's model as one of LangChain's, for middleware that asks it something on the side. */
class OwnModel extends BaseChatModel<CallOptions> {
  readonly #model: Model;
  readonly #window: number | undefined;
  readonly #signal: AbortSignal;

  constructor(model: Model, window: number | undefined, signal: AbortSignal) {
    super({});
    this.#model = model;
    this.#window = window;
    this.#signal = signal;
  }

  _llmType(): string {
    return "clawgraph";
  }

  override get profile(): BaseChatModel["profile"] {
    return { maxInputTokens: this.#window, toolCalling: true };
  }

  override bindTools(tools: BindToolsInput[]): ReturnType<BaseChatModel["withConfig"]> {
    return this.withConfig({ tools });
  }

  async _generate(
    all: BaseMessage[],
    { tools = [], signal = this.#signal }: this["ParsedCallOptions"],
  ): Promise<ChatResult> {
    const system = all.flatMap(({ type, text }) => (type === "system" ? text : [])).join("\n\n");
    const messages = all.filter(({ type }) => type !== "system");
    const specs = tools.map((tool) => {
      const { name, description = "", parameters } = convertToOpenAITool(tool).function;
      return { name, description, parameters: flatSchema(parameters) };
    });
    const reply = await this.#model.ask({ system, messages, tools: specs }, { signal, onProgress() {} });
    const { text, tool_calls, usage_metadata } = reply;
    // `withStructuredOutput` reads only chunks.
    return { generations: [{ text, message: new AIMessageChunk({ content: text, tool_calls, usage_metadata }) }] };
  }
}
