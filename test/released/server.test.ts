import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startCommand } from "./command.js";
import { expectReleased, type Facts, shapeOf } from "./facts.js";
import { newPlace, PNG, SKILL, startService } from "./places.js";
import { scriptOf } from "./script.js";

const TOKEN = "the-token-of-the-operator";
const script = scriptOf({
  Edit: [["shell", { command: "echo second | tee -a notes.txt" }]],
  Remember: [["remember", { add: "Likes tea" }]],
  Remind: [["add_schedule", { task: "Water the plants", at: "2099-01-01T09:00" }]],
});

/** Calls routes, and keeps the status and the shape of each answer. */
function clientOf(url: string) {
  const found: Facts = {};
  /** The values of the `:names` in routes. */
  const ids: Record<string, string> = {};

  /** `route` is a method and a path, and after a comma what sets this case apart. */
  function send(route: string, body?: unknown, headers: object = { authorization: `Bearer ${TOKEN}` }) {
    const [method, path] = route.split(",")[0].split(" ");
    return fetch(url + path.replace(/:(\w+)/g, (_, name) => encodeURIComponent(ids[name])), {
      method,
      headers: { "content-type": "application/json", "a2a-version": "1.0", ...headers },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
  }

  async function call(route: string, body?: unknown, headers?: object) {
    const response = await send(route, body, headers);
    const type = response.headers.get("content-type")?.split(";")[0];
    const text = await response.text();
    const answer =
      type === "application/json" ? JSON.parse(text) : type === "text/event-stream" ? eventsIn(text) : text;
    found[route] = [
      ...(found[route] ?? []),
      `answers ${response.status}${text ? ` ${type}` : ""}`,
      ...["location", "content-location"].filter((name) => response.headers.has(name)).map((name) => `sets ${name}`),
      ...(typeof answer === "string" ? [] : shapeOf(answer)),
    ];
    return answer;
  }
  /** For an answer that depends on timing, and so is not kept. */
  const peek = async (route: string) => (await send(route)).json();
  return { call, peek, ids, found };
}

type Client = ReturnType<typeof clientOf>;

/** A stream's events, each as `{ type, data }`. Our own events also have their `type` in the name. */
function eventsIn(stream: string) {
  return stream.split("\n\n").flatMap((block) => {
    const field = (name: string) => new RegExp(`^${name}: ?(.*)$`, "m").exec(block)?.[1];
    if (!field("data")) return [];
    const [event = "", data] = [field("event"), JSON.parse(field("data"))];
    // What `debug` and `tasks` hold is LangGraph's account of the graph's steps.
    if (["debug", "tasks"].includes(event)) return [{ type: event }];
    return [{ type: event === "custom" ? `custom/${data.type}` : event, id: field("id"), data }];
  });
}

async function visitSetUp({ call, found }: Client, code: string, model: object) {
  await call("GET /ok", undefined, {});
  await call("GET /", undefined, {});
  await call("GET /api/status, without a token", undefined, {});
  expect(await call("POST /login", { code }, {})).toMatchObject({ token: TOKEN });
  await call("GET /api/status, without a model", undefined, { "x-api-key": TOKEN });
  await call("POST /api/setup", model);
  await call("GET /api/status");
  const { paths } = await call("GET /openapi.json");
  found["GET /openapi.json"] = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).flatMap(([method, { requestBody }]) => {
      const route = `${method.toUpperCase()} ${path.replace(/\{\w+\}/g, "*")}`;
      const fields = Object.keys(requestBody?.content["application/json"].schema.properties ?? {});
      return [`lists ${route}`, ...fields.map((field) => `lists ${route} with ${field}`)];
    }),
  );
}

async function visitLangGraph({ call, ids }: Client) {
  await call("GET /info");
  await call("POST /assistants/search", {});
  for (const part of ["", "/graph", "/subgraphs", "/schemas"]) await call(`GET /assistants/agent${part}`);
  ids.thread = (await call("POST /threads", { metadata: { topic: "tea" } })).thread_id;
  await call("POST /threads, again", { thread_id: ids.thread });
  const say = (content: string) => ({ assistant_id: "agent", input: { messages: [{ role: "user", content }] } });

  await call("POST /threads/:thread/runs/wait", say("Edit"));
  await call("GET /threads/:thread");
  await call("POST /threads/search", { status: "interrupted", metadata: { topic: "tea" } });
  ids.checkpoint = (await call("GET /threads/:thread/state")).checkpoint.checkpoint_id;
  await call("POST /threads/:thread/runs/stream", {
    assistant_id: "agent",
    command: { resume: { decisions: [{ type: "approve" }] } },
    stream_mode: ["values", "updates", "messages", "messages-tuple", "custom", "debug", "tasks"],
  });
  await call("GET /threads/:thread/state/:checkpoint");
  await call("POST /threads/:thread/state/checkpoint", { checkpoint: { checkpoint_id: ids.checkpoint } });
  ids.run = (await call("POST /threads/:thread/runs", say("Hello"))).run_id;
  await call("GET /threads/:thread/runs/:run/join");
  await call("GET /threads/:thread/runs/:run/stream");
  await call("GET /threads/:thread/runs/:run");
  await call("GET /threads/:thread/runs");
  await call("POST /threads/:thread/runs/:run/cancel");
  await call("POST /threads/:thread/history", { limit: 1 });
  await call("POST /threads/:thread/state", { values: { messages: [{ role: "assistant", content: "Also." }] } });
  await call("POST /threads/:thread/runs, with a wrong body", { assistant_id: "other" });
  await call("DELETE /threads/:thread");
  await call("GET /threads/:thread, unknown");
}

