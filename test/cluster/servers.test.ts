import { expect, onTestFinished, test } from "vitest";
import { startServer } from "../../src/server/server.js";
import { testChat } from "../channels/chat.js";
import { approveAll, testAgent } from "../support/agent.js";
import { mark } from "../support/counter.js";
import { gate } from "../support/gate.js";
import { query } from "../support/postgres-server.js";
import { schedulesChecked } from "../support/schedules.js";
import { testServer } from "../support/server.js";
import { shortenWaits } from "../support/waits.js";

async function anotherServer({ home, workspace, model }) {
  const reports: string[] = [];
  const report = (news) => reports.push(String(news));
  onTestFinished((await startServer({ port: 0, report }, { home, workspace, model: model.settings })).close);
  return reports;
}

test("of two servers one has the chat connection, and the other takes it over", async () => {
  const chat = await testChat("dingtalk", ["One.", "Two."]);
  const reports = await anotherServer(chat);
  expect([await chat.ask("hello"), reports]).toEqual(["One.", []]);
  await chat.restart();
  await expect.poll(() => reports).toEqual(["dingtalk: connected"]);
  expect(await chat.ask("again")).toBe("Two.");
  expect(chat.reports.filter((report) => report.endsWith("connected"))).toHaveLength(1);
});

test("a schedule fires once, however many servers there are", async () => {
  shortenWaits();
  const first = await testServer(() => "Reported.");
  await Promise.all([anotherServer(first), anotherServer(first)]);
  const read = { calls: [["read_skill", { name: "schedules" }]] };
  const add = { calls: [["add_schedule", { task: "Report", every_minutes: 60 }]] };
  const { threads } = await testAgent([read, add, "ok"], { home: first.home });
  const asked = await threads.run("remind me");
  await threads.decide(asked.thread, approveAll(asked));
  await query(process.env.CLAWGRAPH_DATABASE_URL, `UPDATE clawgraph.schedules SET next_at = ${Date.now()}`);
  await expect.poll(() => first.model.requests).toHaveLength(1);
  await schedulesChecked();
  expect(await query(process.env.CLAWGRAPH_DATABASE_URL, "SELECT id FROM clawgraph.runs")).toHaveLength(1);
});

test("a message that a server takes steers the worker's run, once", async () => {
  const { open, opened } = gate();
  const replies = [opened.then(() => ({ calls: [mark("a")] })), "Steered."];
  const { call, model } = await testServer(() => replies.shift());
  const answer = call("/chat", { message: "go", thread: "t" });
  await expect.poll(() => model.requests).toHaveLength(1);
  await call("/api/threads/t/steer", { message: "use the other folder" });
  open();
  expect(await (await answer).text()).toContain("Steered.");
  expect(model.requests[1].messages.slice(-2)).toMatchObject([
    { content: expect.stringMatching(/not run/) },
    { content: "use the other folder" },
  ]);
  expect(await query(process.env.CLAWGRAPH_DATABASE_URL, "SELECT id FROM clawgraph.steering")).toEqual([]);
});
