import { type AIMessage, HumanMessage } from "@langchain/core/messages";
import type { Choice } from "../config/save.js";
import type { ModelSettings, Settings } from "../config/settings.js";
import { createModel } from "./ask.js";
import { ModelError } from "./failure.js";
import { resolveModel } from "./resolve.js";
import type { Prompt } from "./types.js";

const WAIT_SECONDS = 60;

export interface Probed {
  reply: AIMessage;
  notices: string[];
}

/** Asks a model to call the tool `ping`, with no retries and no fallback. */
export async function probe(given: ModelSettings | undefined, settings: Settings): Promise<Probed> {
  const model = createModel(given, { ...settings, config: { ...settings.config, fallbackModel: undefined } });
  const timeout = AbortSignal.timeout(WAIT_SECONDS * 1000);
  const notices: string[] = [];
  try {
    const reply = await model.ask(pingPrompt(), {
      signal: timeout,
      retry: false,
      onProgress: ({ type, text }) => void (type === "notice" && notices.push(text)),
    });
    return { reply, notices };
  } catch (error) {
    if (!timeout.aborted) throw error;
    const { say } = settings;
    const baseURL = resolveModel(given, settings)?.baseURL;
    throw new ModelError(
      say(`No answer from ${baseURL} in ${WAIT_SECONDS} s.`, `${baseURL} 在 ${WAIT_SECONDS} 秒内没有回答。`),
      say("Check the URL, the network and any proxy.", "请检查地址、网络和代理。"),
    );
  } finally {
    await model.close();
  }
}

/** Tries a choice as it will stand once saved, and returns why it failed. Variables that would hide it are left out. */
export async function tryChoice({ model, key }: Choice, settings: Settings): Promise<ModelError | undefined> {
  const { config, env } = settings;
  const { provider, name, baseURL, apiKey, api } = model;
  // OPENAI_API_KEY belongs to the base URL that is set beside it.
  const gatewayURL = env.OPENAI_BASE_URL || env.OPENAI_API_BASE_URL;
  const hidden = gatewayURL && gatewayURL !== baseURL ? { OPENAI_API_KEY: "" } : {};
  const typed = key ? { [key.variable]: key.value } : {};
  const saved = {
    ...settings,
    config: { ...config, model: { ...config.model, provider, name, baseURL, apiKey, api } },
    env: { ...env, MODEL_NAME: "", OPENAI_BASE_URL: "", OPENAI_API_BASE_URL: "", ...hidden, ...typed },
  };
  try {
    await probe(undefined, saved);
    return undefined;
  } catch (error) {
    if (error instanceof ModelError) return error;
    throw error;
  }
}

/** It asks in words, as Qwen refuses a forced `tool_choice` while it thinks. */
function pingPrompt(): Prompt {
  const parameters = { type: "object", properties: { text: { type: "string" } }, required: ["text"] };
  return {
    system: "",
    messages: [new HumanMessage('Call the ping tool with the text "hello".')],
    tools: [{ name: "ping", description: "Tests the connection.", parameters }],
  };
}
