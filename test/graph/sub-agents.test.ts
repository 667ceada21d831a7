import { expect, test } from "vitest";
import { agentTool } from "../../src/index.js";
import { approveAll, testAgent } from "../support/agent.js";
import { testCli } from "../support/cli.js";
import { mark, marks } from "../support/counter.js";
import { tempFolder } from "../support/folders.js";

const thread = "t";

/** The butler hands each word of the message to a sub-agent, which leaves it as a mark. "wait" blocks after that. */
function delegating({ messages }) {
  const { role, content } = messages.at(-1);
  if (role === "tool") return `got ${messages.filter((m) => m.role === "tool").map((m) => m.content.slice(0, 30))}`;
  if (content === "hello") return "hi";
  if (!messages[0].content.includes("You are a sub-agent")) {
    return { calls: content.split(" ").map((task) => ["delegate", { task }]) };
  }
  return { calls: [mark(content), ...(content === "wait" ? [["shell", { command: "echo up; sleep 60" }]] : [])] };
}

test("two sub-agents wait side by side, and after restarts exactly the approved command runs, once", async () => {
  const { json, workspace } = await testCli(delegating);
  const { pending } = await json("run", "a b", "--thread", thread);
  expect(pending.map(({ args }) => args)).toEqual([mark("a")[1], mark("b")[1]]);

  expect((await json("approve", thread, "--request", pending[1].id)).pending).toEqual([pending[0]]);
  const { status, answer, usage } = await json("reject", thread, "--request", pending[0].id);
  expect([status, answer]).toEqual(["done", expect.stringMatching(/^got got The user rejected.*,got .*Exit code 0/s)]);
  expect(usage.input).toBe(600);
  expect(marks(workspace)).toEqual(["b"]);
});

test("a sub-agent has a fresh context, cannot delegate, and its files are undone and brought back", async () => {
  const { threads, model, workspace } = await testAgent(delegating, { approval: "auto" });
  await threads.run("hello", { thread });
  const agents = new Set();
  await threads.run("a", { thread, onEvent: ({ agent }) => agents.add(agent) });
  expect([...agents]).toEqual(["clawgraph", "sub-agent"]);
  expect(model.requests[2].messages.slice(1)).toMatchObject([{ role: "user", content: "a" }]);
  expect(model.requests[2].tools.map((tool) => tool.function.name)).not.toContain("delegate");

  const [tip] = await threads.history(thread);
  await threads.undo(thread);
  expect(marks(workspace)).toEqual([]);
  await threads.rewind(thread, tip.checkpoint);
  expect(marks(workspace)).toEqual(["a"]);
});

test("cancel reaches a sub-agent, and what it had done stays with its own turn", async () => {
  const { threads, model, workspace } = await testAgent(delegating, { approval: "auto" });
  const onEvent = ({ type }) => type === "output" && threads.cancel(thread);
  expect((await threads.run("wait", { thread, onEvent })).status).toBe("cancelled");
  await threads.run("hello", { thread });
  expect(model.requests.at(-1).messages.at(-2).content).toMatch(/^Stopped part-way.*echo wait/s);
  await threads.undo(thread);
  expect(marks(workspace)).toEqual(["wait"]);
  await threads.undo(thread);
  expect(marks(workspace)).toEqual([]);
});

test("an agent that would run unasked has to ask when it is the tool of one that asks", async () => {
  const home = tempFolder();
  const child = await testAgent([{ calls: [mark("a")] }, "marked"], { home, name: "marker", approval: "auto" });
  const tools = [agentTool(child, { description: "Leaves a mark." })];
  const parent = await testAgent([{ calls: [["marker", { task: "go" }]] }, "done"], { home, tools });
  const run = await parent.threads.run("go");
  expect(run.pending).toMatchObject([{ name: "shell" }]);
  await parent.threads.decide(run.thread, approveAll(run));
  expect([marks(parent.workspace), marks(child.workspace)]).toEqual([["a"], []]);
  expect(parent.model.requests[1].messages.at(-1).content).toBe("marked");
});
