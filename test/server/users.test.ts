import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "@langchain/langgraph";
import { expect, test } from "vitest";
import { testAgent } from "../support/agent.js";
import { testCli } from "../support/cli.js";
import { mark, marks } from "../support/counter.js";
import { tempFolder } from "../support/folders.js";
import { needs } from "../support/programs.js";
import { testServer } from "../support/server.js";
import { storeOf } from "../support/store.js";
import { isAlive, pidsIn } from "../tools/process.js";

async function team(script, config = "", options = {}) {
  const server = await testServer(script, {
    ...options,
    home: join(tempFolder({ "home/config.yaml": config }), "home"),
  });
  const { users } = await storeOf(server.home);
  const as =
    (token: string) =>
    async (path: string, body?: unknown, init: RequestInit = {}) => {
      const response = await server.call(path, body, { ...init, headers: { "x-api-key": token } });
      return response.ok ? response.json() : response.status;
    };
  async function add(name: string, agent = false) {
    const workspace = tempFolder();
    return Object.assign(as(await users.issue({ name, workspace, agent })), { workspace });
  }
  return { ...server, as, add, operator: as(server.token) };
}

test("a named user reaches no route of another's thread, and works in a folder of their own", async () => {
  const { add, operator, workspace } = await team([
    { calls: [["write_file", { path: "a.txt", content: "a" }], mark("a")] },
  ]);
  const [ann, bo] = [await add("ann"), await add("bo")];
  const { thread } = await ann("/chat", { message: "go" });
  const { paths } = await operator("/openapi.json");
  for (const [path, methods] of Object.entries(paths).filter(([each]) => each.includes("{thread}"))) {
    for (const method of Object.keys(methods)) {
      expect(await bo(path.replace("{thread}", thread), undefined, { method: method.toUpperCase() }), path).toBe(404);
    }
  }
  expect(await bo(`/api/files?thread=${thread}`)).toBe(404);
  expect(await bo(`/api/files?path=${encodeURIComponent(ann.workspace)}`)).toBe(403);
  expect(await bo("/chat", { message: "mine now", thread })).toBe(409);
  expect(await bo("/threads", { thread_id: thread, if_exists: "do_nothing" })).toBe(409);
  expect([await bo("/api/threads"), await bo("/threads/search", {}), await bo("/api/approvals")]).toEqual([[], [], []]);
  expect([await bo("/metrics"), await bo("/api/skills/inspect", { source: "/" })]).toEqual([403, 403]);

  expect(await ann("/api/threads")).toMatchObject([{ thread, workspace: ann.workspace }]);
  expect(await operator("/api/approvals")).toMatchObject([{ thread }]);
  expect(readdirSync(workspace)).toEqual([]);
});

test("always allow holds for that user alone, and the operator's deny rules for all", async () => {
  const script = ({ messages }) => {
    const { role, content } = messages.at(-1);
    return role === "user" ? { calls: [["shell", { command: content }]] } : content;
  };
  const { add, operator, home } = await team(script, "rules:\n  deny: [shell(rm *)]\n");
  const [ann, bo] = [await add("ann"), await add("bo")];
  const message = "echo a >> runs.txt";
  const { thread, pending } = await ann("/chat", { message });
  await ann(`/api/threads/${thread}/decisions`, {
    decisions: { [pending[0].id]: { type: "approve", remember: "always" } },
  });
  await expect.poll(() => marks(ann.workspace)).toEqual(["a"]);
  const statuses = await Promise.all(
    [ann, bo, operator].map(async (each) => (await each("/chat", { message })).status),
  );
  expect(statuses).toEqual(["done", "waiting", "waiting"]);
  expect(readFileSync(join(home, "users/ann/config.yaml"), "utf8")).toContain("shell(echo *)");
  expect((await ann("/chat", { message: "rm runs.txt" })).answer).toMatch(/forbids/);
});

