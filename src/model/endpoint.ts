import type { CallbackManagerForLLMRun } from "@langchain/core/callbacks/manager";
import { BaseChatModel, type LangSmithParams } from "@langchain/core/language_models/chat_models";
import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import type { ChatResult } from "@langchain/core/outputs";
import { messageOf, UsageError } from "../base/errors.js";
import type { Say } from "../base/text.js";
import type { ModelApi, Settings } from "../config/settings.js";
import type { Api, HttpRequest } from "./apis/api.js";
import { filledText } from "./apis/history.js";
import { checkEnding } from "./ending.js";
import { explain, rootCause } from "./failure.js";
import { type Fetch, fetchFor } from "./fetch.js";
import { localPreset } from "./presets.js";
import { messagesOf } from "./prompt.js";
import { Relay, type ReplyOptions } from "./relay.js";
import type { ResolvedModel } from "./resolve.js";
import { streamEvents } from "./stream.js";
import type { AskOptions, Prompt, ToolSpec } from "./types.js";

type Options = ReplyOptions & Pick<AskOptions, "body" | "textFilter"> & { tools: ToolSpec[]; silenceSeconds: number };

const apis: Record<ModelApi, () => Promise<Api>> = {
  chat: async () => (await import("./apis/chat.js")).chat,
  responses: async () => (await import("./apis/responses.js")).responses,
  anthropic: async () => (await import("./apis/anthropic.js")).anthropic,
};

const SLOW_SILENCE_SECONDS = 30 * 60;

/** How providers refuse their own signed reasoning, as after a change of account or of the messages before it. */
const staleReasoning =
  /(invalid|corrupted).{0,12}signature|encrypted.content.*(verified|decrypted)|thinking.*cannot be modified|required following item/i;

/**
 * A model behind a URL, in any wire format. LangChain's own classes are not used for it, because they drop reasoning,
 * lose calls from a stream without `role`, and repair calls that were cut off.
 */
export class ChatEndpoint extends BaseChatModel<Options> {
  readonly #model: ResolvedModel;
  readonly #say: Say;
  readonly #fetch: Fetch;
  /** Stored with a reply's reasoning. Chat Completions is not named, as in replies from before there were others. */
  readonly #origin: { host: string; api?: ModelApi };
  readonly #refused = new Set<string>();
  /** The ids of replies whose reasoning the provider no longer accepts. */
  readonly #stale = new Set<string | undefined>();
  #api?: Api;

  constructor(model: ResolvedModel, { env, say }: Settings) {
    super({});
    const { baseURL, preset, api } = model;
    this.#model = model;
    this.#say = say;
    this.#fetch = fetchFor(preset === localPreset ? {} : env, { patient: preset?.slow });
    this.#origin = { host: new URL(baseURL).host, ...(api !== "chat" && { api }) };
  }

  _llmType(): string {
    return "clawgraph";
  }

  override getLsParams(): LangSmithParams {
    const { name, api, temperature, maxTokens } = this.#model;
    return {
      ls_provider: api === "anthropic" ? api : "openai",
      ls_model_name: name,
      ls_model_type: "chat",
      ls_temperature: temperature,
      ls_max_tokens: maxTokens,
    };
  }

  /** One try. A model may be only slow, so later tries wait as long as Node's fetch will. */
  ask(prompt: Prompt, options: AskOptions, attempt = 1): Promise<AIMessage> {
    const usual = attempt === 1 ? 120 : 300;
    const silenceSeconds = this.#model.preset?.slow ? SLOW_SILENCE_SECONDS : usual;
    const tools = prompt.tools.map(({ name, description, parameters }) => ({
      name,
      description: description.toWellFormed(),
      parameters,
    }));
    return this.invoke(messagesOf(prompt), { ...options, tools, silenceSeconds });
  }

  async _generate(
    messages: BaseMessage[],
    options: this["ParsedCallOptions"],
    run?: CallbackManagerForLLMRun,
  ): Promise<ChatResult> {
    const { silenceSeconds, signal, onProgress, convert } = options;
    const [model, say] = [this.#model, this.#say];
    this.#api ??= await apis[model.api]();
    const api = this.#api;
    const relay = new Relay(onProgress, run, convert, options.textFilter?.());
    const draft = api.draft();
    try {
      const request = this.#request(api, messages, options);
      const conversation = messages.find(({ type }) => type === "ai");
      const how = { model, conversation, fetch: this.#fetch, silenceSeconds, signal, say };
      for await (const event of streamEvents(request, how)) {
        for (const { type, text } of draft.add(event)) await relay.send(type, text);
      }
    } catch (error) {
      signal?.throwIfAborted();
      const cause = rootCause(error);
      if (cause instanceof UsageError) throw cause;
      const failure = explain(error, model, say);
      if (!this.#learnFrom(cause, api, messages)) throw failure;
      const next = say("Sending the request again without that.", "去掉这一项后重新发送请求。");
      onProgress({ type: "notice", text: `${failure.what}\n${next}` });
      return this._generate(messages, options, run);
    }
    checkEnding(draft, messages, model, { say, onProgress });
    return relay.end(draft.finish(model.name, this.#origin));
  }

  #request(api: Api, messages: BaseMessage[], { tools, body }: Pick<Options, "tools" | "body">): HttpRequest {
    const [first] = messages;
    const system = first?.type === "system" ? filledText(first) : "";
    return api.request({
      model: { ...this.#model, extraBody: { ...body, ...this.#model.extraBody } },
      system,
      messages: system ? messages.slice(1) : messages,
      tools,
      isOwn: (reply) => this.#isOwn(reply),
      refused: this.#refused,
    });
  }

  /** Signed reasoning is refused by any model but the one that wrote it, even at the same host. */
  #isOwn({ id, response_metadata: from }: AIMessage): boolean {
    const { name } = this.#model;
    const { host, api } = this.#origin;
    return from.host === host && from.api === api && (from.model_name ?? name) === name && !this.#stale.has(id);
  }

  /** Whether the refusal names something that requests can go without. It is then left out from now on. */
  #learnFrom(error: unknown, { refusals }: Api, messages: BaseMessage[]): boolean {
    if (![400, 422].includes((error as { status?: number }).status ?? 0)) return false;
    const text = messageOf(error);
    if (staleReasoning.test(text)) {
      const signed = messages.filter((message) => message.type === "ai" && this.#isOwn(message as AIMessage));
      for (const { id } of signed) this.#stale.add(id);
      return signed.length > 0;
    }
    const [feature] =
      Object.entries(refusals).find(([key, words]) => words.test(text) && !this.#refused.has(key)) ?? [];
    if (feature) this.#refused.add(feature);
    return feature !== undefined;
  }
}
