import { AIMessage, type BaseMessage, HumanMessage } from "@langchain/core/messages";
import { END, type Runtime, Send, START, StateGraph } from "@langchain/langgraph";
import { cut } from "../config/cut.js";
import { UsageError } from "../config/errors.js";
import { chargesByModel, turnOf } from "../hooks/spending/charges.js";
import { asNodeName, subgraphOfCall } from "../store/langgraph-internals.js";
import type { Store } from "../store/store.js";
import type { BuiltinContext, BuiltinResult } from "../tools/builtin.js";
import { newId, repliesOfTurn } from "./conversation.js";
import type { AgentGraph } from "./graph.js";
import { Conversation } from "./state.js";
import { CALLER, type CallContext } from "./step.js";

type State = { messages: BaseMessage[] };
type Awaitable<T> = T | Promise<T>;

/** A workflow before it is compiled. Its nodes are named at run time, after its members. */
export type Drawing = StateGraph<typeof Conversation, State, Partial<State>, string>;

export type Split = (text: string) => Awaitable<string[]>;
export type Choose = (text: string) => Awaitable<string>;
export type Until = (answer: string, round: number) => Awaitable<boolean>;

const MOST_PARTS = 100;
const JOIN = "join";

/** Runs an agent as a subgraph of the tool call that gives it a task. Its calls must pass the caller's judge too. */
export async function runSubAgent(
  agent: AgentGraph,
  { tool, task }: { tool: string; task: string },
  context: BuiltinContext,
): Promise<BuiltinResult> {
  const { callId, signal, judge } = context as CallContext;
  const configurable = { ...subgraphOfCall(tool, callId), [CALLER]: judge };
  const input = { messages: [new HumanMessage({ id: newId("task"), content: task })] };
  const { messages } = await agent.invoke(input, { configurable, signal });
  return { text: messages.at(-1)?.text ?? "", charges: chargesByModel(messages) };
}

export function drawSequence(store: Store, members: AgentGraph[]): Drawing {
  const drawing = blank();
  const names = members.map((member) => addMember(drawing, store, member));
  for (const [index, name] of [...names, END].entries()) drawing.addEdge(names[index - 1] ?? START, name);
  return drawing;
}

/** Every member gets the same brief or, with `split`, each is run once for every part of it. */
export function drawParallel(store: Store, members: AgentGraph[], split?: Split): Drawing {
  const drawing = blank();
  drawing.addNode(JOIN, ({ messages }: State) => ({ messages: [joined(messages)] })).addEdge(JOIN, END);
  const names = members.map((member) => addMember(drawing, store, member));
  for (const name of names) drawing.addEdge(name, JOIN);
  if (!split) return names.reduce((drawn, name) => drawn.addEdge(START, name), drawing);

  const fanOut = async ({ messages }: State): Promise<Send[] | string> => {
    const parts = (await split(latestText(messages))).filter((part) => part.trim());
    if (parts.length > MOST_PARTS) throw new Error(`A parallel step takes ${MOST_PARTS} parts, not ${parts.length}.`);
    // Earlier turns are left out, because each Send is stored whole.
    const briefs = parts.map((part) => briefFor(messages, `## Your part, and only this\n${part}`).slice(-1));
    return briefs.length === 0
      ? JOIN
      : briefs.flatMap((brief) => names.map((name) => new Send(name, { messages: brief })));
  };
  return drawing.addConditionalEdges(START, fanOut, [...names, JOIN]);
}

export function drawRoute(store: Store, chooser: Choose | AgentGraph, routes: Record<string, AgentGraph>): Drawing {
  const drawing = blank();
  const names = new Map(Object.entries(routes).map(([key, member]) => [key, addMember(drawing, store, member)]));
  for (const name of names.values()) drawing.addEdge(name, END);
  const keys = [...names.keys()].join(", ");

  function nodeFor(choice: string): string {
    const named = [...names.keys()].filter((key) => choice.toLowerCase().includes(key.toLowerCase()));
    // "refund-status" also holds "refund".
    const [key = "", ...others] = named.filter((key) => !named.some((other) => other !== key && other.includes(key)));
    const name = names.get(choice) ?? (others.length === 0 ? names.get(key) : undefined);
    if (!name) throw new Error(`The router chose "${cut(choice, 0, 200)}", which is not one of: ${keys}.`);
    return name;
  }

  const ends = [...names.values()];
  if (typeof chooser === "function") {
    return drawing.addConditionalEdges(
      START,
      async ({ messages }) => nodeFor(await chooser(latestText(messages))),
      ends,
    );
  }
  const router = addMember(drawing, store, chooser, `Who should handle this? Answer with exactly one of: ${keys}`);
  return drawing
    .addEdge(START, router)
    .addConditionalEdges(router, ({ messages }) => nodeFor(messages.at(-1)?.text ?? ""), ends);
}

