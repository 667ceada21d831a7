import { AIMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { expect, test } from "vitest";
import { z } from "zod";
import { timeout } from "../../src/index.js";
import { approveAll, runCalls, testAgent } from "../support/agent.js";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const DATA_URL = `data:image/png;base64,${PNG}`;

test("a LangChain tool's images reach the model in each form that LangChain takes, and no checkpoint holds them", async () => {
  const blocks = [
    { type: "text", text: "A chart" },
    { type: "image_url", image_url: { url: DATA_URL } },
    { type: "image_url", image_url: DATA_URL },
    { type: "image", data: PNG, mimeType: "image/png" },
    { type: "image", source_type: "base64", data: PNG, mime_type: "image/png" },
    { type: "image", source: { type: "base64", media_type: "image/png", data: PNG } },
    { type: "image", url: "https://example.invalid/a.png" },
  ];
  const schema = z.object({ form: z.number() });
  const chart = tool(({ form }) => [blocks[0], blocks[form]], { name: "chart", description: "", schema });
  const script = ({ messages }) => {
    const form = Number.parseInt(messages[1].content, 10);
    return messages.length === 2 ? { calls: [["chart", { form }]] } : "seen";
  };
  const { model, reopen } = await testAgent(script);
  const { threads } = await reopen({ tools: [chart], approval: "auto", model: { ...model.settings, vision: true } });
  for (let form = 1; form < blocks.length; form++) {
    const { thread } = await threads.run(String(form));
    const sent = JSON.stringify(model.requests.at(-1).messages);
    expect(sent).toContain("A chart");
    expect(sent, JSON.stringify(blocks[form])).toContain(form < 6 ? DATA_URL : "not fetched: https://example.invalid");
    expect(JSON.stringify((await threads.get(thread)).messages)).not.toContain(PNG);
  }
});

test("a tool's summary is how its call is shown in events and the history, also once it is edited", async () => {
  const schema = z.object({ order: z.string(), amount: z.number() });
  const summary = ({ order, amount }) => `${amount} for\n${order}`;
  const refund = { name: "refund", description: "", schema, summary, run: () => "ok" };
  const script = [{ calls: [["refund", { order: "A1", amount: 9 }]] }, "done"];
  const { threads } = await testAgent(script, { tools: [refund] });
  const { thread, pending } = await threads.run("go");
  const events = [];
  const editedAction = { name: "refund", args: { order: "A1", amount: 5 } };
  await threads.decide(thread, { [pending[0].id]: { type: "edit", editedAction } }, { onEvent: (e) => events.push(e) });
  expect(events[0]).toMatchObject({ type: "call", summary: "5 for A1" });
  const lines = (await threads.history(thread)).map((entry) => entry.summary);
  expect(lines).toEqual(expect.arrayContaining(["refund 9 for A1", "Edited refund 9 for A1"]));
  const { messages } = await threads.get(thread);
  expect(Object.values(messages[1].response_metadata.display)).toEqual([{ summary: "5 for A1" }]);
});

test("a result that only begins with the words 'Outcome unknown' is shown as it is", async () => {
  const run = () => ({ text: "Outcome unknown: the vote is on Friday", failed: true });
  const poll = { name: "poll", description: "", schema: z.object({}), run };
  const { threads, run: result } = await runCalls([["poll", {}]], { tools: [poll] });
  const lines = (await threads.history(result.thread)).map((entry) => entry.summary);
  expect(lines).toContain("poll failed: Outcome unknown: the vote is on Friday");
});

test("a call that will not stop has an unknown outcome, whatever a hook makes of its text", async () => {
  const stuck = { name: "stuck", description: "", schema: z.object({}), run: () => new Promise(() => {}) };
  const { threads } = await testAgent([{ calls: [["stuck", {}]] }, "done"], { tools: [stuck], hooks: [timeout(0.01)] });
  const run = await threads.run("go");
  await threads.decide(run.thread, approveAll(run));
  expect((await threads.history(run.thread)).map((entry) => entry.summary)).toContain("stuck: outcome unknown");
});

test("calls and unknown outcomes that version 0.1.0 stored, without summaries or flags, are still shown", async () => {
  const { threads, graph } = await testAgent(["hello"]);
  const { thread } = await threads.run("go");
  const content =
    "Outcome unknown: the agent stopped while this call was running. It may have done all, part or none of its " +
    "work, and it was not run again. Check what happened before you repeat it, and tell the user.";
  const messages = [
    new HumanMessage("tidy"),
    new AIMessage({ content: "", tool_calls: [{ id: "c", name: "shell", args: { purpose: "p", command: "mv a b" } }] }),
    new ToolMessage({ tool_call_id: "c", name: "shell", content, status: "error", artifact: {} }),
  ];
  await graph.updateState({ configurable: { thread_id: thread } }, { messages }, "tools");
  expect((await threads.history(thread))[0].summary).toBe("tidy; shell mv a b; shell: outcome unknown");
});
