import { expect, onTestFinished, test, vi } from "vitest";
import { describeTiming, nextTime } from "../../src/store/timing.js";
import { runCalls, testAgent } from "../support/agent.js";
import { testCli } from "../support/cli.js";
import { mark, marks } from "../support/counter.js";
import { tempFolder } from "../support/folders.js";
import { schedulesChecked } from "../support/schedules.js";
import { testServer } from "../support/server.js";
import { shortenWaits } from "../support/waits.js";

const read: [string, object] = ["read_skill", { name: "schedules" }];

/** A server on a controlled clock, with one schedule that a person approved at `now`. */
async function scheduled(now: string, timing: object, reply = (_body): unknown => "report", options = {}) {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date(now), shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const maker = await testAgent([
    { calls: [read] },
    { calls: [["add_schedule", { task: "Summarize", ...timing }]] },
    "ok",
  ]);
  const { thread, pending } = await maker.threads.run("schedule it");
  await maker.threads.decide(thread, { [pending[0].id]: "approve" });
  shortenWaits();
  const server = await testServer(reply, { home: maker.home, workspace: maker.workspace, ...options });
  const list = async () => (await server.call("/api/schedules")).json();
  const [{ thread: own }] = await list();
  const runs = async () => {
    const response = await server.call(`/threads/${own}/runs`);
    return response.ok ? (await response.json()).map(({ status }) => status) : [];
  };
  /** Sets the clock, and waits until the server has acted on it. */
  async function at(time: string) {
    vi.setSystemTime(new Date(time));
    await schedulesChecked();
  }
  return { ...server, list, runs, at, own, asked: pending[0].description };
}

test("nine o'clock stays nine across a restart and a daylight-saving change, and missed runs are caught up once", async () => {
  const timing = { cron: "0 9 * * *", time_zone: "America/New_York" };
  const { asked, list, runs, at, restart, model } = await scheduled("2030-03-09T12:00Z", timing);
  expect(asked).toContain("Next: 2030-03-09 09:00, 2030-03-10 09:00, 2030-03-11 09:00");
  await at("2030-03-09T13:59Z");
  expect([await runs(), model.requests]).toEqual([[], []]);
  vi.setSystemTime(new Date("2030-03-09T14:00Z"));
  await expect.poll(runs).toEqual(["success"]);
  await expect.poll(list).toMatchObject([{ next: "2030-03-10T13:00:00.000Z" }]);

  await restart();
  vi.setSystemTime(new Date("2030-03-10T13:00Z"));
  await expect.poll(runs).toEqual(["success", "success"]);
  expect(model.requests[1].messages.at(-1).content).toMatch(/2030-03-10 09:00.*Summarize/s);

  await at("2030-03-15T15:00Z");
  await expect.poll(list).toMatchObject([{ next: "2030-03-16T13:00:00.000Z" }]);
  await expect.poll(runs).toEqual(["success", "success", "success"]);
});

test("a scheduled run waits for a person even under --yes, and no other starts meanwhile", async () => {
  const reply = ({ messages }) => (messages.length > 2 ? "report" : { calls: [mark("a")] });
  const { runs, at, call, own, workspace, list } = await scheduled("2030-01-01T00:00Z", { every_minutes: 5 }, reply, {
    approval: "auto",
  });
  vi.setSystemTime(new Date("2030-01-01T00:06Z"));
  await expect.poll(runs).toEqual(["success"]);
  await at("2030-01-01T00:30Z");
  const [{ id }] = await (await call("/api/approvals")).json();
  expect([await runs(), marks(workspace)]).toEqual([["success"], []]);
  expect(await list()).toMatchObject([{ last: { outcome: "waiting" } }]);
  await call(`/api/threads/${own}/decisions`, { decisions: { [id]: "approve" } });
  await expect.poll(runs).toEqual(["success", "success", "success"]);
  expect(marks(workspace)).toEqual(["a"]);
});

