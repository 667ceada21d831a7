import type { BaseLanguageModelInput } from "@langchain/core/language_models/base";
import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import type { BaseMessage } from "@langchain/core/messages";
import type { RunnableWithFallbacks } from "@langchain/core/runnables";
import { messageOf, UsageError, withCode } from "../base/errors.js";
import type { Say } from "../base/text.js";
import type { ModelSettings, Settings } from "../config/settings.js";
import { ChatAdapter, nameOf } from "./adapter.js";
import { withAnswers } from "./answer.js";
import { connect } from "./connect.js";
import { codeFor, ModelError, tooLongAdvice } from "./failure.js";
import { withFallback } from "./fallback.js";
import { familyOf } from "./families.js";
import { withImages } from "./images.js";
import { overflowIn } from "./overflow.js";
import { messagesOf, toolsOf } from "./prompt.js";
import { accountOf, resolveFallback, resolveModel } from "./resolve.js";
import type { Ask, Model } from "./types.js";

/** A LangChain chat model, or what its `withFallbacks` gives. */
export type ChatModel = BaseChatModel | RunnableWithFallbacks<BaseLanguageModelInput, BaseMessage>;

/** The given model, or the one that the settings name. A missing model is an error only once asked. */
export function createModel(given: ChatModel | ModelSettings | undefined, settings: Settings): Model {
  const { say, config } = settings;
  const first =
    given && "invoke" in given ? chatModel(given, say) : connect(() => resolveModel(given, settings), settings);
  const model = withAnswers(first, say);
  const account = given && "invoke" in given ? undefined : () => accountOf(given, settings);
  if (!config.fallbackModel) return { ...model, account };
  const fallback = connect(() => resolveFallback(settings), settings);
  return { ...withFallback(model, withAnswers(fallback, say), say), account };
}

export function chatModel(model: ChatModel, say: Say, callOptions?: object): Model {
  if ("fallbacks" in model) {
    // Taken apart, because as a whole it cannot be given tools.
    const models = [model.runnable, ...model.fallbacks].map((each) => chatModel(each as ChatModel, say, callOptions));
    return models.reduceRight((second, first) => withFallback(first, second, say));
  }
  if (!model.getLsParams) throw new UsageError("A LangChain model must be a chat model, with no tools bound to it.");
  const adapter = new ChatAdapter(model, callOptions);
  const name = nameOf(model);
  const { contextWindow, vision = false } = familyOf(name ?? "") ?? {};
  const { maxInputTokens = contextWindow, imageInputs = vision } = model.profile;
  const ask: Ask = (prompt, options) =>
    adapter.invoke(messagesOf(prompt), { ...options, tools: toolsOf(prompt) }).catch((error) => {
      const overflow = overflowIn(messageOf(error), error?.status);
      if (overflow) throw new ModelError(messageOf(error), tooLongAdvice(say), overflow);
      throw withCode(error, codeFor({ status: error?.status }));
    });
  return {
    ask: withImages(ask, imageInputs, say),
    contextWindow: async () => maxInputTokens,
    name: () => name,
    async close() {},
  };
}
