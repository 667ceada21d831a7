import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { ThreadBusyError, UsageError } from "../../config/errors.js";
import { EventRows } from "../../store/runs.js";
import { Feed, type FeedEvent } from "../queue/feed.js";
import type { Job } from "../queue/job.js";
import { type Queue, QueueFullError, resultOf, type SubmitOptions } from "../queue/queue.js";
import type { Runner } from "../runner.js";
import type { Bell } from "./bell.js";

const MOST_PER_THREAD = 500;
const POLL_MS = 50;
/** A worker that is gone cannot stop its run. The one that takes the run over will. */
const CANCEL_WAIT_MS = 30_000;

/** The queue of a server in a cluster. It runs nothing: workers do, and it relays their events. */
export class ClusterQueue implements Queue {
  private readonly watched = new Map<string, { feed: Feed; readers: number }>();
  private readonly rows: EventRows;
  private relaying?: Promise<void>;

  constructor(
    private readonly runner: Runner,
    private readonly bell: Bell,
  ) {
    this.rows = new EventRows(runner.store.db);
  }

  async submit(
    thread: string,
    job: Job,
    { whenBusy, id = randomUUID(), context }: SubmitOptions = {},
  ): Promise<string> {
    const { runs } = this.runner.store;
    if (Object.keys(context ?? {}).length > 0) {
      throw new UsageError("context: not supported in a cluster, where it would have to be stored for the worker.");
    }
    const ahead = (await runs.unfinished(thread)).length;
    if (whenBusy === "reject" && (ahead > 0 || (await this.runner.isRunning(thread))))
      throw new ThreadBusyError(thread);
    if (ahead >= MOST_PER_THREAD) throw new QueueFullError(`A thread holds ${MOST_PER_THREAD} waiting runs at most.`);
    await runs.add(id, thread, JSON.stringify(job));
    // The run is accepted now. If no worker hears this, their sweep finds it.
    await this.bell.ring([thread]).catch(() => {});
    return id;
  }

  async *events(run: string, last: number, signal: AbortSignal): AsyncIterable<FeedEvent> {
    const watch = this.watched.get(run) ?? { feed: new Feed(), readers: 0 };
    this.watched.set(run, watch);
    watch.readers++;
    this.relaying ??= this.relay();
    try {
      yield* watch.feed.after(last, signal);
    } finally {
      if (--watch.readers === 0 && this.watched.get(run) === watch) this.watched.delete(run);
    }
  }

  async cancel(runs: string[]): Promise<void> {
    await this.runner.store.runs.withdraw(runs);
    await Promise.all(runs.map((run) => resultOf(this, run, AbortSignal.timeout(CANCEL_WAIT_MS))));
  }

  /** Workers take up what a crash left. */
  async recover(): Promise<void> {}

  async close(): Promise<void> {
    for (const { feed } of this.watched.values()) feed.end();
    this.watched.clear();
    await Promise.all([this.relaying, this.bell.close()]);
  }

  /** One poll serves all readers, however many there are. */
  private async relay(): Promise<void> {
    while (this.watched.size > 0) {
      const feeds = new Map([...this.watched].map(([run, { feed }]) => [run, feed]));
      const lasts = new Map([...feeds].map(([run, feed]) => [run, feed.last]));
      // While PostgreSQL is away, readers wait.
      for (const [run, { events, ended }] of await this.rows.since(lasts).catch(() => [])) {
        for (const { event, data, id } of events) feeds.get(run)?.push(event, data, id);
        if (ended) feeds.get(run)?.end();
      }
      await sleep(POLL_MS);
    }
    this.relaying = undefined;
  }
}
