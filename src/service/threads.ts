import { ThreadBusyError } from "../base/errors.js";
import { deletionsFirst } from "../runs/change-summary.js";
import { type Timeline, type TimelineOptions, timeline } from "../runs/history.js";
import { callDiff, grantsOfTurn, lastTurnId, requireLastTurn } from "../runs/review.js";
import { createThreads } from "../runs/threads.js";
import type { Threads, Usage } from "../runs/types.js";
import { contextOf, usageOf } from "../runs/usage.js";
import { isThreadOfSchedule } from "../store/schedules.js";
import type { FileChange, FileDiff } from "../store/snapshots/types.js";
import { newThreadId, type ThreadRow } from "../store/threads.js";
import { type JobProcess, jobProcesses, stopJob } from "../tools/shell/jobs.js";
import type { Access, NewThread } from "./access.js";

/** What is known of a thread without reading its checkpoints. */
export type ThreadInfo = Pick<ThreadRow, "id" | "workspace" | "metadata" | "createdAt" | "updatedAt">;

/** What a thread's last turn did to files. */
export interface TurnReview {
  /** For `undo` and `turnDiff`, which then refuse to act on any other turn. */
  turn: string;
  workspace: string;
  changes: FileChange[];
}

/** What a thread has used of its model. `context` and `contextWindow` are in tokens. */
export interface ModelUse {
  model?: string;
  context: number;
  contextWindow?: number;
  usage: Usage;
}

/**
 * The library's `Threads`, for one caller. It also knows of queued runs: a thread that has any counts as running, and
 * cannot be rewound. `run`, `decide` and `resume` work in this process, for the terminal, and are the operator's.
 */
export interface ThreadService extends Threads {
  /** Undefined if the caller has no such thread. */
  find(thread: string): Promise<ThreadInfo | undefined>;
  /** The caller's thread of that id, which is created if there is none. */
  open(fields?: NewThread): Promise<ThreadInfo>;
  /** All of the caller's threads, most recently used first. */
  listInfo(): Promise<ThreadInfo[]>;
  /** An id for a thread that `run` is about to create. */
  newId(): string;
  /** The operator's most recently used thread in the service's workspace, other than a schedule's or a chat app's. */
  latest(): Promise<string | undefined>;
  /** It is the operator's, and also answers for a thread that does not exist yet. */
  modelUse(thread: string): Promise<ModelUse>;
  /** Its background jobs, in all processes. */
  jobs(thread: string): Promise<JobProcess[]>;
  /** Whether it had such a job on this computer. */
  stopJob(thread: string, pid: number): Promise<boolean>;
  /** Whether it is running, in any process, or has a queued run. */
  isBusy(thread: string): Promise<boolean>;
  /** The newest checkpoints, or those at which a file changed. */
  timeline(thread: string, options: TimelineOptions): Promise<Timeline>;
  /** What one tool call did to files. */
  callDiff(thread: string, call: string): Promise<FileDiff[]>;
  review(thread: string): Promise<TurnReview>;
  /** The last turn's changes with their patches, deletions first: all, or the one at `path`. */
  turnDiff(thread: string, options?: { turn?: string; path?: string }): Promise<FileDiff[]>;
}

export function threadService(access: Access): ThreadService {
  const { runner } = access;
  const threads = createThreads(runner, access.owner);

  function forOperator<Args extends unknown[], Result>(
    operation: (...args: Args) => Promise<Result>,
  ): (...args: Args) => Promise<Result> {
    return async (...args) => {
      access.require("operator");
      return operation(...args);
    };
  }

  function forOwner<Args extends unknown[], Result>(
    operation: (thread: string, ...args: Args) => Promise<Result>,
  ): (thread: string, ...args: Args) => Promise<Result> {
    return async (thread, ...args) => {
      await access.thread(thread);
      return operation(thread, ...args);
    };
  }

  return {
    run: forOperator(threads.run),
    decide: forOperator(threads.decide),
    resume: forOperator(threads.resume),
    steer: forOwner(threads.steer),
    cancel: forOperator(threads.cancel),
    addFolder: forOperator(threads.addFolder),
    rename: forOwner(threads.rename),
    history: forOwner(threads.history),
    timeline: forOwner((thread, options) => timeline(runner, thread, options)),
    diff: forOwner(threads.diff),
    export: forOwner(threads.export),
    delete: forOwner(threads.delete),
    isBusy: forOwner((thread) => runner.isBusy(thread)),
    find: (thread) => access.findThread(thread),
    newId: newThreadId,
    jobs: forOperator((thread) => jobProcesses(runner.store.locks, thread)),
    stopJob: forOperator((thread, pid) => stopJob(runner.store.locks, thread, pid)),

    latest: forOperator(async () => {
      const isAttended = ({ id, channel }: ThreadRow): boolean => !channel && !isThreadOfSchedule(id);
      const rows = await runner.store.threads.list("");
      return rows.find((row) => row.workspace === access.workspace && row.title && isAttended(row))?.id;
    }),

    modelUse: forOperator(async (thread) => {
      const { model, prices } = runner.resources;
      const contextWindow = await model.contextWindow();
      const { messages } = await runner.position(thread);
      return { model: model.name(), context: contextOf(messages), contextWindow, usage: usageOf(messages, prices) };
    }),

    async open(fields = {}) {
      access.require("person");
      return access.openThread(fields);
    },

    async listInfo() {
      access.require("person");
      return runner.store.threads.list(access.owner);
    },

    async list() {
      access.require("person");
      const [summaries, queued] = [await threads.list(), await runner.queuedThreads()];
      return summaries.map((summary) => (queued.has(summary.thread) ? { ...summary, status: "running" } : summary));
    },

    async get(thread) {
      await access.thread(thread);
      const details = await threads.get(thread);
      return (await runner.isBusy(thread)) ? { ...details, status: "running" } : details;
    },

    async undo(thread, options) {
      await requireIdle(access, thread);
      return threads.undo(thread, options);
    },

    async rewind(thread, checkpoint, options) {
      await requireIdle(access, thread);
      return threads.rewind(thread, checkpoint, options);
    },

    async fork(thread, checkpoint, options) {
      await access.thread(thread);
      // The folder may be anywhere on this computer.
      if (options?.workspace !== undefined) access.require("operator");
      return threads.fork(thread, checkpoint, options);
    },

    callDiff: forOwner((thread, call) => callDiff(runner.store, thread, call)),

    async review(thread) {
      const { workspace } = await access.thread(thread);
      const position = await runner.position(thread);
      const changes = await runner.store.snapshots.changedFiles(thread, await grantsOfTurn(runner, thread, position));
      return { turn: lastTurnId(position), workspace, changes };
    },

    async turnDiff(thread, { turn, path } = {}) {
      await access.thread(thread);
      const position = await runner.position(thread);
      requireLastTurn(turn, position, runner.say);
      const grants = await grantsOfTurn(runner, thread, position);
      return deletionsFirst(await runner.store.snapshots.changedLines(thread, grants, path));
    },
  };
}

/** For whatever changes a thread's past. A queued run was written for the thread as it is now, so it must go first. */
export async function requireIdle(access: Access, thread: string): Promise<void> {
  await access.thread(thread);
  if (await access.runner.isBusy(thread)) throw new ThreadBusyError(thread);
}
