import { messageOf } from "../../config/errors.js";
import type { Say } from "../../config/language.js";
import { loadSettings, type ModelSettings, type Settings } from "../../config/settings.js";
import { describeProgram } from "../../model/local/program.js";
import { localPreset } from "../../model/presets.js";
import {
  fallbackSettings,
  noModelMessage,
  type ResolvedModel,
  resolveFallback,
  resolveModel,
} from "../../model/resolve.js";
import { faultOf } from "../../model/types.js";
import type { Flags } from "../flags.js";
import { hint } from "../hint.js";

/** Makes one real request of the model, and one of its fallback, with no retries. */
export async function checkModel(flags: Flags, say: Say): Promise<string> {
  const settings = await loadSettings();
  const model = resolveModel({ name: flags.model }, settings);
  if (!model) throw new Error(`${noModelMessage(say)}\n${say("Or run: ", "也可以运行：")}${hint("setup")}`);
  const found = await report(model, { name: flags.model }, settings);
  const label = `${found}\n${say("Fallback: ", "备用模型：")}`;
  try {
    const fallback = resolveFallback(settings);
    if (!fallback) return found;
    return label + (await report(fallback, settings.config.fallbackModel, fallbackSettings(settings)));
  } catch (error) {
    throw new Error(label + messageOf(error));
  }
}

/** `model` is what `given` resolves to in these settings. */
async function report(model: ResolvedModel, given: ModelSettings | undefined, settings: Settings): Promise<string> {
  const { say } = settings;
  const { name, baseURL, api, contextWindow, vision, preset } = model;
  if (preset === localPreset) {
    // Starting it could mean a download of gigabytes.
    return say(`${name} (not started). `, `${name}（未启动）。`) + (await describeProgram(settings));
  }

  const { probe } = await import("../../model/probe.js");
  const { reply, notices } = await probe(given, settings);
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
  const found = say(
    `${name} at ${host} called a tool (api: ${api}; window: ${window ?? "not known"}; images: ${vision ? "yes" : "no"})`,
    `${name}（${host}）工具调用正常（接口：${api}；上下文：${window ?? "未知"}；图片：${vision ? "发送" : "不发送"}）`,
  );
  return [...notices, found].join("\n");
}
