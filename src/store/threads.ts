import { randomBytes } from "node:crypto";
import { type Compilable, type Selectable, type SelectQueryBuilder, sql } from "kysely";
import { UsageError } from "../base/errors.js";
import { keepingAudit } from "./audit.js";
import type { Database } from "./database.js";
import type { Tables } from "./schema.js";

export interface ThreadRow {
  id: string;
  /** A user's name, a group chat's, or empty for the home's own user. */
  owner: string;
  workspace: string;
  /** More folders that count as the workspace. */
  folders: string[];
  title: string;
  /** What a client of the API labelled it with. */
  metadata: Record<string, unknown>;
  /** The chat that its results are sent to, if any. */
  channel: string | null;
  chat: string | null;
  /** The thread that it was forked from, or empty once that is deleted. */
  parent: string | null;
  status: Tables["threads"]["status"];
  createdAt: number;
  updatedAt: number;
}

export type ThreadUpdate = Selectable<Tables["thread_updates"]>;

const KEPT_UPDATES = 2000;

const THREAD_ID = /^[^\p{Cc}\p{Cs}]{1,128}$/u;

export function newThreadId(): string {
  return randomBytes(5).toString("hex");
}

/** A thread's properties that time travel must not change, and that are therefore kept out of the graph's state. */
export class ThreadRows {
  constructor(private readonly db: Database) {}

  async get(id: string): Promise<ThreadRow | undefined> {
    const row = await this.db.sql.selectFrom("threads").selectAll().where("id", "=", id).executeTakeFirst();
    return row && toRow(row);
  }

  /** Creates the row or, where it exists, only marks it as just used and gives it a title if it has none. */
  async touch({
    id,
    workspace,
    title,
    metadata = {},
    owner = "",
    channel = null,
    chat = null,
  }: Pick<ThreadRow, "id" | "workspace" | "title"> & Partial<ThreadRow>): Promise<ThreadRow> {
    if (!THREAD_ID.test(id)) throw new UsageError("A thread id is 1 to 128 printable characters.");
    const updated_at = Date.now();
    const row = await this.db.sql
      .insertInto("threads")
      .values({
        id,
        owner,
        channel,
        chat,
        workspace,
        folders: "[]",
        rules: "[]",
        title,
        metadata: JSON.stringify(metadata),
        created_at: updated_at,
        updated_at,
      })
      .onConflict((conflict) =>
        conflict.column("id").doUpdateSet({
          updated_at,
          title: sql`coalesce(nullif(threads.title, ''), excluded.title)`,
          // A graph that is invoked directly moves the thread on, and no runner records where to.
          status: sql`case when threads.status = 'running' then threads.status end`,
        }),
      )
      .returningAll()
      .executeTakeFirstOrThrow();
    if (row.status !== "running") await this.announce(id);
    return toRow(row);
  }

  /** One owner's, or everyone's, most recently used first. */
  async list(owner?: string, limit?: number): Promise<ThreadRow[]> {
    const all = this.ownedBy(owner);
    return (await (limit === undefined ? all : all.limit(limit)).execute()).map(toRow);
  }

  /** Those that are not known to be idle or paused. */
  async possiblyWaiting(owner?: string): Promise<ThreadRow[]> {
    const rows = this.ownedBy(owner).where(sql`coalesce(status, '')`, "not in", ["idle", "paused"]);
    return (await rows.execute()).map(toRow);
  }

  async setStatus(id: string, status: ThreadRow["status"]): Promise<void> {
    await this.db.sql.updateTable("threads").set({ status }).where("id", "=", id).execute();
  }

  /** For a reader that holds no lock: it never overwrites what a run has recorded meanwhile. */
  async setIdleIfUnknown({ id, updatedAt }: ThreadRow): Promise<void> {
    const update = this.db.sql.updateTable("threads").set({ status: "idle" }).where("id", "=", id);
    await update.where("status", "is", null).where("updated_at", "=", updatedAt).execute();
  }

  async relabel(id: string, fields: Partial<Pick<ThreadRow, "title" | "parent">>): Promise<void> {
    await this.db.sql.updateTable("threads").set(fields).where("id", "=", id).execute();
    await this.announce(id);
  }

  /** Tells the servers on this database that the thread has changed. */
  announce(id: string): Promise<void> {
    return this.db.atomically(this.announcing(id, id));
  }

  /** The same, for a change that may concern any of an owner's threads. */
  announceTo(owner: string): Promise<void> {
    return this.db.atomically([
      this.db.sql.insertInto("thread_updates").values({ thread: "", owner }),
      this.droppingOldUpdates(),
    ]);
  }

