import { addAbortListener } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import type { BaseCheckpointSaver, StreamMode } from "@langchain/langgraph";
import type { ApprovalMode } from "../approval/modes.js";
import type { Rulebook } from "../approval/rulebook.js";
import type { RuleCheck } from "../approval/unknown-tools.js";
import { explainDisk } from "../base/disk-errors.js";
import { isFullDisk, ThreadBusyError, UsageError } from "../base/errors.js";
import type { Say } from "../base/text.js";
import { repliesOfTurn } from "../graph/conversation.js";
import type { AgentEvent } from "../graph/events.js";
import type { AgentGraph } from "../graph/graph.js";
import { closeCalls, settleWithin, stoppedPartWay } from "../graph/recovery.js";
import { waitingNotice } from "../graph/snapshots.js";
import { ORIGIN, originOf, STEERABLE } from "../graph/step.js";
import { turnOf } from "../hooks/charges.js";
import type { StructuredAnswers } from "../hooks/structured.js";
import type { Model } from "../model/types.js";
import { unreadInput } from "../store/langgraph-internals.js";
import type { Release } from "../store/locks.js";
import type { Store } from "../store/store.js";
import type { ThreadRow } from "../store/threads.js";
import type { Jobs } from "../tools/shell/jobs.js";
import { failureOf } from "./failure.js";
import { configFor, hasNextStep, type Position, positionOf, statusAt } from "./position.js";
import { callDiff, grantsOfTurn } from "./review.js";
import { closeShownRequests } from "./shown-requests.js";
import type { PendingRequest, ResumeOptions, RunResult } from "./types.js";
import { type Prices, usageOf } from "./usage.js";

type Input = Parameters<AgentGraph["stream"]>[0];

const LONGEST_SKEW_MS = 30_000;

/** What an agent's runs need besides its graph. A workflow uses its first member's. */
export interface Resources {
  store: Store;
  jobs: Jobs;
  rulebook: Rulebook;
  checkRules: RuleCheck;
  approval: ApprovalMode;
  saver: BaseCheckpointSaver;
  /** Where new threads work. */
  workspace: string;
  say: Say;
  prices: Prices;
  model: Pick<Model, "name" | "contextWindow">;
  /** Only an agent with `responseFormat` has it. */
  parseAnswer?: StructuredAnswers["parse"];
  /** In the text format of Prometheus. */
  metrics?(): Promise<string>;
  /** Lets the process exit although the agent stays open: stops its idle browser and servers, and sends its traces. */
  releaseIdle(): Promise<unknown>;
  /** Ends what the agent's features keep alive for a thread, such as background jobs and browser tabs. */
  releaseThread(thread: string): Promise<unknown>;
}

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

interface SettleOptions extends Pick<ResumeOptions, "onEvent"> {
  /** Whether these results are worth a checkpoint. The ledger is brought up to date either way. */
  keep?(results: BaseMessage[]): boolean;
}

/** Runs the graph: one run on a thread at a time, across processes, and each can be cancelled. */
export class Runner {
  private readonly active = new Map<string, { cancel: AbortController; ended: Promise<unknown> }>();

  readonly store: Store;
  readonly saver: BaseCheckpointSaver;
  readonly say: Say;

  constructor(
    public graph: AgentGraph,
    readonly resources: Resources,
  ) {
    this.store = resources.store;
    this.saver = resources.saver;
    this.say = resources.say;
  }

  get isWorkflow(): boolean {
    return !("tools" in this.graph.nodes && "approval" in this.graph.nodes);
  }

  /**
   * Runs the graph of another agent on the same home from now on. Runs in progress keep theirs, and this resolves when
   * they have ended.
   */
  async switchTo({ graph, resources: { approval, checkRules, prices, model, releaseThread } }: Runner): Promise<void> {
    const releaseEarlier = this.resources.releaseThread;
    const releaseBoth = (thread: string): Promise<unknown> =>
      Promise.all([releaseEarlier(thread), releaseThread(thread)]);
    this.graph = graph;
    Object.assign(this.resources, { approval, checkRules, prices, model, releaseThread: releaseBoth });
    await Promise.allSettled([...this.active.values()].map(({ ended }) => ended));
  }

