import type { BaseMessage } from "@langchain/core/messages";
import { type BaseCheckpointSaver, Command, type Interrupt } from "@langchain/langgraph";
import type { InterruptValue } from "../approval/request.js";
import { visible } from "../base/text.js";
import type { AgentGraph } from "../graph/graph.js";
import { hasDueNode } from "../store/langgraph-internals.js";
import type { Store } from "../store/store.js";
import type { PendingRequest } from "./types.js";

/** Where a thread stands, at its newest checkpoint. */
export interface Position {
  messages: BaseMessage[];
  /** The requests that nobody has answered. */
  pending: PendingRequest[];
  /** By request id, the rules that remembering its approval would add. */
  offers: Record<string, string[]>;
  /** By interrupt id, the ids of all its requests, in order. */
  interrupts: Record<string, string[]>;
  /** The input that makes the graph go on. Absent when the turn has ended, or can only wait. */
  resumeWith?: Command<unknown, never, never> | null;
}

export function configFor(thread: string): { configurable: { thread_id: string } } {
  return { configurable: { thread_id: thread } };
}

export async function positionOf(graph: AgentGraph, store: Store, thread: string): Promise<Position> {
  const { values, tasks } = await graph.getState(configFor(thread));
  const pending: PendingRequest[] = [];
  const offers: Position["offers"] = {};
  const interrupts: Position["interrupts"] = {};
  const answers: Record<string, unknown> = {};
  for (const interrupt of tasks.flatMap((task) => (task.result === undefined ? task.interrupts : []))) {
    const requests = requestsOf(interrupt);
    const ids = requests.map(({ id }) => id);
    for (const [index, id] of ids.entries()) offers[id] = interrupt.value?.offers?.[index] ?? [];
    interrupts[String(interrupt.id)] = ids;
    const decided = await store.threads.decisions(thread, ids);
    pending.push(...requests.filter(({ id }) => !decided.has(id)));
    if (decided.size === ids.length) answers[String(interrupt.id)] = { decisions: ids.map((id) => decided.get(id)) };
  }
  const position = { messages: values.messages ?? [], pending, offers, interrupts };
  // Always by interrupt id: a bare answer would reach every waiting sub-agent.
  if (Object.keys(answers).length > 0) return { ...position, resumeWith: new Command({ resume: answers }) };
  return tasks.length > 0 && pending.length === 0 ? { ...position, resumeWith: null } : position;
}

/** The status of a thread that is not running. */
export function statusAt({ pending, resumeWith }: Position): "idle" | "waiting" | "paused" {
  if (pending.length > 0) return "waiting";
  return resumeWith === undefined ? "idle" : "paused";
}

/** Whether the newest checkpoint has a node to run, told without loading messages where the saver allows. */
export async function hasNextStep(saver: BaseCheckpointSaver, thread: string): Promise<boolean | undefined> {
  const checkpoint = await saver.get(configFor(thread));
  return checkpoint && hasDueNode(checkpoint);
}

/** The part of a request's id that it shares with the other requests of its reply. */
export function interruptOf(request: string): string {
  return request.slice(0, request.lastIndexOf("-"));
}

/** An interrupt's id is unique to its checkpoint, so a late answer cannot fit a later request. */
function requestsOf({ id = "", value }: Interrupt<Partial<InterruptValue> | null>): PendingRequest[] {
  // A user's own tool or hook may interrupt with any value.
  const actions = value?.actionRequests ?? [
    { name: "interrupt", args: { value }, description: visible(JSON.stringify(value ?? null)) },
  ];
  return actions.map((action, index) => ({
    id: `${id.slice(0, 10)}-${index + 1}`,
    ...action,
    ...value?.options?.[index],
  }));
}
