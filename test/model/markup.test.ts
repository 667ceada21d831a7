import { ChatOpenAICompletions } from "@langchain/openai";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { MarkupReader } from "../../src/model/markup.js";
import { approveAll, testAgent } from "../support/agent.js";
import { type Reply, startModel } from "../support/model.js";

const json = (path: string) => `<tool_call>\n${JSON.stringify({ name: "note", arguments: { path } })}\n</tool_call>`;
const qwen = (path: string) => `<function=note>\n<parameter=path>\n${path}\n</parameter>\n</function>`;

/** What a text comes to, which must be the same however it is cut into chunks. */
function read(reply: string) {
  const [whole, ...others] = [reply.length, 1, 2, 3, 7].map((size) => {
    const reader = new MarkupReader();
    const chunks = reply.match(new RegExp(`.{1,${size}}`, "gs"));
    const pieces = [...chunks.flatMap((chunk) => reader.add(chunk)), ...reader.end()];
    const shown = pieces
      .slice(pieces.findLastIndex(({ type }) => type === "retraction") + 1)
      .filter(({ type }) => type === "text");
    expect(shown.map(({ text }) => text).join("")).toBe(reader.text);
    const calls = reader.calls.map(({ text, fault }) => (fault ? "fault" : JSON.parse(text).path));
    return { text: reader.text.trimEnd(), reasoning: reader.reasoning.trim(), calls };
  });
  for (const other of others) expect(other).toEqual(whole);
  return whole;
}

test.each([
  ["a call as JSON", `Let me see.\n${json("a")}`, { text: "Let me see.", calls: ["a"] }],
  ["two calls with text after", `${json("a")}\n${json("b")}\nWait.`, { text: "Wait.", calls: ["a", "b"] }],
  ["Qwen's form", `<tool_call>\n${qwen(" a\nb")}\n</tool_call>`, { calls: [" a\nb"] }],
  ["Qwen's form without the outer tag", `好的：${qwen("文档")}\n</tool_call>`, { text: "好的：", calls: ["文档"] }],
  ["tags inside a string", json('"}</tool_call><think>'), { calls: ['"}</tool_call><think>'] }],
  ["tags inside a parameter", qwen("a</parameter>b</tool_call>"), { calls: ["a</parameter>b</tool_call>"] }],
  ["arguments in a string", '<tool_call>{"name":"note","arguments":"{\\"path\\":\\"a\\"}"}', { calls: ["a"] }],
  ["a call after a code block", `\`\`\`\nx\n\`\`\`\n${json("a")}`, { text: "```\nx\n```", calls: ["a"] }],
  ["JSON that is cut off", json("docs/old").slice(0, -16), { calls: ["fault"] }],
  ["a function that is cut off", qwen("a").replace("</function>", ""), { calls: ["fault"] }],
  ["a parameter left open", qwen("a\n<parameter=to>\nb"), { calls: ["fault"] }],
  ["a value that holds the closing tags", qwen("a</parameter></function>"), { calls: ["fault"] }],
  ["arguments beside the name", '<tool_call>{"name":"note","path":"a"}</tool_call>', { calls: ["fault"] }],
  ["a brace too many", '<tool_call>{"name":"note","arguments":{}},"path":"a"}</tool_call>', { calls: ["fault"] }],
  ["reasoning", "\n<think>\nhm\n</think>\n\nYes.", { text: "Yes.", reasoning: "hm" }],
  ["reasoning that never ends", "<think>hm </thi", { reasoning: "hm </thi" }],
  ["reasoning opened by the template", "hm\n</think>\n\nYes.", { text: "Yes.", reasoning: "hm" }],
  ["a call inside reasoning", `<think>${json("a")}</think>No.`, { text: "No.", reasoning: json("a") }],
  ["a call inside the template's reasoning", `hm\n${json("a")}</think>${json("b")}`, { reasoning: "hm", calls: ["b"] }],
])("text is taken apart: %s", (_, reply, expected) => {
  expect(read(reply)).toEqual({ text: "", reasoning: "", calls: [], ...expected });
});

test.each([
  `Like this:\n\`\`\`xml\n${json("a")}\n\`\`\`\nSee?`,
  `\`\`\`\`\n\`\`\`\n${qwen("a")}\n\`\`\`\n\`\`\`\``,
  `~~~\n<think>a</think>\n${json("a")}\n~~~`,
  `Write \`${json("a").replaceAll("\n", "")}\` or \`</think>\`.`,
  `The page says:\n> ${json("a").replaceAll("\n", "")}`,
  `For example:\n\n    ${json("a").replaceAll("\n", "")}`,
  "It uses <tool_call> and </tool_call>, or <think> and </think>, and 1 <2 <t",
])("markup that is quoted or mentioned stays text: %j", (reply) => {
  expect(read(reply)).toEqual({ text: reply, reasoning: "", calls: [] });
});

