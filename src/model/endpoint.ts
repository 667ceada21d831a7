import type { CallbackManagerForLLMRun } from "@langchain/core/callbacks/manager";
import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import type { ChatResult } from "@langchain/core/outputs";
import { ChatOpenAICompletions, type ChatOpenAICompletionsCallOptions } from "@langchain/openai";
import { UsageError } from "../config/errors.js";
import type { Say } from "../config/language.js";
import type { Settings } from "../config/settings.js";
import { Draft, type StreamEvent } from "./draft.js";
import { explain, ModelError, rootCause } from "./failure.js";
import { type Fetch, fetchFor } from "./fetch.js";
import { cutAdvice, leastTokens } from "./overflow.js";
import { localPreset } from "./presets.js";
import { messagesOf, toolsOf } from "./prompt.js";
import { Relay, type ReplyOptions } from "./relay.js";
import type { ResolvedModel } from "./resolve.js";
import type { AskOptions, Prompt } from "./types.js";
import { toWire } from "./wire.js";

type Options = ChatOpenAICompletionsCallOptions &
  Pick<ReplyOptions, "onProgress" | "convert"> &
  Pick<AskOptions, "body"> & { silenceSeconds: number };

const SLOW_SILENCE_SECONDS = 30 * 60;

/**
 * An OpenAI-compatible endpoint. The parent builds and sends the request; history and the stream are converted here,
 * because the parent drops reasoning, loses calls from a stream without `role`, and repairs calls that were cut off.
 */
export class ChatEndpoint extends ChatOpenAICompletions<Options> {
  readonly #settings: ResolvedModel;
  readonly #say: Say;
  /** Makes `invoke` always come to `_generate`, which itself always streams. */
  override disableStreaming = true;

  constructor(settings: ResolvedModel, { env, say }: Settings) {
    const { name, baseURL, apiKey, temperature, maxTokens, preset } = settings;
    // For whatever is left out, the client reads OpenAI's key and account from the environment, whatever the host.
    const account = preset?.id === "openai" ? {} : { organization: null, project: null };
    const fetch = fetchFor(preset === localPreset ? {} : env, { patient: preset?.slow });
    super({
      model: name,
      apiKey: apiKey || "none",
      configuration: { baseURL, logLevel: "off", fetch: withReadableErrors(fetch), ...account },
      // The client's own limit on the wait for a first byte must not come before ours.
      timeout: 2 * SLOW_SILENCE_SECONDS * 1000,
      temperature,
      maxTokens,
      maxRetries: 0,
    });
    this.#settings = settings;
    this.#say = say;
  }

  /** One try. A model may be only slow, so later tries wait as long as Node's fetch will. */
  ask(prompt: Prompt, options: AskOptions, attempt = 1): Promise<AIMessage> {
    const usual = attempt === 1 ? 120 : 300;
    const silenceSeconds = this.#settings.preset?.slow ? SLOW_SILENCE_SECONDS : usual;
    return this.invoke(messagesOf(prompt), { ...options, tools: toolsOf(prompt), silenceSeconds });
  }

  override async _generate(
    messages: BaseMessage[],
    options: this["ParsedCallOptions"],
    run?: CallbackManagerForLLMRun,
  ): Promise<ChatResult> {
    const { host } = new URL(this.#settings.baseURL);
    const relay = new Relay(options.onProgress, run, options.convert);
    const draft = new Draft();
    try {
      for await (const event of this.events(messages, options)) {
        const { reasoning, text } = draft.add(event);
        await relay.send("reasoning", reasoning);
        await relay.send("text", text);
      }
      if (draft.dropped) throw new Error(this.#say("the reply broke off", "回复中途断开"));
    } catch (error) {
      options.signal?.throwIfAborted();
      const cause = rootCause(error);
      throw cause instanceof UsageError ? cause : explain(error, this.#settings, this.#say);
    }
    this.checkUncut(messages, draft.usage?.prompt_tokens, options);
    const notice = this.noticeFor(draft.finishReason);
    if (notice) options.onProgress({ type: "notice", text: notice });
    return relay.end(draft.finish(host, this.#settings.name));
  }

  private async *events(messages: BaseMessage[], options: this["ParsedCallOptions"]): AsyncGenerator<StreamEvent> {
    const { silenceSeconds: seconds, signal } = options;
    const request = new AbortController();
    const cancel = (): void => request.abort(signal?.reason);
    const giveUp = (): void => request.abort(new Error(this.#say(`silent for ${seconds} s`, `${seconds} 秒没有响应`)));
    const silence = setTimeout(giveUp, seconds * 1000);
    signal?.addEventListener("abort", cancel);
    try {
      signal?.throwIfAborted();
      const body = {
        ...this.invocationParams(options, { streaming: true }),
        ...options.body,
        ...this.#settings.extraBody,
        messages: toWire(messages, this.#settings),
        stream: true as const,
      };
      // The conversation goes to the address that the user named and no further, so `fetch` need not keep a copy.
      const sending = { signal: request.signal, fetchOptions: { redirect: "error" as const, window: null } };
      for await (const event of await this.completionWithRetry(body, sending)) {
        silence.refresh();
        yield event;
      }
    } catch (error) {
      if (!request.signal.aborted) throw error;
    } finally {
      clearTimeout(silence);
      signal?.removeEventListener("abort", cancel);
    }
    // The client ends an aborted stream as if it were complete.
    request.signal.throwIfAborted();
  }

  /** A reply to part of a prompt may have missed the request or the rules, so it is not used. */
  private checkUncut(messages: BaseMessage[], read: number | undefined, options: this["ParsedCallOptions"]): void {
    const { label, windowVariable } = this.#settings.preset ?? {};
    if (!windowVariable || !read) return;
    const calls = messages.flatMap((message) => (message as AIMessage).tool_calls ?? []);
    const values = calls.flatMap(({ args }) => Object.values(args).filter((value) => typeof value === "string"));
    if (read >= leastTokens([...messages.map(({ text }) => text), ...values])) return;
    const what = this.#say(`${label} cut the prompt to ${read} tokens.`, `${label} 把提示截断到了 ${read} 个 token。`);
    const error = new ModelError(what, cutAdvice(windowVariable, this.#say), { kind: "overflow" });
    options.onProgress({ type: "notice", text: error.message });
    throw error;
  }

  private noticeFor(finishReason: string | undefined): string | undefined {
    if (finishReason === "length") {
      return this.#say("The reply was cut off at the model's output limit.", "回复达到模型的输出上限，已被截断。");
    }
    if (finishReason === "content_filter" || finishReason === "sensitive") {
      return this.#say("The provider's content filter stopped the reply.", "回复被服务商的内容审核中止了。");
    }
    return undefined;
  }
}

/** The client reads only `{ error }`, and calls the rest "no body": Gemini sends a list, and vLLM a bare error. */
function withReadableErrors(fetch: Fetch): typeof globalThis.fetch {
  return async (url, init) => {
    const response = await fetch(String(url), init);
    if (response.ok || !response.headers.get("content-type")?.includes("json")) return response;
    const text = await response.text();
    const [body] = [await new Response(text).json().catch(() => text)].flat() as { error?: unknown }[];
    return Response.json({ error: body?.error ?? body }, { status: response.status, headers: [...response.headers] });
  };
}
