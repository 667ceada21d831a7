import { readFileSync } from "node:fs";
import { Client } from "@langchain/langgraph-sdk";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { z } from "zod";
import { mark, marks } from "../support/counter.js";
import { tempFolder } from "../support/folders.js";
import { startModel } from "../support/model.js";
import { testServer } from "../support/server.js";
import { storeOf } from "../support/store.js";
import { startSite } from "../support/web.js";
import { PNG, sharedBrowser } from "../web/page.js";

const newPage = sharedBrowser();
const ANSWER = "好了，a long enough answer";
const APPROVE = { decisions: [{ type: "approve" }] };
const say = (content) => ({ messages: [{ type: "human", content }] });

/** "run WORD" makes a call that asks. */
function script({ messages }) {
  const { role, content } = messages.at(-1);
  const [, word] = (role === "user" && /run (\w+)/.exec(JSON.stringify(content))) || [];
  if (word === "tally") return { calls: [["tally", { count: 1, tags: ["a"], label: "x" }]] };
  if (word === "outside") return { calls: [["write_file", { path: "../outside.txt", content: "x" }]] };
  return word ? { calls: [mark(word)] } : ANSWER;
}

async function connect(options = {}) {
  const server = await testServer(script, options);
  const clientFor = (apiKey) => new Client({ apiUrl: server.url, apiKey, callerOptions: { maxRetries: 0 } });
  return { ...server, clientFor, client: clientFor(server.token) };
}

test("agent-chat-ui's bodies approve, edit, reject, type past a request and resolve", async () => {
  const tallies = [];
  const schema = z.object({ count: z.any(), tags: z.any(), label: z.any() });
  const tally = { name: "tally", description: "Tally.", schema, run: (args) => String(tallies.push(args)) };
  const { call, client, workspace, model } = await connect({ tools: [tally] });
  const { thread_id: thread } = await client.threads.create();
  async function post(body) {
    const [head] = await client.threads.getHistory(thread);
    const response = await call(`/threads/${thread}/runs/stream`, {
      assistant_id: "agent",
      stream_mode: ["values", "messages-tuple", "custom"],
      stream_subgraphs: true,
      stream_resumable: true,
      on_disconnect: "continue",
      checkpoint: head && { ...head.checkpoint, thread_id: undefined },
      ...body,
    });
    const events = await response.text();
    expect([response.status, events]).toEqual([200, expect.stringContaining("event: values")]);
    return client.threads.getState(thread);
  }
  const type = (text, ahead = []) =>
    post({
      input: { messages: [...ahead, { id: text, type: "human", content: [{ type: "text", text }] }], context: {} },
    });
  const decide = (decision) => post({ input: {}, command: { resume: { decisions: [decision] } } });

  expect((await type("run a")).tasks[0].interrupts[0].value).toMatchObject({
    actionRequests: [{ name: "shell" }],
    reviewConfigs: [{ actionName: "shell", action_name: "shell" }],
    action_requests: [{ name: "shell", args: mark("a")[1] }],
    review_configs: [{ action_name: "shell", allowed_decisions: ["approve", "edit", "reject"] }],
  });
  await decide({ type: "approve" });
  await type("run b");
  await decide({ type: "edit", edited_action: { name: "shell", args: { ...mark("edited")[1], timeout: "30" } } });
  await type("run tally");
  await decide({ type: "edit", edited_action: { name: "tally", args: { count: "2", tags: '["b"]', label: "3" } } });
  expect(tallies).toEqual([{ count: 2, tags: ["b"], label: "3" }]);
  await type("run c");
  await decide({ type: "reject", message: "Not today" });
  expect(model.requests.at(-1).messages.at(-1).content).toContain("Not today");

  const [{ id }] = (await type("run d")).values.messages.at(-1).tool_calls;
  const content = "Successfully handled tool call.";
  await type("never mind", [{ type: "tool", tool_call_id: id, id: "do-not-render-1", name: "shell", content }]);
  expect(model.requests.at(-1).messages.at(-2).content).toContain("Rejected and not run");
  expect(JSON.stringify(model.requests)).not.toContain(content);

  const [waiting] = (await type("run e")).tasks[0].interrupts;
  const asked = model.requests.length;
  expect(await post({ input: {}, command: { goto: "__end__" } })).toMatchObject({ next: [], tasks: [] });
  const late = client.runs.wait(thread, "agent", { command: { resume: { [waiting.id]: APPROVE } } });
  await expect(late).rejects.toThrow("No such interrupt");
  expect(await (await call(`/api/threads/${thread}`)).json()).toMatchObject({ status: "idle" });
  expect(model.requests).toHaveLength(asked);
  expect((await type("hello")).values.messages.at(-1).content).toBe(ANSWER);
  expect(marks(workspace)).toEqual(["a", "edited"]);
});

