import { expect, test, vi } from "vitest";
import { tablesOf, withDatabase } from "../store/home.js";
import { approveAll, testAgent } from "../support/agent.js";
import { testCli } from "../support/cli.js";
import { mark, marks } from "../support/counter.js";
import { query } from "../support/postgres-server.js";
import { storeOf } from "../support/store.js";

test("`migrate` copies a home whole: branches, a waiting approval, spent ones, files and users", async () => {
  const url = process.env.CLAWGRAPH_DATABASE_URL;
  vi.stubEnv("CLAWGRAPH_DATABASE_URL", "");
  const script = [{ calls: [mark("a")] }, "一。", "Abandoned\u0000.", { calls: [mark("b")] }, "Two."];
  const old = await testAgent(script);
  const { home, workspace } = old;
  await old.threads.decide("t", approveAll(await old.threads.run("one", { thread: "t" })));
  await old.threads.run("never mind", { thread: "t" });
  await old.threads.undo("t");
  const asked = await old.threads.run("two", { thread: "t" });
  const token = await (await storeOf(home)).users.issue({ name: "ann", workspace, agent: false });
  const { db, audit } = await storeOf(home);
  await db.sql.insertInto("kept_audit").values({ thread: "gone", grantor: "person", via: "web", user: "bo" }).execute();
  await db.sql.insertInto("removed_owners").values({ owner: "bo" }).execute();
  const audited = await audit.ofThreads();
  const read = ({ threads }) =>
    Promise.all([threads.list(), threads.history("t"), threads.export("t"), threads.diff("t")]);
  const before = await read(old);
  vi.unstubAllEnvs();

  const { clawgraph } = await testCli(undefined, { home });
  expect((await clawgraph(["migrate"])).stdout).toContain(`Copied 1 threads with ${before[1].length} checkpoints`);
  expect(await clawgraph(["migrate"])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("empty one") });
  for (const table of withDatabase(home, tablesOf).filter((name) => !/^(sqlite_|writes$)/.test(name))) {
    const count = withDatabase(home, (db) => db.prepare(`SELECT count(*) FROM ${table}`).pluck().get());
    expect(await query(url, `SELECT count(*)::int FROM clawgraph.${table}`), table).toEqual([{ count }]);
  }

  const moved = await old.reopen();
  expect(await read(moved)).toEqual(before);
  expect(await (await storeOf(home)).audit.ofThreads()).toEqual(audited);
  expect(await (await storeOf(home)).users.withToken(token)).toMatchObject({ name: "ann" });
  expect((await moved.threads.decide("t", approveAll(asked))).answer).toBe("Two.");
  const { checkpoint } = before[1].findLast(({ kind }) => kind === "decision");
  await moved.graph.invoke(null, { configurable: { thread_id: "t", checkpoint_id: checkpoint } });
  expect(marks(workspace)).toEqual(["a", "b"]);
  await moved.threads.rewind("t", before[1].find(({ summary }) => summary.startsWith("Abandoned")).checkpoint);
  expect(marks(workspace)).toEqual(["a"]);
  expect((await old.threads.get("t")).status).toBe("waiting");
});

test("a PostgreSQL database in a newer format is refused untouched", async () => {
  const url = process.env.CLAWGRAPH_DATABASE_URL;
  const { reopen } = await testAgent([]);
  await query(url, "UPDATE clawgraph.format SET version = 99");
  await expect(reopen()).rejects.toThrow("is in format 99");
  expect(await query(url, "SELECT * FROM clawgraph.format")).toEqual([{ version: 99 }]);
});
