import type { Compilable, Selectable, SelectQueryBuilder } from "kysely";
import type { Database } from "./database.js";
import type { Tables } from "./schema.js";

export type RunRow = Selectable<Tables["runs"]>;

/** The `via` of a run that a schedule started. */
export const SCHEDULE_VIA = "schedule";

const UNFINISHED = ["pending", "running"] as const;

export function isUnfinished({ status }: Pick<RunRow, "status">): boolean {
  return status === "pending" || status === "running";
}

/** Runs that a server accepted. One is stored before it is acknowledged, so a crash loses none. */
export class RunRows {
  constructor(private readonly db: Database) {}

  /** Does nothing if a run with this id exists. */
  async add(id: string, thread: string, job: string): Promise<void> {
    const now = Date.now();
    const process = await this.db.presence.self();
    const row = { id, thread, job, status: "pending", process, created_at: now, updated_at: now } as const;
    const insert = this.db.sql.insertInto("runs").values(row);
    await this.db.durably(insert.onConflict((conflict) => conflict.column("id").doNothing()));
  }

  /** Marks a run as running. Returns false if it has ended or was withdrawn before it started. */
  async start(id: string, after: string): Promise<boolean> {
    const start = this.db.sql.updateTable("runs").set({ status: "running", after, updated_at: Date.now() });
    const { numUpdatedRows } = await start.where("id", "=", id).where("status", "in", UNFINISHED).executeTakeFirst();
    return numUpdatedRows > 0;
  }

  /** Ends a run, in one transaction with the queries `alongside`. */
  finish(id: string, ending: Pick<RunRow, "status" | "error" | "job">, alongside: Compilable[]): Promise<void> {
    const update = this.db.sql.updateTable("runs").set({ ...ending, updated_at: Date.now() });
    return this.db.atomically([update.where("id", "=", id), ...alongside]);
  }

  /** Asks whichever process has these runs to stop. Those that have not started never will. */
  async withdraw(ids: string[]): Promise<void> {
    if (ids.length === 0) return;
    const runs = this.db.sql.updateTable("runs").where("id", "in", ids);
    const unstarted = runs.where("status", "=", "pending");
    await this.db.atomically([runs.set({ cancelled: 1 }), unstarted.set({ status: "interrupted" })]);
  }

  /** The ids of the runs that were withdrawn and have not stopped yet. */
  async withdrawn(): Promise<string[]> {
    const rows = this.db.sql.selectFrom("runs").select("id").where("status", "=", "running").where("cancelled", "=", 1);
    return (await rows.execute()).map(({ id }) => id);
  }

  get(id: string): Promise<RunRow | undefined> {
    return this.all().where("id", "=", id).executeTakeFirst();
  }

  /** Newest first. */
  list(thread: string, limit: number, offset = 0): Promise<RunRow[]> {
    return this.all().where("thread", "=", thread).orderBy("place", "desc").limit(limit).offset(offset).execute();
  }

  firstFrom(thread: string, place: number): Promise<RunRow | undefined> {
    const later = this.all().where("thread", "=", thread).where("place", ">=", place);
    return later.orderBy("place").limit(1).executeTakeFirst();
  }

  /** One thread's or all, oldest first. */
  unfinished(thread?: string): Promise<RunRow[]> {
    const rows = this.all().where("status", "in", UNFINISHED).orderBy("place");
    return (thread === undefined ? rows : rows.where("thread", "=", thread)).execute();
  }

  /** Whether a schedule has ever fired in the thread. Its runs tell, even when the schedule is gone. */
  async isScheduled(thread: string): Promise<boolean> {
    // In a message's text the quotes would be escaped, so only the run's own field matches.
    const fired = this.all().where("thread", "=", thread).where("job", "like", `%"via":"${SCHEDULE_VIA}"%`);
    return (await fired.limit(1).executeTakeFirst()) !== undefined;
  }

  async threadsWithWork(): Promise<string[]> {
    const rows = this.db.sql.selectFrom("runs").select("thread").distinct().where("status", "in", UNFINISHED);
    return (await rows.execute()).map(({ thread }) => thread);
  }

  /** Takes over the unfinished runs of dead processes, oldest first. Each goes to exactly one process. */
  async adopt(): Promise<RunRow[]> {
    const { sql, presence } = this.db;
    const adopted: RunRow[] = [];
    for (const row of await this.unfinished()) {
      if (await presence.isAlive(row.process)) continue;
      const take = sql.updateTable("runs").set({ process: await presence.self() });
      if (await this.db.durably(take.where("id", "=", row.id).where("process", "=", row.process))) adopted.push(row);
    }
    return adopted;
  }

  private all(): SelectQueryBuilder<Tables, "runs", RunRow> {
    return this.db.sql.selectFrom("runs").selectAll();
  }
}

export interface StoredEvent {
  id: number;
  event: string;
  /** JSON. */
  data: string;
}

const KEPT_MS = 10 * 60_000;

/** Runs' events on their way from workers to servers. */
export class EventRows {
  constructor(private readonly db: Database) {}

  /** The query that stores a batch, for the caller to run in its own transaction. */
  adding(run: string, events: StoredEvent[]): Compilable[] {
    const last = events.at(-1)?.id;
    const row = { run, body: JSON.stringify(events), created_at: Date.now() };
    return last === undefined ? [] : [this.db.sql.insertInto("events").values({ ...row, last })];
  }

  /**
   * Empties the events of an earlier attempt at the run. Returns the next unused id, since readers skip ids that they
   * have seen.
   */
  async restart(run: string): Promise<number> {
    const emptied = this.db.sql.updateTable("events").set({ body: "[]" }).where("run", "=", run).returning("last");
    return (await emptied.execute()).reduce((next, { last }) => Math.max(next, last + 1), 0);
  }

  /** For each run, the events after the id that is given, and whether more may come. */
  async since(lasts: Map<string, number>): Promise<Map<string, { events: StoredEvent[]; ended: boolean }>> {
    const { sql } = this.db;
    const ids = [...lasts.keys()];
    // Statuses are read first: a run's last events are stored together with its end.
    const runs = await sql.selectFrom("runs").select(["id", "status"]).where("id", "in", ids).execute();
    const unfinished = new Set(runs.filter(isUnfinished).map(({ id }) => id));
    const result = new Map(ids.map((id) => [id, { events: [] as StoredEvent[], ended: !unfinished.has(id) }]));
    const batches = sql
      .selectFrom("events")
      .select(["run", "body"])
      .where((where) => where.or([...lasts].map(([run, last]) => where("run", "=", run).and("last", ">", last))));
    for (const { run, body } of await batches.orderBy("last").execute())
      result.get(run)?.events.push(...JSON.parse(body));
    return result;
  }

  async prune(): Promise<void> {
    const { sql } = this.db;
    const running = sql.selectFrom("runs").select("id").where("status", "=", "running");
    await sql
      .deleteFrom("events")
      .where("created_at", "<", Date.now() - KEPT_MS)
      .where("run", "not in", running)
      .execute();
  }
}
