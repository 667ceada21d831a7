// Runs once, before a project on PostgreSQL: its files share one server.
import { spawnSync } from "node:child_process";
import type { TestProject } from "vitest/node";
import { postgresProgram, startPostgres } from "./postgres-server.js";

export default async function setup(project: TestProject) {
  if (spawnSync(postgresProgram, ["--version"]).status !== 0) return;
  const { url, close } = await startPostgres();
  project.provide("postgres", url);
  return close;
}
