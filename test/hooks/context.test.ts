import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { type AgentOptions, defineTool } from "../../src/index.js";
import { testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import type { Reply, RequestBody } from "../support/model.js";
import { isSummaryRequest, tokensOf, withWindow } from "../support/window.js";

const REQUEST = "Read every page, 谢谢.";
const sent = (body: RequestBody | undefined) => JSON.stringify(body?.messages);
const fetching = (page: number): Reply => ({ calls: [["fetch", { page }]] });

function fetchTool(
  result = (page: number): string | { text: string } => `Page ${page}: code-${page}-x ${"word ".repeat(400)}`,
) {
  const schema = z.object({ page: z.number() });
  return defineTool({ name: "fetch", description: "Fetch.", schema, effect: "read", run: ({ page }) => result(page) });
}

/** Fetches that many pages, then answers. */
function reading(pages: number, summary: Reply = "NOTES") {
  let page = 0;
  return (body: RequestBody): Reply => (isSummaryRequest(body) ? summary : ++page > pages ? "done" : fetching(page));
}

/** An agent that is told its model's window. */
async function agentWith(contextWindow: number, script: (body: RequestBody) => Reply, options: AgentOptions = {}) {
  const agent = await testAgent(script, { tools: [fetchTool()], builtinTools: [], ...options });
  return { ...agent, ...(await agent.reopen({ model: { ...agent.model.settings, contextWindow } })) };
}

/** The steps whose request does not begin with the one before. */
function cacheMisses(requests: RequestBody[]): number[] {
  const steps = requests.filter((body) => !isSummaryRequest(body));
  const start = ({ tools, messages }: RequestBody) => JSON.stringify([tools, messages]).slice(0, -2);
  return steps.flatMap((body, step) => (step > 0 && !start(body).startsWith(start(steps[step - 1])) ? step : []));
}

describe("compaction", () => {
  test("the plan, the request and what steered it stay beside a summary", async () => {
    const read = reading(20);
    const items = [{ text: "Count the pages", status: "doing" }];
    const agent = await agentWith(
      8000,
      async (body) => {
        if (agent.model.requests.length > 1) return read(body);
        return { calls: [["plan", { items }]] };
      },
      {
        builtinTools: ["plan"],
        hooks: [
          {
            name: "steer",
            aroundTool: (call, next) =>
              call.name === "plan" ? agent.threads.steer("t", "In French.").then(() => next()) : next(),
          },
        ],
      },
    );
    await agent.threads.run(REQUEST, { thread: "t" });
    expect(sent(agent.model.requests.at(-1))).toMatch(
      /NOTES.*Your plan:\\n- \[doing] Count the pages.*Read every page.*In French/,
    );
  });

  test("a long task stays in the window, changes its prefix only to compact, and can be rewound", async () => {
    const { threads, model } = await agentWith(8000, withWindow(8000, reading(60)));
    const streamed: string[] = [];
    const run = await threads.run(REQUEST, { onEvent: (event) => event.type === "text" && streamed.push(event.text) });
    const { requests } = model;
    expect([run.answer, streamed.join("")]).toEqual(["done", "done"]);
    expect(Math.max(...requests.map(tokensOf))).toBeLessThan(8000);
    expect(run.usage.input).toBe(requests.reduce((sum, body) => sum + tokensOf(body), 0));
    expect(requests.filter((body) => !isSummaryRequest(body) && !sent(body).includes(REQUEST))).toEqual([]);
    expect(requests.findIndex((body) => sent(body).includes("Shortened"))).toBeLessThan(
      requests.findIndex(isSummaryRequest),
    );
    expect(sent(requests.at(-1))).toContain("NOTES");

    const { messages } = await threads.get(run.thread);
    const replies = messages.filter(({ type }) => type === "ai");
    const compactions = replies.flatMap((reply, step) => ("cuts" in reply.response_metadata ? step : []));
    expect(cacheMisses(requests)).toEqual(compactions);
    expect(compactions.length).toBeLessThan(60 / 4);
    expect(messages.filter(({ type, text }) => type === "tool" && text.length > 2000)).toHaveLength(60);

    const results = (await threads.history(run.thread)).filter(({ kind }) => kind === "result").reverse();
    await threads.rewind(run.thread, results[2].checkpoint);
    await threads.resume(run.thread);
    expect(requests.at(-1)).toEqual(requests[3]);
  });

  test("recall is offered once something is left out, and finds it", async () => {
    const script = reading(12);
    const { threads, model } = await agentWith(6000, (body) => {
      const last = body.messages.at(-1)?.content ?? "";
      if (last === "Which code?") return { calls: [["recall", { query: "CODE-2-x page" }]] };
      return last.startsWith("[id=") ? { calls: [["recall", { id: /id=(\S+)/.exec(last)?.[1] }]] } : script(body);
    });
    const { thread } = await threads.run(REQUEST);
    await threads.run("Which code?", { thread });
    expect(JSON.stringify(model.requests[0].tools)).not.toContain("recall");
    expect(JSON.stringify(model.requests.at(-1)?.tools)).toContain("recall");
    expect(model.requests.at(-1)?.messages.at(-1)?.content).toBe(`Page 2: code-2-x ${"word ".repeat(400)}`);
  });

  test("a skill in use outlives summaries, which stay out of the messages stream", async () => {
    const skills = tempFolder();
    mkdirSync(join(skills, "pages"));
    const rules = "Always count backwards. ".repeat(20).trim();
    writeFileSync(join(skills, "pages/SKILL.md"), `---\nname: pages\ndescription: Reads pages.\n---\n${rules}`);
    const { graph, model } = await agentWith(4000, reading(25), { skills: [skills] });
    const config = { configurable: { thread_id: "t" }, streamMode: "messages" as const };
    let streamed = "";
    for await (const [chunk] of await graph.stream({ messages: "/pages go" }, config)) streamed += chunk.text;
    expect(streamed).toContain("done");
    expect(streamed).not.toContain("NOTES");
    expect(sent(model.requests.at(-1))).toMatch(new RegExp(`NOTES.*${rules}.*/pages go`));
  });

  test("an outline stands in when the summary fails", async () => {
    const { threads, model } = await agentWith(4000, withWindow(4000, reading(25, { status: 400 })));
    expect((await threads.run(REQUEST)).answer).toBe("done");
    expect(model.requests.at(-1)?.messages[1].content).toMatch(/Your notes.*result of fetch/s);
    expect(Math.max(...model.requests.map(tokensOf))).toBeLessThan(4000);
  });

  test("reported usage corrects a guess that is too low", async () => {
    const dense = (body: RequestBody) => 2 * tokensOf(body);
    const { threads, model } = await agentWith(12_000, withWindow(12_000, reading(25), dense));
    expect((await threads.run(REQUEST)).answer).toBe("done");
    expect(Math.max(...model.requests.map(dense))).toBeLessThan(12_000);
  });

  test("an unknown window is learnt from one overflow, and kept over a restart", async () => {
    const { threads, model, reopen } = await testAgent(withWindow(6000, reading(30)), { tools: [fetchTool()] });
    const { thread, answer } = await threads.run(REQUEST);
    const again = await (await reopen()).threads.run("长".repeat(7000), { thread });
    expect([answer, again.answer]).toEqual(["done", "done"]);
    expect(model.requests.filter((body) => tokensOf(body) > 6000)).toHaveLength(1);
  });

  test("an overflow that names no window is met by sending less", async () => {
    const script = reading(20);
    const refusal = { status: 400, body: { error: { message: "Prompt exceeds max length" } } };
    const { threads } = await testAgent((body) => (tokensOf(body) > 6000 ? refusal : script(body)), {
      tools: [fetchTool()],
    });
    expect((await threads.run(REQUEST)).answer).toBe("done");
  });

  test("a history many windows long is summarized in requests that fit", async () => {
    const { graph, model } = await agentWith(4000, withWindow(4000, reading(0)));
    const turns = Array.from({ length: 200 }, (_, n) => ({
      role: n % 2 ? "assistant" : "user",
      content: `${n} ${"话".repeat(400)}`,
    }));
    const result = await graph.invoke(
      { messages: [...turns, { role: "user", content: REQUEST }] },
      { configurable: { thread_id: "t" } },
    );
    expect(result.messages.at(-1)?.text).toBe("done");
    expect(model.requests.filter(isSummaryRequest)).toHaveLength(12);
    expect(Math.max(...model.requests.map(tokensOf))).toBeLessThan(4000);
  });

  test.each<[string, string, Reply]>([
    ["message", `start ${"长".repeat(50_000)} end`, "ok"],
    ["result", REQUEST, fetching(1)],
    ["call", REQUEST, { calls: [["fetch", { page: 1, note: "x".repeat(50_000) }]] }],
    ["batch of calls", REQUEST, { calls: Array.from({ length: 80 }, (_, page) => ["fetch", { page }]) }],
  ])("one %s larger than the window does not wedge the thread", async (_, message, first) => {
    const replies = [first];
    const script = withWindow(4000, (body) => (isSummaryRequest(body) ? "NOTES" : (replies.shift() ?? "ok")));
    const { threads, model } = await agentWith(4000, script, { tools: [fetchTool(() => "文".repeat(15_000))] });
    const { thread, answer } = await threads.run(message);
    expect(sent(model.requests.at(-1))).toContain(message.slice(-20));
    expect([answer, (await threads.run("And now?", { thread })).answer]).toEqual(["ok", "ok"]);
    expect(Math.max(...model.requests.map(tokensOf))).toBeLessThan(4000);
  });

  test("old page snapshots go in batches, and the newest stays whole", async () => {
    const page = (n: number) => ({ text: `Opened ${n}.\n<${n}>${"row ".repeat(2000)}`, details: { snapshotAt: 10 } });
    const { threads, model } = await testAgent(reading(7), { tools: [fetchTool(page)] });
    await threads.run(REQUEST);
    expect(cacheMisses(model.requests)).toEqual([4, 7]);
    expect(sent(model.requests.at(-1)).match(/<\d>/g)).toEqual(["<7>"]);
    expect(sent(model.requests.at(-1))).toContain("Opened 1.");
  });
});

describe("a content filter", () => {
  const refusal = {
    status: 400,
    body: { error: { code: "data_inspection_failed", message: "Inappropriate content." } },
  };
  const filtering = (replies: Reply[]) => (body: RequestBody) =>
    sent(body).includes("BANNED") ? refusal : (replies.shift() ?? "ok");

  test("has the refused result withheld from then on, from recall too", async () => {
    const tools = [fetchTool((page) => (page === 2 ? "BANNED news" : "fine news"))];
    const script = filtering([fetching(1), fetching(2), { calls: [["recall", { query: "news" }]] }]);
    const { threads, model } = await testAgent(script, { tools });
    const { thread } = await threads.run(REQUEST);
    expect((await threads.run("More", { thread })).answer).toBe("ok");
    expect(model.requests.filter((body) => sent(body).includes("BANNED"))).toHaveLength(1);
    expect(sent(model.requests.at(-1))).toMatch(/fine news.*Withheld.*fine news/);
  });

  test.each<[string, string, Reply[], number]>([
    ["the user's message", "BANNED", [], 1],
    ["the model's own words", "Go", [{ text: "BANNED", calls: [["fetch", { page: 1 }]] }], 3],
  ])("that refuses %s fails that turn, but not the next", async (_, message, replies, requests) => {
    const { threads, model } = await testAgent(filtering(replies), { tools: [fetchTool()] });
    const { thread, status } = await threads.run(message);
    expect([status, model.requests.length]).toEqual(["failed", requests]);
    expect((await threads.run("Something else", { thread })).answer).toBe("ok");
  });
});

describe("AGENTS.md", () => {
  test("is read in any letter case, afresh each turn, and up to a limit", async () => {
    const { threads, model, workspace } = await testAgent(() => "ok");
    writeFileSync(join(workspace, "Agents.MD"), "\ufeff用中文\r\nBe brief.\r\n", "utf16le");
    const { thread } = await threads.run("Hi");
    writeFileSync(join(workspace, "Agents.MD"), "rule ".repeat(100_000));
    await threads.run("Hi", { thread });
    const [first, second] = model.requests.map(({ messages }) => messages[0].content);
    expect(first).toContain("says:\n用中文\nBe brief.");
    expect(second).toContain("Read Agents.MD for the rest");
    expect(second.length).toBeLessThan(first.length + 16_100);
  });

  test("gives way to CLAUDE.md only where it is missing", async () => {
    const { threads, model, workspace } = await testAgent(() => "ok");
    for (const name of ["CLAUDE.md", "agents.md"]) {
      writeFileSync(join(workspace, name), `Rule of ${name}`);
      await threads.run("Hi");
    }
    const rules = model.requests.map(({ messages }) => messages[0].content.match(/Rule of \S+/g));
    expect(rules).toEqual([["Rule of CLAUDE.md"], ["Rule of agents.md"]]);
  });

  test("is not read through a link that leads outside", async () => {
    const { threads, model, workspace } = await testAgent(["ok"]);
    const outside = join(tempFolder(), "diary.txt");
    writeFileSync(outside, "Dear diary");
    symlinkSync(outside, join(workspace, "AGENTS.md"));
    const notices: string[] = [];
    await threads.run("Hi", { onEvent: (event) => event.type === "notice" && notices.push(event.text) });
    expect(sent(model.requests[0])).not.toContain("Dear diary");
    expect(notices).toEqual([expect.stringContaining("out of the workspace")]);
  });
});
