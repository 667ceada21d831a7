import { type Compilable, type CreateTableBuilder, type Kysely, sql as raw } from "kysely";
import { UsageError } from "../base/errors.js";
import type { Database } from "./database.js";
import { FORMAT_1, FORMAT_2_COLUMNS, FORMAT_2_TABLES, type Table, type Tables } from "./schema.js";

type Engine = Database["engine"];

/** Entry n takes a database from format n to format n + 1. A released entry never changes. */
const migrations: ((sql: Kysely<Tables>, engine: Engine) => Compilable[])[] = [
  (sql, engine) => Object.entries(FORMAT_1).flatMap(([name, table]) => createTable(sql, engine, name, table)),
  (sql, engine) => [
    ...Object.entries(FORMAT_2_TABLES).flatMap(([name, table]) => createTable(sql, engine, name, table)),
    ...Object.entries(FORMAT_2_COLUMNS).flatMap(([name, table]) => addColumns(sql, name, table)),
  ],
];

/** The queries that bring a database in format `version` up to date. A newer format is refused. */
export function upgrade(sql: Kysely<Tables>, engine: Engine, version: number, location: string): Compilable[] {
  if (version > migrations.length) {
    throw new UsageError(
      `${location} is in format ${version}, and this Clawgraph reads up to ${migrations.length}. ` +
        "Update Clawgraph. The data was not touched.",
    );
  }
  if (version === migrations.length) return [];
  return [
    ...migrations.slice(version).flatMap((migration) => migration(sql, engine)),
    sql.deleteFrom("format"),
    sql.insertInto("format").values({ version: migrations.length }),
  ];
}

function addColumns(sql: Kysely<Tables>, name: string, { columns }: Table): Compilable[] {
  return Object.entries(columns).map(([column, { type, default: initial }]) =>
    sql.schema
      .alterTable(name)
      .addColumn(column, type, (built) => (initial === undefined ? built : built.defaultTo(initial))),
  );
}

function createTable(
  sql: Kysely<Tables>,
  engine: Engine,
  name: string,
  { columns, key, indexes = {} }: Table,
): Compilable[] {
  let table: CreateTableBuilder<string, string> = sql.schema.createTable(name);
  // Numbers go first in a row, where SQLite reaches them without reading past a long text.
  const ordered = Object.entries(columns).sort(([, a], [, b]) => Number(a.type === "text") - Number(b.type === "text"));
  for (const [column, { type, default: initial }] of ordered) {
    if (type !== "serial")
      table = table.addColumn(column, type, (built) => (initial === undefined ? built : built.defaultTo(initial)));
    else if (engine === "postgres") table = table.addColumn(column, "bigserial", (built) => built.primaryKey());
    else table = table.addColumn(column, "integer", (built) => built.primaryKey().autoIncrement());
  }
  const createIndexes = Object.entries(indexes).map(([indexName, { on, unique, whereNotNull }]) => {
    const index = sql.schema.createIndex(indexName).on(name).columns(on);
    const partial = whereNotNull ? index.where(raw.ref(whereNotNull), "is not", null) : index;
    return unique ? partial.unique() : partial;
  });
  return [key ? table.addPrimaryKeyConstraint(`${name}_key`, key) : table, ...createIndexes];
}
