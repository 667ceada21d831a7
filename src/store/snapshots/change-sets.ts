import type { Compilable, Selectable } from "kysely";
import type { Database } from "../database.js";
import type { Tables } from "../schema.js";
import { hashesIn } from "./contents.js";
import { pacer } from "./disk.js";
import { addKnownHashes } from "./large-files.js";
import type { Scope } from "./types.js";
import { type Change, identical, identityOf, type Metadata, type Version } from "./version.js";

/** A call's changes are stored this many to a row, so that no row is ever huge. */
const ROW_CHANGES = 2000;
/** A query takes only so many parameters. */
const QUERY_KEYS = 1000;

/**
 * Whether a change is on the disk: yes, no, or unknown because a restore was interrupted while working on it. A capital
 * letter only counts as that state: a restore had to skip the change, and the thread has moved on since.
 */
export type Applied = "y" | "n" | "?" | "Y" | "N";

/**
 * What one tool call did to files. `applied` and `wanted` have an entry for each change, because a restore may skip
 * some.
 */
export interface ChangeSet {
  grant: string;
  scope: Scope;
  changes: Change[];
  repositories?: RepositoryChange[];
  /** Its content is no longer stored for its sake, to keep within the user's budget. */
  expired: boolean;
  applied: Applied[];
  /** What the latest restore aimed for. It differs from `applied` where a path was skipped. */
  wanted: Applied[];
}

/** What a call did to a repository. It is stored as JSON, so the field names must stay. */
export interface RepositoryChange {
  /** Its `.git`, or the like. */
  data: string;
  /** Its working trees among the call's folders. */
  roots: string[];
  /** Digests of where it stood. */
  before: string;
  after: string;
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
  /** Its content is not stored. */
  uncopied?: boolean;
}

/** What each thread's calls changed, and how much of that is on the disk. */
export class ChangeSets {
  constructor(private readonly db: Database) {}

  /** The queries that record a call. A call that is recorded already stays as it is. */
  async add(
    thread: string,
    { grant: key, changes, ...rest }: Pick<ChangeSet, "grant" | "scope" | "changes" | "repositories">,
  ): Promise<Compilable[]> {
    const { sql } = this.db;
    const places = sql.selectFrom("changes").select("place").where("thread", "=", thread);
    if (await places.where("key", "=", key).executeTakeFirst()) return [];
    const last = await places.orderBy("place", "desc").limit(1).executeTakeFirst();
    const marks = "y".repeat(changes.length);
    const row = { thread, key, place: (last?.place ?? 0) + 1, applied: marks, wanted: marks, recorded_at: Date.now() };
    const body = JSON.stringify({ ...rest, changes: changes.slice(0, ROW_CHANGES) });
    const queries: Compilable[] = [sql.insertInto("changes").values({ ...row, body })];
    for (let start = ROW_CHANGES; start < changes.length; start += ROW_CHANGES) {
      const more = JSON.stringify(changes.slice(start, start + ROW_CHANGES));
      queries.push(sql.insertInto("more_changes").values({ thread, key, start, body: more }));
    }
    return queries;
  }

  /** Oldest first. With `grants`, only those calls are read. */
  async of(thread: string, grants?: string[]): Promise<ChangeSet[]> {
    const rows = await this.rowsOf(thread, grants);
    if (rows.length === 0) return [];
    const hashes = await this.largeContents(thread);
    const changeSets: ChangeSet[] = [];
    for (const { key, body, applied, wanted, expired } of rows) {
      const marks = { applied: [...applied], wanted: [...wanted] };
      const changeSet: ChangeSet = { ...JSON.parse(body), ...marks, grant: key, expired: expired === 1 };
      if (changeSet.changes.length < applied.length) {
        const files = new Map<number, Version>();
        for await (const more of this.moreOf(thread, key))
          changeSet.changes.push(...sharingFiles(JSON.parse(more), files));
      }
      addKnownHashes(changeSet.changes, hashes);
      changeSets.push(changeSet);
    }
    return changeSets;
  }

  /** Every folder and path that the thread's recorded calls could change. */
  async scopes(thread: string): Promise<Scope[]> {
    const rows = await this.db.sql.selectFrom("changes").select("body").where("thread", "=", thread).execute();
    return rows.map(({ body }) => JSON.parse(body).scope);
  }

