import { AIMessage, type BaseMessage, HumanMessage, RemoveMessage, ToolMessage } from "@langchain/core/messages";
import {
  type Interrupt,
  type Messages,
  messagesStateReducer,
  REMOVE_ALL_MESSAGES,
  ReducedValue,
  StateSchema,
} from "@langchain/langgraph";
import { z } from "zod";
import type { ApprovalRequest, InterruptValue } from "../approval/request.js";
import type { HookStates } from "../hooks/hook.js";

/** What a person said of a call. `grant` is only a key: the ledger decides whether it is good. */
export type Answer = { grant: string; edited?: boolean } | { rejected: string };

/** LangGraph's reducer, except that a result which comes after the user's next message goes back beside its call. */
function addMessages(left: BaseMessage[], right: Messages): BaseMessage[] {
  // The usual step adds one reply or result, and LangGraph's reducer would inspect the whole thread for it.
  const merged = isOneNewMessage(left, right) ? left.concat(right) : messagesStateReducer(left, right);
  if (merged[left.length - 1]?.id !== left.at(-1)?.id) return merged;
  const calls = left.findLastIndex((message) => !HumanMessage.isInstance(message)) + 1;
  let late = left.length;
  while (ToolMessage.isInstance(merged[late])) late++;
  merged.splice(calls, 0, ...merged.splice(left.length, late - left.length));
  return merged;
}

function isOneNewMessage(left: BaseMessage[], right: Messages): right is BaseMessage[] {
  if (!Array.isArray(right) || right.length !== 1) return false;
  const { id, constructor: kind } = (right[0] ?? {}) as BaseMessage;
  return (kind === AIMessage || kind === ToolMessage) && !!id && !left.some((message) => message.id === id);
}

const messages = new ReducedValue(
  z.custom<BaseMessage[]>().default(() => []),
  { inputSchema: z.custom<Messages>(), reducer: addMessages, jsonSchemaExtra: { langgraph_type: "messages" } },
);

/** The graph's input and output. `langgraph_type` is what gives Studio its chat view. */
export const Conversation = new StateSchema({ messages });

/** The same, with the field that `invoke` adds to its result and that LangGraph's own types leave out. */
export const Output = Conversation as unknown as StateSchema<{
  messages: typeof messages;
  __interrupt__: z.ZodOptional<z.ZodCustom<Interrupt<InterruptValue>[]>>;
}>;

export const AgentState = new StateSchema({
  messages,
  /** What `approval` is to ask. It never works them out again, so answers cannot shift onto other calls. */
  requests: z.custom<ApprovalRequest[]>().optional(),
  /** By call id, for the last reply. */
  answers: z.custom<Record<string, Answer>>().optional(),
  hooks: z.custom<HookStates>().optional(),
});

export type State = typeof AgentState.State;
export type Update = typeof AgentState.Update;

/** The smallest update that turns the stored messages into the wanted ones. */
export function updateTo(stored: readonly BaseMessage[], wanted: BaseMessage[]): BaseMessage[] {
  const isInPlace = stored.every(({ id }, index) => wanted[index]?.id === id);
  if (!isInPlace) return [new RemoveMessage({ id: REMOVE_ALL_MESSAGES }), ...wanted];
  return wanted.filter((message, index) => message !== stored[index]);
}
