import type { BaseMessage } from "@langchain/core/messages";
import type { Decision } from "../approval/decision.js";
import { say } from "../base/language.js";
import { openCalls } from "../graph/conversation.js";
import type { AgentEvent } from "../graph/events.js";
import { findCheckpoint } from "../runs/checkpoints.js";
import { configFor } from "../runs/position.js";
import { type RunEvent, resultIn } from "../runs/queue/events.js";
import { inputOf, packMessages, type Queue, type RunInput, unpackMessages } from "../runs/queue/queue.js";
import type { Runner } from "../runs/runner.js";
import { offerToTurn } from "../runs/steer.js";
import {
  acceptMessage,
  checkDecision,
  notWaiting,
  type ThreadFields,
  type TypedMessage,
  type UserMessage,
} from "../runs/turn.js";
import type { RunResult, ThreadDetails } from "../runs/types.js";
import { isUnfinished, type RunRow } from "../store/runs.js";
import { type Access, ConflictError, ForbiddenError, NotFoundError } from "./access.js";
import { locate } from "./files.js";
import type { ThreadService } from "./threads.js";

export { checkpointOf, RESULT, toWire } from "../runs/queue/events.js";
export { emptyResult } from "../runs/queue/execute.js";
export { QueueFullError } from "../runs/queue/queue.js";

/** The longest wait for the events of a run that has ended. */
const REPLAY_MS = 2000;

/** A run that was stored before it was acknowledged, and so outlives its client and a crash. */
export interface Run extends Pick<RunRow, "id" | "thread" | "status" | "error" | "place"> {
  finished: boolean;
  createdAt: number;
  updatedAt: number;
  /** The stream modes that its client asked for, by the client's own names. */
  asked?: string[];
}

export interface SubmitOptions
  extends Pick<RunInput, "via" | "checkpoint" | "modes" | "asked" | "subgraphs" | "recursionLimit"> {
  /** With an id that was submitted before, nothing more happens. */
  id?: string;
  /** On a busy thread: wait for its runs (the default), throw `ThreadBusyError`, or cancel them. */
  whenBusy?: "enqueue" | "reject" | "interrupt";
  /** Reaches tools and hooks. It is not stored, so a run that is recovered after a crash has none. */
  context?: Record<string, unknown>;
}

export interface Progress extends ThreadDetails {
  /** The run in progress. `messages` then end where it began, and its events tell the rest. */
  run?: string;
  /** Why the last run failed. */
  failure?: string;
  /** The caller can cure that failure in the settings. */
  curable?: boolean;
  /** Someone stopped its last run. `text` is what the model had written of its next reply, while that is still known. */
  stopped?: { text: string };
  /** Its last run was cut short by the end of a server or worker, and taken up again. */
  recovered?: boolean;
  /** Messages that steer the turn, and that no checkpoint holds yet. */
  steering: { id: string; text: string }[];
}

/** The queue of runs. `send`, `decide` and `resume` resolve as soon as the run is stored. */
export interface RunService {
  /** Starts a turn, on a thread that is created if there is none. Images must be in the thread's folders. */
  send(thread: string, message: UserMessage, options: SubmitOptions): Promise<Run>;
  /** Gives a message to the turn that is running. Where none is, it is sent as usual, and this resolves to its run. */
  steer(thread: string, message: TypedMessage, options: SubmitOptions): Promise<Run | undefined>;
  /** Answers requests by id. One that is not waiting now is a `ConflictError`. */
  decide(thread: string, decisions: Record<string, Decision>, options: SubmitOptions): Promise<Run>;
  resume(thread: string, options: SubmitOptions): Promise<Run>;
  /** Stops one run, or all of the thread's, and resolves to how many were unfinished. */
  cancel(thread: string, run?: string): Promise<number>;
  get(thread: string, run: string): Promise<Run>;
  /** Newest first. */
  list(thread: string, limit: number, offset?: number): Promise<Run[]>;
  /** The thread's first run at or after a `place`. Without one, the run that is in progress, or else the last. */
  next(thread: string, place?: number): Promise<Run | undefined>;
  /** A run's events after the one with the id `last`, until it ends. They are kept only for a short while after that. */
  events(run: Run, last: number, signal: AbortSignal): AsyncIterable<RunEvent>;
  /** Waits for a run's end. One that never started, or ended long ago, has no result. */
  result(run: Run, signal: AbortSignal): Promise<RunResult | undefined>;
  /** A thread, for a client that goes on to follow its events. */
  progress(thread: string): Promise<Progress>;
}

