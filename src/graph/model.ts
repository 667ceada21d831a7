import { AIMessage, type BaseMessage, HumanMessage, SystemMessage, ToolMessage } from "@langchain/core/messages";
import { throughModelHooks } from "../hooks/chain.js";
import type { HookStates } from "../hooks/hook.js";
import { isRemoved } from "../hooks/turns.js";
import { flatSchema } from "../model/schema.js";
import type { AskOptions, Prompt, ToolSpec } from "../model/types.js";
import type { BuiltinTool } from "../tools/builtin.js";
import {
  artifactOf,
  callLine,
  callsOf,
  displayedCalls,
  lastReply,
  newId,
  openCalls,
  repliesOfTurn,
  resultMessage,
  revised,
} from "./conversation.js";
import { withFewerPaths } from "./instructions.js";
import { closeCalls } from "./recovery.js";
import { converted, type Reviewed, requestFor, reviewCall, withCalls } from "./review.js";
import { type Update, updateTo } from "./state.js";
import type { AgentSetup, Step } from "./step.js";

/** Every request holds every tool, and converting a schema is slow. */
const convertedSchemas = new WeakMap<object, ToolSpec["parameters"]>();

/** The `model` node: gets one reply, and works out which of its calls need asking. */
export async function callModel(agent: AgentSetup, given: Step): Promise<Update> {
  const { hooks, store, say } = agent;
  const { state, emit, steering } = given;
  const closed = await closeCalls({ store, say, emit }, given.context.thread, state.messages);
  // The message is for the agent that the user talks to, so a sub-agent hands back to it.
  if (given.isSubAgent && steering.length > 0) return { messages: [...closed, stoppedEarly(state.messages)] };
  for (const { id = "", text } of steering) emit({ type: "steering", id, text });
  const added = [...closed, ...steering];
  const context = steering.length > 0 ? { ...given.context, messages: [...state.messages, ...added] } : given.context;
  const step = { ...given, context };
  const replies = repliesOfTurn(state.messages);
  if (replies.length === 0) for (const hook of hooks) await hook.beforeRun?.(context);

  const states = structuredClone(state.hooks ?? {});
  const received = await withReply(agent, step, [...state.messages, ...added], states, agent.maxSteps - replies.length);
  const last = lastReply(received) as AIMessage;
  const reply = await withCalls(step, last, last.tool_calls);
  const messages = received.with(received.lastIndexOf(last), reply);

  const calls = openCalls(messages);
  const reviews = await Promise.all(calls.map((call) => reviewCall(step, reply, call)));
  // A call that may only look is tried when its turn comes, and asks then if it needs more.
  const asking = reviews.filter(
    (call): call is Reviewed => "verdict" in call && call.verdict.type === "ask" && !call.verdict.looksFirst,
  );
  const requests = await Promise.all(asking.map((call) => requestFor(agent, call)));
  if (calls.length === 0) {
    for (const hook of hooks.toReversed()) await hook.afterRun?.({ ...context, messages });
  }
  // Only what changed is written, as every write is a stored row.
  return {
    messages: updateTo(state.messages, messages),
    ...((requests.length > 0 || state.requests?.length) && { requests }),
    ...(Object.keys(state.answers ?? {}).length > 0 && { answers: {} }),
    ...(JSON.stringify(states) !== JSON.stringify(state.hooks ?? {}) && { hooks: states }),
  };
}

/** The conversation with the model's next reply, and with whatever middleware has changed. */
async function withReply(
  agent: AgentSetup,
  step: Step,
  messages: BaseMessage[],
  states: HookStates,
  stepsLeft: number,
): Promise<BaseMessage[]> {
  const replyTo = async (step: Step, messages: BaseMessage[], isLast: boolean): Promise<AIMessage> =>
    (isLast ? summarize : ask)(agent, step, await promptFor(agent, step, messages), states);
  if (!agent.aroundStep) return [...messages, await replyTo(step, messages, stepsLeft <= 1)];
  return agent.aroundStep({ ...step.context, messages }, states, stepsLeft, (messages, isLast) =>
    replyTo({ ...step, context: { ...step.context, messages } }, messages, isLast),
  );
}

function stoppedEarly(messages: BaseMessage[]): AIMessage {
  const withEffects = messages.filter((message) => artifactOf(message).grants) as ToolMessage[];
  const started = new Set(withEffects.map(({ tool_call_id }) => tool_call_id));
  const calls = messages.flatMap(displayedCalls).filter(({ id }) => started.has(id));
  const lead = "Stopped early, because the user sent a message.";
  const content = calls.length > 0 ? [`${lead} These calls ran:`, ...calls.map(callLine)].join("\n") : lead;
  return new AIMessage({ id: newId("reply"), content });
}

