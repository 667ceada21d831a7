import type { Say } from "../base/text.js";
import { pause, repeat } from "../platform/repeat.js";
import type { Queue } from "../runs/queue/queue.js";
import type { Runner } from "../runs/runner.js";
import { SCHEDULE_VIA } from "../store/runs.js";
import { type ScheduleRow, threadOfSchedule } from "../store/schedules.js";
import type { Store } from "../store/store.js";
import { describeTiming, localTime, nextTime, type Timing } from "../store/timing.js";
import { Access } from "./access.js";
import { queueFor } from "./caller-queue.js";
import { submitMessage } from "./runs.js";

export interface Schedule {
  id: string;
  task: string;
  when: string;
  /** ISO 8601. */
  next: string;
  /** Where its runs are, once it has fired. */
  thread: string;
}

/** One owner's or everyone's, the soonest first. */
export async function listSchedules({ store, say }: { store: Store; say: Say }, owner?: string): Promise<Schedule[]> {
  return (await store.schedules.list(owner)).map(({ id, task, timing, next_at }) => {
    const when = describeTiming(JSON.parse(timing), say);
    return { id, task, when, next: new Date(next_at).toISOString(), thread: threadOfSchedule(id) };
  });
}

const TICK_MS = 1000;
/** After a failure the next run waits this long at least, and twice as long after each further one, up to a day. */
const BACKOFF_MS = 5 * 60_000;
const LONGEST_BACKOFF_MS = 24 * 3_600_000;

/** Fires schedules until `signal` aborts. Of all the servers on one database, one does at a time. */
export function runScheduler(
  runner: Runner,
  queue: Queue,
  signal: AbortSignal,
  onError: (error: unknown) => void,
): Promise<void> {
  const { locks, schedules } = runner.store;
  async function tick(held: AbortSignal): Promise<void> {
    for (const schedule of await schedules.due(Date.now())) await fire(runner, queue, schedule).catch(onError);
    await pause(TICK_MS, held);
  }
  return repeat(signal, onError, () =>
    locks.holding(["schedules"], signal, (held) => repeat(held, onError, () => tick(held))),
  );
}

/** A schedule that cannot fire yet stays due, so however many times it has missed, it catches up once. */
async function fire(runner: Runner, queue: Queue, { id, task, next_at, ...schedule }: ScheduleRow): Promise<void> {
  const { runs, schedules, users } = runner.store;
  // A run may have added it while its user was being removed.
  if (await users.isRemoved(schedule.owner)) return void (await schedules.remove(id));
  const thread = threadOfSchedule(id);
  const timing: Timing = JSON.parse(schedule.timing);
  // Named after the time it was due, so that a crash before the schedule moves on cannot fire it twice.
  const run = `${thread}-${next_at}`;
  if (!(await runs.get(run))) {
    if (!(await mayFire(runner, thread))) return;
    const text = `[Scheduled task, running at ${localTime(Date.now(), timing)} (${timing.time_zone})]\n${task}`;
    await submitMessage(
      runner,
      queueFor(await Access.of(runner, { role: "user", name: schedule.owner }), queue),
      { ...schedule, id: thread, title: task },
      { text },
      { id: run, via: SCHEDULE_VIA },
    );
  }
  const next = nextTime(timing, Date.now(), next_at);
  await (next === undefined ? schedules.remove(id) : schedules.postpone(id, next));
}

/** Not while the last run is going or waits for a person, and not too soon after a failure. */
async function mayFire(runner: Runner, thread: string): Promise<boolean> {
  const { runs } = runner.store;
  if (await runner.isBusy(thread)) return false;
  const recent = await runs.list(thread, 10);
  const failures = [...recent, undefined].findIndex((run) => run?.status !== "error");
  const backoff = failures && Math.min(BACKOFF_MS * 2 ** (failures - 1), LONGEST_BACKOFF_MS);
  if (Date.now() < (recent[0]?.updated_at ?? 0) + backoff) return false;
  return (await runner.position(thread)).pending.length === 0;
}