async function visitPage({ call, peek, ids }: Client, workspace: string) {
  const T = "/api/threads/:thread";
  async function runOf(route: string, body?: object) {
    ids.run = (await call(route, body)).run;
    await call(`GET ${T}/runs/:run/events`);
    // The stream may end a moment before the run is marked as ended.
    await expect.poll(async () => (await peek(`GET ${T}`)).status).not.toBe("running");
  }
  const approveAll = async () => ({
    decisions: Object.fromEntries((await call("GET /api/approvals")).map(({ id }) => [id, "approve"])),
  });

  ids.thread = (await call("POST /api/threads")).thread;
  await runOf(`POST ${T}/messages`, { message: "Edit", images: ["dot.png"] });
  ids.call = (await call(`GET ${T}`)).items.find(({ type }) => type === "call").callId;
  await runOf(`POST ${T}/resume`);
  const decisions = await approveAll();
  await runOf(`POST ${T}/decisions`, decisions);
  await call(`POST ${T}/decisions, again`, decisions);
  await call(`GET ${T}`);
  await call("GET /api/threads");
  await call(`GET ${T}/calls/:call/diff`);
  await call(`GET ${T}/image?path=dot.png`);
  const history = await call(`GET ${T}/history`);
  await call(`POST ${T}/fork`, { checkpoint: history[0].checkpoint });
  await call(`POST ${T}/rewind`, { checkpoint: history.at(-1).checkpoint, dryRun: true });
  writeFileSync(join(workspace, "notes.txt"), "mine\n");
  await call(`POST ${T}/rewind`, { checkpoint: history.at(-1).checkpoint, force: true });
  await call(`POST ${T}/cancel`);

  await runOf(`POST ${T}/messages`, { message: "/memory Remember my tea" });
  await call("POST /chat", { message: "/schedules Remind me", thread: ids.thread, multitask_strategy: "reject" });
  await runOf(`POST ${T}/decisions`, await approveAll());
  ids.schedule = (await call("GET /api/schedules"))[0].id;
  await call("DELETE /api/schedules/:schedule");
  await call(`DELETE ${T}`);

  await call("PUT /api/file?path=new.txt", "new");
  await call("GET /api/file?path=new.txt");
  await call("GET /api/files?path=.");
  await call("GET /api/skills/search?q=tea");
  const { ticket } = await call("POST /api/skills/inspect", { source: join(workspace, "../tea") });
  await call("POST /api/skills/install", { ticket });
  await call("GET /api/skills");
  await call("GET /api/skills/text?name=tea");
  await call("POST /api/skills/remove", { name: "tea" });
}

async function visitA2a({ call }: Client) {
  const rpc = (method: string, params: object, note = "") =>
    call(`POST /a2a, ${method}${note}`, { jsonrpc: "2.0", id: 1, method, params });
  const message = (part: object, more = {}) => ({
    message: { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [part], ...more },
  });
  await call("GET /.well-known/agent-card.json");
  const { task } = (await rpc("SendMessage", message({ text: "Edit" }), " that waits")).result;
  await rpc("GetTask", { id: task.id });
  const [{ id }] = task.status.message.parts.find(({ data }) => data).data.pending;
  await rpc(
    "SendMessage",
    message({ data: { decisions: { [id]: "approve" } } }, { taskId: task.id }),
    " that approves",
  );
  await rpc("SubscribeToTask", { id: task.id }, " that has ended");
  await rpc("SendStreamingMessage", message({ text: "Hello" }));
  await rpc("CancelTask", { id: (await rpc("SendMessage", message({ text: "Edit" }), " that waits")).result.task.id });
}

test("every released route answers with its released status, keys and events", { timeout: 180_000 }, async () => {
  const { place, model } = await newPlace(script, {
    "home/config.yaml": "server:\n  a2a: true\n",
    "work/dot.png": PNG,
    "tea/SKILL.md": SKILL,
  });
  const command = startCommand();
  onTestFinished(command.close);
  const { CLAWGRAPH_HOME } = place.env;
  const env = { CLAWGRAPH_HOME, CLAWGRAPH_TOKEN: TOKEN, SKILLS_API_URL: (await startService()).url };
  const { url, code } = await command.serve({ ...place, env });
  const client = clientOf(url);

  await visitSetUp(client, code, model.settings);
  await visitLangGraph(client);
  await visitPage(client, place.cwd);
  await visitA2a(client);
  await client.call("POST /channels/feishu, not set up", {});
  const metrics = await client.call("GET /metrics");
  client.found["GET /metrics"].push(...metrics.match(/(?<=^# TYPE )clawgraph.*/gm));
  expectReleased("routes", client.found);
});
