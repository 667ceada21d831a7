import type { Compilable, Insertable, Selectable, Updateable } from "kysely";
import type { Database } from "./database.js";
import type { Tables } from "./schema.js";

export type ScheduleRow = Selectable<Tables["schedules"]>;
export type ScheduleRunRow = Selectable<Tables["schedule_runs"]>;
export type Outcome = ScheduleRunRow["outcome"];

/** What a schedule's runs may do unasked, besides working in its workspace. */
export interface Rights {
  folders: string[];
  rules: string[];
}

export interface ChatAddress {
  channel: string;
  chat: string;
}

/** The server that fires schedules holds this lock. */
export const SCHEDULER_LOCK = ["schedules"];

const RUNS_KEPT = 100;
/** How long the runs of a schedule that is gone stay listed. */
const ORPHANS_KEPT_MS = 30 * 24 * 3_600_000;

/** A schedule's runs have a thread of their own, so that they never overtake a request in the thread that made it. */
export function threadOfSchedule(id: string): string {
  return `schedule-${id}`;
}

/** It goes by the name, because a thread outlives its schedule. */
export function isThreadOfSchedule(thread: string): boolean {
  return thread.startsWith(threadOfSchedule(""));
}

export class ScheduleRows {
  constructor(private readonly db: Database) {}

  async add(row: Insertable<Tables["schedules"]>): Promise<void> {
    await this.db.durably(this.db.sql.insertInto("schedules").values(row));
  }

  /** It must be this owner's, if one is named. */
  async get(id: string, owner?: string): Promise<ScheduleRow | undefined> {
    const row = await this.db.sql.selectFrom("schedules").selectAll().where("id", "=", id).executeTakeFirst();
    return owner === undefined || row?.owner === owner ? row : undefined;
  }

  /** One owner's or everyone's, the soonest first and paused ones last. */
  list(owner?: string): Promise<ScheduleRow[]> {
    const all = this.db.sql.selectFrom("schedules").selectAll().orderBy("paused").orderBy("next_at");
    return (owner === undefined ? all : all.where("owner", "=", owner)).execute();
  }

  /** Those whose time has come, and those that someone has asked to run now. */
  due(now: number): Promise<ScheduleRow[]> {
    const all = this.db.sql.selectFrom("schedules").selectAll();
    return all
      .where((is) => is.or([is("next_at", "<=", now).and("paused", "=", 0), is("asked_at", "is not", null)]))
      .execute();
  }

  /** New folders also replace those of its thread. */
  update({ id, owner }: ScheduleRow, changes: Updateable<Tables["schedules"]>): Promise<void> {
    const { sql } = this.db;
    const { folders } = changes;
    const thread = sql.updateTable("threads").where("id", "=", threadOfSchedule(id)).where("owner", "=", owner);
    return this.db.atomically([
      sql
        .updateTable("schedules")
        .set({ ...changes, id })
        .where("id", "=", id),
      ...(folders ? [thread.set({ folders })] : []),
    ]);
  }

  /** Whether there was such a schedule, of this owner if one is named. */
  async remove(id: string, owner?: string): Promise<boolean> {
    const remove = this.db.sql.deleteFrom("schedules").where("id", "=", id);
    return (await this.db.durably(owner === undefined ? remove : remove.where("owner", "=", owner))) > 0;
  }

  /** Those that were approved with it until it first runs. From then on they are its thread's, where they can change. */
  async rightsOf(schedule: ScheduleRow): Promise<Rights> {
    const thread = await this.db.sql
      .selectFrom("threads")
      .innerJoin("runs", "runs.thread", "threads.id")
      .select(["folders", "rules"])
      .where("threads.id", "=", threadOfSchedule(schedule.id))
      .limit(1)
      .executeTakeFirst();
    const { folders, rules } = thread ?? schedule;
    return { folders: JSON.parse(folders ?? "[]"), rules: JSON.parse(rules ?? "[]") };
  }

  /** Gives its thread the schedule's rights, and the chat that results go to. */
  async prepareThread(schedule: ScheduleRow, to: ChatAddress | undefined): Promise<void> {
    const { folders, rules } = await this.rightsOf(schedule);
    const { channel = null, chat = null } = to ?? {};
    const fields = { channel, chat, folders: JSON.stringify(folders), rules: JSON.stringify(rules) };
    await this.db.durably(
      this.db.sql.updateTable("threads").set(fields).where("id", "=", threadOfSchedule(schedule.id)),
    );
  }

  /**
   * Lists a run that was started, and moves the schedule on to `next`, or removes it if there is none. An edit that was
   * made since the row was read stays.
   */
  fired({ id, owner, task, next_at, asked_at }: ScheduleRow, run: string, next: number | undefined): Promise<void> {
    const { sql } = this.db;
    const started_at = Date.now();
    const row = { run, schedule: id, owner, task, started_at, outcome: "running" } as const;
    const own = sql.updateTable("schedules").where("id", "=", id);
    const newest = sql.selectFrom("schedule_runs").select("place").where("schedule", "=", id).orderBy("place", "desc");
    const closed = sql.deleteFrom("schedule_runs").where("outcome", "not in", ["running", "waiting"]);
    return this.db.atomically([
      sql
        .insertInto("schedule_runs")
        .values(row)
        .onConflict((conflict) => conflict.column("run").doNothing()),
      own.set({ asked_at: null }).where("asked_at", "=", asked_at),
      next === undefined
        ? sql.deleteFrom("schedules").where("id", "=", id).where("next_at", "=", next_at)
        : own.set({ next_at: next }).where("next_at", "=", next_at),
      closed.where("schedule", "=", id).where("place", "not in", newest.limit(RUNS_KEPT)),
      closed
        .where("started_at", "<", started_at - ORPHANS_KEPT_MS)
        .where("schedule", "not in", sql.selectFrom("schedules").select("id")),
    ]);
  }

  /** The newest first. */
  runs(
    only: Partial<Pick<ScheduleRunRow, "schedule" | "owner" | "outcome">>,
    limit = RUNS_KEPT,
  ): Promise<ScheduleRunRow[]> {
    const all = this.db.sql.selectFrom("schedule_runs").selectAll();
    return all
      .where((is) => is.and(only))
      .orderBy("place", "desc")
      .limit(limit)
      .execute();
  }

  /** The runs whose outcome can still change. */
  openRuns(): Promise<ScheduleRunRow[]> {
    return this.db.sql.selectFrom("schedule_runs").selectAll().where("outcome", "in", ["running", "waiting"]).execute();
  }

  /** Updates a run, in one transaction with the queries `alongside`. */
  record(run: string, changes: Updateable<Tables["schedule_runs"]>, alongside: Compilable[]): Promise<void> {
    return this.db.atomically([
      this.db.sql.updateTable("schedule_runs").set(changes).where("run", "=", run),
      ...alongside,
    ]);
  }
}
