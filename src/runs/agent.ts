import type { BaseCheckpointSaver } from "@langchain/langgraph";
import type { Rulebook } from "../approval/rulebook.js";
import type { Say } from "../config/language.js";
import type { AgentGraph } from "../graph/graph.js";
import type { Store } from "../store/store.js";
import { Runner } from "./runner.js";
import { createThreads } from "./threads.js";
import type { Threads } from "./types.js";
import type { Prices } from "./usage.js";

/** A butler, or a workflow made of them. */
export interface Agent {
  graph: AgentGraph;
  threads: Threads;
  /** The metrics of all agents in this process, in Prometheus's text format. Only where the settings switch them on. */
  metrics?(): Promise<string>;
  /** Cancels runs, ends background jobs and closes the database, so that the process can exit. */
  close(): Promise<void>;
}

/** What an agent's threads rest on. A workflow borrows its first member's. */
export interface Footing {
  store: Store;
  rulebook: Rulebook;
  saver: BaseCheckpointSaver;
  workspace: string;
  say: Say;
  prices: Prices;
  /** In the text format of Prometheus. */
  metrics?(): Promise<string>;
  /** Lets the process exit although the agent stays open: stops its idle browser and servers, and sends its traces. */
  releaseIdle(): Promise<unknown>;
}

/** Registered, so that the bundled command and the library agree on it. */
const RUNNER = Symbol.for("clawgraph.runner");

/** Puts threads around a graph. `release` is called once, when its runs have stopped. */
export function agentOf(graph: AgentGraph, footing: Footing, release: () => Promise<unknown>): Agent {
  const runner = new Runner(graph, footing.saver, footing.store, footing.say, footing.prices);
  let closed: Promise<unknown> | undefined;
  async function close(): Promise<void> {
    closed ??= runner.cancelAll().then(release);
    await closed;
  }
  const agent = {
    graph,
    threads: createThreads(runner, footing.workspace, footing.rulebook),
    metrics: footing.metrics,
    close,
    [RUNNER]: { ...footing, runner },
  };
  return agent;
}

export function footingOf(agent: Agent): Footing & { runner: Runner } {
  const footing = Reflect.get(agent, RUNNER);
  if (!footing) throw new TypeError("Expected an agent, as it came from createAgent or from a workflow function.");
  return footing;
}
