import { randomUUID } from "node:crypto";
import pg from "pg";
import type { PostgresSettings } from "../../config/cluster.js";

export const SCHEMA = "clawgraph";

/** pg's clients have these two methods, which its types leave out. */
type Client = pg.Client & { ref(): void; unref(): void };

const KEY = "hashtextextended($1, 0)";
const IS_GONE = `SELECT pg_try_advisory_xact_lock_shared(${KEY}) AS gone`;

/**
 * One stretch of a process's life in the cluster, shown by an advisory lock. PostgreSQL drops that lock when the process
 * dies or falls silent, and whoever finds it gone closes the lease's other connections before going on. No new one
 * opens without the lock, so a process that was taken for dead can write nothing, through our queries or the saver's.
 */
export class Lease {
  readonly id = randomUUID();
  /** Work that is told when the lease ends. */
  readonly tied = new Set<AbortController>();
  readonly begun: Promise<void>;
  ended = false;
  private readonly holder: Client;
  private readonly pool: pg.Pool;
  private heartbeat?: NodeJS.Timeout;

  constructor(private readonly settings: PostgresSettings) {
    const { url: connectionString, leaseMs, connections } = settings;
    const types = new pg.TypeOverrides();
    types.setTypeParser(pg.types.builtins.INT8, Number);
    const end = (): void => this.end();
    this.holder = new pg.Client({
      connectionString,
      connectionTimeoutMillis: 10_000,
      query_timeout: leaseMs,
    }) as Client;
    this.holder.on("error", end);
    const onConnect = (client: pg.ClientBase): Promise<void> => this.admit(client.on("error", end));
    this.pool = new pg.Pool({
      connectionString,
      max: connections,
      types,
      keepAlive: true,
      onConnect,
      allowExitOnIdle: true,
    });
    this.pool.on("error", end);
    this.begun = this.begin();
    this.begun.catch(end);
  }

  async connect(): Promise<pg.PoolClient> {
    await this.begun;
    if (this.ended) throw lostError();
    return this.pool.connect();
  }

  async query(text: string, values?: unknown[]): Promise<pg.QueryResult> {
    const client = await this.connect();
    return client.query(text, values).finally(() => client.release());
  }

  /** Whether another lease lasts. If it does not, it has been cut off by the time this resolves. */
  async seesAlive(id: string): Promise<boolean> {
    if (!(await this.query(IS_GONE, [id])).rows[0].gone) return true;
    const cutOff = "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name = $1";
    await this.query(cutOff, [nameOf(id)]);
    return false;
  }

  async close(): Promise<void> {
    this.ended = true;
    clearInterval(this.heartbeat);
    this.holder.ref();
    await Promise.allSettled([this.pool.end(), this.holder.end()]);
  }

  private async begin(): Promise<void> {
    const { leaseMs } = this.settings;
    await this.holder.connect();
    await this.holder.query(`SET idle_session_timeout = ${leaseMs}`);
    await this.holder.query(`SELECT pg_advisory_lock(${KEY})`, [this.id]);
    const beat = (): Promise<unknown> => this.holder.query("SELECT 1").catch(() => this.end());
    if (this.ended) return;
    this.heartbeat = setInterval(beat, leaseMs / 5).unref();
    // As with SQLite, an open database that has nothing to do does not keep the process from exiting.
    this.holder.unref();
  }

  /** The name comes before the check, so that whoever cuts this lease off after the check finds the connection. */
  private async admit(client: pg.ClientBase): Promise<void> {
    await client.query(
      `SET application_name = '${nameOf(this.id)}'; SET search_path = ${SCHEMA};
       SET idle_in_transaction_session_timeout = ${this.settings.leaseMs}`,
    );
    if (!(await client.query(IS_GONE, [this.id])).rows[0].gone) return;
    this.end();
    throw lostError();
  }

  /** The pool is left to empty by itself: ending it would leave those who wait for a connection waiting for ever. */
  private end(): void {
    if (this.ended) return;
    this.ended = true;
    clearInterval(this.heartbeat);
    this.holder.end().catch(() => {});
    for (const work of this.tied) work.abort(lostError());
  }
}

function nameOf(id: string): string {
  return `clawgraph ${id}`;
}

function lostError(): Error {
  return new Error("The connection to PostgreSQL was lost, and with it this process's locks. Try again.");
}
