import type { Runtime } from "@langchain/langgraph";
import { type Judge, stricterOf } from "../approval/policy.js";
import type { Say } from "../config/language.js";
import type { Hook, HookContext, ThreadContext } from "../hooks/hook.js";
import type { Ask, ToolSpec } from "../model/types.js";
import { subgraphNamespace } from "../store/langgraph-internals.js";
import type { Store } from "../store/store.js";
import type { ThreadRow } from "../store/threads.js";
import type { BuiltinContext, BuiltinTool } from "../tools/builtin.js";
import { adoptTool } from "../tools/langchain.js";
import type { ToolContext } from "../tools/tool.js";
import { titleOf } from "./conversation.js";
import type { Emit } from "./events.js";
import type { State } from "./state.js";

/** What an agent is made of. */
export interface Parts {
  name: string;
  /** For threads that do not have one yet. */
  workspace: string;
  instructions(thread: ThreadRow): Promise<string>;
  ask: Ask;
  tools: BuiltinTool[];
  specOf(tool: BuiltinTool): ToolSpec;
  hooks: Hook[];
  judge: Judge;
  maxSteps: number;
  store: Store;
  say: Say;
}

/** One run of one node. */
export interface Step extends Omit<Parts, "tools"> {
  state: State;
  thread: ThreadRow;
  /** LangGraph's id for this run of the node: the same again after a crash, and new after time travel. */
  task: string;
  /** Set where the agent runs as a subgraph. */
  namespace: string | null;
  /** The front end that started this run. */
  via: string;
  /** Those on offer now, the hooks' included. */
  tools: Map<string, BuiltinTool>;
  context: HookContext;
  emit: Emit;
}

/** What a delegating tool needs in order to pass its agent's limits on. */
export interface CallContext extends BuiltinContext {
  judge: Judge;
}

/** The key of `configurable` under which a sub-agent finds its caller's judge. It can only ever take rights away. */
export const CALLER = "clawgraph_caller";

/** The key of `configurable` that names the front end, for the audit. */
export const VIA = "clawgraph_via";

export async function beginStep(parts: Parts, state: State, runtime: Runtime): Promise<Step> {
  const id = String(runtime.configurable?.thread_id);
  const task = runtime.executionInfo?.taskId;
  if (!task) throw new Error("Clawgraph needs @langchain/langgraph 1.7.5 or newer.");
  const thread = await parts.store.threads.touch({ id, workspace: parts.workspace, title: titleOf(state.messages) });
  const emit = (event: object): void => runtime.writer({ agent: parts.name, ...event });
  const context: ThreadContext = {
    row: thread,
    agent: parts.name,
    thread: id,
    workspace: thread.workspace,
    messages: state.messages,
    signal: runtime.signal,
    runContext: runtime.context ?? {},
    emit: (event) => emit(typeof event === "string" ? { type: "notice", text: event } : event),
  };
  const tools = new Map(parts.tools.map((tool) => [tool.name, tool]));
  for (const hook of parts.hooks) {
    const added = typeof hook.tools === "function" ? await hook.tools(context) : (hook.tools ?? []);
    for (const tool of added) tools.set(tool.name, adoptTool(tool));
  }
  const caller = runtime.configurable?.[CALLER];
  const judge = typeof caller === "function" ? stricterOf(parts.judge, caller as Judge) : parts.judge;
  const via = String(runtime.configurable?.[VIA] ?? "library");
  const namespace = subgraphNamespace();
  return { ...parts, state, thread, task, namespace, via, tools, judge, context, emit };
}

export function toolContext(
  { context, thread, judge }: Step,
  callId: string,
  approvedFacts: string[] = [],
): CallContext {
  const emit: ToolContext["emit"] = (event) =>
    context.emit({ callId, ...(typeof event === "string" ? { type: "output", text: event } : event) });
  const { workspace, signal, runContext, messages } = context;
  const folders = [workspace, ...thread.folders];
  const { id, owner } = thread;
  return { thread: id, owner, workspace, callId, signal, emit, runContext, folders, approvedFacts, messages, judge };
}
