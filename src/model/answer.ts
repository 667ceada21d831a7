import { type AIMessage, HumanMessage } from "@langchain/core/messages";
import type { Say } from "../base/text.js";
import { type Charge, chargeOf } from "./charge.js";
import { ModelError } from "./failure.js";
import type { Ask, Model, Progress, Prompt } from "./types.js";

const TRIES = 3;

/** What the model is told, for that one request. Without it, a model at temperature 0 would only repeat itself. */
const reminders = {
  empty: "[Clawgraph] Your last reply had no answer and no call in it. Now call a tool, or answer the user.",
  quoted:
    "[Clawgraph] Your last reply was only a call quoted as code, which does not run. " +
    "To run it, make the call itself. If it was meant as an example, say so.",
};

/** Asks again when a reply has nothing in it for the user or for a tool, and fails when that does not help. */
export function withAnswers(model: Model, say: Say): Model {
  const askOnce = holdingReasoning(model);
  const ask: Ask = async (prompt, options) => {
    let request = prompt;
    const charges: Charge[] = [];
    for (let attempt = 1; attempt <= TRIES; attempt++) {
      const reply = await askOnce(request, options);
      const lack = lackOf(reply, prompt);
      // The user may have asked to see a call, so one that is quoted again is the answer.
      if (!lack || (lack === "quoted" && attempt > 1)) {
        if (charges.length > 0) reply.response_metadata.charges = charges;
        return reply;
      }
      charges.push(chargeOf(reply));
      if (attempt === TRIES) break;
      const text =
        lack === "empty"
          ? say("The model gave no answer. Asking again.", "模型没有给出回答，正在重新询问。")
          : say("The model only quoted a call. Asking again.", "模型只是引用了一次调用，并未发起，正在重新询问。");
      options.onProgress({ type: "notice", text });
      request = { ...prompt, messages: [...prompt.messages, new HumanMessage(reminders[lack])] };
    }
    throw new ModelError(
      say(`The model gave no answer, ${TRIES} times in a row.`, `模型连续 ${TRIES} 次没有给出回答。`),
      say(
        "Put the request another way, or use another model. If it spent its output on reasoning, raise maxTokens.",
        "请换一种说法，或换一个模型。如果是思考过程用完了输出额度，请调高 maxTokens。",
      ),
      { code: "no_answer" },
    );
  };
  return { ...model, ask };
}

function lackOf({ text, tool_calls }: AIMessage, { tools }: Prompt): keyof typeof reminders | undefined {
  if (tool_calls?.length) return undefined;
  const answer = text.trim();
  if (!answer) return "empty";
  const [, name] = /^`+\w*\s*(?:<tool_call>\s*)?(?:<function=|\{\s*"name"\s*:\s*")([\w.-]+)/.exec(answer) ?? [];
  return answer.endsWith("`") && tools.some((tool) => tool.name === name) ? "quoted" : undefined;
}

/**
 * Where the chat template opens `<think>`, reasoning looks like an answer until its closing tag. So the text of a model
 * that is named as a reasoning one, or that did this in its last reply, is held back until its reasoning has come.
 */
function holdingReasoning(model: Model): Ask {
  let reasonsFirst: boolean | undefined;
  return async (prompt, options) => {
    reasonsFirst ??= /\br1\b|qwq|thinking/i.test(model.name() ?? "");
    let holding = reasonsFirst;
    const onProgress = (progress: Progress): void => {
      if (progress.type === "reasoning") holding = false;
      if (progress.type !== "text" || !holding) options.onProgress(progress);
    };
    const reply = await model.ask(prompt, { ...options, onProgress });
    if (holding && reply.text) options.onProgress({ type: "text", text: reply.text });
    reasonsFirst = reply.response_metadata.openedInReasoning === true;
    return reply;
  };
}
