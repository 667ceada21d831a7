import { randomUUID } from "node:crypto";
import { ThreadBusyError } from "../../base/errors.js";
import { say } from "../../base/language.js";
import type { Runner } from "../runner.js";
import { EventLog, lastEvents, type RunEvent } from "./events.js";
import { execute, recordResult, type StoredRun, untilRoom } from "./execute.js";
import { type Queue, QueueFullError, type QueueOptions, type RunInput } from "./queue.js";

interface LiveRun {
  thread: string;
  log: EventLog;
  stop: AbortController;
  /** It never rejects. */
  ended: Promise<void>;
}

const MOST_RUNS = 2000;
/** Ended runs whose events can still be joined. */
const RECENT_RUNS = 16;
const WITHDRAWN_CHECK_MS = 250;

/** The queue of a single server, which runs what it accepts. */
export class LocalQueue implements Queue {
  private readonly live = new Map<string, LiveRun>();
  private readonly recent = new Map<string, EventLog>();
  private closing = false;
  private watching?: NodeJS.Timeout;

  constructor(private readonly runner: Runner) {}

  async submit(thread: string, input: RunInput, { rejectIfBusy, id: given, context }: QueueOptions): Promise<string> {
    const { runner } = this;
    if (given && (await runner.store.runs.get(given))) return given;
    // `this.of` also sees a run that was accepted a moment ago, and is not stored yet.
    if (rejectIfBusy && ((await runner.isBusy(thread)) || this.of(thread).length > 0)) {
      throw new ThreadBusyError(thread);
    }
    if (this.live.size >= MOST_RUNS || this.closing) {
      throw new QueueFullError(
        say(
          `The server takes ${MOST_RUNS} runs at a time. Try again shortly.`,
          `服务器最多同时处理 ${MOST_RUNS} 个任务，请稍后再试。`,
        ),
      );
    }
    const run: StoredRun = { id: given ?? randomUUID(), thread, job: JSON.stringify(input), status: "pending" };
    const stored = runner.store.runs.add(run.id, thread, run.job);
    // It is started before the write ends, so that two at once cannot both find the thread free.
    this.start(run, stored, context);
    await stored;
    return run.id;
  }

  async *events(run: string, last: number, signal: AbortSignal): AsyncIterable<RunEvent> {
    yield* (this.live.get(run)?.log ?? this.recent.get(run))?.after(last, signal) ?? [];
  }

  async cancel(runs: string[]): Promise<void> {
    const own = runs.flatMap((id) => this.live.get(id) ?? []);
    for (const { stop } of own) stop.abort();
    await Promise.all(own.map(({ ended }) => ended));
  }

  async recover(): Promise<void> {
    for (const run of await this.runner.store.runs.adopt()) {
      this.start(run);
      if (run.cancelled) this.live.get(run.id)?.stop.abort();
    }
  }

  async close(): Promise<void> {
    this.closing = true;
    await this.cancel([...this.live.keys()]);
  }

  /** Another process withdraws runs through the database, as `users remove` does. A failed check is made again. */
  private stopWithdrawn(): void {
    this.runner.store.runs.withdrawn().then(
      (runs) => this.cancel(runs),
      () => {},
    );
  }

  private of(thread: string): LiveRun[] {
    return [...this.live.values()].filter((run) => run.thread === thread);
  }

  private start(run: StoredRun, stored?: Promise<void>, context?: Record<string, unknown>): void {
    const [log, stop] = [new EventLog(), new AbortController()];
    const { signal } = stop;
    const ahead = Promise.allSettled([stored, ...this.of(run.thread).map(({ ended }) => ended)]);
    const finish = async (): Promise<void> => {
      await Promise.race([ahead, new Promise((resolve) => signal.addEventListener("abort", resolve))]);
      const result = await execute(this.runner, run, { signal, context, push: (...event) => log.push(...event) });
      // If this cannot be written, the next start finds nothing left to do.
      const record = (): Promise<void> => recordResult(this.runner, run, result);
      if (!this.closing || result.status !== "cancelled") await untilRoom(this.runner, signal, record).catch(() => {});
      this.live.delete(run.id);
      if (this.live.size === 0) clearInterval(this.watching);
      this.recent.set(run.id, log);
      for (const old of [...this.recent.keys()].slice(0, -RECENT_RUNS)) this.recent.delete(old);
      for (const event of lastEvents(result)) log.push(...event);
      log.end();
    };
    if (this.live.size === 0) this.watching = setInterval(() => this.stopWithdrawn(), WITHDRAWN_CHECK_MS).unref();
    this.live.set(run.id, { thread: run.thread, log, stop, ended: finish() });
  }
}
