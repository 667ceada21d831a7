// What the operator of a cluster does besides serving: start workers, and copy a home into PostgreSQL.
import { existsSync } from "node:fs";
import type { AgentOptions } from "../agent.js";
import { UsageError } from "../base/errors.js";
import { sqlitePath } from "../base/files.js";
import { postgresOf } from "../config/cluster.js";
import { loadSettings } from "../config/settings.js";
import type { Worker, WorkerOptions } from "../runs/queue/worker.js";
import { copyDatabase } from "../store/postgres/copy.js";
import { openPostgres } from "../store/postgres/index.js";
import { openSqlite } from "../store/sqlite.js";

/** Opens an agent that runs the cluster's stored runs. It is closed once the worker is drained. */
export async function openWorker(agentOptions: AgentOptions, options: WorkerOptions): Promise<Worker> {
  const { env, config, say } = await loadSettings(agentOptions.home);
  const postgres = postgresOf(env, config.cluster);
  if (!postgres) {
    const english = "A worker needs CLAWGRAPH_DATABASE_URL. Without it, `serve` does the work itself.";
    throw new UsageError(say(english, "worker 需要设置 CLAWGRAPH_DATABASE_URL。不设置时，serve 会自己完成工作。"));
  }
  const [{ createAgent }, { runnerOf }, { startWorker }] = await Promise.all([
    import("../agent.js"),
    import("../runs/agent.js"),
    import("../runs/queue/worker.js"),
  ]);
  const agent = await createAgent(agentOptions);
  const worker = await startWorker(runnerOf(agent), postgres, options).catch(async (error) => {
    await agent.close();
    throw error;
  });
  return { abandon: worker.abandon, drain: () => worker.drain().finally(agent.close) };
}

/** Copies the home's SQLite database, which is at `path` and stays as it is, into PostgreSQL. */
export async function copyHomeToPostgres(): Promise<{ path: string; threads: number; checkpoints: number }> {
  const { home, env, config, say } = await loadSettings();
  const postgres = postgresOf(env, config.cluster);
  const path = sqlitePath(home);
  if (!postgres) throw new UsageError(say("Set CLAWGRAPH_DATABASE_URL first.", "请先设置 CLAWGRAPH_DATABASE_URL。"));
  if (!existsSync(path)) throw new UsageError(say(`There is no ${path} to copy.`, `没有可复制的 ${path}。`));
  const from = await openSqlite(home);
  try {
    const to = await openPostgres(postgres);
    return { path, ...(await copyDatabase(from, to).finally(to.close)) };
  } finally {
    await from.close();
  }
}
