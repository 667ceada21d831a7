import pRetry from "p-retry";
import { onTestFinished } from "vitest";
import type { AgentOptions } from "../../src/index.js";
import { startServer } from "../../src/server/server.js";
import { tempFolder } from "./folders.js";
import { type Script, startModel } from "./model.js";

/**
 * The real server, in this process, on a temporary home. Its model is scripted or, without `script`, not set.
 * On PostgreSQL a worker comes with it.
 */
export async function testServer(script?: Script, options: AgentOptions = {}) {
  const model = await startModel(script ?? []);
  const { home = tempFolder(), workspace = tempFolder() } = options;
  const all = { model: script && model.settings, ...options, home, workspace };
  const reports: string[] = [];
  const start = (port: number) => startServer({ port, report: (news) => reports.push(String(news)) }, all);
  let server = await start(0);
  onTestFinished(() => server.close());
  const { url, token, link } = server;
  if (process.env.CLAWGRAPH_DATABASE_URL) await testWorker(all);

  /** Stops it and starts it again on the same port. */
  async function restart() {
    await server.close();
    // In between, the system may have given the port to another test.
    const shouldRetry = ({ error }) => error.message.includes("is in use");
    server = await pRetry(() => start(Number(new URL(url).port)), { shouldRetry, minTimeout: 100 });
    return server;
  }

  function call(path: string, body?: unknown, init: RequestInit = {}) {
    const sent = body === undefined ? {} : { method: "POST", body: JSON.stringify(body) };
    return fetch(url + path, { ...sent, headers: { authorization: `Bearer ${token}` }, ...init });
  }

  return { url, token, link, home, workspace, model, reports, restart, call };
}

async function testWorker(options: AgentOptions) {
  const { openWorker } = await import("../../src/service/cluster.js");
  const worker = await openWorker(options, { concurrency: 4, onError: console.error });
  onTestFinished(async () => {
    worker.abandon();
    await worker.drain();
  });
}