export function drawLoop(store: Store, member: AgentGraph, until: Until, maxRounds: number): Drawing {
  if (!(maxRounds >= 1)) throw new UsageError("maxRounds is at least 1.");
  const drawing = blank();
  const name = addMember(drawing, store, member);
  const again = async ({ messages }: State): Promise<string> => {
    const round = repliesOfTurn(messages).length;
    return round >= maxRounds || (await until(latestText(messages), round)) ? END : name;
  };
  return drawing.addEdge(START, name).addConditionalEdges(name, again, [name, END]);
}

function blank(): Drawing {
  return new StateGraph(Conversation) as unknown as Drawing;
}

/** Adds a node that runs `member` as a subgraph, and returns its name. Only a router is given a `question`. */
function addMember(drawing: Drawing, store: Store, member: AgentGraph, question?: string): string {
  const wanted = asNodeName(member.getName());
  let name = wanted;
  for (let copy = 2; name in drawing.nodes || name in drawing.channels; copy++) name = `${wanted}-${copy}`;

  async function run(state: State, runtime: Runtime): Promise<State> {
    const { messages } = await member.invoke({ messages: briefFor(state.messages, question) });
    const entries = await store.ledger.within(
      String(runtime.configurable?.thread_id),
      String(runtime.executionInfo?.taskId),
    );
    const metadata = { grants: entries.map(({ key }) => key), ...(question && { routing: true }) };
    return { messages: [answerOf(name, messages, metadata)] };
  }

  drawing.addNode(name, run, { subgraphs: [member] });
  return name;
}

// A workflow's conversation holds the user's messages and one answer for each step. This is how steps read and add to it.

/** What a step is given: the earlier turns, then the request together with what this turn's steps have answered. */
function briefFor(messages: BaseMessage[], instruction?: string): BaseMessage[] {
  const turn = messages.findLastIndex((message) => HumanMessage.isInstance(message));
  const answers = answersOfTurn(messages);
  const request = messages[turn];
  if (!request) return messages;
  const earlier = messages.slice(0, turn).filter((message, index) => !isSuperseded(message, messages[index + 1]));
  if (answers.length === 0 && !instruction) return [...earlier, request];
  const sections = [request.text, ...answers.map(labelled), instruction].filter(Boolean);
  const { additional_kwargs } = request;
  const response_metadata = { latest: latestText(messages) };
  return [
    ...earlier,
    new HumanMessage({ id: newId("brief"), content: sections.join("\n\n"), additional_kwargs, response_metadata }),
  ];
}

/** The answer of the step before or, for the first step, the request. */
function latestText(messages: BaseMessage[]): string {
  const last = answersOfTurn(messages).at(-1) ?? messages.findLast((message) => HumanMessage.isInstance(message));
  const { latest } = (last?.response_metadata ?? {}) as { latest?: string };
  return latest ?? last?.text ?? "";
}

/** One message for all that a step did: its last words, its tokens and the calls behind its file changes. */
function answerOf(name: string, conversation: BaseMessage[], metadata: Record<string, unknown>): AIMessage {
  const response_metadata = { ...metadata, charges: chargesByModel(turnOf(conversation)) };
  return new AIMessage({ id: newId("answer"), name, content: conversation.at(-1)?.text ?? "", response_metadata });
}

/** The answers of this turn's steps as one. */
function joined(messages: BaseMessage[]): AIMessage {
  return new AIMessage({ id: newId("answer"), content: answersOfTurn(messages).map(labelled).join("\n\n") });
}

/** A router's answer only chose the way, so no step is shown it. */
function answersOfTurn(messages: BaseMessage[]): AIMessage[] {
  return repliesOfTurn(messages).filter(({ response_metadata }) => !response_metadata.routing);
}

function labelled({ name, text }: AIMessage): string {
  return `## Answer from ${name}\n${text}`;
}

function isSuperseded(message: BaseMessage, next: BaseMessage | undefined): boolean {
  return AIMessage.isInstance(message) && AIMessage.isInstance(next);
}