  /** Oldest first. Only the latest are kept. */
  updatesAfter(place: number): Promise<ThreadUpdate[]> {
    return this.db.sql.selectFrom("thread_updates").selectAll().where("place", ">", place).orderBy("place").execute();
  }

  async setFolders(id: string, folders: string[]): Promise<void> {
    const update = this.db.sql.updateTable("threads").set({ folders: JSON.stringify(folders) });
    await update.where("id", "=", id).execute();
  }

  async setMetadata(id: string, metadata: ThreadRow["metadata"]): Promise<void> {
    const update = this.db.sql.updateTable("threads").set({ metadata: JSON.stringify(metadata) });
    await update.where("id", "=", id).execute();
  }

  /** The allow rules that hold for this thread alone. */
  async rules(id: string): Promise<string[]> {
    const row = await this.db.sql.selectFrom("threads").select("rules").where("id", "=", id).executeTakeFirst();
    return JSON.parse(row?.rules ?? "[]");
  }

  async setRules(id: string, rules: string[]): Promise<void> {
    await this.db.sql
      .updateTable("threads")
      .set({ rules: JSON.stringify(rules) })
      .where("id", "=", id)
      .execute();
  }

  /** What was stored of a rewind that has begun and not ended. */
  async unfinishedRewind<Rewind>(id: string): Promise<Rewind | undefined> {
    const row = await this.db.sql.selectFrom("threads").select("rewinding").where("id", "=", id).executeTakeFirst();
    return row?.rewinding ? JSON.parse(row.rewinding) : undefined;
  }

  async setUnfinishedRewind(id: string, rewind: object | undefined): Promise<void> {
    const update = this.db.sql.updateTable("threads").set({ rewinding: rewind ? JSON.stringify(rewind) : null });
    await this.db.durably(update.where("id", "=", id));
  }

  /** Removes the row, with the thread's decisions and ledger. The audit of a named user's thread is kept. */
  async delete(id: string): Promise<void> {
    const { sql } = this.db;
    await this.db.atomically([
      sql.deleteFrom("decisions").where("thread", "=", id),
      sql.deleteFrom("steering").where("thread", "=", id),
      sql.deleteFrom("shown").where("thread", "=", id),
      sql.updateTable("chats").set({ thread: null }).where("thread", "=", id),
      sql.deleteFrom("runs").where("thread", "=", id),
      keepingAudit(this.db, id),
      sql.deleteFrom("ledger").where("thread", "=", id),
      sql.deleteFrom("thread_updates").where("thread", "=", id),
      ...this.announcing(id, ""),
      sql.updateTable("threads").set({ parent: "" }).where("parent", "=", id),
      sql.deleteFrom("threads").where("id", "=", id),
    ]);
  }

  /** Stores decisions by request id. The first answer to a request wins. */
  async decide(thread: string, decisions: Record<string, unknown>): Promise<void> {
    const rows = Object.entries(decisions).map(([request, decision]) =>
      this.db.sql
        .insertInto("decisions")
        .values({ thread, request, decision: JSON.stringify(decision) })
        .onConflict((conflict) => conflict.doNothing()),
    );
    await this.db.atomically(rows);
  }

  async decisions(thread: string, requests: string[]): Promise<Map<string, unknown>> {
    if (requests.length === 0) return new Map();
    const query = this.db.sql.selectFrom("decisions").where("thread", "=", thread).where("request", "in", requests);
    return new Map((await query.selectAll().execute()).map((row) => [row.request, JSON.parse(row.decision)]));
  }

  private ownedBy(owner?: string): SelectQueryBuilder<Tables, "threads", Selectable<Tables["threads"]>> {
    const all = this.db.sql.selectFrom("threads").selectAll().orderBy("updated_at", "desc");
    return owner === undefined ? all : all.where("owner", "=", owner);
  }

  private announcing(id: string, shownAs: string): Compilable[] {
    const update = this.db.sql
      .selectFrom("threads")
      .select([sql.val(shownAs).as("thread"), "owner"])
      .where("id", "=", id);
    return [
      this.db.sql.insertInto("thread_updates").columns(["thread", "owner"]).expression(update),
      this.droppingOldUpdates(),
    ];
  }

  private droppingOldUpdates(): Compilable {
    const tooOld = sql<number>`(select max(place) from thread_updates) - ${sql.lit(KEPT_UPDATES)}`;
    return this.db.sql.deleteFrom("thread_updates").where("place", "<", tooOld);
  }
}

function toRow({
  created_at,
  updated_at,
  metadata,
  folders,
  rules: _rules,
  rewinding: _rewinding,
  ...row
}: Selectable<Tables["threads"]>): ThreadRow {
  return {
    ...row,
    folders: JSON.parse(folders),
    metadata: JSON.parse(metadata),
    createdAt: created_at,
    updatedAt: updated_at,
  };
}
