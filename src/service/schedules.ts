import { z } from "zod";
import { UsageError } from "../base/errors.js";
import { absolutePath, existingFolder, isInside } from "../base/files.js";
import { type Config, loadSettings } from "../config/settings.js";
import { resultIn } from "../runs/queue/events.js";
import { LocalQueue } from "../runs/queue/local.js";
import {
  type Outcome,
  SCHEDULER_LOCK,
  type ScheduleRow,
  type ScheduleRunRow,
  threadOfSchedule,
} from "../store/schedules.js";
import { describeTiming, type Timing } from "../store/timing.js";
import { changedColumns, changesSchema, placesOf, type ScheduleChanges } from "../tools/schedules/fields.js";
import { type Access, ConflictError, NotFoundError } from "./access.js";
import { fire, follow, isOpen, type RunState, stateOf } from "./scheduler.js";

export interface Schedule {
  id: string;
  task: string;
  /** Its timing, in words. */
  when: string;
  timing: Timing;
  /** ISO 8601. */
  next: string;
  paused: boolean;
  /** Where its runs are, once it has fired. */
  thread: string;
  workspace: string;
  /** More folders that count as its workspace. */
  folders: string[];
  /** Its own allow rules. */
  rules: string[];
  /** Where its results go: a chat app, `desktop` or `webhook`. If it is empty, nobody hears of them. */
  notifies: string[];
  last?: ScheduleRun;
}

export interface ScheduleRun {
  schedule: string;
  task: string;
  thread: string;
  /** ISO 8601. */
  started: string;
  outcome: Outcome;
  error?: string;
}

export interface ScheduleService {
  /** The soonest first, and paused ones last. */
  list(): Promise<Schedule[]>;
  /** The newest first: one schedule's, or all of the caller's. Those of a schedule that is gone stay a while. */
  runs(id?: string): Promise<ScheduleRun[]>;
  /** Only the operator can give a schedule a folder that it does not have. */
  edit(id: string, changes: ScheduleChanges): Promise<Schedule>;
  /** Has a server run it once more, now. A run that is going or waiting makes this a `ConflictError`. */
  runNow(id: string): Promise<void>;
  /** Runs it in this process, for when no server does. It is the operator's. */
  runHere(id: string, signal: AbortSignal): Promise<RunState>;
  remove(id: string): Promise<void>;
  /** Whether a server is firing schedules. */
  isServed(): Promise<boolean>;
  /** Sends a text to the caller's direct chat in an app, by way of a server. False if there is no such chat. */
  testChat(channel: string, text: string): Promise<boolean>;
}

export function scheduleService(access: Access): ScheduleService {
  access.require("person");
  const { runner, owner } = access;
  const { store, say } = runner;
  const { schedules, notifications, locks } = store;
  const configNow = async (): Promise<Config> => (await loadSettings(store.home)).config;
  const notFound = (id: string): Error =>
    new NotFoundError(say(`There is no schedule ${id}.`, `没有 ${id} 这个定时任务。`));

  function stillOpen(id: string): Error {
    const thread = threadOfSchedule(id);
    const english = `Its last run is still going, or waits for approval. See thread ${thread}.`;
    return new ConflictError(say(english, `上一次运行尚未结束，或正在等待批准。请查看会话 ${thread}。`));
  }

  async function find(id: string): Promise<ScheduleRow> {
    return (await schedules.get(id, owner)) ?? Promise.reject(notFound(id));
  }

  async function toRun(row: ScheduleRunRow): Promise<ScheduleRun> {
    const { schedule, task } = row;
    const thread = threadOfSchedule(schedule);
    // The row is behind while no server follows it.
    const { outcome, text } = isOpen(row) ? await stateOf(runner, thread) : { ...row, text: row.error ?? "" };
    const started = new Date(row.started_at).toISOString();
    return { schedule, task, thread, started, outcome, ...(outcome === "failed" && { error: text }) };
  }

  async function toSchedule(row: ScheduleRow, config: Config): Promise<Schedule> {
    const { id, task, workspace } = row;
    const timing: Timing = JSON.parse(row.timing);
    const [last] = await schedules.runs({ schedule: id }, 1);
    return {
      id,
      task,
      when: describeTiming(timing, say),
      timing,
      next: new Date(row.next_at).toISOString(),
      paused: row.paused === 1,
      thread: threadOfSchedule(id),
      workspace,
      ...(await schedules.rightsOf(row)),
      notifies: placesOf(await notifications.audienceOf(row, config)),
      last: last && (await toRun(last)),
    };
  }

  async function checkFolders(row: ScheduleRow, named: string[]): Promise<string[]> {
    const { folders: had } = await schedules.rightsOf(row);
    const paths = named
      .map((path) => absolutePath(path, row.workspace))
      .filter((path) => !isInside(row.workspace, path));
    if (paths.some((path) => !had.includes(path))) access.require("operator");
    return [...new Set(await Promise.all(paths.map((path) => (had.includes(path) ? path : existingFolder(path)))))];
  }

  async function requireIdle(id: string): Promise<ScheduleRow> {
    const row = await find(id);
    if (isOpen(await stateOf(runner, threadOfSchedule(id)))) throw stillOpen(id);
    return row;
  }

  /** The caller holds the scheduler's lock. */
  async function runHere(id: string, signal: AbortSignal): Promise<RunState> {
    const row = { ...(await requireIdle(id)), asked_at: Date.now() };
    const config = await configNow();
    async function followLast(config: Config): Promise<void> {
      for (const run of await schedules.runs({ schedule: id }, 1)) if (isOpen(run)) await follow(runner, run, config);
    }
    await followLast(config);
    const queue = new LocalQueue(runner);
    try {
      const run = await fire(runner, queue, config, row);
      if (!run) throw stillOpen(id);
      await resultIn(queue.events(run, -1, signal));
      await queue.cancel([run]);
    } finally {
      await queue.close();
    }
    // The person is watching, and a notification could go out only when a server next starts.
    await followLast({ ...config, notify: { desktop: false } });
    return stateOf(runner, threadOfSchedule(id));
  }

  return {
    async list() {
      const config = await configNow();
      return Promise.all((await schedules.list(owner)).map((row) => toSchedule(row, config)));
    },

    async runs(id) {
      const rows = await schedules.runs({ schedule: id, owner });
      if (id !== undefined && rows.length === 0) await find(id);
      return Promise.all(rows.map(toRun));
    },

    async edit(id, given) {
      const row = await find(id);
      const { data: changes, error } = changesSchema.safeParse(given);
      if (!changes) throw new UsageError(z.prettifyError(error));
      const folders = changes.folders && (await checkFolders(row, changes.folders));
      const columns = await changedColumns(row, { ...changes, folders }, say);
      await schedules.update(row, columns);
      return toSchedule({ ...row, ...columns }, await configNow());
    },

    runNow: async (id) => schedules.update(await requireIdle(id), { asked_at: Date.now() }),

    async runHere(id, signal) {
      access.require("operator");
      if (store.db.engine === "postgres") {
        throw new UsageError(say("In a cluster, start a server first.", "在集群中，请先启动一台服务器。"));
      }
      return locks.holding(SCHEDULER_LOCK, signal, (held) => runHere(id, held));
    },

    async remove(id) {
      if (!(await schedules.remove(id, owner))) throw notFound(id);
    },

    isServed: () => locks.isLocked(SCHEDULER_LOCK),

    async testChat(channel, text) {
      const chat = await notifications.directChat(owner ?? "", channel);
      if (chat) await store.outbox.post(chat, { type: "text", text });
      return chat !== undefined;
    },
  };
}
