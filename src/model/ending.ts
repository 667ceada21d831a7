import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import type { Say } from "../base/text.js";
import type { Draft } from "./apis/draft.js";
import { explain, ModelError, tooLongAdvice } from "./failure.js";
import { cutAdvice, leastTokens } from "./overflow.js";
import type { ResolvedModel } from "./resolve.js";
import type { AskOptions } from "./types.js";

/** Throws if a reply that came without an error must not be used, and announces one that was cut short. */
export function checkEnding(
  draft: Draft,
  messages: BaseMessage[],
  model: ResolvedModel,
  { say, onProgress }: { say: Say } & Pick<AskOptions, "onProgress">,
): void {
  const notice = (text: string): void => onProgress({ type: "notice", text });
  const { ending, finishReason } = draft;
  if (ending === "dropped") throw explain(new Error(say("the reply broke off", "回复中途断开")), model, say);
  if (ending === "failed") {
    // The reason is the provider's text, and goes to a terminal.
    const reason = JSON.stringify(String(finishReason).slice(0, 100));
    throw new ModelError(
      say(`${model.name} stopped with the finish reason ${reason}.`, `${model.name} 的回复异常结束，原因：${reason}。`),
      say("Try again later, or use another model.", "请稍后重试，或换一个模型。"),
      { retries: 3 },
    );
  }
  // A reply to part of a prompt may have missed the request or the rules.
  const overflow = cutByServer(draft, messages, model, say) ?? overflowed(draft, model, say);
  if (overflow) {
    notice(model.preset?.windowVariable ? overflow.message : overflow.what);
    throw overflow;
  }
  if (ending === "length") {
    notice(say("The reply was cut off at the model's output limit.", "回复达到模型的输出上限，已被截断。"));
  } else if (ending === "filtered") {
    notice(say("The provider's content filter stopped the reply.", "回复被服务商的内容审核中止了。"));
  }
}

/** Ollama cuts a prompt to its window, which shows only in how few tokens it counted. */
function cutByServer(draft: Draft, messages: BaseMessage[], model: ResolvedModel, say: Say): ModelError | undefined {
  const { label, windowVariable } = model.preset ?? {};
  const read = draft.usage?.input_tokens;
  if (!windowVariable || !read) return undefined;
  const calls = messages.flatMap((message) => (message as AIMessage).tool_calls ?? []);
  const values = calls.flatMap(({ args }) => Object.values(args).filter((value) => typeof value === "string"));
  if (read >= leastTokens([...messages.map(({ text }) => text), ...values])) return undefined;
  const what = say(`${label} cut the prompt to ${read} tokens.`, `${label} 把提示截断到了 ${read} 个 token。`);
  return new ModelError(what, cutAdvice(windowVariable, say), { kind: "overflow" });
}

/** Z.ai accepts more than its window holds, and MiMo fills the window and then has no room to answer. */
function overflowed(draft: Draft, model: ResolvedModel, say: Say): ModelError | undefined {
  const { name, contextWindow: window, preset } = model;
  const read = draft.usage?.input_tokens;
  // The window of a server on this computer may be only our guess, which a larger count proves wrong.
  if (window && read && read > window && !preset?.contextWindow) {
    const what = say(
      `The prompt took ${read} tokens, and the window of ${name} is ${window}.`,
      `提示占用了 ${read} 个 token，而 ${name} 的上下文窗口只有 ${window}。`,
    );
    const advice = say(
      "If its window is larger, set contextWindow in config.yaml. If not, start a new thread.",
      "如果它的窗口其实更大，请在 config.yaml 中设置 contextWindow；否则请新开一个对话。",
    );
    return new ModelError(what, advice, { kind: "overflow", window });
  }
  const share = window && read ? read / window : undefined;
  // With half of the window free, it was hidden reasoning that used up the output limit.
  const full = draft.ending === "length" ? (share ?? 1) >= 0.5 : (share ?? 0) >= 0.99;
  if (draft.ending !== "overflow" && !(draft.isEmpty && full)) return undefined;
  const what = say(`The window of ${name} had no room left for a reply.`, `${name} 的上下文窗口已满，无法完成回复。`);
  return new ModelError(what, tooLongAdvice(say), { kind: "overflow" });
}