  /** Gives `work` the thread to itself, and a signal that `cancel` aborts. */
  async exclusively<T>(thread: string, work: (cancelled: AbortSignal) => Promise<T>): Promise<T> {
    if (this.active.has(thread)) throw new ThreadBusyError(thread);
    const cancel = new AbortController();
    const ended = this.store.db.presence
      .within((lost) => this.locked(thread, () => work(AbortSignal.any([cancel.signal, lost]))))
      .finally(() => this.active.delete(thread));
    this.active.set(thread, { cancel, ended });
    return ended;
  }

  async cancel(thread: string): Promise<void> {
    const run = this.active.get(thread);
    run?.cancel.abort();
    await Promise.allSettled([run?.ended]);
  }

  async cancelAll(): Promise<void> {
    await Promise.all([...this.active.keys()].map((thread) => this.cancel(thread)));
  }

  isRunningHere(thread: string): boolean {
    return this.active.has(thread);
  }

  /** Whether any process is working on the thread at this moment. */
  isRunning(thread: string): Promise<boolean> {
    return this.store.locks.isLocked(["run", thread]);
  }

  /** Whether the thread is running, or has a queued run that is about to. */
  async isBusy(thread: string): Promise<boolean> {
    return (await this.queuedThreads(thread)).size > 0 || this.isRunning(thread);
  }

  /**
   * The threads with unfinished runs: all, or only the one named. The runs of a single server that has stopped do not
   * count, or their threads would be stuck until it starts again. In a cluster, any worker can take them.
   */
  async queuedThreads(only?: string): Promise<Set<string>> {
    const { db, runs } = this.store;
    const queued = new Set<string>();
    for (const { thread, process } of await runs.unfinished(only)) {
      if (!queued.has(thread) && (db.engine === "postgres" || (await db.presence.isAlive(process)))) queued.add(thread);
    }
    return queued;
  }

  /** The threads whose graph is running at this moment, in any process. */
  drivenThreads(): Promise<string[]> {
    return this.store.locks.holders(["steering"]);
  }

  async rowOf(thread: string): Promise<ThreadRow> {
    const row = await this.store.threads.get(thread);
    if (!row) throw new UsageError(this.say(`There is no thread ${thread}.`, `没有 ${thread} 这个会话。`));
    return row;
  }

  notify({ onEvent }: Pick<ResumeOptions, "onEvent">, text: string): void {
    onEvent?.({ type: "notice", text, agent: this.graph.getName() });
  }

  /** For a lock that may have to be waited for. */
  onWait(options: Pick<ResumeOptions, "onEvent">): (holder: string) => void {
    return (holder) => this.notify(options, waitingNotice(holder, this.say));
  }

  position(thread: string): Promise<Position> {
    return positionOf(this.graph, this.store, thread);
  }

  /** What the thread's newest checkpoint tells, if it has one. Messages are read only where a turn is unfinished. */
  async storedStatus(thread: string): Promise<ReturnType<typeof statusAt> | undefined> {
    const unfinished = await hasNextStep(this.saver === this.store.saver ? this.store.db.saver : this.saver, thread);
    if (unfinished === undefined) return undefined;
    return unfinished ? statusAt(await this.position(thread)) : "idle";
  }

  /**
   * Runs the graph until it ends, waits, fails or is cancelled. With no input it only reports where the thread is. If
   * the turn was steered too late for its last step, it goes on.
   */
  async drive(
    thread: string,
    input: Input | undefined,
    cancelled: AbortSignal,
    options: DriveOptions,
  ): Promise<RunResult> {
    const { locks, steering, threads } = this.store;
    await threads.setStatus(thread, "running");
    const release = await locks.lock([["steering", thread]], thread);
    const [result, stored] = await this.driveOnce(thread, input, cancelled, options).finally(release);
    // A full disk must not cost the run its result.
    await threads.announce(thread).catch(() => {});
    const unread = await steering.unread(thread, stored);
    if (unread.length === 0 || result.status === "failed" || result.status === "cancelled") return result;
    await this.settle(thread, options);
    await closeShownRequests(this, thread, "message");
    for (const { id = "", text } of unread) {
      const event = { type: "steering", id, text, agent: this.graph.getName() } as const;
      options.onEvent?.(event);
      options.onChunk?.([], "custom", event);
    }
    return this.drive(thread, { messages: unread }, cancelled, { ...options, checkpoint: undefined });
  }

