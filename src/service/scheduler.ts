// Starts schedules' runs, and follows each to its outcome.
import { HumanMessage } from "@langchain/core/messages";
import { UsageError } from "../base/errors.js";
import type { Config } from "../config/settings.js";
import { repliesOfTurn, titleOf } from "../graph/conversation.js";
import { pause, repeat } from "../platform/repeat.js";
import { describeRequests, notificationOf } from "../runs/notifications.js";
import { configFor, interruptOf } from "../runs/position.js";
import type { Queue } from "../runs/queue/queue.js";
import type { Runner } from "../runs/runner.js";
import { destinationsOf } from "../store/notifications.js";
import { SCHEDULE_VIA } from "../store/runs.js";
import {
  type Outcome,
  SCHEDULER_LOCK,
  type ScheduleRow,
  type ScheduleRunRow,
  threadOfSchedule,
} from "../store/schedules.js";
import { localTime, nextTime, type Timing } from "../store/timing.js";
import { Access } from "./access.js";
import { queueFor } from "./caller-queue.js";
import { submitMessage } from "./runs.js";

const TICK_MS = 1000;
/** After a failure the next run waits this long at least, and twice as long after each further one, up to a day. */
const BACKOFF_MS = 5 * 60_000;
const LONGEST_BACKOFF_MS = 24 * 3_600_000;

/** Fires schedules until `signal` aborts. Of all the servers on one database, one does at a time. */
export function runScheduler(
  runner: Runner,
  queue: Queue,
  config: Config,
  signal: AbortSignal,
  onError: (error: unknown) => void,
): Promise<void> {
  const { locks, schedules } = runner.store;
  async function tick(held: AbortSignal): Promise<void> {
    for (const run of await schedules.openRuns()) await follow(runner, run, config).catch(onError);
    for (const schedule of await schedules.due(Date.now())) await fire(runner, queue, config, schedule).catch(onError);
    await pause(TICK_MS, held);
  }
  return repeat(signal, onError, () =>
    locks.holding(SCHEDULER_LOCK, signal, (held) => repeat(held, onError, () => tick(held))),
  );
}

/**
 * Starts a run of a schedule that is due or was asked for, and returns its id. One that cannot fire yet stays due, so
 * however many times it has missed, it catches up once.
 */
export async function fire(
  runner: Runner,
  queue: Queue,
  config: Config,
  schedule: ScheduleRow,
): Promise<string | undefined> {
  const { runs, schedules, threads, users, notifications } = runner.store;
  const { id, owner, workspace, task, next_at, asked_at } = schedule;
  // A run may have added it while its user was being removed.
  if (await users.isRemoved(owner)) return void (await schedules.remove(id));
  const thread = threadOfSchedule(id);
  const timing: Timing = JSON.parse(schedule.timing);
  const isDue = !schedule.paused && next_at <= Date.now();
  // Named after the time it was due, so that a crash before the schedule moves on cannot fire it twice.
  const run = isDue ? `${thread}-${next_at}` : `${thread}-asked-${asked_at}`;
  if (!(await runs.get(run))) {
    if (!(await mayFire(runner, schedule))) return undefined;
    const row = await threads.touch({ id: thread, owner, workspace, title: titleOf([new HumanMessage(task)]) });
    if (row.owner !== owner) {
      await schedules.update(schedule, { paused: 1, asked_at: null });
      const english = `Schedule ${id} was paused, because its thread ${thread} is someone else's.`;
      throw new UsageError(runner.say(english, `定时任务 ${id} 已暂停，因为会话 ${thread} 属于别人。`));
    }
    await schedules.prepareThread(schedule, (await notifications.audienceOf(schedule, config)).chat);
    const [last] = await schedules.runs({ schedule: id, outcome: "done" }, 1);
    const since = last
      ? `The last finished run began at ${localTime(last.started_at, timing)}`
      : "No earlier run has finished";
    const text = `[Scheduled task, running at ${localTime(Date.now(), timing)} (${timing.time_zone}). ${since}.]\n${task}`;
    const own = queueFor(await Access.of(runner, { role: "user", name: owner }), queue);
    await submitMessage(runner, own, row, { text }, { id: run, via: SCHEDULE_VIA });
  }
  await schedules.fired(schedule, run, isDue ? nextTime(timing, Date.now(), next_at) : next_at);
  return run;
}