test("what reaches beyond a user's workspace waits for the operator, whatever the user approves, edits or allows", async (context) => {
  needs(context, "bwrap");
  const secret = join(tempFolder({ "secret.txt": "another's words" }), "secret.txt");
  const script = ({ messages }) => {
    const { role, content } = messages.at(-1);
    return role === "user" ? { calls: [JSON.parse(content.split("\n")[0])] } : content;
  };
  const { add, operator } = await team(script);
  const ann = await add("ann");
  const send = (...call) => ann("/chat", { message: JSON.stringify(call) });
  async function decide(who, { thread, pending }, decision) {
    const started = await who(`/api/threads/${thread}/decisions`, { decisions: { [pending[0].id]: decision } });
    if (typeof started === "number") return started;
    const { messages, __interrupt__ } = await who(`/threads/${thread}/runs/${started.run}/join`);
    return __interrupt__?.[0].value.actionRequests[0].description ?? messages.at(-1).content;
  }
  const command = `cat ${secret}`;
  expect(await decide(ann, await send("shell", { command }), { type: "approve", remember: "always" })).toMatch(
    /No such/,
  );
  const edit = { type: "edit", editedAction: { name: "read_file", args: { path: secret } } };
  expect(await decide(ann, await send("shell", { command: "id" }), edit)).toContain("workspace of ann");

  for (const run of [
    await send("shell", { command, outside: "I need it" }),
    await send("read_file", { path: secret }),
  ]) {
    expect(await ann("/api/approvals")).toContainEqual(
      expect.objectContaining({ id: run.pending[0].id, rejectOnly: true }),
    );
    expect([await decide(ann, run, "approve"), await decide(ann, run, edit)]).toEqual([403, 403]);
    expect(
      await ann(`/threads/${run.thread}/runs/wait`, { assistant_id: "agent", command: { resume: "approve" } }),
    ).toBe(403);
    expect(await decide(operator, run, "approve")).toContain("another's words");
  }

  for (const run of [
    await send("write_file", { path: secret, content: "mine" }),
    await send("edit_file", { path: secret, old_text: "words", new_text: "mine" }),
    await send("python", { file: secret }),
  ]) {
    const state = JSON.stringify([run, await ann(`/threads/${run.thread}/state`)]);
    expect(state).toContain("only the operator");
    expect(state).not.toContain("another's");
  }
});

test("where the sandbox is required, a user can approve nothing that leaves it", async (context) => {
  needs(context, "bwrap");
  const secret = join(tempFolder(), "secret.txt");
  writeFileSync(secret, "another's words");
  const calls = [
    mark("a"),
    ["shell", { command: `cat ${secret}` }],
    ["shell", { command: `cat ${secret}`, outside: "I need it" }],
    ["read_file", { path: secret }],
  ];
  const { add, model } = await team([{ calls }, "done"], "sandbox:\n  required: true\n");
  const ann = await add("ann");
  expect(await ann("/chat", { message: "go" })).toMatchObject({ status: "done" });
  expect(marks(ann.workspace)).toEqual(["a"]);
  const results = model.requests[1].messages.slice(-3).map(({ content }) => content);
  expect(results).toEqual(
    [/No such file/, /sandbox.required/, /sandbox.required/].map((text) => expect.stringMatching(text)),
  );
});

test("`users add` prints a token that a new one or `users remove` ends, and an agent's token is not a person's", async () => {
  const { as, add, home } = await team([]);
  const { clawgraph } = await testCli(undefined, { home });
  const first = as((await clawgraph(["users", "add", "Li"])).stdout);
  const { user, workspace } = await first("/api/status");
  expect([user, workspace, existsSync(workspace)]).toEqual(["li", join(`${home}-workspaces`, "li"), true]);
  const second = as((await clawgraph(["users", "add", "li"])).stdout);
  expect([await first("/api/threads"), await second("/api/threads")]).toEqual([401, []]);
  await clawgraph(["users", "remove", "li"]);
  expect(await second("/api/threads")).toBe(401);
  expect(await (await add("bot", true))("/api/approvals")).toBe(403);
});