test("threads.stream drives a turn with an approval, once, and within the rights of a named user", async () => {
  const { client, clientFor, call, home, workspace } = await connect();
  const thread = client.threads.stream({ assistantId: "agent" });
  await thread.run.start({ input: say("run a") });
  await expect.poll(() => thread.interrupted).toBe(true);
  const [{ interruptId, payload }, ...others] = thread.interrupts;
  expect([payload.actionRequests[0].name, others]).toEqual(["shell", []]);

  const answer = { namespace: [], interrupt_id: interruptId, response: APPROVE };
  await thread.input.respond(answer);
  const texts = [];
  for await (const message of thread.messages) texts.push(await message.text);
  expect(texts.at(-1)).toBe(ANSWER);
  await expect(thread.input.respond(answer)).rejects.toMatchObject({ code: "no_such_interrupt" });
  expect((await thread.state.get({ namespace: [] })).values.messages).toHaveLength(4);
  expect(marks(workspace)).toEqual(["a"]);
  await thread.close();

  // A stream that is open already follows a run from any front end.
  const watcher = client.threads.stream(thread.threadId, { assistantId: "agent" });
  await watcher.subscribe(["lifecycle", "input"]);
  await call("/chat", { thread: thread.threadId, message: "run b" });
  await expect
    .poll(() => watcher.interrupts.map(({ payload }) => payload.actionRequests[0].args))
    .toEqual([mark("b")[1]]);
  await watcher.close();

  const token = await (await storeOf(home)).users.issue({ name: "mei", workspace: tempFolder(), agent: false });
  const stranger = clientFor(token).threads.stream(thread.threadId, { assistantId: "agent" });
  const theirs = { ...answer, interrupt_id: watcher.interrupts[0].interruptId };
  await expect(stranger.input.respond(theirs)).rejects.toThrow("404");
  await expect(stranger.run.start({ input: say("hello") })).rejects.toThrow("404");
  expect([stranger.interrupts, await clientFor(token).threads.count()]).toEqual([[], 0]);
  await stranger.close();

  const own = clientFor(token).threads.stream({ assistantId: "agent" });
  await own.run.start({ input: say("run outside") });
  await expect.poll(() => own.interrupted).toBe(true);
  const beyond = { ...answer, interrupt_id: own.interrupts[0].interruptId };
  await expect(own.input.respond(beyond)).rejects.toMatchObject({ code: "permission_denied" });
  await own.close();
  expect(marks(workspace)).toEqual(["a"]);
});

test("threads are counted, labelled and copied, and runs take images, a limit and a thread that is new", async () => {
  const model = await startModel(script);
  const { client, call, workspace } = await connect({ model: { ...model.settings, vision: true } });
  await expect(client.runs.wait("t", "agent", { input: say("run a") })).rejects.toThrow("There is no thread");
  await client.runs.wait("t", "agent", { input: say("run a"), ifNotExists: "create" });
  await client.threads.update("t", { metadata: { team: "a" } });
  expect((await client.threads.update("t", { metadata: { size: 2 } })).metadata).toMatchObject({ team: "a", size: 2 });

  const copy = await client.threads.copy("t");
  expect(copy).toMatchObject({ status: "idle", metadata: { team: "a" } });
  const count = (query) => client.threads.count(query);
  expect([await count({ metadata: { team: "a" } }), await count({ status: "interrupted" })]).toEqual([2, 1]);
  const command = { resume: APPROVE };
  const limited = client.runs.wait("t", "agent", { command, config: { recursion_limit: 1 } });
  await expect(limited).rejects.toThrow("Recursion limit of 1");
  expect((await client.runs.wait("t", "agent", { input: null })).messages.at(-1).content).toBe(ANSWER);
  await expect(client.runs.wait(copy.thread_id, "agent", { command })).rejects.toThrow("No such interrupt");
  await client.runs.wait(copy.thread_id, "agent", { input: null });
  expect(marks(workspace)).toEqual(["a"]);

  const data = PNG.toString("base64");
  const blocks = [
    { type: "image", mimeType: "image/png", data, metadata: { name: "截图.png" } },
    { type: "image_url", image_url: { url: `data:image/png;base64,${data}` } },
  ];
  let thread: string;
  const onRunCreated = ({ thread_id }) => (thread = thread_id);
  const { messages } = await client.runs.wait(null, "agent", { input: say(blocks), onRunCreated });
  const path = encodeURIComponent(messages[0].additional_kwargs.images[0]);
  const imageIn = async (thread) => (await call(`/api/threads/${thread}/image?path=${path}`)).status;
  expect([await imageIn((await client.threads.copy(thread)).thread_id), await imageIn("t")]).toEqual([200, 403]);
  expect(messages[0].additional_kwargs.images.map((path) => readFileSync(path))).toEqual([PNG, PNG]);
  expect(JSON.stringify(messages)).not.toContain(data);
  expect(JSON.stringify(model.requests.at(-1))).toContain(data);
  const site = await startSite((_request, response) => response.end(PNG));
  const send = (block) => client.runs.wait("t", "agent", { input: say([block]) });
  await expect(send({ type: "image_url", image_url: site.url })).rejects.toThrow("never fetched");
  await expect(send({ type: "image", data: "AAAA" })).rejects.toThrow("Image 1 is not a PNG");
  expect(site.seen).toEqual([]);

  // What Studio reads when it opens.
  expect(await client.assistants.count()).toBe(1);
  expect(await client.assistants.getVersions("agent")).toMatchObject([{ version: 1 }]);
  expect(await client.store.listNamespaces()).toEqual({ namespaces: [] });
  expect(await client.runs.list("t", { status: "error" })).toHaveLength(1);
  const history = await (await call("/threads/t/history?limit=2")).json();
  expect(history[0]).toEqual(await client.threads.getState("t"));
  const older = await client.threads.getHistory("t", {
    limit: 1,
    before: { configurable: history[0].checkpoint },
    select: ["checkpoint"],
  });
  expect(older).toEqual([{ checkpoint: history[1].checkpoint }]);
});