export function runService(access: Access, queue: Queue, threads: ThreadService): RunService {
  const { runner } = access;
  const { runs, steering, locks, ledger, db } = runner.store;

  async function get(thread: string, id: string): Promise<Run> {
    await access.thread(thread);
    const row = await runs.get(id);
    if (row?.thread !== thread)
      throw new NotFoundError(
        say(`There is no run ${id} on thread ${thread}.`, `会话 ${thread} 中没有 ${id} 这次运行。`),
      );
    return toRun(row);
  }

  async function* events({ thread, id }: Run, last: number, signal: AbortSignal): AsyncIterable<RunEvent> {
    await get(thread, id);
    yield* queue.events(id, last, signal);
  }

  async function located(thread: string, message: UserMessage): Promise<UserMessage> {
    const named = "text" in message ? (message.images ?? []) : [];
    return { ...message, images: await Promise.all(named.map((path) => locate(access, thread, path, "mayRead"))) };
  }

  async function decide(thread: string, decisions: Record<string, Decision>, options: SubmitOptions): Promise<Run> {
    const queued = options.whenBusy === "interrupt" ? {} : await queuedDecisions(runner, thread, options.id);
    const pending = (await runner.position(thread)).pending.filter(({ id }) => !queued[id]);
    const stale = Object.keys(decisions).find((id) => !pending.some((request) => request.id === id));
    if (stale !== undefined) throw new ConflictError(notWaiting(stale, runner.say));
    // Refused here, it leaves the request as it was. A run that failed on it would have used up a chat's one answer.
    for (const [id, decision] of Object.entries(decisions)) checkDecision(id, decision, pending, runner.say);
    const beyond = pending.some(({ id, operatorOnly }) => operatorOnly && !isNoApproval(decisions[id]));
    if (beyond && access.owner) {
      const english = "This reaches beyond your workspace, so only the operator can approve it. You can reject it.";
      throw new ForbiddenError(runner.say(english, "它超出了你的工作文件夹，只有管理员才能批准。你可以拒绝它。"));
    }
    return get(thread, await submit(runner, queue, thread, { decisions }, options));
  }

  /** How a thread's last run ended, with what a stop kept out of its checkpoints. */
  async function ending({ thread, status, messages }: ThreadDetails): Promise<Partial<Progress>> {
    const [last] = await runs.list(thread, 1);
    const { ts = "" } = (await db.saver.get(configFor(thread))) ?? {};
    // A rewind or a terminal may have moved the thread on since.
    const current = last && Date.parse(ts) <= last.updated_at ? last : undefined;
    const recovered = current && inputOf(current).recovered;
    if (status !== "paused") return { recovered };
    const results: BaseMessage[] = [];
    for (const call of openCalls(messages)) {
      const started = (await ledger.entries(thread, call.id)).findLast(({ task, rewound }) => task && !rewound);
      const result = started && (await ledger.resultOf(started));
      if (result) results.push(result);
    }
    const curable = (last && inputOf(last).curable && access.caller.role === "operator") || undefined;
    const known = { recovered, messages: [...messages, ...results], failure: last?.error || undefined, curable };
    if (current?.status !== "interrupted") return known;
    if (openCalls(messages).length > 0) return { ...known, stopped: { text: "" } };
    return {
      ...known,
      stopped: { text: await unfinishedText(queue.events(current.id, -1, AbortSignal.timeout(REPLAY_MS))) },
    };
  }

  return {
    get,
    events,
    result: (run, signal) => resultIn(events(run, -1, signal)),

    async send(thread, message, options) {
      const row = await threads.open({ id: thread });
      return get(thread, await submitMessage(runner, queue, row, await located(thread, message), options));
    },

    async steer(thread, typed, options) {
      const row = await threads.open({ id: thread });
      // With the id of its run, a message that a chat app delivers twice is the same message.
      const messages = await acceptMessage(runner, row, await located(thread, { ...typed, id: options.id }));
      for (const message of messages) {
        if ((await offerToTurn(runner, thread, message)) || !(await steering.remove(thread, message.id)))
          return undefined;
      }
      return get(thread, await submitMessage(runner, queue, row, { messages }, options));
    },

    async decide(thread, decisions, options) {
      await access.thread(thread);
      // One at a time, so that of two answers to a request the second is refused now, and does not fail in the queue.
      const release = await locks.lock([["answering", thread]], "");
      return decide(thread, decisions, options).finally(release);
    },

    async resume(thread, options) {
      await access.thread(thread);
      return get(thread, await submit(runner, queue, thread, {}, options));
    },

    async cancel(thread, run) {
      await (run === undefined ? access.thread(thread) : get(thread, run));
      const ids = (await runs.unfinished(thread)).map(({ id }) => id).filter((id) => run === undefined || id === run);
      await queue.cancel(ids);
      return ids.length;
    },

    async list(thread, limit, offset) {
      await access.thread(thread);
      return (await runs.list(thread, limit, offset)).map(toRun);
    },

    async next(thread, place) {
      await access.thread(thread);
      const [row] =
        place === undefined
          ? [...(await runs.unfinished(thread)), ...(await runs.list(thread, 1))]
          : [await runs.firstFrom(thread, place)];
      return row && toRun(row);
    },

    async progress(thread) {
      // The run is read first: if it ends meanwhile, its events still tell all that `messages` leaves out.
      const [run] = await runs.unfinished(thread);
      const stored = await threads.get(thread);
      const unread = await steering.unread(thread, stored.messages);
      const details = { ...stored, steering: unread.map(({ id = "", text }) => ({ id, text })) };
      if (!run) return { ...details, ...(await ending(details)) };
      const { messages } = details;
      const end = messages.findIndex(({ id }) => id === run.after);
      const before = end < 0 ? [...messages, ...unpackMessages(inputOf(run))] : messages.slice(0, end + 1);
      return { ...details, status: "running", messages: before, pending: [], run: run.id };
    },
  };
}

