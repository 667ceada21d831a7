import { mkdirSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import type { TestContext } from "vitest";
import { postgresProgram, query, startPostgres } from "../support/postgres-server.js";
import { needs } from "../support/programs.js";

export interface Database {
  /** What makes the command use it. */
  env: Record<string, string>;
  load(dump: string): Promise<unknown>;
  /** Tables, columns, types, defaults, keys and indexes, a line each. The order of columns does not count. */
  schema(): Promise<string[]>;
}

const SQLITE_SCHEMA = `
  SELECT concat_ws(' ', t.name, c.name, lower(c.type), 'notnull', c."notnull", 'default', c.dflt_value, 'key', c.pk)
    FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'
  UNION ALL SELECT concat_ws(' ', t.name, 'index', i.name, 'unique', i."unique", c.seqno, c.name)
    FROM sqlite_master t, pragma_index_list(t.name) i, pragma_index_info(i.name) c WHERE t.type = 'table'
  UNION ALL SELECT concat_ws(' ', name, lower(replace(substr(sql, instr(lower(sql), ' where ')), '"', '')))
    FROM sqlite_master WHERE type = 'index' AND sql LIKE '% where %'
  UNION ALL SELECT name || ' autoincrement' FROM sqlite_master WHERE sql LIKE '%autoincrement%'
  UNION ALL SELECT type || ' ' || name FROM sqlite_master WHERE type IN ('view', 'trigger')
  UNION ALL SELECT 'auto_vacuum ' || auto_vacuum FROM pragma_auto_vacuum
  UNION ALL SELECT 'journal_mode ' || journal_mode FROM pragma_journal_mode`;

const POSTGRES_SCHEMA = `
  SELECT concat_ws(' ', table_name, column_name, data_type, 'nullable', is_nullable, 'default', column_default) AS line
    FROM information_schema.columns WHERE table_schema = 'clawgraph'
  UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'clawgraph'
  UNION ALL SELECT concat_ws(' ', conrelid::regclass, pg_get_constraintdef(oid))
    FROM pg_constraint WHERE connamespace = 'clawgraph'::regnamespace
  UNION ALL SELECT concat_ws(' ', relname, 'kind', relkind, 'persistence', relpersistence)
    FROM pg_class WHERE relnamespace = 'clawgraph'::regnamespace
  UNION ALL SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal
  UNION ALL SELECT concat_ws(' ', proname, regexp_replace(trim(prosrc), '\\s+', ' ', 'g'))
    FROM pg_proc WHERE pronamespace = 'clawgraph'::regnamespace`;

/** Makes empty databases of either engine. They share one PostgreSQL server, which starts when it is first needed. */
export function databases() {
  let server: Awaited<ReturnType<typeof startPostgres>>;

  async function sqlite(home: string): Promise<Database> {
    async function use<T>(work: (db: Sqlite.Database) => T) {
      mkdirSync(home, { recursive: true });
      const db = new Sqlite(join(home, "clawgraph.db"));
      try {
        return work(db);
      } finally {
        db.close();
      }
    }
    return {
      env: { CLAWGRAPH_HOME: home },
      load: (dump) => use((db) => db.exec(dump)),
      schema: () => use((db) => (db.prepare(SQLITE_SCHEMA).pluck().all() as string[]).sort()),
    };
  }

  async function postgres(home: string, context: TestContext): Promise<Database> {
    needs(context, postgresProgram);
    server ??= await startPostgres();
    const url = await server.database();
    return {
      env: { CLAWGRAPH_HOME: home, CLAWGRAPH_DATABASE_URL: url },
      load: (dump) => query(url, dump),
      schema: async () => (await query(url, POSTGRES_SCHEMA)).map(({ line }) => line).sort(),
    };
  }

  return { sqlite, postgres, close: async () => server?.close() };
}
