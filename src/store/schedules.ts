import type { Database } from "./database.js";
import type { Tables } from "./schema.js";

export type ScheduleRow = Tables["schedules"];

/** A schedule's runs have a thread of their own, so that they never overtake a request in the thread that made it. */
export function threadOfSchedule(id: string): string {
  return `schedule-${id}`;
}

export class ScheduleRows {
  constructor(private readonly db: Database) {}

  async add(row: ScheduleRow): Promise<void> {
    await this.db.durably(this.db.sql.insertInto("schedules").values(row));
  }

  /** One owner's or everyone's, the soonest first. */
  list(owner?: string): Promise<ScheduleRow[]> {
    const all = this.db.sql.selectFrom("schedules").selectAll().orderBy("next_at");
    return (owner === undefined ? all : all.where("owner", "=", owner)).execute();
  }

  due(now: number): Promise<ScheduleRow[]> {
    return this.db.sql.selectFrom("schedules").selectAll().where("next_at", "<=", now).execute();
  }

  async postpone(id: string, next_at: number): Promise<void> {
    await this.db.durably(this.db.sql.updateTable("schedules").set({ next_at }).where("id", "=", id));
  }

  /** Whether there was such a schedule, of this owner if one is named. */
  async remove(id: string, owner?: string): Promise<boolean> {
    const remove = this.db.sql.deleteFrom("schedules").where("id", "=", id);
    return (await this.db.durably(owner === undefined ? remove : remove.where("owner", "=", owner))) > 0;
  }
}
