import { randomInt } from "node:crypto";
import type { ChannelVersions, CheckpointTuple, PendingWrite } from "@langchain/langgraph-checkpoint";
import { type Compilable, sql as raw } from "kysely";
import { UsageError } from "../../base/errors.js";
import type { Database } from "../database.js";
import type { Tables } from "../schema.js";

const PAGE = 200;
/** Locks and events belong to running processes, and the saver's own tables differ between the engines. */
const NOT_COPIED = ["format", "locks", "events", "checkpoints", "writes"];

/** Copies all that a SQLite database holds into an empty PostgreSQL one. If it is cut short, it can be run again. */
export async function copyDatabase(from: Database, to: Database): Promise<{ threads: number; checkpoints: number }> {
  for (const { process } of await from.sql.selectFrom("locks").select("process").distinct().execute()) {
    if (await from.presence.isAlive(process)) throw new UsageError("The home is in use. Stop Clawgraph first.");
  }
  for (const table of ["threads", "users", "senders", "schedules"] as const) {
    const row = await to.sql.selectFrom(table).selectAll().executeTakeFirst();
    if (row) throw new UsageError(`The PostgreSQL database has ${table} already. Copy into an empty one.`);
  }

  const threads = await from.sql.selectFrom("threads").select("id").execute();
  let checkpoints = 0;
  for (const { id: thread_id } of threads) {
    await to.saver.deleteThread(thread_id);
    for await (const tuple of from.saver.list({ configurable: { thread_id } })) {
      await copyCheckpoint(tuple, to);
      checkpoints++;
    }
  }
  // The rows come last and all at once: until then, nothing refers to the checkpoints.
  await to.sql.transaction().execute(async (transaction) => {
    for await (const query of rowsOf(from, to)) await transaction.executeQuery(query);
  });
  return { threads: threads.length, checkpoints };
}

async function* rowsOf(from: Database, to: Database): AsyncGenerator<Compilable> {
  for (const { name, columns } of await from.sql.introspection.getTables()) {
    if (NOT_COPIED.includes(name)) continue;
    const table = name as keyof Tables;
    for (let after = 0; ; ) {
      const page = raw<{ _row: number }>`SELECT rowid AS _row, * FROM ${raw.table(table)} WHERE rowid > ${after}
        ORDER BY rowid LIMIT ${PAGE}`;
      const { rows } = await page.execute(from.sql);
      if (rows.length === 0) break;
      yield to.sql.insertInto(table).values(rows.map(({ _row, ...row }) => row));
      after = rows.at(-1)?._row ?? after;
    }
    if (columns.some(({ isAutoIncrementing }) => isAutoIncrementing)) {
      // Numbers that were used and deleted since, such as a request's code, must not come again.
      const used = await raw<{ seq: number }>`SELECT seq FROM sqlite_sequence WHERE name = ${name}`.execute(from.sql);
      const next = raw`setval(pg_get_serial_sequence(${name}, 'place'), ${used.rows[0]?.seq ?? 1})`;
      yield to.sql.selectNoFrom(next.as("place"));
    }
  }
}

async function copyCheckpoint(tuple: CheckpointTuple, { saver }: Database): Promise<void> {
  const { config, parentConfig, checkpoint, metadata, pendingWrites = [] } = tuple;
  // PostgreSQL's saver stores a value under its version, but SQLite's gives two branches the same versions. A random
  // fraction for each checkpoint keeps them apart.
  const offset = randomInt(1, 2 ** 32) / 2 ** 32;
  const withOffset = (versions: ChannelVersions): ChannelVersions =>
    Object.fromEntries(Object.entries(versions).map(([channel, version]) => [channel, Number(version) + offset]));
  const channel_versions = withOffset(checkpoint.channel_versions);
  const versions_seen = Object.fromEntries(
    Object.entries(checkpoint.versions_seen).map(([node, seen]) => [node, withOffset(seen)]),
  );
  await saver.put(
    { configurable: { ...config.configurable, checkpoint_id: parentConfig?.configurable?.checkpoint_id } },
    { ...checkpoint, channel_versions, versions_seen },
    metadata ?? { source: "loop", step: 0, parents: {} },
    channel_versions,
  );
  const byTask = new Map<string, PendingWrite[]>();
  for (const [task, ...write] of pendingWrites) byTask.set(task, [...(byTask.get(task) ?? []), write]);
  for (const [task, writes] of byTask) await saver.putWrites(config, writes, task);
}