test("a schedule that fails backs off, and is listed and removed in the terminal", async () => {
  const { runs, at, home, list } = await scheduled("2030-01-01T00:00Z", { every_minutes: 1 }, () => ({
    status: 401,
    body: {},
  }));
  vi.setSystemTime(new Date("2030-01-01T00:02Z"));
  await expect.poll(runs).toEqual(["error"]);
  await at("2030-01-01T00:05Z");
  expect(await runs()).toEqual(["error"]);
  vi.setSystemTime(new Date("2030-01-01T00:08Z"));
  await expect.poll(runs).toEqual(["error", "error"]);

  const { clawgraph } = await testCli(undefined, { home });
  const [, id] = /^(\w+) .*failed +every minute +Summarize/m.exec((await clawgraph(["schedules"])).stdout);
  await clawgraph(["schedules", "remove", id]);
  expect(await list()).toEqual([]);
});

test("the agent changes, pauses and runs a schedule, each after a request that shows what will hold", async () => {
  const { list, runs, home, model } = await scheduled("2030-01-01T00:00Z", { every_minutes: 60 });
  const [[{ id }], folder] = [await list(), tempFolder()];
  const changes = { task: "Tidy", folders: [folder], paused: true };
  const { asked } = await runCalls([read, ["edit_schedule", { id, ...changes }], ["run_schedule", { id }]], { home });
  const [edit, run] = asked.map(({ description }) => description);
  for (const shown of ["Paused", folder, "Task:\nTidy"]) expect(edit).toContain(shown);
  expect(run).toBe(`Run schedule ${id} now:\nTidy`);
  await expect.poll(runs).toEqual(["success"]);
  expect(model.requests[0].messages.at(-1).content).toContain("Tidy");
  expect(await list()).toMatchObject([changes]);
});

test("one that fires once is then gone", async () => {
  const { runs, list } = await scheduled("2030-01-01T00:00Z", { at: "2030-01-02 08:00", time_zone: "Asia/Shanghai" });
  expect(await list()).toMatchObject([{ next: "2030-01-02T00:00:00.000Z" }]);
  vi.setSystemTime(new Date("2030-01-02T00:00Z"));
  await expect.poll(runs).toEqual(["success"]);
  await expect.poll(list).toEqual([]);
});

test("a timing that cannot work is an error for the model, and nobody is asked", async () => {
  const wrong = [{}, { cron: "* * * * * *" }, { at: "2001-01-01T09:00" }, { cron: "0 9 * * *", time_zone: "Mars" }];
  const { results, asked } = await runCalls([
    read,
    ...wrong.map((timing) => ["add_schedule", { task: "x", ...timing }]),
  ]);
  expect(asked).toEqual([]);
  expect(results.slice(1).map(({ text }) => text)).toEqual(
    [/exactly one/, /5/, /never comes/, /Mars/].map((text) => expect.stringMatching(text)),
  );
});

test.for([
  ["10,40 2 * * *", "2030-03-10T06:00Z", ["03-10T07:10", "03-10T07:40", "03-11T06:10"]],
  ["30 2,3 * * *", "2030-03-10T06:00Z", ["03-10T07:30", "03-11T06:30", "03-11T07:30"]],
  ["30 1 * * *", "2030-11-03T04:00Z", ["11-03T05:30", "11-04T06:30", "11-05T06:30"]],
  ["30 1 * * *", "2030-11-03T06:10Z", ["11-04T06:30", "11-05T06:30", "11-06T06:30"]],
] as const)("%s fires once in an hour that daylight saving skips or repeats, from %s", ([cron, from, expected]) => {
  let time = Date.parse(from);
  const times = expected.map(() => (time = nextTime({ cron, time_zone: "America/New_York" }, time)));
  expect(times.map((each) => new Date(each).toISOString().slice(5, 16))).toEqual(expected);
});

test("times read as words in both languages", () => {
  const both = (timing) => [0, 1].map((n) => describeTiming({ ...timing, time_zone: "UTC" }, (...words) => words[n]));
  expect([{ cron: "0 9 * * 1-5" }, { cron: "30 2 * * *" }, { every_minutes: 120 }].map(both)).toEqual([
    ["at 09:00, Monday through Friday (UTC)", "09:00，星期一至星期五（UTC）"],
    ["at 02:30, every day (UTC)", "02:30，每天（UTC）"],
    ["every 2 hours", "每 2 小时"],
  ]);
});
