import { expect, onTestFinished, test } from "vitest";
import { chaos } from "../../bench/cluster/chaos.js";
import { startPostgres } from "../support/postgres-server.js";

test("through a kill, a freeze and a restart of PostgreSQL, each message is answered once and in order", async () => {
  // A server of its own, since it is restarted.
  const postgres = await startPostgres();
  onTestFinished(postgres.close);
  const report = await chaos({ postgres, threads: 12, messagesEach: 5, faultEvery: 15, seed: 1 });
  expect(report).toMatchObject({ faults: { kill: 1, freeze: 1, restart: 1 }, acknowledged: 60 });
  expect(report.commands + report.unknownOutcomes).toBeGreaterThanOrEqual(60);
}, 240_000);
