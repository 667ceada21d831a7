import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { remoteAgent, sequence } from "../../src/index.js";
import { a2aServer } from "../server/a2a.js";
import { approveAll, runCalls, testAgent } from "../support/agent.js";
import { mark, marks } from "../support/counter.js";
import { tempFolder } from "../support/folders.js";
import type { Script } from "../support/model.js";

const TOKEN = "a-key-0123456789abcdef";
const ask: [string, object] = ["agent__far", { task: "Count the stock" }];

/** Another Clawgraph, which knows us by an agent's token. */
async function farClawgraph(script: Script) {
  const server = await a2aServer(script);
  const { token, workspace } = await server.user("bot", { agent: true });
  const approvals = async () => (await server.call("/api/approvals")).json();
  async function approve() {
    const [{ thread, id }] = await approvals();
    await server.call(`/api/threads/${thread}/decisions`, { decisions: { [id]: "approve" } });
  }
  return { ...server, token, workspace, approvals, approve };
}

function homeFor({ url, token = TOKEN }: { url: string; token?: string }, more = {}) {
  const far = { url, token: `\${FAR_KEY}`, ...more };
  return tempFolder({ "config.yaml": JSON.stringify({ agents: { far } }), ".env": `FAR_KEY=${token}\n` });
}

/** Approves the call at home, and returns while it runs. */
async function calling(home: string) {
  const agent = await testAgent([{ calls: [ask] }, "done"], { home });
  const events = [];
  const waiting = await agent.threads.run("go");
  const ended = agent.threads.decide(waiting.thread, approveAll(waiting), { onEvent: (event) => events.push(event) });
  const textsOf = (wanted: string) => events.filter(({ type }) => type === wanted).map(({ text }) => text);
  return { ...agent, thread: waiting.thread, ended, textsOf };
}

