import { ChatOpenAI } from "@langchain/openai";
import { toolStrategy } from "langchain";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { callLimit, sequence } from "../../src/index.js";
import { modelNamed } from "../../src/model/named.js";
import { approveAll, testAgent } from "../support/agent.js";
import { type Reply, startModel } from "../support/model.js";
import { anthropicFormat } from "../support/model-anthropic.js";
import { responsesFormat } from "../support/model-responses.js";

const responseFormat = z.object({ files: z.number().min(1), day: z.iso.date().transform((day) => new Date(day)) });
const right = { files: 2, day: "2026-01-02" };
const answer = (args: object): Reply => ({ calls: [["structured_answer", args]] });
const shell = ["shell", { command: "echo hi" }] as [string, object];
const langChain = ({ name, baseURL, apiKey }) =>
  new ChatOpenAI({ model: name, apiKey, maxRetries: 0, configuration: { baseURL } });

test.each([
  ["Chat Completions", undefined],
  ["Responses", responsesFormat],
  ["Anthropic's format", anthropicFormat],
  ["a LangChain model", undefined, langChain],
])(
  "responseFormat holds across an approval, a restart and a wrong answer, with %s",
  async (_, format, wrap = (same) => same) => {
    const { settings, requests } = await startModel(
      [
        { calls: [shell, ["structured_answer", right]] },
        answer({ ...right, files: 0 }),
        answer(right),
        JSON.stringify(right),
      ],
      format,
    );
    const { threads, reopen } = await testAgent([], { model: wrap(settings), responseFormat });
    const waiting = await threads.run("Count");
    expect([waiting.pending.map(({ name }) => name), waiting.structured]).toEqual([["shell"], undefined]);
    const done = await (await reopen()).threads.decide(waiting.thread, approveAll(waiting));
    expect(done).toMatchObject({
      status: "done",
      structured: { files: 2, day: new Date(right.day) },
      usage: { output: 30 },
    });
    expect(JSON.stringify(requests[2])).toMatch(/not accepted.*Too small.*files/);
    expect((await threads.run("Again", { thread: done.thread })).structured).toEqual(done.structured);
  },
);

test("a turn without a fitting answer fails with a code, and the thread goes on", async () => {
  const { threads, model } = await testAgent(["Two.", answer({}), "{", answer(right), { calls: [shell] }], {
    responseFormat,
    hooks: [callLimit(0)],
  });
  const { thread, ...run } = await threads.run("Count");
  expect(run).toMatchObject({ status: "failed", error: { code: "structured_output" } });
  expect(model.requests).toHaveLength(3);
  expect((await threads.resume(thread)).structured).toMatchObject({ files: 2 });
  expect((await threads.run("More", { thread })).error).toEqual({
    code: "structured_output",
    message: expect.stringContaining("limit of 0 tool calls"),
  });
});

test("a list and zod 3 work, a sub-agent and a workflow answer in words, and a strategy is refused", async () => {
  const agent = await testAgent(
    [
      { calls: [["delegate", { task: "Look" }]] },
      "Seen.",
      answer({ value: ["a"] }),
      answer({ n: 1 }),
      answer({ value: [] }),
      "Words.",
    ],
    { responseFormat: z.array(z.string()) },
  );
  expect((await agent.threads.run("List")).structured).toEqual(["a"]);
  expect(JSON.stringify(agent.model.requests[1])).not.toContain("structured_answer");
  const older = await agent.reopen({ responseFormat: z3.object({ n: z3.number() }) });
  expect((await older.threads.run("Count")).structured).toEqual({ n: 1 });
  const workflow = sequence([agent, await agent.reopen({ responseFormat: undefined })]);
  expect(await workflow.threads.run("Go")).toMatchObject({ status: "done", answer: "Words." });
  await expect(agent.reopen({ responseFormat: toolStrategy(z.object({})) })).rejects.toThrow("is a zod schema");
});

test("model takes preset:name, and a model with fallbacks, which is given the tools", async () => {
  const names = ["qwen3:8b", "mistral:7b", "local:C:\\a.gguf", "ollama:qwen3:8b"];
  expect(names.map((name) => modelNamed(name, {}).name)).toEqual(names);
  expect(modelNamed("google-genai:gemini-x", {})).toEqual({ name: "gemini:gemini-x" });
  expect(() => modelNamed("bedrock:claude", {})).toThrow('no preset for "bedrock"');

  const { model, reopen } = await testAgent(["One.", "Two.", "Three."]);
  for (const [variable, value] of Object.entries(model.env)) vi.stubEnv(variable, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ["openai:ft:gpt-4o:acme", "qwen3:8b"]) await (await reopen({ model: name })).threads.run("Hi");
  expect(model.requests.map((request) => request.model)).toEqual(["ft:gpt-4o:acme", "qwen3:8b"]);

  const broken = langChain({ ...model.settings, apiKey: "wrong" });
  expect((await (await reopen({ model: broken })).threads.run("Hi")).error.code).toBe("model_auth");
  const both = await reopen({ model: broken.withFallbacks([langChain(model.settings)]) });
  expect((await both.threads.run("Hi")).answer).toBe("Three.");
  expect(model.requests[2].tools).toEqual(model.requests[0].tools);
});
