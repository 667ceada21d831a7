import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import Sqlite from "better-sqlite3";
import { type Compilable, Kysely, SqliteDialect } from "kysely";
import pRetry from "p-retry";
import { codeOf, UsageError } from "../base/errors.js";
import { packageRoot, sqlitePath } from "../base/files.js";
import { say } from "../base/language.js";
import type { Database, Presence } from "./database.js";
import { upgrade } from "./migrations.js";
import type { Tables } from "./schema.js";

const KEPT_STATEMENTS = 200;

export async function openSqlite(home: string): Promise<Database> {
  const path = sqlitePath(home);
  const db = reusingStatements(connect(path));
  const sql = new Kysely<Tables>({ dialect: new SqliteDialect({ database: db }) });
  const saver = new SqliteSaver(db);
  const presence = fileLockPresence(join(home, "processes"));

  function run(query: Compilable): number {
    const compiled = query.compile();
    return db.prepare(compiled.sql).run(compiled.parameters).changes;
  }

  function upgrades(): Compilable[] {
    const known = db.prepare("SELECT 1 FROM sqlite_master WHERE name = 'format'").get();
    const version = known ? Number(db.prepare("SELECT version FROM format").pluck().get()) : 0;
    return upgrade(sql, "sqlite", version, path);
  }

  function prepare(): void {
    if (upgrades().length === 0) return;
    // Every step commits a few small rows. Half the usual page halves what each writes, and leaves less of a page empty.
    db.pragma("page_size = 2048");
    db.pragma("auto_vacuum = INCREMENTAL");
    db.pragma("journal_mode = WAL");
    // Looked up again under the write lock, as another process may have got there first.
    db.transaction(() => upgrades().forEach(run)).immediate();
  }

  try {
    // SQLite does not wait for a lock while it changes the journal mode.
    await pRetry(prepare, { minTimeout: 20, shouldRetry: ({ error }) => codeOf(error) === "SQLITE_BUSY" });
    // The saver creates its tables on first use, but `deleteThread` would not trigger that.
    await saver.getTuple({ configurable: { thread_id: "" } });
  } catch (error) {
    db.close();
    throw error;
  }

  // Overwrites deleted rows, so that a deleted thread's text does not stay in the file.
  db.pragma("secure_delete = ON");

  return {
    engine: "sqlite",
    sql,
    saver,
    presence,
    async atomically(queries) {
      db.transaction(() => queries.forEach(run)).immediate();
    },
    async durably(query) {
      db.pragma("synchronous = FULL");
      try {
        return run(query);
      } finally {
        db.pragma("synchronous = NORMAL");
      }
    },
    async shrink() {
      db.pragma("incremental_vacuum");
      db.pragma("wal_checkpoint(TRUNCATE)");
    },
    async verify() {
      const verdict = String(db.pragma("quick_check(1)", { simple: true }));
      if (verdict !== "ok") throw new Sqlite.SqliteError(verdict.replaceAll("\n", " "), "SQLITE_CORRUPT");
    },
    async close() {
      presence.leave();
      db.close();
    },
  };
}

/** Node 20 crashes on loading the binary that comes with better-sqlite3. The install compiles another for it. */
function connect(path: string): Sqlite.Database {
  if (Number(process.versions.napi) < 10) {
    const driver = createRequire(import.meta.url).resolve("better-sqlite3/package.json");
    if (!existsSync(join(driver, "../build/Release/better_sqlite3.node"))) throw notCompiled();
  }
  try {
    return new Sqlite(path, { timeout: 30_000 });
  } catch (error) {
    throw codeOf(error) === "ERR_DLOPEN_FAILED" || codeOf(error) === "MODULE_NOT_FOUND" ? notCompiled(error) : error;
  }
}

function notCompiled(cause?: unknown): UsageError {
  const node = `Node ${process.versions.node}`;
  const command = `node "${join(packageRoot, "scripts", "sqlite", "compile.mjs")}"`;
  const english = `SQLite has no binary for ${node} on this system. Compile one with: ${command}`;
  const chinese = `此系统上没有适用于 ${node} 的 SQLite 二进制文件。请运行以下命令编译：${command}`;
  if (cause) return new UsageError(say(english, chinese), { cause });
  return new UsageError(say(`${english}\nOr use Node 22 or newer.`, `${chinese}\n也可以改用 Node 22 或更新的版本。`));
}

/** Kysely and the saver compile a statement at every use, which costs more than running it. */
function reusingStatements(db: Sqlite.Database): Sqlite.Database {
  const compile = db.prepare.bind(db);
  const statements = new Map<string, Sqlite.Statement>();
  function prepare(source: string): Sqlite.Statement {
    if (statements.size > KEPT_STATEMENTS) statements.clear();
    const statement = statements.get(source) ?? compile(source);
    statements.set(source, statement);
    return statement;
  }
  return Object.assign(db, { prepare });
}

/** Each process holds a lock on an empty database file of its own. Unlike a process id, that cannot outlive it. */
function fileLockPresence(folder: string): Presence & { leave(): void } {
  const id = randomUUID();
  let held: Sqlite.Database | undefined;
  return {
    async self() {
      if (!held) {
        mkdirSync(folder, { recursive: true });
        held = new Sqlite(join(folder, id)).exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
      }
      return id;
    },
    async isAlive(process) {
      if (process === id) return true;
      const path = join(folder, process);
      if (isHeld(path)) return true;
      // Windows refuses the removal while another process is checking the same file.
      await rm(path, { force: true }).catch(() => {});
      return false;
    },
    within: (work) => work(new AbortController().signal),
    leave() {
      held?.close();
      rmSync(join(folder, id), { force: true });
    },
  };
}

function isHeld(path: string): boolean {
  let probe: Sqlite.Database | undefined;
  try {
    probe = new Sqlite(path, { fileMustExist: true, timeout: 0 });
    probe.pragma("schema_version");
    return false;
  } catch (error) {
    if (codeOf(error) === "SQLITE_BUSY") return true;
    if (existsSync(path)) throw error;
    return false;
  } finally {
    probe?.close();
  }
}
