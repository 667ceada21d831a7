// One run of the graph, on a thread that the caller has locked, and the result that it comes to.
import { addAbortListener } from "node:events";
import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import type { StreamMode } from "@langchain/langgraph";
import { explainDisk } from "../base/disk-errors.js";
import { isFullDisk } from "../base/errors.js";
import { repliesOfTurn } from "../graph/conversation.js";
import type { AgentEvent } from "../graph/events.js";
import type { AgentGraph } from "../graph/graph.js";
import { ORIGIN, originOf, STEERABLE } from "../graph/step.js";
import { turnOf } from "../hooks/charges.js";
import { failureOf } from "./failure.js";
import type { Position } from "./position.js";
import { callDiff, grantsOfTurn } from "./review.js";
import type { Runner } from "./runner.js";
import { closeShownRequests } from "./shown-requests.js";
import type { ResumeOptions, RunResult } from "./types.js";
import { usageOf } from "./usage.js";

type Input = Parameters<AgentGraph["stream"]>[0];

/** How a run ended, where that is not simply what its last checkpoint says. */
type Ending = Partial<RunResult>;

/** What a queued run needs beyond the public options. */
export interface DriveOptions extends ResumeOptions {
  /** Who started it, for the audit. Defaults to the operator. */
  user?: string | null;
  checkpoint?: string;
  modes?: StreamMode[];
  subgraphs?: boolean;
  /** LangGraph's limit on the nodes that this run may pass through. */
  recursionLimit?: number;
  onChunk?(namespace: string[], mode: string, chunk: unknown): void;
  /** A full disk rejects, in place of failing the run, as the caller will try again. */
  retriesFullDisk?: boolean;
}

/**
 * Runs the graph until it ends, waits, fails or is cancelled. With no input it only reports where the thread is. If the
 * turn was steered too late for its last step, it goes on.
 */
export async function drive(
  runner: Runner,
  thread: string,
  input: Input | undefined,
  cancelled: AbortSignal,
  options: DriveOptions,
): Promise<RunResult> {
  const { locks, steering, threads } = runner.store;
  await threads.setStatus(thread, "running");
  const release = await locks.lock([["steering", thread]], thread);
  const ending = await runGraph(runner, thread, input, cancelled, options).finally(release);
  const position = await runner.position(thread);
  // A full disk must not cost the run its result.
  await threads.announce(thread).catch(() => {});
  const unread = await steering.unread(thread, position.messages);
  if (ending || unread.length === 0) return resultOf(runner, thread, position, input, ending);

  await runner.settle(thread, options);
  await closeShownRequests(runner, thread, "message");
  for (const { id = "", text } of unread) {
    const event = { type: "steering", id, text, agent: runner.graph.getName() } as const;
    options.onEvent?.(event);
    options.onChunk?.([], "custom", event);
  }
  return drive(runner, thread, { messages: unread }, cancelled, { ...options, checkpoint: undefined });
}

/** Has an ending only if the run failed or was cancelled. */
async function runGraph(
  runner: Runner,
  thread: string,
  input: Input | undefined,
  cancelled: AbortSignal,
  options: DriveOptions,
): Promise<Ending | undefined> {
  if (input === undefined) return undefined;
  const { store, graph } = runner;
  const { context, onEvent, checkpoint, modes = [], subgraphs, recursionLimit, onChunk } = options;
  // LangGraph leaves its listeners on, and Node never frees a signal from `AbortSignal.any` that has one.
  const stop = new AbortController();
  const { signal } = stop;
  const outer = AbortSignal.any([cancelled, ...(options.signal ? [options.signal] : [])]);
  const following = addAbortListener(outer, () => stop.abort(outer.reason));
  try {
    await store.snapshots.accept(thread);
    const events = await graph.stream(input, {
      configurable: {
        thread_id: thread,
        [ORIGIN]: () => originOf(options),
        // A workflow's members each have a conversation of their own, so it reads a message only when it has ended.
        [STEERABLE]: !runner.isWorkflow,
        ...(checkpoint && { checkpoint_id: checkpoint }),
      },
      streamMode: [...new Set<StreamMode>(["custom", ...modes])],
      subgraphs,
      ...(recursionLimit && { recursionLimit }),
      context,
      signal,
    });
    const report = onEvent && withDiffs(runner, thread, onEvent);
    for await (const streamed of events as AsyncIterable<unknown[]>) {
      const [namespace, mode, chunk] = (subgraphs ? streamed : [[], ...streamed]) as [string[], string, unknown];
      if (mode === "custom") await report?.(chunk as AgentEvent);
      onChunk?.(namespace, mode, chunk);
    }
    return undefined;
  } catch (error) {
    const ending: Ending = signal.aborted
      ? { status: "cancelled", answer: "" }
      : failureOf(explainDisk(error, store.home));
    stop.abort();
    // LangGraph leaves an aborted node running. The thread is free only when its call has stopped.
    await store.locks.untilFree(["call", thread]);
    if (options.retriesFullDisk && ending.status === "failed" && isFullDisk(error)) throw error;
    return ending;
  } finally {
    following[Symbol.dispose]();
  }
}

/** Passes events on, and follows an edit's result with its diff. */
function withDiffs(
  { store }: Runner,
  thread: string,
  onEvent: (event: AgentEvent) => void,
): (event: AgentEvent) => Promise<void> {
  const edits = new Set<string>();
  return async (event) => {
    onEvent(event);
    if (event.type === "call" && event.showsDiff) edits.add(event.callId);
    if (event.type !== "result" || !edits.delete(event.callId) || !event.ok) return;
    const { agent, callId } = event;
    onEvent({ type: "diff", agent, callId, files: await callDiff(store, thread, callId) });
  };
}

async function resultOf(
  runner: Runner,
  thread: string,
  position: Position,
  input: Input | undefined,
  stopped: Ending | undefined,
): Promise<RunResult> {
  const { messages, pending } = position;
  const reply = repliesOfTurn(messages).at(-1);
  const status = pending.length > 0 ? "waiting" : "done";
  const usage = usageOf(turnOf(messages), runner.resources.prices);
  const ending = stopped ?? (status === "done" ? await structuredOf(runner, reply) : undefined);
  // A run that stopped before its message was read must not claim the changes of the turn before.
  const sent = (input as { messages?: BaseMessage[] } | null)?.messages?.at(-1)?.id;
  const isUnread = stopped && sent && !messages.some(({ id }) => id === sent);
  const changes = isUnread
    ? []
    : await runner.store.snapshots.changedFiles(thread, await grantsOfTurn(runner, thread, position));
  return { thread, status, answer: reply?.text ?? "", pending, usage, changes, ...ending };
}

/** A limit or a hook may have ended the turn with words of its own, which a caller must not take for success. */
async function structuredOf({ resources, say }: Runner, reply: AIMessage | undefined): Promise<Ending | undefined> {
  const parsed = reply && (await resources.parseAnswer?.(reply.text));
  if (!parsed) return undefined;
  if ("value" in parsed) return { structured: parsed.value };
  const what = say(
    "The turn ended with no answer that fits responseFormat.",
    "本轮结束时没有得到符合 responseFormat 的回答。",
  );
  const message = `${what}\n${reply.text}`;
  return { status: "failed", answer: message, error: { code: "structured_output", message } };
}
