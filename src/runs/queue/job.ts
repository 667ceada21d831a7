import type { BaseMessage } from "@langchain/core/messages";
import type { StreamMode } from "@langchain/langgraph";
import type { Decision } from "../../approval/decision.js";
import { decode, encode } from "../../store/messages.js";
import { pointsOf } from "../checkpoints.js";
import type { DriveOptions, Runner } from "../runner.js";
import type { RunResult, Threads } from "../types.js";

/** What a stored run is to do: add messages, answer requests or, with neither, go on. */
export interface Job {
  messages?: { id: string; body: string }[];
  decisions?: Record<string, Decision>;
  /** Where to branch off, as LangGraph does: no file moves. */
  checkpoint?: string;
  /** What to stream besides our own events. */
  modes?: StreamMode[];
  /** The same, as the client named them. */
  asked?: string[];
  subgraphs?: boolean;
  via: string;
}

export function packed(messages: BaseMessage[]): Job["messages"] {
  return messages.map((message) => ({ id: message.id ?? "", body: encode(message) }));
}

export function messagesOf({ messages = [] }: Job): BaseMessage[] {
  return messages.map(({ id, body }) => decode(body, id));
}

export function perform(
  runner: Runner,
  threads: Threads,
  thread: string,
  job: Job,
  given: DriveOptions,
): Promise<RunResult> {
  const { messages, decisions, ...rest } = job;
  const options = { ...given, ...rest };
  if (decisions) return threads.decide(thread, decisions, options);
  if (!messages && !job.checkpoint) return threads.resume(thread, options);
  return runner.exclusively(thread, async (cancelled) => {
    const added = messages && messagesOf(job);
    const unread = job.checkpoint ? [] : await runner.settle(thread, options);
    return runner.drive(thread, added ? { messages: [...unread, ...added] } : null, cancelled, options);
  });
}

/** What is left to do of a job that a crash cut short. */
export async function remainderOf(runner: Runner, thread: string, job: Job): Promise<Job> {
  const { messages, decisions, checkpoint: _taken, ...onward } = job;
  if (messages) {
    const ids = messages.map(({ id }) => id);
    const read = (await pointsOf(runner, thread)).some(({ added }) => added.some(({ id = "" }) => ids.includes(id)));
    return read ? onward : job;
  }
  const { pending } = await runner.position(thread);
  const unanswered = Object.entries(decisions ?? {}).filter(([id]) => pending.some((request) => request.id === id));
  return { ...onward, decisions: Object.fromEntries(unanswered) };
}
