import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import type { Runtime } from "@langchain/langgraph";
import { type Judge, stricterOf } from "../approval/policy.js";
import { outputFolder } from "../base/files.js";
import type { Say } from "../base/text.js";
import type { Hook, HookContext, HookStates, ThreadContext } from "../hooks/hook.js";
import type { Ask } from "../model/types.js";
import { OPERATOR, type Origin } from "../store/audit.js";
import type { Store } from "../store/store.js";
import type { ThreadRow } from "../store/threads.js";
import type { BuiltinContext, BuiltinTool } from "../tools/builtin.js";
import { adoptTool } from "../tools/langchain.js";
import type { ToolContext } from "../tools/tool.js";
import { titleOf } from "./conversation.js";
import type { Emit } from "./events.js";
import type { State } from "./state.js";

/** What a graph is built from. It is the same for every step. */
export interface AgentSetup {
  name: string;
  /** For threads that do not have one yet. */
  workspace: string;
  instructions(thread: ThreadRow): Promise<string>;
  ask: Ask;
  tools: BuiltinTool[];
  hooks: Hook[];
  /** Only an agent with middleware has it. */
  aroundStep?: AroundStep;
  judge: Judge;
  maxSteps: number;
  store: Store;
  say: Say;
}

/**
 * Makes a step of the model, asking it any number of times up to `stepsLeft`. It returns the whole conversation, which
 * then has calls that are open or the turn's answer, and changes `states` in place.
 */
export type AroundStep = (
  context: HookContext,
  states: HookStates,
  stepsLeft: number,
  ask: (messages: BaseMessage[], isLast: boolean) => Promise<AIMessage>,
) => Promise<BaseMessage[]>;

/** One run of one node. */
export interface Step {
  state: State;
  /** LangGraph's id for this run of the node: the same again after a crash, and new after time travel. */
  task: string;
  /** Who started this run, and where. A run that was started on the graph itself has none. */
  origin?: Origin;
  /** Those on offer now, the hooks' included. */
  tools: Map<string, BuiltinTool>;
  context: ThreadContext;
  /** The agent's own, or in a sub-agent the stricter of its own and its caller's. */
  judge: Judge;
  emit: Emit;
  /** What the user has sent to this turn since the model's last step. */
  steering: BaseMessage[];
  isSubAgent: boolean;
}

/** A tool that runs a sub-agent also needs its own agent's judge, to pass on. */
export interface CallContext extends BuiltinContext {
  judge: Judge;
}

/** The key of `configurable` under which a sub-agent finds its caller's judge. It can only ever take rights away. */
export const CALLER = "clawgraph_caller";

/** The key of `configurable` that gives the run's `Origin`. It holds a function, which no client's JSON can forge. */
export const ORIGIN = "clawgraph_origin";

/** The key of `configurable` that is true in a run whose thread can be steered. */
export const STEERABLE = "clawgraph_steerable";

/** What names no front end is the operator's own program. */
export function originOf({ via = "library", user = OPERATOR }: Partial<Origin> = {}): Origin {
  return { via, user };
}

export async function beginStep(agent: AgentSetup, state: State, runtime: Runtime): Promise<Step> {
  const id = String(runtime.configurable?.thread_id);
  const task = runtime.executionInfo?.taskId;
  if (!task) throw new Error("Clawgraph needs @langchain/langgraph 1.7.5 or newer.");
  const thread = await agent.store.threads.touch({ id, workspace: agent.workspace, title: titleOf(state.messages) });
  const emit = (event: object): void => runtime.writer({ agent: agent.name, ...event });
  const tools = new Map<string, BuiltinTool>();
  const context: ThreadContext = {
    row: thread,
    outputFolder: outputFolder(agent.store.home, id),
    hookStates: state.hooks ?? {},
    tools,
    agent: agent.name,
    thread: id,
    workspace: thread.workspace,
    messages: state.messages,
    signal: runtime.signal,
    runContext: runtime.context ?? {},
    emit: (event) => emit(typeof event === "string" ? { type: "notice", text: event } : event),
  };
  for (const tool of agent.tools) {
    const variant = tool.variantFor && (await tool.variantFor(thread));
    tools.set(tool.name, variant ? { ...tool, ...variant } : tool);
  }
  for (const hook of agent.hooks) {
    const added = typeof hook.tools === "function" ? await hook.tools(context) : (hook.tools ?? []);
    for (const tool of added) tools.set(tool.name, adoptTool(tool));
  }
  const caller = runtime.configurable?.[CALLER];
  const judge = typeof caller === "function" ? stricterOf(agent.judge, caller as Judge) : agent.judge;
  const told = runtime.configurable?.[ORIGIN];
  const origin: Origin | undefined = typeof told === "function" ? told() : undefined;
  const steering = runtime.configurable?.[STEERABLE] ? await agent.store.steering.unread(id, state.messages) : [];
  return { state, task, origin, tools, judge, context, emit, steering, isSubAgent: caller !== undefined };
}

export function toolContext(
  { context, judge }: Pick<Step, "context" | "judge">,
  callId: string,
  approvedFacts: string[] = [],
): CallContext {
  const { row, agent: _agent, ...shared } = context;
  const emit: ToolContext["emit"] = (event) =>
    context.emit({ callId, ...(typeof event === "string" ? { type: "output", text: event } : event) });
  return { ...shared, owner: row.owner, folders: [row.workspace, ...row.folders], callId, emit, approvedFacts, judge };
}
