import { setTimeout as sleep } from "node:timers/promises";
import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import type { BaseCheckpointSaver } from "@langchain/langgraph";
import type { ApprovalMode } from "../approval/modes.js";
import type { Rulebook } from "../approval/rulebook.js";
import type { RuleCheck } from "../approval/unknown-tools.js";
import { explainDisk } from "../base/disk-errors.js";
import { ThreadBusyError, UsageError } from "../base/errors.js";
import type { Say } from "../base/text.js";
import type { AgentEvent } from "../graph/events.js";
import type { AgentGraph } from "../graph/graph.js";
import { closeCalls, settleWithin, stoppedPartWay } from "../graph/recovery.js";
import { waitingNotice } from "../graph/snapshots.js";
import type { StructuredAnswers } from "../hooks/structured.js";
import type { Model } from "../model/types.js";
import { unreadInput } from "../store/langgraph-internals.js";
import type { Release } from "../store/locks.js";
import type { Store } from "../store/store.js";
import type { ThreadRow } from "../store/threads.js";
import type { Jobs } from "../tools/shell/jobs.js";
import { configFor, hasNextStep, type Position, positionOf, statusAt } from "./position.js";
import type { PendingRequest, ResumeOptions } from "./types.js";
import type { Prices } from "./usage.js";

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

interface SettleOptions extends Pick<ResumeOptions, "onEvent"> {
  /** Whether these results are worth a checkpoint. The ledger is brought up to date either way. */
  keep?(results: BaseMessage[]): boolean;
}

/** Lets one run work on a thread at a time, across processes, and cancels it. */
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
