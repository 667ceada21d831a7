import { setTimeout as sleep } from "node:timers/promises";
import type { BaseMessage } from "@langchain/core/messages";
import { ThreadBusyError } from "../base/errors.js";
import { say } from "../base/language.js";
import { callsOf } from "../graph/conversation.js";
import type { AgentEvent } from "../graph/events.js";
import { startsTurn } from "../hooks/turns.js";
import { inputOf, type Queue } from "../runs/queue/queue.js";
import type { Runner } from "../runs/runner.js";
import type { PendingRequest } from "../runs/types.js";
import { digest } from "../store/digest.js";
import { isUnfinished, type RunRow } from "../store/runs.js";
import { type Access, NotFoundError } from "./access.js";
import { submitMessage } from "./runs.js";

/** The front end that tasks come through, which also begins their ids. */
export const TASK_VIA = "a2a";
/** How many of a thread's latest runs are searched for the reason that a turn stopped. */
const RECENT_RUNS = 200;
const POLL_MS = 500;

/**
 * One turn of a thread, as another agent sees it. Its id is that of both the turn's message and its first run. Nothing
 * else is stored, so it reads the same on every server, whichever front end took the turn further.
 */
export interface Task {
  id: string;
  thread: string;
  state: "submitted" | "working" | "input-required" | "completed" | "failed" | "canceled";
  /** The answer, or why there is none. */
  text?: string;
  pending?: PendingRequest[];
  /** Its unfinished runs, oldest first. A task that works without any is being run by a terminal. */
  runs?: string[];
}

/** All that an agent may do. A person may too. */
export interface TaskService {
  /** Returns the task's id. A message that is sent again, to whichever server, is still one task. */
  start(message: { id: string; text: string; thread: string }): Promise<string>;
  get(id: string): Promise<Task>;
  /** The events of the task's runs and, last, the task once it has ended or needs a person. */
  watch(task: Task, signal: AbortSignal): AsyncIterable<AgentEvent | Task>;
  /** Stops the task's runs and withdraws its requests, where it can. Other tasks of its thread go on. */
  cancel(id: string): Promise<Task>;
}

export function isActive({ state }: Task): boolean {
  return state === "submitted" || state === "working";
}

export function taskService(access: Access, queue: Queue): TaskService {
  const { runner } = access;
  const { runs, threads } = runner.store;

  async function get(id: string): Promise<Task> {
    const run = id.startsWith(`${TASK_VIA}-`) ? await runs.get(id) : undefined;
    const row = run && (await threads.get(run.thread));
    if (!run || !row || !access.owns(row))
      throw new NotFoundError(say(`There is no task ${id}.`, `没有 ${id} 这个任务。`));
    return taskOf(runner, run);
  }

  return {
    get,

    async start({ id: sent, text, thread }) {
      const id = `${TASK_VIA}-${digest(JSON.stringify([access.owner, thread, sent, text]))}`;
      const row = await access.openThread({ id: thread || `${TASK_VIA}-${digest(id).slice(0, 16)}` });
      return submitMessage(runner, queue, row, { id, text }, { id, via: TASK_VIA });
    },

    async *watch(from, signal) {
      const { id } = from;
      const followed = new Set<string>();
      await get(id);
      let task = from;
      while (isActive(task)) {
        const run = task.runs?.find((each) => !followed.has(each));
        if (run) {
          followed.add(run);
          for await (const { event, data } of queue.events(run, -1, signal)) {
            if (event === "custom") yield JSON.parse(data);
          }
        } else await sleep(POLL_MS, undefined, { signal });
        signal.throwIfAborted();
        task = await get(id);
      }
      yield task;
    },

    async cancel(id) {
      await queue.cancel((await get(id)).runs ?? []);
      const stopped = await get(id);
      if (!stopped.pending) return stopped;
      await withdrawRequests(runner, stopped);
      return get(id);
    },
  };
}

async function taskOf(runner: Runner, first: RunRow): Promise<Task> {
  const { id, thread } = first;
  const task = { id, thread };
  if (isUnfinished(first)) return { ...task, state: first.status === "pending" ? "submitted" : "working", runs: [id] };

  // Read before and after the thread, because a run may end or begin meanwhile.
  const before = await runsOfLastTurn(runner, thread);
  const { messages, pending } = await runner.position(thread);
  const start = messages.findIndex((message) => message.id === id);
  if (start < 0) return { ...task, ...stoppedBy(first, "It was taken back, or cancelled before it began.") };
  const end = messages.findIndex((message, index) => index > start && startsTurn(message));
  const turn = messages.slice(start, end < 0 ? undefined : end);
  const last = turn.at(-1);
  if (last?.type === "ai" && callsOf(last).length === 0) return { ...task, state: "completed", text: last.text };

  if (end < 0) {
    const runs = (await runsOfLastTurn(runner, thread)) ?? before;
    if (runs) return { ...task, state: "working", runs };
    if (pending.length > 0) return { ...task, state: "input-required", pending };
  }
  const why = end < 0 ? "It was stopped before its end." : "It was stopped, or a later message took its place.";
  return { ...task, ...stoppedBy((await lastRunOf(runner, thread, turn)) ?? first, why) };
}

/** The stored runs that take the thread's last turn further, or undefined if nothing does. A message starts another. */
async function runsOfLastTurn(runner: Runner, thread: string): Promise<string[] | undefined> {
  const unfinished = await runner.store.runs.unfinished(thread);
  if (unfinished.length === 0) return (await runner.isRunning(thread)) ? [] : undefined;
  const next = unfinished.findIndex((run) => inputOf(run).messages);
  return next === 0 ? undefined : unfinished.slice(0, next < 0 ? undefined : next).map(({ id }) => id);
}

async function lastRunOf({ store }: Runner, thread: string, turn: BaseMessage[]): Promise<RunRow | undefined> {
  const ids = new Set(turn.map(({ id }) => id));
  return (await store.runs.list(thread, RECENT_RUNS)).find(({ after }) => after && ids.has(after));
}

function stoppedBy({ error }: RunRow, otherwise: string): Pick<Task, "state" | "text"> {
  return error === null ? { state: "canceled", text: otherwise } : { state: "failed", text: error };
}

/** Closes the waiting calls as a new message would, so that nobody can approve them later. No model is called. */
async function withdrawRequests(runner: Runner, { thread, pending: asked = [] }: Task): Promise<void> {
  try {
    await runner.exclusively(thread, async () => {
      const { pending } = await runner.position(thread);
      if (pending.some(({ id }) => asked.some((request) => request.id === id))) await runner.settle(thread, {});
    });
  } catch (error) {
    if (!(error instanceof ThreadBusyError)) throw error;
  }
}
