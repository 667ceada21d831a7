import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@langchain/langgraph-sdk";
import { expect, test } from "vitest";
import { inCluster } from "../../bench/cluster/cluster.js";
import { approveAll } from "../support/agent.js";
import { testCli } from "../support/cli.js";
import { mark, marks } from "../support/counter.js";

const cluster = (script, work, config = {}) =>
  inCluster({ database: process.env.CLAWGRAPH_DATABASE_URL, script, config }, work);
const textsOf = async (server, thread) =>
  (await server.call(`/threads/${thread}/state`)).values.messages.map(({ content }) => content);
const gated = ["shell", { command: "echo a >> runs.txt; until [ -e gate ]; do sleep 0.1; done" }];

test("one server streams, answers and cancels the runs that another accepted", () =>
  cluster([{ calls: [mark("a")] }, "Marked.", { text: "Slow", end: "hang" }], async ({ serve, worker, workspace }) => {
    const [one, two] = await Promise.all([serve(), serve(), worker()]);
    const asked = await one.call("/chat", { message: "go", thread: "t" });
    const answers = [one, two].map((each) => each.call("/api/threads/t/decisions", { decisions: approveAll(asked) }));
    await Promise.allSettled(answers);
    await expect.poll(async () => (await two.call("/threads/t")).status).toBe("idle");
    expect([marks(workspace), (await textsOf(two, "t")).at(-1)]).toEqual([["a"], "Marked."]);

    const [first, second] = [one, two].map(({ url, token }) => new Client({ apiUrl: url, apiKey: token }));
    const input = { messages: [{ role: "user", content: "more" }] };
    const { run_id } = await first.runs.create("t", "agent", { input, streamMode: "custom" });
    for await (const { data } of second.runs.joinStream("t", run_id)) {
      if (data.text === "Slow") await second.runs.cancel("t", run_id, true);
    }
    expect((await first.runs.get("t", run_id)).status).toBe("interrupted");
  }));

test("a worker that wakes after its run was taken over writes nothing and runs nothing", async () => {
  const asleep = new AbortController();
  const frozen = once(asleep.signal, "abort");
  let replies = 0;
  const script = () => (++replies === 1 ? frozen.then(() => ({ calls: [mark("stale")] })) : `Reply ${replies}`);
  const config = { cluster: { leaseSeconds: 2 } };
  await cluster(
    script,
    async ({ serve, worker, workspace }) => {
      const [server, sleeper] = await Promise.all([serve(), worker("--yes")]);
      const result = server.call("/chat", { message: "go", thread: "t" });
      await expect.poll(() => replies).toBe(1);
      sleeper.kill("SIGSTOP");
      asleep.abort();
      const heir = await worker("--yes");
      expect((await result).answer).toBe("Reply 2");
      heir.kill("SIGTERM");
      await heir.ended;

      sleeper.kill("SIGCONT");
      expect((await server.call("/chat", { message: "again", thread: "t" })).answer).toBe("Reply 3");
      expect(await textsOf(server, "t")).toEqual(["go", "Reply 2", "again", "Reply 3"]);
      expect(JSON.stringify(await server.call("/api/threads/t/history"))).not.toContain("stale");
      expect(marks(workspace)).toEqual([]);
    },
    config,
  );
});

test("SIGTERM lets a worker finish its run, and leaves the next one to another", () =>
  cluster([{ calls: [gated] }, "First.", "Second."], async ({ serve, worker, workspace }) => {
    const [server, leaving] = await Promise.all([serve(), worker("--yes")]);
    const first = server.call("/chat", { message: "one", thread: "t" });
    await expect.poll(() => existsSync(join(workspace, "runs.txt"))).toBe(true);
    await server.call("/api/threads/t/messages", { message: "two" });
    leaving.kill("SIGTERM");
    await leaving.reported();
    writeFileSync(join(workspace, "gate"), "");
    expect([(await first).answer, (await leaving.ended).exitCode]).toEqual(["First.", 0]);
    expect((await server.call("/threads/t/runs")).map(({ status }) => status)).toEqual(["pending", "success"]);
    await worker();
    await expect.poll(async () => (await textsOf(server, "t")).at(-1)).toBe("Second.");
  }));

test("without a database, or with one that cannot be reached, `worker` says so", async () => {
  const { clawgraph } = await testCli([]);
  const missing = `${process.env.CLAWGRAPH_DATABASE_URL}-missing`;
  const results = await Promise.all(
    ["", missing].map((url) => clawgraph(["worker"], { env: { CLAWGRAPH_DATABASE_URL: url } })),
  );
  expect(results).toMatchObject([
    { exitCode: 2, stderr: expect.stringContaining("needs CLAWGRAPH_DATABASE_URL") },
    { exitCode: 2, stderr: expect.stringContaining("does not exist") },
  ]);
});