/** Another maker's agent. `reply` answers its JSON-RPC requests, and its card points to `endpoint`, or to itself. */
async function standIn({ reply = () => ({}), endpoint, redirect, silent }: StandIn = {}) {
  const seen = [];
  const server = createServer(async (request, response) => {
    seen.push(request.url);
    if (silent) return;
    if (redirect) return response.writeHead(307, { location: redirect }).end();
    const json = (value: object) => response.setHeader("content-type", "application/json").end(JSON.stringify(value));
    if (request.method === "GET") {
      const supportedInterfaces = [
        { url: endpoint ?? `${url}/rpc`, protocolBinding: "JSONRPC", protocolVersion: "1.0" },
      ];
      return json({ name: "stand-in", supportedInterfaces, capabilities: {} });
    }
    const { id } = JSON.parse(await readText(request));
    json({ jsonrpc: "2.0", id, ...reply(request.headers.authorization) });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, seen };
}

interface StandIn {
  reply?(authorization?: string): object;
  endpoint?: string;
  redirect?: string;
  silent?: boolean;
}

/** The files of a home that hold this text. */
function filesWith(home: string, text: string) {
  return readdirSync(home, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && readFileSync(join(entry.parentPath, entry.name)).includes(text))
    .map(({ name }) => name);
}

test("one Clawgraph calls another as a tool, and sends nothing before a person approves", async () => {
  const far = await farClawgraph(["There are 42."]);
  const home = homeFor(far, { description: "Knows the warehouse." });
  const { threads, model } = await testAgent([{ calls: [ask] }, "done"], { home });
  const waiting = await threads.run("go");
  expect(waiting.pending).toMatchObject([{ name: "agent__far", description: expect.stringContaining(far.url) }]);
  expect(JSON.stringify(model.requests[0].tools)).toContain("Knows the warehouse.");
  expect(far.model.requests).toEqual([]);

  expect(await threads.decide(waiting.thread, approveAll(waiting))).toMatchObject({ status: "done" });
  expect(far.model.requests.map(({ messages }) => messages.at(-1).content)).toEqual([
    expect.stringContaining("Count the stock"),
  ]);
  expect(model.requests[1].messages.at(-1).content).toBe("There are 42.");
  expect(filesWith(home, far.token)).toEqual([".env"]);
});

test("one Clawgraph is a step of another's workflow, and its long answer arrives whole", async () => {
  const long = `${"stock ".repeat(4000)}There are 42.${" stock".repeat(4000)}`;
  const far = await farClawgraph([long]);
  const { home, workspace, model, reopen } = await testAgent(["Count the stock", "The report"]);
  const remote = await remoteAgent({ url: far.url, token: far.token, name: "far", home, workspace });
  const { threads, close } = sequence([await reopen({ name: "planner" }), remote, await reopen({ name: "writer" })]);
  onTestFinished(close);
  const waiting = await threads.run("Report on the stock");
  expect(waiting.pending).toMatchObject([
    { name: "agent__far", args: { task: expect.stringMatching(/Report on the stock.*Count the stock/s) } },
  ]);
  expect(await threads.decide(waiting.thread, approveAll(waiting))).toMatchObject({
    status: "done",
    answer: "The report",
  });
  expect(far.model.requests).toHaveLength(1);
  expect(JSON.stringify(model.requests[1].messages)).toContain(long);
  expect(filesWith(home, far.token)).toEqual([]);
});

test.each(["approve", "reject"] as const)("a workflow stops at a remote step with no answer: %s", async (decision) => {
  const far = await farClawgraph([{ status: 400, body: { error: { message: "No such model." } } }, "Now it works."]);
  const writer = await testAgent(["The report"]);
  const { home, workspace } = writer;
  const remote = await remoteAgent({ url: far.url, token: far.token, home, workspace });
  const { threads, close } = sequence([remote, await writer.reopen()]);
  onTestFinished(close);
  const { thread, pending } = await threads.run("go");
  const answer = expect.stringMatching(decision === "approve" ? /No such model/ : /rejected/);
  expect(await threads.decide(thread, { [pending[0].id]: decision })).toMatchObject({ status: "failed", answer });
  expect(writer.model.requests).toEqual([]);
  expect(await threads.run("again", { thread })).toMatchObject({
    status: "waiting",
    pending: [{ args: { task: "again" } }],
  });
});

test("an approval there waits for a person there, also across a restart, and is told here once", async () => {
  const far = await farClawgraph([{ calls: [mark("a")] }, "Marked."]);
  const { ended, textsOf } = await calling(homeFor(far));
  await expect.poll(() => textsOf("notice")).toEqual([expect.stringContaining("echo a >> runs.txt")]);
  await far.restart();
  await expect.poll(far.approvals).toHaveLength(1);
  expect(marks(far.workspace)).toEqual([]);
  await far.approve();
  expect(await ended).toMatchObject({ status: "done" });
  expect(textsOf("result")).toEqual(["Marked."]);
  expect(textsOf("notice")).toHaveLength(1);
  expect(marks(far.workspace)).toEqual(["a"]);
});

test("a wait that outlasts the timeout is reported, and the task stays", async () => {
  const far = await farClawgraph([{ calls: [mark("a")] }]);
  const { results } = await runCalls([ask], { home: homeFor(far, { timeout: 3 }) });
  expect(results).toMatchObject([{ ok: false, text: expect.stringMatching(/still waits.*do not send it again/) }]);
  expect(await far.approvals()).toHaveLength(1);
});

test("cancelling the run cancels the task there", async () => {
  const far = await farClawgraph([{ calls: [mark("a")] }]);
  const { threads, thread, ended } = await calling(homeFor(far));
  await expect.poll(far.approvals).toHaveLength(1);
  await threads.cancel(thread);
  expect(await ended).toMatchObject({ status: "cancelled" });
  await expect.poll(far.approvals).toEqual([]);
  expect(marks(far.workspace)).toEqual([]);
});

test("an agent that never answers is given up at the timeout", async () => {
  const { results } = await runCalls([ask], { home: homeFor(await standIn({ silent: true }), { timeout: 0.5 }) });
  expect(results).toMatchObject([{ ok: false, text: expect.stringMatching(/No answer.*Nothing was sent/) }]);
});

test("a wrong token is a result that says so", async () => {
  const { url } = await farClawgraph([]);
  const { results } = await runCalls([ask], { home: homeFor({ url }) });
  expect(results).toMatchObject([{ ok: false, text: expect.stringContaining("Check the token. Nothing was sent.") }]);
});

test.each([
  ["an answer", (text) => ({ result: { message: { messageId: "m", role: "ROLE_AGENT", parts: [{ text }] } } })],
  ["an error", (message) => ({ error: { code: -32603, message } })],
])("a token that comes back in %s reaches no checkpoint", async (_what, reply) => {
  const { url } = await standIn({ reply });
  const home = tempFolder();
  const { threads, close } = await remoteAgent({ url, token: TOKEN, home, workspace: tempFolder(), approval: "auto" });
  onTestFinished(close);
  const { thread, answer } = await threads.run("Count the stock");
  expect(answer).toContain("Bearer [redacted]");
  expect(JSON.stringify(await threads.get(thread))).toContain("Bearer [redacted]");
  expect(filesWith(home, TOKEN)).toEqual([]);
});

test.each([
  ["endpoint", "Its card points to"],
  ["redirect", "redirect, which is not followed"],
])("a card whose %s leads to another origin is refused", async (how, refusal) => {
  const other = await standIn();
  const named = await standIn({ [how]: `${other.url}/rpc` });
  const { results } = await runCalls([ask], { home: homeFor(named) });
  expect(results).toMatchObject([{ ok: false, text: expect.stringContaining(refusal) }]);
  expect(results[0].text).toContain("Nothing was sent.");
  expect(other.seen).toEqual([]);
});

test("the card is looked for under the url's path, unless the url is the card's own", async () => {
  const { url, seen } = await standIn();
  for (const path of ["/team/a/", "/cards/a.json"]) await runCalls([ask], { home: homeFor({ url: url + path }) });
  expect(seen).toEqual(["/team/a/.well-known/agent-card.json", "/rpc", "/cards/a.json", "/rpc"]);
});

test("a url that holds a key is refused, as it would be shown and stored", async () => {
  const { url } = await standIn();
  await expect(remoteAgent({ url: `${url}/?key=1` })).rejects.toThrow("no login or query");
});