/** Makes the call that it is sent as JSON, and answers with its result. */
function obedient({ messages }) {
  const { role, content } = messages.at(-1);
  return role === "user" && content.startsWith("[") ? { calls: [JSON.parse(content)] } : content;
}

test("`users remove` in another process stops their runs, jobs and streams, and their name inherits nothing", async () => {
  const { as, operator, call, home, model } = await team(obedient, "", { approval: "auto" });
  const { clawgraph } = await testCli(undefined, { home });
  const token = (await clawgraph(["users", "add", "li"])).stdout;
  const send = (user, thread, ...made) => user("/chat", { thread, message: JSON.stringify(made) });
  const old = as(token);
  const { workspace } = await old("/api/status");
  await send(old, "notes", "write_file", { path: "a.txt", content: "old" });
  mkdirSync(join(home, "users/li"), { recursive: true });
  writeFileSync(join(home, "users/li/memory.md"), "- Likes durian\n");
  writeFileSync(join(home, "users/li/config.yaml"), "rules: { deny: [write_file] }\n");
  const command = "echo pid $$ >> runs.txt; sleep 60";
  await send(old, "job", "shell", { command, background: true });
  await expect.poll(() => marks(workspace)).toHaveLength(1);
  await old("/threads", { thread_id: "busy" });
  const queue = (made) => old("/api/threads/busy/messages", { message: JSON.stringify(made) });
  const { run } = await queue(["shell", { command }]);
  await queue(mark("queued"));
  const stream = await call(`/api/threads/busy/runs/${run}/events`, undefined, { headers: { "x-api-key": token } });
  await expect.poll(() => marks(workspace)).toHaveLength(2);
  const pids = pidsIn(marks(workspace).join());
  expect(pids.map(isAlive)).toEqual([true, true]);

  const { stderr } = await clawgraph(["users", "remove", "li"]);
  for (const place of [workspace, join(home, "users", "li"), "notes"]) expect(stderr).toContain(place);
  expect(isAlive(pids[1])).toBe(false);
  await stream.text();
  await expect.poll(() => isAlive(pids[0])).toBe(false);
  expect(await operator("/threads/busy/runs")).toMatchObject([{ status: "interrupted" }, { status: "interrupted" }]);
  expect(marks(workspace)).toHaveLength(2);

  const fresh = as((await clawgraph(["users", "add", "li"])).stdout);
  expect(await fresh("/api/status")).toMatchObject({ user: "li", workspace: `${workspace}-2` });
  expect([await fresh("/api/threads"), await fresh("/api/threads/notes")]).toEqual([[], 404]);
  await send(fresh, "mine", "write_file", { path: "a.txt", content: "new" });
  expect(JSON.stringify(model.requests.at(-1))).not.toContain("durian");
  await clawgraph(["undo", "notes"]);
  expect([readdirSync(workspace), readFileSync(`${workspace}-2/a.txt`, "utf8")]).toEqual([["runs.txt"], "new"]);
  const again = as((await clawgraph(["users", "add", "li"])).stdout);
  expect(await again("/api/threads")).toMatchObject([{ thread: "mine" }]);
  const { users } = await storeOf(home);
  await users.pair((await clawgraph(["pair", "li"])).stdout, "feishu", "ou_li");
  expect(await users.ownerOf("feishu", "ou_li")).toBe("li-2");
});

test("a name that version 0.1.0 removed, leaving only threads or files, is not inherited", async () => {
  const home = join(tempFolder({ "home/users/张三/memory.md": "- a", "home-workspaces/bo/a.txt": "a" }), "home");
  const { threads, users } = await storeOf(home);
  await threads.touch({ id: "t", owner: "ann", workspace: home, title: "" });
  const { clawgraph } = await testCli(undefined, { home });
  for (const name of ["ann", "bo", "张三", "ann-2", "new"]) await clawgraph(["users", "add", name]);
  expect((await users.list()).map(({ owner }) => owner).sort()).toEqual(["ann-2", "ann-2-2", "bo-2", "new", "张三-2"]);
});

