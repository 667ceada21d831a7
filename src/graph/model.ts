import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import { type HookStates, throughModelHooks } from "../hooks/chain.js";
import type { AskOptions, Prompt } from "../model/types.js";
import { callsOf, newId, repliesOfTurn, revised } from "./conversation.js";
import { closeCalls } from "./recovery.js";
import { converted, type Reviewed, requestFor, reviewCall, withConvertedCalls } from "./review.js";
import type { Update } from "./state.js";
import type { Step } from "./step.js";
import { summaryRequest, transcriptOf } from "./transcript.js";

/** The `model` node: gets one reply, and works out which of its calls need asking. */
export async function callModel(step: Step): Promise<Update> {
  const { state, hooks, context } = step;
  const closed = await closeCalls(step, step.thread.id, state.messages);
  const replies = repliesOfTurn(state.messages);
  if (replies.length === 0) for (const hook of hooks) await hook.beforeRun?.(context);

  const prompt = await promptFor(step, [...state.messages, ...closed]);
  const states = structuredClone(state.hooks ?? {});
  const last = replies.length + 1 >= step.maxSteps;
  const reply = await withConvertedCalls(step, await (last ? summarize : ask)(step, prompt, states));

  const calls = callsOf(reply);
  const reviews = await Promise.all(calls.map((call) => reviewCall(step, reply, call)));
  const asking = reviews.filter((call): call is Reviewed => "verdict" in call && call.verdict.type === "ask");
  const requests = await Promise.all(asking.map((call) => requestFor(step, call)));
  if (calls.length === 0) {
    const messages = [...state.messages, ...closed, reply];
    for (const hook of hooks.toReversed()) await hook.afterRun?.({ ...context, messages });
  }
  // Only what changed is written, as every write is a stored row.
  return {
    messages: [...closed, reply],
    ...((requests.length > 0 || state.requests?.length) && { requests }),
    ...(Object.keys(state.answers ?? {}).length > 0 && { answers: {} }),
    ...(JSON.stringify(states) !== JSON.stringify(state.hooks ?? {}) && { hooks: states }),
  };
}

async function promptFor(step: Step, stored: BaseMessage[]): Promise<Prompt> {
  const { instructions, messages } = transcriptOf(stored);
  const sections: (string | undefined)[] = [await step.instructions(step.thread), ...instructions];
  for (const hook of step.hooks) {
    sections.push(typeof hook.prompt === "function" ? await hook.prompt(step.context) : hook.prompt);
  }
  return { system: sections.filter(Boolean).join("\n\n"), messages, tools: [...step.tools.values()].map(step.specOf) };
}

async function ask(step: Step, prompt: Prompt, states: HookStates): Promise<AIMessage> {
  const fresh = new Set<string | undefined>();
  const reply = await throughModelHooks(step.hooks, step.context, states, async (request) => {
    const convert: AskOptions["convert"] = (call) => converted(step, call);
    const streamed = await step.ask(request, { signal: step.context.signal, onProgress: step.emit, convert });
    for (const { id } of [streamed, ...callsOf(streamed)]) fresh.add(id);
    return streamed;
  })(prompt);
  if (fresh.has(reply.id) && callsOf(reply).every(({ id }) => fresh.has(id))) return reply;

  // A hook made the reply or some of its calls. Ids that were used before would carry an old approval over.
  if (fresh.size === 0 && reply.text) step.emit({ type: "text", text: reply.text });
  const tool_calls = callsOf(reply).map((call) => (fresh.has(call.id) ? call : { ...call, id: newId("call") }));
  return revised(reply, { id: fresh.has(reply.id) ? reply.id : newId("reply"), tool_calls });
}

/** Spends the turn's last step on a summary. Calls that the model makes all the same are dropped. */
async function summarize(step: Step, prompt: Prompt, states: HookStates): Promise<AIMessage> {
  const stopped = `This turn has reached its limit of ${step.maxSteps} steps.`;
  const reply = await ask(step, { ...prompt, messages: [...prompt.messages, summaryRequest(stopped)] }, states);
  const ending = step.say(
    `I stopped at the limit of ${step.maxSteps} steps for one turn. Say "continue" and I will go on.`,
    `本轮已达到 ${step.maxSteps} 步的上限，先停在这里。回复“继续”，我会接着做。`,
  );
  const text = reply.text ? `\n\n${ending}` : ending;
  step.emit({ type: "text", text });
  const response_metadata = { ...reply.response_metadata, stopped };
  return revised(reply, { content: reply.text + text, tool_calls: [], response_metadata });
}