/** By request id, the answers that are accepted and that their runs may not have stored yet. */
export async function queuedDecisions(
  { store }: Runner,
  thread: string,
  exceptRun?: string,
): Promise<Partial<Record<string, Decision>>> {
  const others = (await store.runs.unfinished(thread)).filter(({ id }) => id !== exceptRun);
  return Object.fromEntries(others.flatMap((run) => Object.entries(inputOf(run).decisions ?? {})));
}

/** What the model wrote after the last call or steering message of a run. */
async function unfinishedText(events: AsyncIterable<RunEvent>): Promise<string> {
  let text = "";
  for await (const { event, data } of events) {
    if (event !== "custom") continue;
    const told: AgentEvent = JSON.parse(data);
    if (told.type === "text") text += told.text;
    else if (told.type === "call" || told.type === "result" || told.type === "steering") text = "";
  }
  return text;
}

/** The one way in which a message is queued, whether from the page, the API, A2A, a chat app or a schedule. */
export async function submitMessage(
  runner: Runner,
  queue: Queue,
  thread: ThreadFields,
  message: UserMessage,
  options: SubmitOptions,
): Promise<string> {
  if (options.id && (await runner.store.runs.get(options.id))) return options.id;
  const messages = packMessages(await acceptMessage(runner, thread, message));
  return submit(runner, queue, thread.id, { messages }, options);
}

async function submit(
  runner: Runner,
  queue: Queue,
  thread: string,
  content: Pick<RunInput, "messages" | "decisions">,
  { id, whenBusy, context, checkpoint: named, ...options }: SubmitOptions,
): Promise<string> {
  const checkpoint = named ? await branchPoint(runner, thread, named) : undefined;
  if (checkpoint && content.decisions) {
    throw new ConflictError(
      "Only the newest checkpoint can be resumed. Run from this one with input: null, and it asks again.",
    );
  }
  if (whenBusy === "interrupt") await queue.cancel((await runner.store.runs.unfinished(thread)).map((run) => run.id));
  const input = { ...content, ...options, checkpoint };
  return queue.submit(thread, input, { id, context, rejectIfBusy: whenBusy === "reject" });
}

/** The checkpoint's full id, unless it is the newest. Some clients name the newest with every message. */
async function branchPoint(runner: Runner, thread: string, name: string): Promise<string | undefined> {
  const { id } = (await findCheckpoint(runner, thread, name)).checkpoint;
  return id === (await runner.saver.get(configFor(thread)))?.id ? undefined : id;
}

function isNoApproval(decision: Decision | undefined): boolean {
  return !decision || decision.type === "reject" || decision.type === "sandbox";
}

function toRun(row: RunRow): Run {
  const { id, thread, status, error, place, created_at: createdAt, updated_at: updatedAt } = row;
  return {
    id,
    thread,
    status,
    error,
    place,
    finished: !isUnfinished(row),
    createdAt,
    updatedAt,
    asked: inputOf(row).asked,
  };
}