  private async driveOnce(
    thread: string,
    input: Input | undefined,
    cancelled: AbortSignal,
    {
      context,
      signal: given,
      onEvent,
      via,
      user,
      checkpoint,
      modes = [],
      subgraphs,
      recursionLimit,
      onChunk,
      retriesFullDisk,
    }: DriveOptions,
  ): Promise<[RunResult, BaseMessage[]]> {
    // LangGraph leaves its listeners on, and Node never frees a signal from `AbortSignal.any` that has one.
    const stop = new AbortController();
    const { signal } = stop;
    const outer = AbortSignal.any([cancelled, ...(given ? [given] : [])]);
    const following = addAbortListener(outer, () => stop.abort(outer.reason));
    let ending: Partial<RunResult> | undefined;
    try {
      if (input !== undefined) {
        await this.store.snapshots.accept(thread);
        const events = await this.graph.stream(input, {
          configurable: {
            thread_id: thread,
            [ORIGIN]: () => originOf({ via, user }),
            // A workflow's members each have a conversation of their own, so it reads a message only when it has ended.
            [STEERABLE]: !this.isWorkflow,
            ...(checkpoint && { checkpoint_id: checkpoint }),
          },
          streamMode: [...new Set<StreamMode>(["custom", ...modes])],
          subgraphs,
          ...(recursionLimit && { recursionLimit }),
          context,
          signal,
        });
        const edits = new Set<string>();
        for await (const streamed of events as AsyncIterable<unknown[]>) {
          const [namespace, mode, chunk] = (subgraphs ? streamed : [[], ...streamed]) as [string[], string, unknown];
          if (mode === "custom" && onEvent) await this.report(thread, chunk as AgentEvent, edits, onEvent);
          onChunk?.(namespace, mode, chunk);
        }
      }
    } catch (error) {
      ending = signal.aborted ? { status: "cancelled", answer: "" } : failureOf(explainDisk(error, this.store.home));
      stop.abort();
      // LangGraph leaves an aborted node running. The thread is free only when its call has stopped.
      await this.store.locks.untilFree(["call", thread]);
      if (retriesFullDisk && ending.status === "failed" && isFullDisk(error)) throw error;
    } finally {
      following[Symbol.dispose]();
    }
    const position = await this.position(thread);
    const { messages, pending } = position;
    const replies = repliesOfTurn(messages);
    const status = pending.length > 0 ? "waiting" : "done";
    const usage = usageOf(turnOf(messages), this.resources.prices);
    if (!ending && status === "done") ending = await this.structuredOf(replies.at(-1));
    // A run that stopped before its message was read must not claim the changes of the turn before.
    const sent = (input as { messages?: BaseMessage[] } | null)?.messages?.at(-1)?.id;
    const isUnread = ending && sent && !messages.some(({ id }) => id === sent);
    const changes = isUnread
      ? []
      : await this.store.snapshots.changedFiles(thread, await grantsOfTurn(this, thread, position));
    return [{ thread, status, answer: replies.at(-1)?.text ?? "", pending, usage, changes, ...ending }, messages];
  }

