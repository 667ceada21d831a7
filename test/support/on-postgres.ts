// Runs before every file of a project on PostgreSQL: each of its tests finds an empty database in the environment.
import { beforeEach, inject } from "vitest";
import { createDatabase, postgresProgram, query } from "./postgres-server.js";
import { needs } from "./programs.js";

const server = inject("postgres");
const url = server && (await createDatabase(server));

beforeEach(async (test) => {
  if (!url) return needs(test, postgresProgram);
  await query(url, "DROP SCHEMA IF EXISTS clawgraph, clawgraph_queue CASCADE");
  process.env.CLAWGRAPH_DATABASE_URL = url;
});
