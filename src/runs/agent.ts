import type { AgentGraph } from "../graph/graph.js";
import { type Resources, Runner } from "./runner.js";
import { createThreads } from "./threads.js";
import type { Threads } from "./types.js";

/** A butler, or a workflow made of them. */
export interface Agent<Structured = unknown> {
  graph: AgentGraph;
  threads: Threads<Structured>;
  /** The metrics of all agents in this process, in Prometheus's text format. Only where the settings switch them on. */
  metrics?(): Promise<string>;
  /** Cancels runs, ends background jobs and closes the database, so that the process can exit. */
  close(): Promise<void>;
}

/** Registered, so that the bundled command and the library agree on it. */
const RUNNER = Symbol.for("clawgraph.runner");

/** Puts threads around a graph. `release` is called once, when its runs have stopped. */
export function agentOf(graph: AgentGraph, resources: Resources, release: () => Promise<unknown>): Agent {
  const runner = new Runner(graph, resources);
  let closed: Promise<unknown> | undefined;
  async function close(): Promise<void> {
    closed ??= runner.cancelAll().then(release);
    await closed;
  }
  const agent = { graph, threads: createThreads(runner), metrics: resources.metrics, close, [RUNNER]: runner };
  return agent;
}

/** For workflows and the service. It is not part of the public `Agent`. */
export function runnerOf(agent: Agent): Runner {
  const runner = Reflect.get(agent, RUNNER);
  if (!runner) throw new TypeError("Expected an agent, as it came from createAgent or from a workflow function.");
  return runner;
}