  /** Remembers what a large file holds, so that it is recognised without being read. */
  async noteLargeContent(thread: string, path: string, file: Metadata, hash: string): Promise<void> {
    const row = { thread, identity: identityOf(file), path: path.toWellFormed(), hash, noted_at: Date.now() };
    const insert = this.db.sql.insertInto("large_contents").values(row);
    await insert.onConflict((conflict) => conflict.columns(["thread", "identity"]).doUpdateSet({ hash })).execute();
  }

  /** Their hashes, by identity. */
  async largeContents(thread: string): Promise<Map<string, string>> {
    const rows = await this.db.sql.selectFrom("large_contents").selectAll().where("thread", "=", thread).execute();
    return new Map(rows.map(({ identity, hash }) => [identity, hash]));
  }

  /** The hash of the large file that was last stored from this path. */
  async lastLargeContent(thread: string, path: string): Promise<string | undefined> {
    const ofThread = this.db.sql.selectFrom("large_contents").select("hash").where("thread", "=", thread);
    const atPath = ofThread.where("path", "=", path.toWellFormed());
    return (await atPath.orderBy("noted_at", "desc").limit(1).executeTakeFirst())?.hash;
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

  /** Makes each change that the latest restore skipped count as restored. */
  async accept(thread: string): Promise<void> {
    const { sql } = this.db;
    const marks = sql.selectFrom("changes").select(["key", "applied", "wanted"]).where("thread", "=", thread);
    const updates = (await marks.whereRef("applied", "<>", "wanted").execute()).map(({ key, applied, wanted }) => {
      const settled = Array.from(wanted, (mark, at) => (mark === applied[at] ? mark : mark.toUpperCase())).join("");
      const update = sql.updateTable("changes").set({ applied: settled, wanted: settled });
      return update.where("thread", "=", thread).where("key", "=", key);
    });
    if (updates.length > 0) await this.db.atomically(updates);
  }

  /** The calls of all threads that have not expired, newest first, each with the content that it refers to. */
  async *unexpired(): AsyncGenerator<{ thread: string; grant: string; hashes: string[] }> {
    const changes = this.db.sql.selectFrom("changes");
    const newestFirst = changes.where("expired", "=", 0).orderBy("recorded_at", "desc").orderBy("place", "desc");
    const pace = pacer();
    for (const { thread, key } of await newestFirst.select(["thread", "key"]).execute()) {
      const row = changes.select(["body", "applied"]).where("thread", "=", thread).where("key", "=", key);
      const { body, applied } = await row.executeTakeFirstOrThrow();
      const hashes = [hashesIn(body)];
      if (applied.length > ROW_CHANGES) for await (const more of this.moreOf(thread, key)) hashes.push(hashesIn(more));
      yield { thread, grant: key, hashes: hashes.flat() };
      await pace();
    }
  }

  async expire(thread: string, grants: string[]): Promise<void> {
    const expire = this.db.sql.updateTable("changes").set({ expired: 1 }).where("thread", "=", thread);
    await this.db.atomically(grants.map((grant) => expire.where("key", "=", grant)));
  }

  private async rowsOf(thread: string, grants?: string[]): Promise<Selectable<Tables["changes"]>[]> {
    const all = this.db.sql.selectFrom("changes").selectAll().where("thread", "=", thread);
    if (!grants) return all.orderBy("place").execute();
    const [keys, rows] = [[...new Set(grants)], [] as Selectable<Tables["changes"]>[]];
    while (keys.length > 0) rows.push(...(await all.where("key", "in", keys.splice(0, QUERY_KEYS)).execute()));
    return rows.sort((a, b) => a.place - b.place);
  }

  /** The rows that follow a call's first, one at a time. */
  private async *moreOf(thread: string, key: string): AsyncGenerator<string> {
    const rows = this.db.sql.selectFrom("more_changes").where("thread", "=", thread).where("key", "=", key);
    for (const { start } of await rows.select("start").orderBy("start").execute()) {
      yield (await rows.select("body").where("start", "=", start).executeTakeFirstOrThrow()).body;
    }
  }
}

/** Gives both ends of a move one version, which saves memory where very many files were moved. */
function sharingFiles(changes: Change[], byInode: Map<number, Version>): Change[] {
  for (const change of changes) {
    for (const side of ["before", "after"] as const) {
      const version = change[side];
      if (version?.kind !== "file") continue;
      const twin = byInode.get(version.ino);
      if (twin?.kind !== "file" || twin.hash !== version.hash || !identical(twin, version))
        byInode.set(version.ino, version);
      else change[side] = Object.assign(twin, { ctime: Math.max(twin.ctime, version.ctime) });
    }
  }
  return changes;
}