/** Not while the last run is going or waits for a person and, unless someone asked, not too soon after a failure. */
async function mayFire(runner: Runner, { id, asked_at }: ScheduleRow): Promise<boolean> {
  const { runs, schedules } = runner.store;
  const thread = threadOfSchedule(id);
  const [last] = await schedules.runs({ schedule: id }, 1);
  if ((last && isOpen(last)) || (await runner.isBusy(thread))) return false;
  const recent = await runs.list(thread, 10);
  const failures = [...recent, undefined].findIndex((run) => run?.status !== "error");
  const backoff = failures && Math.min(BACKOFF_MS * 2 ** (failures - 1), LONGEST_BACKOFF_MS);
  if (asked_at === null && Date.now() < (recent[0]?.updated_at ?? 0) + backoff) return false;
  return (await runner.position(thread)).pending.length === 0;
}

export function isOpen({ outcome }: Pick<ScheduleRunRow, "outcome">): boolean {
  return outcome === "running" || outcome === "waiting";
}

export interface RunState {
  outcome: Outcome;
  /** The answer, the error, or the requests that wait. */
  text: string;
  /** The interrupt that it waits at. */
  waits_at?: string;
}

/** How a schedule's latest run stands. It is read from the thread, as a request can be answered in any process. */
export async function stateOf(runner: Runner, thread: string): Promise<RunState> {
  const { threads, runs } = runner.store;
  const row = await threads.get(thread);
  if (!row) return { outcome: "cancelled", text: "" };
  // A run that a stopped server has left also counts, because it goes on at the next start.
  const isRunning = async (): Promise<boolean> =>
    (await runs.unfinished(thread)).length > 0 || runner.isRunning(thread);
  if (await isRunning()) return { outcome: "running", text: "" };
  const { pending, messages, resumeWith } = await runner.position(thread);
  const [last] = await runs.list(thread, 1);
  // An answer may have set it going while we read.
  if ((await isRunning()) || (await threads.get(thread))?.updatedAt !== row.updatedAt)
    return { outcome: "running", text: "" };
  if (pending[0]) return { outcome: "waiting", text: describeRequests(pending), waits_at: interruptOf(pending[0].id) };
  // The terminal queues no run, so the last one tells only if nothing has happened since.
  const status = last && last.updated_at >= row.updatedAt ? last.status : undefined;
  if (status === "error") return { outcome: "failed", text: last?.error ?? "" };
  if (status === "interrupted") return { outcome: "cancelled", text: "" };
  if (resumeWith !== undefined)
    return { outcome: "failed", text: runner.say("It stopped part way.", "运行中途停止了。") };
  return { outcome: "done", text: repliesOfTurn(messages).at(-1)?.text ?? "" };
}

/** Stores a run's outcome if it has changed and, in the same transaction, the notifications of that. */
export async function follow(runner: Runner, run: ScheduleRunRow, config: Config): Promise<void> {
  const { store, say } = runner;
  const { schedule, task, owner } = run;
  const thread = threadOfSchedule(schedule);
  // A request may wait for days, so its messages are loaded only when the thread has moved.
  const seen = `${(await store.db.saver.get(configFor(thread)))?.id} ${(await store.threads.get(thread))?.updatedAt}`;
  if (run.outcome === "waiting" && run.seen === seen) return;
  const { outcome, text, waits_at = run.waits_at } = await stateOf(runner, thread);
  if (outcome === "running" && run.outcome === "running") return;
  const isNews = outcome === "done" || outcome === "failed" || (outcome === "waiting" && waits_at !== run.waits_at);
  const notification = isNews && notificationOf({ event: outcome, text, thread, schedule, task }, say);
  const posts = notification ? store.notifications.posting(destinationsOf(owner, config), notification) : [];
  await store.schedules.record(run.run, { outcome, error: outcome === "failed" ? text : null, waits_at, seen }, posts);
}
