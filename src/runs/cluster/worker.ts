import type { PostgresSettings } from "../../config/cluster.js";
import type { RunRow } from "../../store/runs.js";
import { EventRows, type StoredEvent } from "../../store/runs.js";
import { conclude, lastEvents, type Workbench, work } from "../queue/work.js";
import { pause, repeat } from "../repeat.js";
import { answerBell, openBell } from "./bell.js";

const FLUSH_MS = 150;

export interface Worker {
  /** Takes no more runs, and resolves when those in hand have ended. */
  drain(): Promise<void>;
  /** Cuts the runs in hand short. Another worker takes them up. */
  abandon(): void;
}

/** Runs stored runs, `concurrency` threads at a time, and each thread's in order. */
export async function startWorker(
  bench: Workbench,
  postgres: PostgresSettings,
  { concurrency, onError }: { concurrency: number; onError(error: unknown): void },
): Promise<Worker> {
  const { runs, locks, db } = bench.runner.store;
  const events = new EventRows(db);
  const bell = await openBell(postgres);
  const inHand = new Set<AbortController>();

  /** One run for each ring, so that a busy thread does not keep the others waiting. */
  async function look(thread: string): Promise<void> {
    const leave = new AbortController();
    inHand.add(leave);
    try {
      const more = await locks.holding(["drain", thread], leave.signal, async (signal) => {
        const [run, next] = await runs.unfinished(thread);
        if (run) await relayed(bench, events, run, signal);
        return next !== undefined || signal.aborted;
      });
      if (more) await bell.ring([thread]);
    } finally {
      inHand.delete(leave);
    }
  }

  const listener = answerBell(postgres, concurrency, look, onError);
  const stop = new AbortController();
  const sweep = async (): Promise<void> => {
    await bell.ring(await runs.threadsWithWork());
    await events.prune();
    await pause(postgres.leaseMs, stop.signal);
  };
  // One worker sweeps at a time. Rings are delivered at least once only if they were stored at all.
  const sweeping = repeat(stop.signal, onError, () =>
    locks.holding(["sweep"], stop.signal, async (signal) => {
      while (!signal.aborted) await sweep();
    }),
  );

  return {
    async drain() {
      stop.abort();
      await Promise.all([listener.close(), sweeping]);
      await bell.close();
    },
    abandon() {
      for (const leave of inHand) leave.abort();
    },
  };
}

/** Does a run's work, while its events go out through the database and a cancel comes in. */
async function relayed(bench: Workbench, rows: EventRows, run: RunRow, leave: AbortSignal): Promise<void> {
  const { db, runs } = bench.runner.store;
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
  const result = await work(bench, run, { signal: AbortSignal.any([leave, cancel.signal]), push });
  done.abort();
  await exchanging;
  if (leave.aborted && result.status === "cancelled") return;
  for (const event of lastEvents(result)) push(...event);
  await conclude(bench.runner, run, result, rows.adding(run.id, batch));
}
