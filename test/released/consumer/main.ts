// A program written against the released package. It runs in its workspace, and prints what it was given, as JSON.
import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { AIMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { FakeListChatModel } from "@langchain/core/utils/testing";
import { Command, MemorySaver } from "@langchain/langgraph";
import * as clawgraph from "clawgraph";
import {
  type Agent,
  type AgentEvent,
  type AgentOptions,
  agentTool,
  callLimit,
  createAgent,
  type Decision,
  defineSkill,
  defineTool,
  type Hook,
  loop,
  parallel,
  type RunResult,
  redact,
  remoteAgent,
  retry,
  route,
  ruleParser,
  sequence,
  ThreadBusyError,
  type Threads,
  type Tool,
  type ToolContext,
  timeout,
} from "clawgraph";
import { z } from "zod";

declare module "clawgraph" {
  interface RunContext {
    user?: string;
  }
}

const { CLAWGRAPH_HOME: home, OPENAI_BASE_URL: baseURL = "", OPENAI_API_KEY: apiKey } = process.env;
const seen: Record<string, unknown> = {};
const events: AgentEvent[] = [];
const onEvent = (event: AgentEvent) => void events.push(event);
const lastResult = () => events.findLast((event) => event.type === "result")?.text;
const answering = (run: RunResult, decision: Decision | "approve" | "reject") => ({ [run.pending[0].id]: decision });

const stamp = defineTool({
  name: "stamp",
  description: "Stamps the notes.",
  schema: z.object({ word: z.string() }),
  effect: "execute",
  review: ({ word }, { workspace }) => ({ ask: true, description: word, paths: [`${workspace}/notes.txt`] }),
  async run({ word }, context: ToolContext) {
    const user: string | undefined = context.runContext.user;
    const { thread, workspace, callId, runContext } = context;
    seen["a tool's context"] = { thread, workspace, callId, runContext, aborted: context.signal.aborted };
    context.emit("Stamping");
    context.emit({ type: "notice", text: "Stamped" });
    writeFileSync("notes.txt", word.toUpperCase());
    return { text: `${word} for ${user}: hush`, details: { word }, images: [`${workspace}/dot.png`] };
  },
});
const echo = tool(({ text }) => text, { name: "echo", description: "Echoes.", schema: z.object({ text: z.string() }) });
const clock: Tool = { name: "clock", description: "The time.", schema: z.object({}), effect: "read", run: () => "12" };

const stages = new Set<string>();
const watcher: Hook = {
  name: "watcher",
  tools: () => [clock],
  prompt: ({ agent }) => `You are watched, ${agent}.`,
  beforeRun({ thread, workspace, agent, messages, runContext, signal }) {
    seen["a hook's context"] ??= { thread, workspace, agent, runContext, text: messages[0].text, over: signal.aborted };
    stages.add("beforeRun");
  },
  aroundModel({ system, messages, tools, state }, next) {
    state.asked = true;
    const [{ name, description, parameters }] = tools;
    seen["a hook's request"] = { system, tool: { name, description, type: parameters.type } };
    return next({ system, messages, tools });
  },
  aroundTool({ id, name, args, effect, context }, next) {
    seen["a hook's call"] = { id, name, args, effect, callId: context.callId };
    return next({ signal: context.signal });
  },
  afterRun: () => void stages.add("afterRun"),
};

const options: AgentOptions = {
  name: "butler",
  systemPrompt: "You keep the notes.",
  home,
  workspace: ".",
  model: {
    name: "scripted",
    baseURL,
    apiKey,
    contextWindow: 100_000,
    temperature: 0.5,
    maxTokens: 1000,
    extraBody: { top_p: 0.9 },
    vision: true,
  },
  tools: [stamp, echo],
  builtinTools: [
    ...["read_file", "list_directory", "search_files", "write_file", "edit_file", "move_files", "send_file"],
    ...["shell", "job", "python", "browser", "delegate", "read_skill", "search_skills", "inspect_skill"],
    ...["install_skill", "remember", "search_threads", "add_schedule", "list_schedules", "remove_schedule"],
  ],
  skills: [defineSkill({ name: "brew", description: "Brews.", instructions: "Wait.", tools: [] }), "../tea"],
  hooks: [
    watcher,
    callLimit(5),
    redact(["hush", /secret/, undefined]),
    retry(1, { delaySeconds: 0, tools: ["clock"] }),
    timeout(60, { tools: ["stamp"] }),
    ruleParser([{ match: /^Time$/, calls: () => [{ name: "clock", args: {} }], answer: ([time]) => `It is ${time}.` }]),
  ],
  maxSteps: 10,
  approval: "ask",
};

async function useThreads(threads: Threads) {
  const thread = "t";
  const more = { context: { user: "mei" }, signal: new AbortController().signal, via: "consumer", onEvent };
  const first = await threads.run("Stamp", {
    ...more,
    thread,
    workspace: ".",
    folders: ["../tea"],
    images: ["dot.png"],
  });
  seen.run = first;
  const { messages, offers, ...details } = await threads.get(thread);
  seen.get = { ...details, offers: Object.values(offers), texts: messages.map(({ text }) => text) };
  assert.equal((await threads.resume(thread, more)).status, "waiting");
  const edit: Decision = { type: "edit", editedAction: { name: "stamp", args: { word: "paid" } } };
  seen.decide = await threads.decide(thread, answering(first, edit), more);
  assert.match(lastResult() ?? "", /paid for mei: \[redacted\]$/);
  assert.deepEqual([...stages], ["beforeRun", "afterRun"]);
  seen.events = [...events];

  const history = await threads.history(thread);
  const [newest, oldest] = [history[0].checkpoint, history[history.length - 1].checkpoint];
  seen.history = history;
  seen.diff = await threads.diff(thread, { from: oldest, to: newest });
  seen.fork = await threads.fork(thread, newest, { workspace: "../fork" });
  seen.export = JSON.parse(await threads.export(thread, { format: "json" }));
  assert.match(await threads.export(thread, { format: "markdown" }), /Stamp/);
  writeFileSync("notes.txt", "mine");
  seen.undo = await threads.undo(thread, { dryRun: true });
  seen.rewind = await threads.rewind(thread, oldest, { force: true });
  await threads.addFolder(thread, "../fork");
  seen.list = await threads.list();

  assert.equal((await threads.run("Time", { thread })).answer, "It is 12.");
  const echoing = await threads.run("Echo", { thread });
  await threads.decide(thread, answering(echoing, { type: "reject", message: "Not now" }), { onEvent });
  assert.match(lastResult() ?? "", /Not now/);

  const spoke = new EventTarget();
  const hanging = threads.run("Hang", { thread, onEvent: () => spoke.dispatchEvent(new Event("event")) });
  await once(spoke, "event");
  await assert.rejects(
    threads.run("Hello", { thread }),
    (error) => error instanceof ThreadBusyError && error.thread === thread,
  );
  await threads.cancel(thread);
  assert.equal((await hanging).status, "cancelled");
  await threads.delete(thread);
  await assert.rejects(threads.get(thread));
}

async function useGraph({ graph }: Agent) {
  const config = { configurable: { thread_id: "graph" } };
  const { __interrupt__ } = await graph.invoke({ messages: [{ role: "user", content: "Echo" }] }, config);
  const request = __interrupt__?.[0].value;
  assert.deepEqual([request?.actionRequests[0].name, request?.reviewConfigs[0].actionName], ["echo", "echo"]);
  seen.interrupt = __interrupt__;
  const { messages } = await graph.invoke(new Command({ resume: { decisions: [{ type: "approve" }] } }), config);
  assert.deepEqual(
    messages.slice(-2).map(({ text }) => text),
    ["hello", "Done."],
  );
  assert.equal((await graph.getState(config)).next.length, 0);
  assert.equal(graph.getName(), "butler");
  seen["graph's nodes"] = Object.fromEntries(
    Object.keys((await graph.getGraphAsync()).nodes).map((name) => [name, true]),
  );
}

async function useWorkflows() {
  const agents: Agent[] = [];
  async function member(more: AgentOptions) {
    agents.push(await createAgent({ builtinTools: [], ...more }));
    return agents[agents.length - 1];
  }
  const saying = (name: string) => member({ name, hooks: [{ name, aroundModel: () => new AIMessage(name) }] });
  const answerOf = async (agent: Agent) => (await agent.threads.run("Hello")).answer;
  const [a, b] = [await saying("a"), await saying("b")];

  assert.equal(await answerOf(sequence([a, b], { name: "both" })), "b");
  assert.match(await answerOf(parallel([a, b], { name: "beside", split: (text) => [text] })), /a.*b/s);
  assert.equal(await answerOf(route(() => "b", { a, b }, { name: "either" })), "b");
  assert.equal(await answerOf(route(a, { a: b })), "b");
  const until = (answer: string, round: number) => answer === "a" && round > 1;
  assert.equal(await answerOf(loop(a, { name: "again", until, maxRounds: 3 })), "a");

  const boss = await member({ tools: [agentTool(b, { name: "ask_b", description: "Asks b." })], approval: "auto" });
  await boss.threads.run("Delegate", { onEvent });
  assert.equal(lastResult(), "b");
  const model = new FakeListChatModel({ responses: ["Hi."] });
  assert.equal(await answerOf(await member({ model, checkpointer: new MemorySaver() })), "Hi.");

  // It asks before it sends anything.
  const url = new URL(baseURL).origin;
  const remote = await remoteAgent({ url, token: "t", name: "far", timeout: 5, home, workspace: ".", approval: "ask" });
  assert.equal((await remote.threads.run("Hello")).pending[0].name, "agent__far");
  await Promise.all([...agents, remote].map(({ close }) => close()));
}

const agent: Agent = await createAgent(options);
await useThreads(agent.threads);
await useGraph(agent);
assert.match((await agent.metrics?.()) ?? "", /^# TYPE clawgraph/m);
await agent.close();
await useWorkflows();

const membersOf = (object: object) => Object.entries(object).map(([name, value]) => `${name} is ${typeof value}`);
const members = { exports: membersOf(clawgraph), agent: membersOf(agent), "agent.threads": membersOf(agent.threads) };
console.log(JSON.stringify({ members, seen }));
