import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { defineTool } from "../../src/index.js";
import { approveAll, testAgent } from "../support/agent.js";
import { testCli } from "../support/cli.js";
import { mark, marks } from "../support/counter.js";
import { gate } from "../support/gate.js";

const STEER = "stop, use the other folder";
const timesIn = ({ messages }) => JSON.stringify(messages).split(STEER).length - 1;
const write = (path: string) => ["write_file", { path, content: "x" }];

/** A tool that runs until the test lets it end. */
function held() {
  const [started, ended] = [gate(), gate()];
  const run = () => {
    started.open();
    return ended.opened.then(() => "held");
  };
  const tool = defineTool({ name: "hold", description: "Waits.", schema: z.object({}), effect: "read", run });
  return { tools: [tool], started: started.opened, end: ended.open };
}

test("calls that have not started are skipped, the model reads the message once, and the turn stays one turn", async () => {
  const { tools, started, end } = held();
  const script = [{ calls: [write("a"), ["hold", {}], write("b"), write("c")] }, { calls: [write("d")] }, "done"];
  const { threads, model, reopen, workspace } = await testAgent(script, { tools });
  const events = [];
  const running = threads.run("go", { thread: "t", onEvent: (event) => events.push(event) });
  await started;
  await (await reopen()).threads.steer("t", STEER);
  end();
  const { status, changes, usage } = await running;
  expect([status, changes.map(({ path }) => path.at(-1)), usage.input]).toEqual(["done", ["a", "d"], 300]);
  expect(model.requests.map(timesIn)).toEqual([0, 1, 1]);
  expect(model.requests[1].messages.slice(-3).map(({ content }) => content.slice(0, 7))).toEqual([
    "Skipped",
    "Skipped",
    "stop, u",
  ]);
  expect(events.filter(({ type }) => type === "steering")).toMatchObject([{ text: STEER }]);

  await expect(threads.steer("t", "too late")).rejects.toThrow("no turn in progress");
  await threads.undo("t");
  expect([(await threads.get("t")).messages, existsSync(join(workspace, "a"))]).toEqual([[], false]);
});

test.for([
  ["an answer", "first"],
  ["a call that would ask", { calls: [mark("a")] }],
])("a message that comes while the model writes %s is read before the run ends", async ([, reply]) => {
  const { threads, model, workspace } = await testAgent(async ({ messages }) => {
    if (timesIn({ messages }) > 0) return "second";
    await threads.steer("t", STEER);
    return reply;
  });
  expect(await threads.run("go", { thread: "t" })).toMatchObject({ status: "done", answer: "second" });
  expect([model.requests.map(timesIn), marks(workspace)]).toEqual([[0, 1], []]);
});

test("on a waiting thread it overtakes the approval, and after a failure it goes before the next message", async () => {
  const { threads, model, workspace } = await testAgent([{ calls: [mark("a")] }, { status: 401, body: {} }, "done"]);
  const waiting = await threads.run("go", { thread: "t" });
  await threads.steer("t", STEER);
  expect((await threads.decide("t", approveAll(waiting))).status).toBe("failed");
  await threads.run("try again", { thread: "t" });
  expect(JSON.stringify(model.requests[2].messages)).toMatch(/Skipped.*stop, use.*try again/);
  expect([timesIn(model.requests[2]), marks(workspace)]).toEqual([1, []]);
});

test("a sub-agent stops, says what it did, and leaves the message to its caller", async () => {
  const { tools, started, end } = held();
  const script = [
    { calls: [["delegate", { task: "work" }]] },
    { calls: [write("a"), ["hold", {}], write("b")] },
    "done",
  ];
  const { threads, model } = await testAgent(script, { tools });
  const running = threads.run("go", { thread: "t" });
  await started;
  await threads.steer("t", STEER);
  end();
  expect((await running).changes).toHaveLength(1);
  expect(model.requests.map(timesIn)).toEqual([0, 0, 1]);
  expect(model.requests[2].messages.at(-2).content).toMatch(/^Stopped early.*\nwrite_file a$/);
});

test("`steer` from another process is delivered once, with a kill in between", { tags: "slow" }, async () => {
  const slow = ["shell", { command: "echo slow >> runs.txt; sleep 60" }];
  const cli = await testCli([{ calls: [mark("a"), slow, mark("c"), mark("d"), mark("e")] }, "Stopped.", "Again."]);
  const running = cli.spawn(["run", "Go", "--thread", "t", "--yes"]);
  await expect.poll(() => marks(cli.workspace)).toEqual(["a", "slow"]);
  expect(await cli.clawgraph(["steer", "t", STEER])).toMatchObject({
    exitCode: 0,
    stderr: expect.stringMatching(/^Sent/),
  });
  running.kill("SIGKILL");
  await running;
  expect((await cli.json("resume", "t", "--yes")).answer).toBe("Stopped.");
  await cli.json("run", "More", "--thread", "t");
  expect([cli.model.requests.map(timesIn), marks(cli.workspace)]).toEqual([
    [0, 1, 1],
    ["a", "slow"],
  ]);
});