describe.each([
  ["an endpoint", (settings) => settings],
  [
    "a LangChain model",
    ({ name, baseURL, apiKey }) => new ChatOpenAICompletions({ model: name, apiKey, configuration: { baseURL } }),
  ],
])("with %s", (_, modelOf) => {
  async function noting(script: Reply[], effect: "read" | "execute" = "read") {
    const ran: string[] = [];
    const run = ({ path }) => `noted ${ran.push(path)}`;
    const note = { name: "note", description: "Notes.", schema: z.object({ path: z.string() }), effect, run };
    const { settings, requests } = await startModel(script);
    const agent = await testAgent([], { builtinTools: [], tools: [note], model: modelOf(settings) });
    const events = [];
    const shown = (kind: string) => events.flatMap(({ type, text }) => (type === kind ? text : [])).join("");
    return { ...agent, ran, requests, shown, onEvent: (event) => events.push(event) };
  }

  test("a call written as text asks like any other, and its markup is neither shown nor kept", async () => {
    const { threads, ran, requests, shown, onEvent } = await noting([`<think>hm</think>${json("a")}`, "ok"], "execute");
    const run = await threads.run("go", { onEvent });
    expect(run.pending).toMatchObject([{ name: "note", args: { path: "a" } }]);
    expect([ran, shown("text"), shown("reasoning")]).toEqual([[], "", "hm"]);
    expect(await threads.decide(run.thread, approveAll(run))).toMatchObject({ answer: "ok" });
    expect(ran).toEqual(["a"]);
    expect(JSON.stringify(requests[1])).not.toMatch(/<tool_call>|<think>/);
  });

  test("a call that is cut off, unknown, only quoted or repeated beside a structured one does not run", async () => {
    const { threads, ran, requests } = await noting([
      { text: json("docs/old").slice(0, -16), finish: "length" },
      json("a").replace("note", "nope"),
      `\`\`\`\n${json("b")}\n\`\`\``,
      { text: json("c"), calls: [["note", { path: "c" }]] },
      "ok",
    ]);
    expect(await threads.run("go")).toMatchObject({ answer: "ok" });
    expect(ran).toEqual(["c"]);
    const told = requests.slice(1, 4).map(({ messages }) => messages.at(-1).content);
    expect(told).toEqual([/cut off/, /no tool "nope"/, /quoted as code/].map((words) => expect.stringMatching(words)));
  });

  test("the messages stream adds up to the stored replies", async () => {
    const { graph } = await noting([`<think>hm</think>Let me see.${qwen("a")}`, "Thinking it over.\n</think>\nYes."]);
    const thread = { configurable: { thread_id: "t" } };
    const streamed = new Map();
    for await (const [chunk] of await graph.stream({ messages: ["go"] }, { ...thread, streamMode: "messages" })) {
      streamed.set(chunk.id, streamed.get(chunk.id)?.concat(chunk) ?? chunk);
    }
    const stored = (await graph.getState(thread)).values.messages.filter(({ type }) => type === "ai");
    const gist = ({ text, tool_calls }) => [text, ...tool_calls.map(({ args }) => args)];
    expect(stored.map(gist)).toEqual([["Let me see.", { path: "a" }], ["Yes."]]);
    expect(stored.map(({ id }) => gist(streamed.get(id)))).toEqual(stored.map(gist));
  });

  test("once a template is known to open the reasoning, none of it is shown as the answer", async () => {
    const { threads, shown, onEvent } = await noting(["Let me think.</think>A", "Let me think.</think>B", "C"]);
    await threads.run("go");
    await threads.run("go", { onEvent });
    await threads.run("go", { onEvent });
    expect([shown("text"), shown("reasoning")]).toEqual(["BC", "Let me think."]);
  });

  test("a reply without an answer is asked for again, three of them fail the run, and the thread goes on", async () => {
    const { threads, requests } = await noting([{ reasoning: "hm" }, "one", "", "<think>hm</think>", " \n", "two"]);
    const { thread, answer, usage } = await threads.run("go");
    expect([answer, usage.input]).toEqual(["one", 200]);
    expect(await threads.run("more", { thread })).toMatchObject({
      status: "failed",
      answer: expect.stringContaining("no answer, 3 times"),
    });
    expect(await threads.run("well?", { thread })).toMatchObject({ status: "done", answer: "two" });
    expect(JSON.stringify(requests.at(-1))).not.toContain("Your last reply");
  });
});
