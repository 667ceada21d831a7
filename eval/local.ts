// Checks the agent against the real engine or llama-server, with any chat model. No tool is offered, so nothing can run.
import assert from "node:assert/strict";
import { messageOf } from "../src/base/errors.js";
import { oneLine } from "../src/cli/screen/printable.js";
import { loadSettings } from "../src/config/settings.js";
import { type AgentEvent, createAgent } from "../src/index.js";
import { startLocalModel } from "../src/model/local/index.js";
import { isolate } from "./isolate.js";

const WINDOW = 1024;
const TOO_LONG = `Say in one sentence what this list is about.\n${"The ferry leaves the harbour at noon. ".repeat(200)}`;

const { close, ...server } = await startLocalModel({
  name: process.argv[2],
  contextWindow: WINDOW,
  settings: await loadSettings(),
  onProgress: ({ text }) => console.error(text),
}).catch((error) => {
  console.error(messageOf(error));
  process.exit(1);
});
const root = isolate();
// The agent is told of a vast window, so that only the server's own refusal can make it compact.
const model = { ...server, contextWindow: 1_000_000, maxTokens: 32, temperature: 0 };
const agent = await createAgent({ model, home: `${root}/home`, workspace: `${root}/user`, builtinTools: [] });

await check("a request without the key is refused", async () => {
  const { status } = await post("Hello", "wrong");
  assert.equal(status, 401);
  return `HTTP ${status}`;
});

await check("an answer streams, and its tokens are counted", async () => {
  const events: AgentEvent[] = [];
  const run = await agent.threads.run("Name three colours.", { onEvent: (event) => events.push(event) });
  assert.equal(run.status, "done", run.answer);
  const pieces = events.filter(({ type }) => type === "text" || type === "reasoning").length;
  assert(pieces > 1 && run.usage.input > 0 && run.usage.output > 0, JSON.stringify({ pieces, ...run.usage }));
  return `${pieces} pieces: ${run.answer}`;
});

await check("the server refuses a prompt beyond its window", async () => {
  const response = await post(TOO_LONG, server.apiKey);
  assert.equal(response.status, 400);
  return response.text();
});

await check("the agent gets past that refusal, and keeps the whole message", async () => {
  const run = await agent.threads.run(TOO_LONG);
  assert.equal(run.status, "done", run.answer);
  assert(run.usage.input < server.contextWindow, `${run.usage.input} tokens were sent`);
  assert.equal((await agent.threads.get(run.thread)).messages[0]?.text.trim(), TOO_LONG.trim());
  return `${run.usage.input} tokens sent: ${run.answer}`;
});

await check("the server stops", async () => {
  await close();
  await assert.rejects(post("Hello", server.apiKey));
  return "its port is closed";
});
await agent.close();

async function check(name: string, run: () => Promise<string>): Promise<void> {
  try {
    console.log(`pass  ${name}\n      ${oneLine(await run(), 160)}`);
  } catch (error) {
    console.log(`FAIL  ${name}\n      ${oneLine(messageOf(error), 400)}`);
    process.exitCode = 1;
  }
}

function post(content: string, key: string): Promise<Response> {
  return fetch(`${server.baseURL}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
    body: JSON.stringify({ messages: [{ role: "user", content }], max_tokens: 1, stream: true }),
  });
}