test("the audit has whole calls and who really decided, and outlives a user's thread for the operator alone", async () => {
  const { add, operator, home, token } = await team(obedient);
  const { clawgraph } = await testCli(undefined, { home });
  const audit = async (...args) => JSON.parse((await clawgraph(["audit", ...args, "--json"])).stdout);
  const ann = await add("ann");
  const long = `echo ${"x".repeat(185)} ${token} ${"y".repeat(300)}`;
  const forged = { type: "approve", via: "terminal", user: "bo" };
  async function approved(sender, decider, thread, command) {
    await sender("/chat", { thread, message: JSON.stringify(["shell", { command }]) });
    const resume = { assistant_id: "agent", command: { resume: { decisions: [forged] } } };
    await decider(`/threads/${thread}/runs/wait`, resume);
  }
  await approved(ann, ann, "t", long);
  await approved(ann, operator, "t", "echo two");
  await approved(operator, operator, "own", "echo three");
  const args = { command: long.replace(token, "[redacted]") };
  const hers = [
    { tool: "shell", args, call: expect.stringContaining("x [redact"), allowedBy: "person", user: "ann", via: "api" },
    { call: "shell echo two", user: "(operator)", via: "api" },
  ];
  expect(await audit()).toMatchObject([...hers, { thread: "own", threadDeleted: false }]);

  await ann("/api/threads/t", undefined, { method: "DELETE" });
  await operator("/api/threads/own", undefined, { method: "DELETE" });
  const kept = hers.map((entry) => ({ ...entry, threadDeleted: true }));
  expect([await audit(), await audit("t")]).toMatchObject([kept, kept]);
  await clawgraph(["audit", "t", "--erase"]);
  expect(await audit()).toEqual([]);
});

test("the audit names the user whose schedule made a call", async () => {
  const write = { calls: [["write_file", { path: "a.txt", content: "a" }]] };
  const { add, home } = await team(({ messages }) => (messages.at(-1).role === "user" ? write : "done"));
  const [{ workspace }, { schedules, audit }] = [await add("ann"), await storeOf(home)];
  const timing = JSON.stringify({ every_minutes: 60, time_zone: "UTC" });
  await schedules.add({ id: "s", owner: "ann", workspace, channel: null, chat: null, task: "go", timing, next_at: 1 });
  await expect.poll(() => audit.ofThreads()).toMatchObject([{ allowedBy: "unasked", user: "ann", via: "schedule" }]);
});

test("the audit names the agent that sent a task, also for a sub-agent's calls", async () => {
  const write = ["write_file", { path: "a.txt", content: "a" }];
  const { add, home } = await team(
    [{ calls: [["delegate", { task: "write" }]] }, { calls: [write] }, "a", "b"],
    "server: { a2a: true }",
  );
  const { audit } = await storeOf(home);
  const message = { messageId: "1", role: "ROLE_USER", parts: [{ text: "go" }] };
  await (await add("bot", true))("/a2a?A2A-Version=1.0", {
    jsonrpc: "2.0",
    id: 1,
    method: "SendMessage",
    params: { message },
  });
  expect(await audit.ofThreads()).toMatchObject([{ tool: "write_file", user: "bot", via: "a2a" }]);
});

test("a caller of the graph itself cannot name another origin for the audit", async () => {
  const { graph, home } = await testAgent([{ calls: [mark("a")] }, "done"]);
  const forged = { via: "terminal", user: "bo" };
  const config = { configurable: { thread_id: "t", clawgraph_via: "terminal", clawgraph_origin: forged } };
  await graph.invoke({ messages: "go" }, config);
  await graph.invoke(new Command({ resume: { decisions: [{ type: "approve", ...forged }] } }), config);
  expect(await (await storeOf(home)).audit.ofThreads()).toMatchObject([{ via: "library", user: "(operator)" }]);
});
