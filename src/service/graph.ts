import type { BaseMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { StateSnapshot } from "@langchain/langgraph";
import { findCheckpoint } from "../runs/checkpoints.js";
import { configFor, type Position } from "../runs/position.js";
import type { Access } from "./access.js";
import { requireIdle } from "./threads.js";

interface HistoryOptions {
  limit: number;
  /** Only checkpoints with this metadata. */
  filter?: Record<string, unknown>;
  /** Only checkpoints older than this one. */
  before?: string;
}

interface Update {
  messages?: BaseMessage[];
  checkpoint?: string;
  asNode?: string;
}

/** The graph and its state in LangGraph's own terms, for LangGraph's clients. No checkpoint means the newest. */
export interface GraphService {
  /** The `agent` of the graph's own events. */
  name: string;
  /** Its nodes and edges. */
  drawing(): Promise<object>;
  state(thread: string, checkpoint?: string): Promise<StateSnapshot>;
  /** Newest first. */
  history(thread: string, options: HistoryOptions): Promise<StateSnapshot[]>;
  interrupts(thread: string): Promise<Pick<Position, "interrupts" | "pending">>;
  /** Adds or replaces messages, and returns the new checkpoint. A call that is put in this way asks like any other. */
  update(thread: string, update: Update): Promise<RunnableConfig>;
}

export function graphService(access: Access): GraphService {
  const { runner } = access;
  const { graph } = runner;

  async function configAt(thread: string, checkpoint?: string): Promise<RunnableConfig> {
    await access.thread(thread);
    return checkpoint ? (await findCheckpoint(runner, thread, checkpoint)).config : configFor(thread);
  }

  return {
    name: graph.getName(),
    drawing: async () => (await graph.getGraphAsync()).toJSON(),
    state: async (thread, checkpoint) => graph.getState(await configAt(thread, checkpoint)),

    async history(thread, { before, ...rest }) {
      const options = { ...rest, before: before ? await configAt(thread, before) : undefined };
      const states: StateSnapshot[] = [];
      for await (const state of graph.getStateHistory(await configAt(thread), options)) states.push(state);
      return states;
    },

    async interrupts(thread) {
      await access.thread(thread);
      const { interrupts, pending } = await runner.position(thread);
      return { interrupts, pending };
    },

    async update(thread, { messages, checkpoint, asNode = "model" }) {
      await requireIdle(access, thread);
      // Without the stored requests, the calls are reviewed again, and the person sees them as they now are.
      const values = { ...(messages && { messages }), requests: [] };
      return runner.exclusively(thread, async () =>
        graph.updateState(await configAt(thread, checkpoint), values, asNode),
      );
    },
  };
}
