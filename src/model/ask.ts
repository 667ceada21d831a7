import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { messageOf } from "../base/errors.js";
import type { Say } from "../base/text.js";
import type { ModelSettings, Settings } from "../config/settings.js";
import { ChatAdapter, nameOf } from "./adapter.js";
import { withAnswers } from "./answer.js";
import { connect } from "./connect.js";
import { ModelError, tooLongAdvice } from "./failure.js";
import { withFallback } from "./fallback.js";
import { familyOf } from "./families.js";
import { withImages } from "./images.js";
import { overflowIn } from "./overflow.js";
import { messagesOf, toolsOf } from "./prompt.js";
import { accountOf, resolveFallback, resolveModel } from "./resolve.js";
import type { Ask, Model } from "./types.js";

/** The given model, or the one that the settings name. A missing model is an error only once asked. */
export function createModel(given: BaseChatModel | ModelSettings | undefined, settings: Settings): Model {
  const { say, config } = settings;
  const first =
    given && "invoke" in given ? chatModel(given, say) : connect(() => resolveModel(given, settings), settings);
  const model = withAnswers(first, say);
  const account = given && "invoke" in given ? undefined : () => accountOf(given, settings);
  if (!config.fallbackModel) return { ...model, account };
  const fallback = connect(() => resolveFallback(settings), settings);
  return { ...withFallback(model, withAnswers(fallback, say), say), account };
}

function chatModel(model: BaseChatModel, say: Say): Model {
  const adapter = new ChatAdapter(model);
  const name = nameOf(model);
  const { contextWindow, vision = false } = familyOf(name ?? "") ?? {};
  const { maxInputTokens = contextWindow, imageInputs = vision } = model.profile;
  const ask: Ask = (prompt, options) =>
    adapter.invoke(messagesOf(prompt), { ...options, tools: toolsOf(prompt) }).catch((error) => {
      const overflow = overflowIn(messageOf(error), error?.status);
      throw overflow ? new ModelError(messageOf(error), tooLongAdvice(say), overflow) : error;
    });
  return {
    ask: withImages(ask, imageInputs, say),
    contextWindow: async () => maxInputTokens,
    name: () => name,
    async close() {},
  };
}
