import { createHash } from "node:crypto";
import type { BaseMessage } from "@langchain/core/messages";
import { getConfig, getCurrentTaskInput } from "@langchain/langgraph";
import { ancestors, rootCheckpoint } from "../../store/langgraph-internals.js";

/** Where in a trace the running node is. All of it is derived from stored ids, so it holds across a restart. */
export interface Place {
  thread: string;
  trace: string;
  /** The span of this agent's turn. */
  turn: string;
  /** The span of the call that this agent works for, if it is a sub-agent. */
  caller?: string;
}

type State = { messages?: unknown } | undefined;

export async function currentPlace(): Promise<Place> {
  const thread = String(getConfig().configurable?.thread_id);
  const above = ancestors();
  const request = requestIn(getCurrentTaskInput<State>());

  // A sub-agent or a workflow's step has a request of its own. The user's is in the root graph's checkpoint.
  const root = above.length > 0 ? await rootCheckpoint() : undefined;
  const call = above.findLast(({ id }) => id.startsWith("call_"))?.id;
  return {
    thread,
    trace: digest(32, thread, requestIn(root?.channel_values) ?? request),
    turn: digest(16, thread, request, ...above.map(({ part }) => part)),
    caller: call && spanOfCall(call),
  };
}

export function spanOfCall(callId: string): string {
  return digest(16, callId);
}

function requestIn(state: State): string | undefined {
  const messages: BaseMessage[] = Array.isArray(state?.messages) ? state.messages : [];
  return messages.findLast(({ type }) => type === "human")?.id;
}

function digest(length: number, ...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, length);
}
