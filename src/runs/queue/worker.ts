import type { PostgresSettings } from "../../config/cluster.js";
import { pause, repeat } from "../../platform/repeat.js";
import { EventRows, type RunRow, type StoredEvent } from "../../store/runs.js";
import type { Runner } from "../runner.js";
import { onDispatch, openDispatcher } from "./cluster.js";
import { lastEvents } from "./events.js";
import { execute, recordResult } from "./execute.js";

const FLUSH_MS = 150;

export interface WorkerOptions {
  concurrency: number;
  onError(error: unknown): void;
}

export interface Worker {
  /** Takes no more runs, and resolves when those in progress have ended. */
  drain(): Promise<void>;
  /** Cuts the runs in progress short. Another worker takes them over. */
  abandon(): void;
}

/** Runs stored runs, `concurrency` threads at a time, and each thread's in order. */
export async function startWorker(
  runner: Runner,
  postgres: PostgresSettings,
  { concurrency, onError }: WorkerOptions,
): Promise<Worker> {
  const { runs, locks, db } = runner.store;
  const events = new EventRows(db);
  const dispatcher = await openDispatcher(postgres);
  const active = new Set<AbortController>();

  /** One run for each notification, so that a busy thread does not keep the others waiting. */
  async function runNext(thread: string): Promise<void> {
    const abandoned = new AbortController();
    active.add(abandoned);
    try {
      const more = await locks.holding(["drain", thread], abandoned.signal, async (signal) => {
        const [run, next] = await runs.unfinished(thread);
        if (run) await executeAndRelay(runner, events, run, signal);
        return next !== undefined || signal.aborted;
      });
      if (more) await dispatcher.notify([thread]);
    } finally {
      active.delete(abandoned);
    }
  }

  const listener = onDispatch(postgres, concurrency, runNext, onError);
  const stop = new AbortController();
  const sweep = async (): Promise<void> => {
    await dispatcher.notify(await runs.threadsWithWork());
    await events.prune();
    await pause(postgres.leaseMs, stop.signal);
  };
  // One worker sweeps at a time. The sweep finds the runs whose notification was never stored.
  const sweeping = repeat(stop.signal, onError, () =>
    locks.holding(["sweep"], stop.signal, async (signal) => {
      while (!signal.aborted) await sweep();
    }),
  );

  return {
    async drain() {
      stop.abort();
      await Promise.all([listener.close(), sweeping]);
      await dispatcher.close();
    },
    abandon() {
      for (const abandoned of active) abandoned.abort();
    },
  };
}

/** Executes a run, while its events go out through the database and a cancel comes in. */
async function executeAndRelay(runner: Runner, rows: EventRows, run: RunRow, abandoned: AbortSignal): Promise<void> {
  const { db, runs } = runner.store;
  let next = run.status === "running" ? await rows.restart(run.id) : 0;
  const batch: StoredEvent[] = [];
  const push = (event: string, data: string): void => void batch.push({ id: next++, event, data });
  const [cancel, done] = [new AbortController(), new AbortController()];
  if (run.cancelled) cancel.abort();

  async function exchange(): Promise<void> {
    await pause(FLUSH_MS, done.signal);
    if (done.signal.aborted) return;
    await db.atomically(rows.adding(run.id, batch.splice(0)));
    if ((await runs.get(run.id))?.cancelled) cancel.abort();
  }
  const exchanging = repeat(done.signal, () => {}, exchange);
  const result = await execute(runner, run, { signal: AbortSignal.any([abandoned, cancel.signal]), push });
  done.abort();
  await exchanging;
  if (abandoned.aborted && result.status === "cancelled") return;
  for (const event of lastEvents(result)) push(...event);
  await recordResult(runner, run, result, rows.adding(run.id, batch));
}
