import type { Compilable } from "kysely";
import type { Database } from "../database.js";
import { hashesIn } from "./contents.js";
import { pacer } from "./disk.js";
import type { Scope } from "./types.js";
import type { Change } from "./version.js";

/** Whether a change is on the disk: yes, no, or unknown because a restore was interrupted while working on it. */
export type Applied = "y" | "n" | "?";

/**
 * What one tool call did to files. `applied` and `wanted` have an entry for each change, because a restore may skip
 * some.
 */
export interface ChangeSet {
  grant: string;
  scope: Scope;
  changes: Change[];
  applied: Applied[];
  /** What the latest restore aimed for. It differs from `applied` where a path was skipped. */
  wanted: Applied[];
}

/** Something that a restore moved or copied out of its way. */
export interface SetAside {
  path: string;
  copy: string;
  /**
   * `parked`: under a temporary name, in the middle of a move.
   * `kept`: in the kept folder, and not yet reported to the user.
   * `spare`: reported, but a redo may need it, as its content is not stored.
   */
  state: "parked" | "kept" | "spare";
}

/** What each thread's calls changed, and how much of that is on the disk. */
export class ChangeSets {
  constructor(private readonly db: Database) {}

  /** The queries that record a call. A call that is recorded already stays as it is. */
  async add(thread: string, { grant, ...changeSet }: Omit<ChangeSet, "applied" | "wanted">): Promise<Compilable[]> {
    const { sql } = this.db;
    const places = sql.selectFrom("changes").select("place").where("thread", "=", thread);
    const last = await places.orderBy("place", "desc").limit(1).executeTakeFirst();
    const marks = "y".repeat(changeSet.changes.length);
    const row = { thread, key: grant, place: (last?.place ?? 0) + 1, applied: marks, wanted: marks };
    const insert = sql.insertInto("changes").values({ ...row, body: JSON.stringify(changeSet) });
    return [insert.onConflict((conflict) => conflict.doNothing())];
  }

  /** Oldest first. */
  async of(thread: string): Promise<ChangeSet[]> {
    const rows = this.db.sql.selectFrom("changes").selectAll().where("thread", "=", thread).orderBy("place");
    return (await rows.execute()).map(({ key, body, applied, wanted }) => ({
      ...JSON.parse(body),
      grant: key,
      applied: [...applied],
      wanted: [...wanted],
    }));
  }

  async aside(thread: string): Promise<SetAside[]> {
    const row = this.db.sql.selectFrom("set_aside").select("body").where("thread", "=", thread);
    return JSON.parse((await row.executeTakeFirst())?.body ?? "[]");
  }

  /** Stores how far a restore has come. */
  async save(thread: string, changeSets: ChangeSet[], aside: SetAside[]): Promise<void> {
    const { sql } = this.db;
    await this.db.atomically([
      ...changeSets.map(({ grant, applied, wanted }) =>
        sql
          .updateTable("changes")
          .set({ applied: applied.join(""), wanted: wanted.join("") })
          .where("thread", "=", thread)
          .where("key", "=", grant),
      ),
      sql.deleteFrom("set_aside").where("thread", "=", thread),
      sql.insertInto("set_aside").values({ thread, body: JSON.stringify(aside) }),
    ]);
  }

  async accept(thread: string): Promise<void> {
    const settle = this.db.sql.updateTable("changes").set(({ ref }) => ({ applied: ref("wanted") }));
    await settle.where("thread", "=", thread).whereRef("applied", "<>", "wanted").execute();
  }

  /** The content that any thread's changes refer to. */
  async hashes(): Promise<string[]> {
    const changes = this.db.sql.selectFrom("changes");
    const hashes: string[][] = [];
    const pace = pacer();
    for (const { thread } of await changes.select("thread").distinct().execute()) {
      const rows = await changes.select("body").where("thread", "=", thread).execute();
      hashes.push(rows.flatMap(({ body }) => hashesIn(body)));
      await pace();
    }
    return hashes.flat();
  }
}
