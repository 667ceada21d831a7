// In a cluster, the table of runs says what the work is, and in what order. BullMQ only tells workers, at least once,
// which thread has some.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Queue as BullQueue, Worker as BullWorker, createPostgresBackend, type PostgresPoolConfig } from "bullmq";
import { ThreadBusyError, UsageError } from "../../base/errors.js";
import { say } from "../../base/language.js";
import type { PostgresSettings } from "../../config/cluster.js";
import { EventRows } from "../../store/runs.js";
import type { Runner } from "../runner.js";
import { EventLog, type RunEvent, resultIn } from "./events.js";
import { type Queue, QueueFullError, type QueueOptions, type RunInput } from "./queue.js";

const QUEUE_NAME = "threads";
const MOST_PER_THREAD = 500;
const POLL_MS = 50;
/** A worker that is gone cannot stop its run. The one that takes the run over will. */
const CANCEL_WAIT_MS = 30_000;

/** The queue of a server in a cluster. It runs nothing: workers do, and it relays their events. */
export class ClusterQueue implements Queue {
  private readonly watched = new Map<string, { log: EventLog; readers: number }>();
  private readonly rows: EventRows;
  private relaying?: Promise<void>;

  constructor(
    private readonly runner: Runner,
    private readonly dispatcher: Dispatcher,
  ) {
    this.rows = new EventRows(runner.store.db);
  }

  async submit(
    thread: string,
    input: RunInput,
    { rejectIfBusy, id = randomUUID(), context }: QueueOptions,
  ): Promise<string> {
    const { runs } = this.runner.store;
    if (Object.keys(context ?? {}).length > 0) {
      throw new UsageError("context: not supported in a cluster, where it would have to be stored for the worker.");
    }
    if (rejectIfBusy && (await this.runner.isBusy(thread))) throw new ThreadBusyError(thread);
    const ahead = (await runs.unfinished(thread)).length;
    if (ahead >= MOST_PER_THREAD)
      throw new QueueFullError(
        say(`A thread holds ${MOST_PER_THREAD} waiting runs at most.`, `一个会话最多排队 ${MOST_PER_THREAD} 个任务。`),
      );
    await runs.add(id, thread, JSON.stringify(input));
    // The run is accepted now. If no worker hears this, their sweep finds it.
    await this.dispatcher.notify([thread]).catch(() => {});
    return id;
  }

  async *events(run: string, last: number, signal: AbortSignal): AsyncIterable<RunEvent> {
    const watch = this.watched.get(run) ?? { log: new EventLog(), readers: 0 };
    this.watched.set(run, watch);
    watch.readers++;
    this.relaying ??= this.relay();
    try {
      yield* watch.log.after(last, signal);
    } finally {
      if (--watch.readers === 0 && this.watched.get(run) === watch) this.watched.delete(run);
    }
  }

  async cancel(runs: string[]): Promise<void> {
    await this.runner.store.runs.withdraw(runs);
    await Promise.all(runs.map((run) => resultIn(this.events(run, -1, AbortSignal.timeout(CANCEL_WAIT_MS)))));
  }

  /** In a cluster, the workers do this. */
  async recover(): Promise<void> {}

  async close(): Promise<void> {
    for (const { log } of this.watched.values()) log.end();
    this.watched.clear();
    await Promise.all([this.relaying, this.dispatcher.close()]);
  }

  /** One poll serves all readers, however many there are. */
  private async relay(): Promise<void> {
    while (this.watched.size > 0) {
      const logs = new Map([...this.watched].map(([run, { log }]) => [run, log]));
      const lasts = new Map([...logs].map(([run, log]) => [run, log.last]));
      // While PostgreSQL is away, readers wait.
      for (const [run, { events, ended }] of await this.rows.since(lasts).catch(() => [])) {
        for (const { event, data, id } of events) logs.get(run)?.push(event, data, id);
        if (ended) logs.get(run)?.end();
      }
      await sleep(POLL_MS);
    }
    this.relaying = undefined;
  }
}

export interface Dispatcher {
  /** Tells some worker that these threads have work. While one is on a thread, at most one more notification waits. */
  notify(threads: string[]): Promise<void>;
  close(): Promise<void>;
}

export async function openDispatcher(settings: PostgresSettings): Promise<Dispatcher> {
  const queue = new BullQueue(QUEUE_NAME, { connection: connectionOf(settings, 1) }, createPostgresBackend);
  // A notification that is lost while PostgreSQL is away is made up for by the workers' sweep.
  queue.on("error", () => {});
  await queue.waitUntilReady();
  return {
    async notify(threads) {
      for (const thread of threads) {
        const deduplication = { id: Buffer.from(thread).toString("base64url"), keepLastIfActive: true };
        await queue.add("drain", { thread }, { deduplication, removeOnComplete: true, removeOnFail: true });
      }
    },
    close: () => queue.close(),
  };
}

/** Calls `handle` for each notification, `concurrency` at a time. Closing waits for those that are being handled. */
export function onDispatch(
  settings: PostgresSettings,
  concurrency: number,
  handle: (thread: string) => Promise<void>,
  onError: (error: Error) => void,
): { close(): Promise<void> } {
  const timing = { lockDuration: settings.leaseMs, stalledInterval: settings.leaseMs / 2, runRetryDelay: 1000 };
  const options = { connection: connectionOf(settings, 2), concurrency, ...timing };
  const worker = new BullWorker(QUEUE_NAME, ({ data }) => handle(data.thread), options, createPostgresBackend);
  worker.on("error", onError).on("failed", (_job, error) => onError(error));
  return worker;
}

function connectionOf({ url }: PostgresSettings, max: number): PostgresPoolConfig {
  return { connectionString: url, schema: "clawgraph_queue", migrate: true, max };
}
