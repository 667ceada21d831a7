import { HumanMessage } from "@langchain/core/messages";
import { messageOf } from "../../config/errors.js";
import type { Say } from "../../config/language.js";
import { loadSettings, type Settings } from "../../config/settings.js";
import { describeProgram } from "../../model/local/program.js";
import { localPreset } from "../../model/presets.js";
import { noModelMessage, type ResolvedModel, resolveFallback, resolveModel } from "../../model/resolve.js";
import { faultOf, type Prompt } from "../../model/types.js";
import type { Flags } from "../flags.js";
import { hint } from "../hint.js";

const WAIT_SECONDS = 60;

/** Makes one real request of the model, and one of its fallback, with no retries. */
export async function checkModel(flags: Flags, say: Say): Promise<string> {
  const settings = await loadSettings();
  const model = resolveModel({ name: flags.model }, settings);
  if (!model) throw new Error(`${noModelMessage(say)}\n${say("Or run: ", "也可以运行：")}${hint("setup")}`);
  const found = await probe(model, settings);
  const label = `${found}\n${say("Fallback: ", "备用模型：")}`;
  try {
    const fallback = resolveFallback(settings);
    return fallback ? label + (await probe(fallback, settings)) : found;
  } catch (error) {
    throw new Error(label + messageOf(error));
  }
}

async function probe(model: ResolvedModel, settings: Settings): Promise<string> {
  const { say } = settings;
  const { name, baseURL, contextWindow, vision, preset } = model;
  if (preset === localPreset) {
    // Starting it could mean a download of gigabytes.
    return say(`${name} (not started). `, `${name}（未启动）。`) + (await describeProgram(settings));
  }

  const { ChatEndpoint } = await import("../../model/endpoint.js");
  const signal = AbortSignal.timeout(WAIT_SECONDS * 1000);
  const reply = await new ChatEndpoint(model, settings)
    .ask(pingPrompt(), { signal, onProgress() {} })
    .catch((error) => {
      if (!signal.aborted) throw error;
      throw new Error(
        say(
          `No answer from ${baseURL} in ${WAIT_SECONDS} s. Check the URL, the network and any proxy.`,
          `${baseURL} 在 ${WAIT_SECONDS} 秒内没有回答。请检查地址、网络和代理。`,
        ),
      );
    });
  if (!reply.tool_calls?.some(({ name, id = "" }) => name === "ping" && !faultOf(reply, id))) {
    throw new Error(
      say(
        `${name} answered, but did not call the tool that it was asked to. Choose a model that can call tools.`,
        `${name} 有回答，但没有按要求调用工具。请换一个支持工具调用的模型。`,
      ),
    );
  }
  const { host } = new URL(baseURL);
  const window = contextWindow?.toLocaleString("en");
  return say(
    `${name} at ${host} called a tool (window: ${window ?? "not known"}; images: ${vision ? "yes" : "no"})`,
    `${name}（${host}）工具调用正常（上下文：${window ?? "未知"}；图片：${vision ? "发送" : "不发送"}）`,
  );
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
