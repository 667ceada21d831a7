import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { tool } from "@langchain/core/tools";
import { Command, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { getEncoding } from "js-tiktoken";
import { expect, test } from "vitest";
import { z } from "zod";
import { defineTool } from "../../src/index.js";
import { runCalls, testAgent } from "../support/agent.js";
import { mark, marks } from "../support/counter.js";
import { gate } from "../support/gate.js";

const config = { configurable: { thread_id: "t1" } };
const input = { messages: [{ role: "user", content: "go" }] };
const types = (messages) => messages.map((message) => message.type);

test("the drawn graph has the three nodes and their true edges", async () => {
  const { graph } = await testAgent([]);
  const { edges } = await graph.getGraphAsync();
  expect(edges.map(({ source, target }) => `${source}>${target}`).sort()).toEqual([
    "__start__>model",
    "approval>tools",
    "model>__end__",
    "model>approval",
    "model>tools",
    "tools>approval",
    "tools>model",
    "tools>tools",
  ]);
});

test("invoke stops at an approval in LangChain's shape, and a restarted agent resumes it", async () => {
  const { graph, reopen, workspace } = await testAgent([{ calls: [mark("a")] }, "finished"]);
  const { __interrupt__ } = await graph.invoke(input, config);
  expect(__interrupt__[0].value).toEqual({
    actionRequests: [{ name: "shell", args: mark("a")[1], description: expect.stringContaining("echo a >> runs.txt") }],
    options: [{ sandbox: ["all"] }],
    reviewConfigs: [{ actionName: "shell", action_name: "shell", allowedDecisions: ["approve", "edit", "reject"] }],
    offers: [["shell(echo *)"]],
  });
  expect(marks(workspace)).toEqual([]);

  const { messages } = await (await reopen()).graph.invoke(new Command({ resume: "approve" }), config);
  expect(types(messages)).toEqual(["human", "ai", "tool", "ai"]);
  expect(marks(workspace)).toEqual(["a"]);
});

test("streams updates, values, tokens and live output", async () => {
  const script = [{ calls: [["shell", { command: "echo live" }]] }, "a long enough answer"];
  const { graph } = await testAgent(script, { approval: "auto" });
  const seen = { updates: [], values: [], messages: [], custom: [] };
  for await (const [mode, chunk] of await graph.stream(input, { ...config, streamMode: Object.keys(seen) })) {
    seen[mode].push(chunk);
  }
  expect(seen.updates.flatMap(Object.keys)).toEqual(["model", "tools", "model"]);
  const answer = seen.values.at(-1).messages.at(-1);
  const tokens = seen.messages.filter(([message]) => message.id === answer.id).map(([message]) => message.text);
  expect(tokens.length).toBeGreaterThan(2);
  expect(tokens.join("")).toBe("a long enough answer");
  expect(seen.custom).toContainEqual({
    type: "output",
    agent: "clawgraph",
    callId: expect.any(String),
    text: "live\n",
  });
});

test("as a node of a user's graph, under its checkpointer, it asks, runs once and doubles no message", async () => {
  const { graph, workspace } = await testAgent([{ calls: [mark("a")] }, "first", "second"]);
  const parent = new StateGraph(MessagesAnnotation)
    .addNode("butler", graph)
    .addEdge(START, "butler")
    .compile({ checkpointer: new MemorySaver() });
  expect((await parent.invoke(input, config)).__interrupt__[0].value.actionRequests[0].name).toBe("shell");
  await parent.invoke(new Command({ resume: { decisions: [{ type: "approve" }] } }), config);
  const { messages } = await parent.invoke(input, config);
  expect(types(messages)).toEqual(["human", "ai", "tool", "ai", "human", "ai"]);
  expect(marks(workspace)).toEqual(["a"]);
});

test("the step budget ends a turn with a summary, and the user can continue", async () => {
  const endless = ({ messages }) => ({
    text: "so far so good",
    calls: [["search_files", { pattern: `p${messages.length}` }]],
  });
  const { threads, model } = await testAgent(endless, { maxSteps: 30 });
  const { thread, status, answer } = await threads.run("go");
  expect(status).toBe("done");
  expect(answer).toMatch(/^so far so good\n\n.*limit of 30 steps/);
  expect(model.requests).toHaveLength(30);
  expect(model.requests[29].messages.at(-1).content).toContain("sum up");

  expect((await threads.run("continue", { thread })).status).toBe("done");
  expect(model.requests).toHaveLength(60);
  const before = model.requests[29].messages;
  expect(model.requests[30].messages.slice(0, before.length)).toEqual(before);
});

test("a tool's failure goes back to the model as a result", async () => {
  const run = () => Promise.reject(new Error("the printer is on fire"));
  const print = defineTool({ name: "print", description: "Print.", schema: z.object({}), effect: "write", run });
  const { results, run: turn } = await runCalls([["print", {}]], { tools: [print] });
  expect(results).toMatchObject([{ ok: false, text: "Error: the printer is on fire" }]);
  expect(turn.status).toBe("done");
});

test("neighbouring reads run together, and calls with effects run alone and in order", async () => {
  const log = [];
  const bothReading = gate();
  const step = (name, effect) =>
    defineTool({
      name,
      effect,
      description: name,
      schema: z.object({ n: z.number() }),
      async run({ n }) {
        log.push(`+${n}`);
        if (log.length === 2) bothReading.open();
        await bothReading.opened;
        await sleep(10);
        log.push(`-${n}`);
        return "ok";
      },
    });
  const calls = ["look", "look", "change", "change", "look"].map((name, n) => [name, { n }]);
  await runCalls(calls, { tools: [step("look", "read"), step("change", "write")] });
  expect(log.join(" ")).toMatch(/^\+[01] \+[01] -[01] -[01] \+2 -2 \+3 -3 \+4 -4$/);
});

test("a LangChain tool asks, then runs", async () => {
  const schema = z.object({ city: z.string() });
  const weather = tool(({ city }) => `Sunny in ${city}`, { name: "weather", description: "Weather.", schema });
  const { asked, results } = await runCalls([["weather", { city: "杭州" }]], { tools: [weather] });
  expect(asked).toMatchObject([{ name: "weather" }]);
  expect(results).toMatchObject([{ ok: true, text: "Sunny in 杭州" }]);
});

test("the one system message gives the facts, and takes in a caller's own", async () => {
  const { graph, model, workspace } = await testAgent(["hi"]);
  await graph.invoke({ messages: [{ role: "system", content: "Be brief." }, ...input.messages] }, config);
  const [system, ...rest] = model.requests[0].messages;
  expect(system.content).toMatch(/Workspace: .+\nOS: \w+\nShell: .+\n.+\nDesktop: .+\nDownloads: .+\nDate: \d{4}-/);
  for (const part of [workspace, "user's language", "are data", "Be brief."]) expect(system.content).toContain(part);
  expect(rest).toMatchObject(input.messages);
});

test("the model's key reaches neither a result nor the database", async () => {
  const { threads, model, home, close } = await testAgent([{ calls: [["leak", {}]] }, "done"], {
    tools: [{ name: "leak", description: "x", effect: "read", schema: z.object({}), run: () => model.settings.apiKey }],
  });
  await threads.run("go");
  await close();
  expect(model.requests[1].messages.at(-1).content).toBe("[redacted]");
  expect(readFileSync(join(home, "clawgraph.db")).includes(model.settings.apiKey)).toBe(false);
});

test('the first request for "say hello", with every built-in tool and bundled skill, is at most 1,500 tokens', async () => {
  const { threads, model } = await testAgent(["Hello."]);
  await threads.run("say hello");
  const { messages, tools } = model.requests[0];
  expect(tools.map((tool) => tool.function.name)).toEqual(expect.arrayContaining(["browser", "python", "read_skill"]));
  expect(messages[0].content).toContain("pdf-extractor");
  expect(getEncoding("o200k_base").encode(JSON.stringify({ messages, tools })).length).toBeLessThanOrEqual(1500);
});
