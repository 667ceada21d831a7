import { randomUUID } from "node:crypto";
import pg from "pg";
import type { PostgresSettings } from "../../config/cluster.js";

export const SCHEMA = "clawgraph";

/** pg's clients have these two methods, which its types leave out. */
type Client = pg.Client & { ref(): void; unref(): void };

const KEY = "hashtextextended($1, 0)";
const IS_GONE = `SELECT pg_try_advisory_xact_lock_shared(${KEY}) AS gone`;

/**
 * A process's proof that it is alive: an advisory lock, which PostgreSQL drops when the process dies or falls silent.
 * Whoever finds the lock gone terminates the lease's other connections before going on, and no new connection opens
 * without the lock. So a process that was counted as dead can write nothing, through our queries or the saver's.
 */
export class Lease {
  readonly id = randomUUID();
  /** Aborted when the lease ends. */
  readonly dependents = new Set<AbortController>();
  readonly ready: Promise<void>;
  ended = false;
  private readonly lockClient: Client;
  private readonly pool: pg.Pool;
  private heartbeat?: NodeJS.Timeout;

  constructor(private readonly settings: PostgresSettings) {
    const { url: connectionString, leaseMs, connections } = settings;
    const types = new pg.TypeOverrides();
    types.setTypeParser(pg.types.builtins.INT8, Number);
    const end = (): void => this.end();
    this.lockClient = new pg.Client({
      connectionString,
      connectionTimeoutMillis: 10_000,
      query_timeout: leaseMs,
    }) as Client;
    this.lockClient.on("error", end);
    const onConnect = (client: pg.ClientBase): Promise<void> => this.checkConnection(client.on("error", end));
    this.pool = new pg.Pool({
      connectionString,
      max: connections,
      types,
      keepAlive: true,
      onConnect,
      allowExitOnIdle: true,
    });
    this.pool.on("error", end);
    this.ready = this.begin();
    this.ready.catch(end);
  }

  async connect(): Promise<pg.PoolClient> {
    await this.ready;
    if (this.ended) throw lostError();
    return this.pool.connect();
  }

  async query(text: string, values?: unknown[]): Promise<pg.QueryResult> {
    const client = await this.connect();
    return client.query(text, values).finally(() => client.release());
  }

  /** Whether another lease is still held. If not, its connections have been terminated by the time this resolves. */
  async isOtherAlive(id: string): Promise<boolean> {
    if (!(await this.query(IS_GONE, [id])).rows[0].gone) return true;
    const terminate = "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name = $1";
    await this.query(terminate, [nameOf(id)]);
    return false;
  }

  async close(): Promise<void> {
    this.ended = true;
    clearInterval(this.heartbeat);
    this.lockClient.ref();
    await Promise.allSettled([this.pool.end(), this.lockClient.end()]);
  }

  private async begin(): Promise<void> {
    const { leaseMs } = this.settings;
    await this.lockClient.connect();
    await this.lockClient.query(`SET idle_session_timeout = ${leaseMs}`);
    await this.lockClient.query(`SELECT pg_advisory_lock(${KEY})`, [this.id]);
    const beat = (): Promise<unknown> => this.lockClient.query("SELECT 1").catch(() => this.end());
    if (this.ended) return;
    this.heartbeat = setInterval(beat, leaseMs / 5).unref();
    // As with SQLite, an open database that has nothing to do does not keep the process from exiting.
    this.lockClient.unref();
  }

  /**
   * Names a new connection, then checks that the lease is still held. In this order, whoever terminates the lease's
   * connections after the check finds this one too.
   */
  private async checkConnection(client: pg.ClientBase): Promise<void> {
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
    this.lockClient.end().catch(() => {});
    for (const work of this.dependents) work.abort(lostError());
  }
}

function nameOf(id: string): string {
  return `clawgraph ${id}`;
}

function lostError(): Error {
  return new Error("The connection to PostgreSQL was lost, and with it this process's locks. Try again.");
}
