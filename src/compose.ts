import { UsageError } from "./base/errors.js";
import { type AgentGraph, RUN_CONFIG } from "./graph/graph.js";
import {
  buildLoop,
  buildParallel,
  buildRoute,
  buildSequence,
  type Choose,
  runSubAgent,
  type Split,
  type Until,
  type WorkflowBuilder,
} from "./graph/workflows.js";
import { type Agent, agentOf, runnerOf } from "./runs/agent.js";
import type { Store } from "./store/store.js";
import { delegateTool } from "./tools/delegate.js";
import type { Tool } from "./tools/tool.js";

export interface NameOption {
  /** Names the graph, and its node where it is nested. */
  name?: string;
}

/**
 * Runs agents one after another. Each sees the request and the answers before its own; the last one's is the answer.
 */
export function sequence(steps: Agent[], { name = "sequence" }: NameOption = {}): Agent {
  return workflow(name, steps, (store) => buildSequence(store, graphsOf(steps)));
}

/** Runs agents side by side and joins their answers. With `split`, each runs once for every part of the text before. */
export function parallel(branches: Agent[], { name = "parallel", split }: NameOption & { split?: Split } = {}): Agent {
  return workflow(name, branches, (store) => buildParallel(store, graphsOf(branches), split));
}

/** Runs the one agent whose key is chosen, by a function of the text before or by another agent. */
export function route(
  chooser: Choose | Agent,
  routes: Record<string, Agent>,
  { name = "route" }: NameOption = {},
): Agent {
  const graphs = Object.fromEntries(Object.entries(routes).map(([key, agent]) => [key, agent.graph]));
  const members = Object.values(routes);
  if (typeof chooser === "function") return workflow(name, members, (store) => buildRoute(store, chooser, graphs));
  return workflow(name, [...members, chooser], (store) => buildRoute(store, chooser.graph, graphs));
}

/** Runs an agent again, with its earlier answers, until one passes or `maxRounds` (by default 5) are used. */
export function loop(body: Agent, options: NameOption & { until: Until; maxRounds?: number }): Agent {
  const { name = "loop", until, maxRounds = 5 } = options;
  return workflow(name, [body], (store) => buildLoop(store, body.graph, until, maxRounds));
}

/** Makes an agent or a workflow into a tool for another agent with the same home. */
export function agentTool(agent: Agent, options: NameOption & { description: string }): Tool {
  const { name = agent.graph.getName(), description } = options;
  const { home } = runnerOf(agent).store;
  return delegateTool({ name, description, home, runAgent: (...call) => runSubAgent(agent.graph, ...call) }) as Tool;
}

function workflow(name: string, members: Agent[], build: (store: Store) => WorkflowBuilder): Agent {
  const [resources, ...others] = members.map((member) => runnerOf(member).resources);
  if (!resources) throw new UsageError(`The workflow "${name}" needs at least one agent.`);
  if (others.some(({ store }) => store.home !== resources.store.home)) {
    throw new UsageError(`The agents of "${name}" must share one home, which holds the record of their calls.`);
  }
  const graph = build(resources.store).compile({ checkpointer: resources.saver, name }).withConfig(RUN_CONFIG);
  // The members belong to the caller, and stay open. A program that closes only the workflow can still exit.
  const releaseIdle = (): Promise<unknown> => Promise.all([resources, ...others].map((each) => each.releaseIdle()));
  const releaseThread = (thread: string): Promise<unknown> =>
    Promise.all([resources, ...others].map((each) => each.releaseThread(thread)));
  return agentOf(
    graph as unknown as AgentGraph,
    { ...resources, parseAnswer: undefined, releaseIdle, releaseThread },
    releaseIdle,
  );
}

function graphsOf(agents: Agent[]): AgentGraph[] {
  return agents.map(({ graph }) => graph);
}