  /**
   * Closes the calls that a crash, a cancel or an unanswered request left open, in a checkpoint of their own, so that
   * what they did belongs to their turn and not to the next. Returns any input that a crash kept out of the state.
   */
  async settle(thread: string, { onEvent, keep = () => true }: SettleOptions): Promise<BaseMessage[]> {
    const checkpoint = await this.saver.get(configFor(thread));
    const values: { messages?: BaseMessage[] } | undefined = checkpoint?.channel_values;
    const emit = (event: object): void => onEvent?.({ agent: this.graph.getName(), ...event } as AgentEvent);
    const recovering = { store: this.store, say: this.say, emit };
    const messages: BaseMessage[] = await closeCalls(recovering, thread, values?.messages ?? []);
    let node = "tools";
    if (this.isWorkflow) {
      // In a workflow, what is left open is a step.
      for (const task of (await this.graph.getState(configFor(thread))).tasks) {
        const made = await settleWithin(recovering, thread, task.id);
        const response_metadata = { grants: made.map(({ key }) => key) };
        if (made.length > 0) messages.push(new AIMessage({ content: stoppedPartWay(made), response_metadata }));
        node = task.name;
      }
    }
    if (messages.length > 0 && keep(messages))
      await this.graph.updateState(configFor(thread), { messages, requests: [] }, node);
    return [unreadInput<typeof values>(checkpoint)?.messages ?? []].flat();
  }

  /** A copied checkpoint has no interrupt yet. Where `approval` is next, running it only asks. */
  async reopenRequests(thread: string): Promise<PendingRequest[]> {
    const { next } = await this.graph.getState(configFor(thread));
    if (next.join() === "approval") await this.graph.invoke(null, configFor(thread));
    return (await this.position(thread)).pending;
  }

  /** A limit or a hook may have ended the turn with words of its own, which a caller must not take for success. */
  private async structuredOf(reply: AIMessage | undefined): Promise<Partial<RunResult> | undefined> {
    const parsed = reply && (await this.resources.parseAnswer?.(reply.text));
    if (!parsed) return undefined;
    if ("value" in parsed) return { structured: parsed.value };
    const what = this.say(
      "The turn ended with no answer that fits responseFormat.",
      "本轮结束时没有得到符合 responseFormat 的回答。",
    );
    const message = `${what}\n${reply.text}`;
    return { status: "failed", answer: message, error: { code: "structured_output", message } };
  }

  /** Passes an event on, and follows an edit's result with its diff. `edits` holds the ids of those under way. */
  private async report(
    thread: string,
    event: AgentEvent,
    edits: Set<string>,
    onEvent: (event: AgentEvent) => void,
  ): Promise<void> {
    onEvent(event);
    if (event.type === "call" && event.showsDiff) edits.add(event.callId);
    if (event.type !== "result" || !edits.delete(event.callId) || !event.ok) return;
    const { agent, callId } = event;
    onEvent({ type: "diff", agent, callId, files: await callDiff(this.store, thread, callId) });
  }

  private async locked<T>(thread: string, work: () => Promise<T>): Promise<T> {
    let release: Release | undefined;
    try {
      release = await this.store.locks.tryLock(["run", thread]);
      if (!release) throw new ThreadBusyError(thread);
      const before = await this.store.db.saver.get(configFor(thread));
      await this.waitForClock(thread, before?.ts);
      await this.store.threads.setStatus(thread, "running");
      // A status that cannot be recorded stays `running`, and readers then work it out themselves.
      return await work().finally(() => this.recordStatus(thread, before?.id).catch(() => {}));
    } catch (error) {
      throw explainDisk(error, this.store.home);
    } finally {
      await release?.();
    }
  }

  /** A preview takes the thread too, and must announce nothing, or a page that shows one would never come to rest. */
  private async recordStatus(thread: string, checkpointBefore?: string): Promise<void> {
    const { threads, db } = this.store;
    await threads.setStatus(thread, (await this.storedStatus(thread)) ?? null);
    if ((await db.saver.get(configFor(thread)))?.id !== checkpointBefore) await threads.announce(thread);
  }

  /** Checkpoints are ordered by time, so waits until our clock has passed the newest, which another computer may have written. */
  private async waitForClock(thread: string, ts = ""): Promise<void> {
    const ahead = Date.parse(ts) - Date.now();
    if (ahead > LONGEST_SKEW_MS) {
      throw new UsageError(
        this.say(
          `Thread ${thread} was last written at ${ts}, which is in this computer's future. Set the clock right, or fork the thread.`,
          `会话 ${thread} 最后写入于 ${ts}，晚于本机当前时间。请校准时钟，或分叉这个会话。`,
        ),
      );
    }
    if (ahead >= 0) await sleep(ahead + 1);
  }
}
