import { AsyncLocalStorage } from "node:async_hooks";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { type Compilable, Kysely, PostgresDialect, type PostgresPool, sql as raw } from "kysely";
import type pg from "pg";
import { messageOf, UsageError } from "../../base/errors.js";
import type { PostgresSettings } from "../../config/cluster.js";
import type { Database, Presence } from "../database.js";
import { upgrade } from "../migrations.js";
import type { Tables } from "../schema.js";
import { Lease, SCHEMA } from "./lease.js";

/**
 * Waiters for a lock are served by `place`, so rows must become visible in that order, as they do in SQLite. The table
 * is unlogged because a restart of the database ends every lock anyway.
 */
const ORDERED_LOCKS = `
  ALTER TABLE locks SET UNLOGGED;
  CREATE FUNCTION take_turn() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN PERFORM pg_advisory_xact_lock(hashtext(''clawgraph''), 1); RETURN NULL; END';
  CREATE TRIGGER in_turn BEFORE INSERT ON locks FOR EACH STATEMENT EXECUTE FUNCTION take_turn()`;

export async function openPostgres(settings: PostgresSettings): Promise<Database> {
  const leaseOfWork = new AsyncLocalStorage<Lease>();
  let latest = new Lease(settings);
  let closed = false;
  /**
   * Work that began under one lease keeps it, even after it has ended. Other work gets the current one, renewed if need
   * be.
   */
  function lease(): Lease {
    if (latest.ended && !closed) latest = new Lease(settings);
    return leaseOfWork.getStore() ?? latest;
  }

  const presence: Presence = {
    self: async () => lease().id,
    isAlive: async (process) => process === lease().id || lease().isOtherAlive(process),
    async within(work) {
      const [own, lost] = [lease(), new AbortController()];
      own.dependents.add(lost);
      return leaseOfWork.run(own, () => work(lost.signal)).finally(() => own.dependents.delete(lost));
    },
  };
  const pool: Pick<Lease, "connect" | "query"> = {
    connect: () => lease().connect(),
    query: (text, values) => lease().query(text, values),
  };
  const saver = new PostgresSaver(pool as pg.Pool, undefined, { schema: SCHEMA });
  const sql = new Kysely<Tables>({ dialect: new PostgresDialect({ pool: withoutNulls(pool) }) });

  async function close(): Promise<void> {
    closed = true;
    await latest.close();
    // Until then it is never freed, and before Node 24 it slows every promise of the process.
    leaseOfWork.disable();
  }

  try {
    await prepare(sql, saver);
  } catch (error) {
    await close();
    if (error instanceof UsageError) throw error;
    const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
    throw new UsageError(`Cannot open CLAWGRAPH_DATABASE_URL, which must be PostgreSQL 14 or newer: ${reason}`);
  }

  return {
    engine: "postgres",
    sql,
    saver,
    presence,
    async atomically(queries) {
      if (queries.length > 0) await sql.transaction().execute((transaction) => runAll(transaction, queries));
    },
    durably: async (query) => Number((await sql.executeQuery(query)).numAffectedRows),
    // Autovacuum reclaims the space.
    shrink: async () => {},
    close,
  };
}

function prepare(sql: Kysely<Tables>, saver: PostgresSaver): Promise<void> {
  return sql.transaction().execute(async (transaction) => {
    // This connection waits while the saver sets itself up on another.
    await raw`SET LOCAL idle_in_transaction_session_timeout = '1min'`.execute(transaction);
    await raw`SELECT pg_advisory_xact_lock(hashtext('clawgraph'), 0)`.execute(transaction);
    const known = raw`SELECT 1 FROM pg_tables WHERE schemaname = ${SCHEMA} AND tablename = 'format'`;
    const fresh = (await known.execute(transaction)).rows.length === 0;
    const { version } = fresh
      ? { version: 0 }
      : await transaction.selectFrom("format").selectAll().executeTakeFirstOrThrow();
    const upgrades = upgrade(sql, "postgres", version, "The PostgreSQL database");
    await saver.setup();
    await runAll(transaction, upgrades);
    if (fresh) await raw.raw(ORDERED_LOCKS).execute(transaction);
  });
}

async function runAll(sql: Kysely<Tables>, queries: Compilable[]): Promise<void> {
  for (const query of queries) await sql.executeQuery(query);
}

/** PostgreSQL's text cannot hold U+0000. Stored JSON has it escaped, so only titles and summaries lose anything. */
function withoutNulls(pool: Pick<Lease, "connect">): PostgresPool {
  const clean = (value: unknown): unknown => (typeof value === "string" ? value.replaceAll("\0", "\ufffd") : value);
  async function connect(): Promise<object> {
    const client = await pool.connect();
    const query = (text: string, values: unknown[]): Promise<pg.QueryResult> => client.query(text, values.map(clean));
    return { query, release: () => client.release() };
  }
  return { connect, end: async () => {} } as PostgresPool;
}