test("a history that no client could read is refused at once, with a limit that works", async () => {
  const { client } = await connect();
  const { thread_id: thread } = await client.threads.create();
  const add = (content) => client.threads.updateState(thread, { values: { messages: [{ type: "ai", content }] } });
  for (let step = 0; step < 30; step++) await add("short");
  await add("x".repeat(9e6));
  await expect(client.threads.getHistory(thread, { limit: 1000 })).rejects.toThrow("Set limit to 27 or less");
  expect(await client.threads.getHistory(thread, { limit: 27 })).toHaveLength(27);
  expect(await client.threads.getHistory(thread, { limit: 1000, select: ["tasks"] })).toHaveLength(31);
});

const APP = `
import { useStream } from "@langchain/react";
import { createRoot } from "react-dom/client";

function Chat() {
  const stream = useStream({
    apiUrl: location.origin,
    apiKey: sessionStorage.token,
    assistantId: "agent",
    threadId: sessionStorage.thread ?? null,
    onThreadId: (id) => (sessionStorage.thread = id),
  });
  const send = (form) => void stream.submit({ messages: [{ type: "human", content: form.get("message") }] });
  return (
    <main>
      <ol>{stream.messages.map((message) => <li key={message.id}>{message.type + ":" + (message.type === "tool" ? "" : message.text)}</li>)}</ol>
      <output>{stream.error ? String(stream.error) : stream.isLoading ? "busy" : "idle"}</output>
      <p>{stream.toolCalls.map(({ name, status }) => name + " " + status).join()}</p>
      {stream.interrupt && (
        <button onClick={() => stream.respond({ decisions: [{ type: "approve" }] })}>
          {stream.interrupt.value.actionRequests[0].args.command}
        </button>
      )}
      <form onSubmit={(event) => { event.preventDefault(); send(new FormData(event.target)); }}><input name="message" /></form>
    </main>
  );
}
createRoot(document.body.appendChild(document.createElement("div"))).render(<Chat />);
`;

test("@langchain/react drives a turn with an approval, and finds a waiting request again after a reload", async (context) => {
  const { url, token, workspace } = await connect();
  const stdin = { contents: APP, loader: "jsx", resolveDir: import.meta.dirname };
  const { outputFiles } = await build({ stdin, bundle: true, write: false, jsx: "automatic" });
  const page = await newPage(context, `${url}/ok`);
  async function load() {
    await page.reload();
    await page.evaluate((value) => sessionStorage.setItem("token", value), token);
    await page.addScriptTag({ content: outputFiles[0].text });
  }
  async function send(text) {
    await page.fill("input[name=message]", text);
    await page.press("input[name=message]", "Enter");
  }
  const shown = () => page.locator("main li, main output, main button").allTextContents();
  const turn = (word) => [`human:run ${word}`, "ai:", "tool:", `ai:${ANSWER}`];

  await load();
  await send("run a");
  await page.click("main button");
  await expect.poll(shown).toEqual([...turn("a"), "idle"]);
  expect(await page.textContent("main p")).toBe("shell finished");

  await send("run b");
  const waiting = [...turn("a"), "human:run b", "ai:", "idle", mark("b")[1].command];
  await expect.poll(shown).toEqual(waiting);
  await load();
  await expect.poll(shown).toEqual(waiting);
  await page.click("main button");
  await expect.poll(shown).toEqual([...turn("a"), ...turn("b"), "idle"]);
  expect(marks(workspace)).toEqual(["a", "b"]);
});
