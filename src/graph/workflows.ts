import { AIMessage, type BaseMessage, HumanMessage } from "@langchain/core/messages";
import { END, type Runtime, Send, START, StateGraph } from "@langchain/langgraph";
import { UsageError } from "../base/errors.js";
import { cut } from "../base/text.js";
import { chargesByModel, turnOf } from "../hooks/charges.js";
import type { Awaitable } from "../hooks/hook.js";
import { asNodeName, subgraphOfCall } from "../store/langgraph-internals.js";
import type { Store } from "../store/store.js";
import type { BuiltinContext, BuiltinResult } from "../tools/builtin.js";
import { newId, repliesOfTurn } from "./conversation.js";
import type { AgentGraph } from "./graph.js";
import { Conversation } from "./state.js";
import { CALLER, type CallContext } from "./step.js";

type State = { messages: BaseMessage[] };

/** A workflow before it is compiled. Its nodes are named at run time, after its members. */
export type WorkflowBuilder = StateGraph<typeof Conversation, State, Partial<State>, string>;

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
): Promise<BuiltinResult & { whole: true }> {
  const { callId, signal, judge } = context as CallContext;
  const configurable = { ...subgraphOfCall(tool, callId), [CALLER]: judge };
  const input = { messages: [new HumanMessage({ id: newId("task"), content: task })] };
  const { messages } = await agent.invoke(input, { configurable, signal });
  return { text: messages.at(-1)?.text ?? "", charges: chargesByModel(messages), whole: true };
}

export function buildSequence(store: Store, members: AgentGraph[]): WorkflowBuilder {
  const builder = emptyWorkflow();
  const names = members.map((member) => addMember(builder, store, member));
  for (const [index, name] of [...names, END].entries()) builder.addEdge(names[index - 1] ?? START, name);
  return builder;
}

/** Every member gets the same input or, with `split`, each is run once for every part of it. */
export function buildParallel(store: Store, members: AgentGraph[], split?: Split): WorkflowBuilder {
  const builder = emptyWorkflow();
  builder.addNode(JOIN, ({ messages }: State) => ({ messages: [joined(messages)] })).addEdge(JOIN, END);
  const names = members.map((member) => addMember(builder, store, member));
  for (const name of names) builder.addEdge(name, JOIN);
  if (!split) return names.reduce((built, name) => built.addEdge(START, name), builder);

  const fanOut = async ({ messages }: State): Promise<Send[] | string> => {
    const parts = (await split(latestText(messages))).filter((part) => part.trim());
    if (parts.length > MOST_PARTS) throw new Error(`A parallel step takes ${MOST_PARTS} parts, not ${parts.length}.`);
    // Earlier turns are left out, because each Send is stored whole.
    const inputs = parts.map((part) => inputFor(messages, `## Your part, and only this\n${part}`).slice(-1));
    return inputs.length === 0
      ? JOIN
      : inputs.flatMap((input) => names.map((name) => new Send(name, { messages: input })));
  };
  return builder.addConditionalEdges(START, fanOut, [...names, JOIN]);
}

export function buildRoute(
  store: Store,
  chooser: Choose | AgentGraph,
  routes: Record<string, AgentGraph>,
): WorkflowBuilder {
  const builder = emptyWorkflow();
  const names = new Map(Object.entries(routes).map(([key, member]) => [key, addMember(builder, store, member)]));
  for (const name of names.values()) builder.addEdge(name, END);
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
    return builder.addConditionalEdges(
      START,
      async ({ messages }) => nodeFor(await chooser(latestText(messages))),
      ends,
    );
  }
  const router = addMember(builder, store, chooser, `Who should handle this? Answer with exactly one of: ${keys}`);
  return builder
    .addEdge(START, router)
    .addConditionalEdges(router, ({ messages }) => nodeFor(messages.at(-1)?.text ?? ""), ends);
}

export function buildLoop(store: Store, member: AgentGraph, until: Until, maxRounds: number): WorkflowBuilder {
  if (!(maxRounds >= 1)) throw new UsageError("maxRounds is at least 1.");
  const builder = emptyWorkflow();
  const name = addMember(builder, store, member);
  const again = async ({ messages }: State): Promise<string> => {
    const round = repliesOfTurn(messages).length;
    return round >= maxRounds || (await until(latestText(messages), round)) ? END : name;
  };
  return builder.addEdge(START, name).addConditionalEdges(name, again, [name, END]);
}

function emptyWorkflow(): WorkflowBuilder {
  return new StateGraph(Conversation) as unknown as WorkflowBuilder;
}

/** Adds a node that runs `member` as a subgraph, and returns its name. Only a router is given a `question`. */
function addMember(builder: WorkflowBuilder, store: Store, member: AgentGraph, question?: string): string {
  const wanted = asNodeName(member.getName());
  let name = wanted;
  for (let copy = 2; name in builder.nodes || name in builder.channels; copy++) name = `${wanted}-${copy}`;

  async function run(state: State, runtime: Runtime): Promise<State> {
    const { messages } = await member.invoke({ messages: inputFor(state.messages, question) });
    const entries = await store.ledger.within(
      String(runtime.configurable?.thread_id),
      String(runtime.executionInfo?.taskId),
    );
    const metadata = { grants: entries.map(({ key }) => key), ...(question && { routing: true }) };
    return { messages: [answerOf(name, messages, metadata)] };
  }

  builder.addNode(name, run, { subgraphs: [member] });
  return name;
}

// A workflow's conversation holds the user's messages and one answer for each member. The rest of this file reads and
// adds to it.

/** What a step is given: the earlier turns, then the request together with what this turn's steps have answered. */
function inputFor(messages: BaseMessage[], instruction?: string): BaseMessage[] {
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

/** One message for all that a step did: its last message, its tokens and the calls behind its file changes. */
function answerOf(name: string, conversation: BaseMessage[], metadata: Record<string, unknown>): AIMessage {
  const response_metadata = { ...metadata, charges: chargesByModel(turnOf(conversation)) };
  return new AIMessage({ id: newId("answer"), name, content: conversation.at(-1)?.text ?? "", response_metadata });
}

/** The answers of this turn's steps as one. */
function joined(messages: BaseMessage[]): AIMessage {
  return new AIMessage({ id: newId("answer"), content: answersOfTurn(messages).map(labelled).join("\n\n") });
}

/** A router's answer only chose the route, so no step is shown it. */
function answersOfTurn(messages: BaseMessage[]): AIMessage[] {
  return repliesOfTurn(messages).filter(({ response_metadata }) => !response_metadata.routing);
}

function labelled({ name, text }: AIMessage): string {
  return `## Answer from ${name}\n${text}`;
}

function isSuperseded(message: BaseMessage, next: BaseMessage | undefined): boolean {
  return AIMessage.isInstance(message) && AIMessage.isInstance(next);
}