async function promptFor(
  agent: Pick<AgentSetup, "instructions" | "hooks">,
  { context, tools }: Pick<Step, "context" | "tools">,
  stored: BaseMessage[],
): Promise<Prompt> {
  const { instructions, messages } = transcriptOf(stored.filter((message) => !isRemoved(message)));
  const sections: (string | undefined)[] = [await agent.instructions(context.row), ...instructions];
  for (const hook of agent.hooks) {
    sections.push(typeof hook.prompt === "function" ? await hook.prompt(context) : hook.prompt);
  }
  return { system: sections.filter(Boolean).join("\n\n"), messages, tools: [...tools.values()].map(specOf) };
}

function specOf({ name, description, schema, advanced, actions, oneOf }: BuiltinTool): ToolSpec {
  const parameters = convertedSchemas.get(schema) ?? flatSchema(schema);
  convertedSchemas.set(schema, parameters);
  return {
    name,
    description,
    parameters,
    ...(advanced && { advanced }),
    ...(actions && { actions }),
    ...(oneOf && { oneOf }),
  };
}

async function ask(
  agent: Pick<AgentSetup, "ask" | "hooks" | "aroundStep">,
  step: Pick<Step, "context" | "tools" | "emit">,
  prompt: Prompt,
  states: HookStates,
): Promise<AIMessage> {
  const fresh = new Set<string | undefined>();
  const reply = await throughModelHooks(agent.hooks, step.context, states, async (request) => {
    const convert: AskOptions["convert"] = (call) => converted(step.tools, call);
    const { signal, workspace, messages } = step.context;
    const simplify = (system: string): string => withFewerPaths(system, workspace, messages);
    const sent = agent.aroundStep ? { ...request, messages: withResults(request.messages) } : request;
    const streamed = await agent.ask(sent, { signal, onProgress: step.emit, convert, simplify });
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
async function summarize(
  agent: Pick<AgentSetup, "ask" | "hooks" | "aroundStep" | "maxSteps" | "say">,
  step: Pick<Step, "context" | "tools" | "emit">,
  prompt: Prompt,
  states: HookStates,
): Promise<AIMessage> {
  const stopped = `This turn has reached its limit of ${agent.maxSteps} steps.`;
  const reply = await ask(agent, step, { ...prompt, messages: [...prompt.messages, summaryRequest(stopped)] }, states);
  const ending = agent.say(
    `I stopped at the limit of ${agent.maxSteps} steps for one turn. Say "continue" and I will go on.`,
    `本轮已达到 ${agent.maxSteps} 步的上限，先停在这里。回复“继续”，我会接着做。`,
  );
  const text = reply.text ? `\n\n${ending}` : ending;
  step.emit({ type: "text", text });
  const response_metadata = { ...reply.response_metadata, stopped };
  return revised(reply, { content: reply.text + text, tool_calls: [], response_metadata });
}

/**
 * The stored conversation as providers accept it, whatever a caller or a crash left there: each call followed by
 * exactly one result, and no system message but ours, to which the callers' `instructions` are added.
 */
function transcriptOf(stored: readonly BaseMessage[]): { instructions: string[]; messages: BaseMessage[] } {
  const instructions: string[] = [];
  const messages: BaseMessage[] = [];
  for (const [index, message] of stored.entries()) {
    if (SystemMessage.isInstance(message)) instructions.push(message.text);
    else if (AIMessage.isInstance(message)) {
      const { stopped } = message.response_metadata;
      if (typeof stopped === "string") messages.push(summaryRequest(stopped));
      messages.push(message, ...resultsAfter(stored, index));
    } else if (!ToolMessage.isInstance(message)) messages.push(message);
  }
  return { instructions, messages };
}

/** Middleware that trims a request may part a call from its result, which providers refuse. */
function withResults(messages: BaseMessage[]): BaseMessage[] {
  return messages.flatMap((message, index) =>
    message.type === "tool" ? [] : [message, ...resultsAfter(messages, index)],
  );
}

/** What the model is told when we end its turn. It is not stored as a message, because the user never wrote it. */
function summaryRequest(reason: string): HumanMessage {
  return new HumanMessage(
    `[Clawgraph] ${reason} Call no more tools. In the user's language, sum up what is done and what is left.`,
  );
}

function resultsAfter(stored: readonly BaseMessage[], index: number): BaseMessage[] {
  return callsOf(stored[index]).map((call) => {
    for (let next = index + 1; next < stored.length && !AIMessage.isInstance(stored[next]); next++) {
      const message = stored[next];
      if (ToolMessage.isInstance(message) && message.tool_call_id === call.id) return message;
    }
    return resultMessage(call, { text: "No result was recorded for this call.", failed: true });
  });
}
