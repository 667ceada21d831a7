import { type BaseCheckpointSaver, END, type Runtime, START, StateGraph } from "@langchain/langgraph";
import { askPerson } from "./approval.js";
import { openCalls } from "./conversation.js";
import { callModel } from "./model.js";
import { AgentState, Conversation, Output, type State, type Update } from "./state.js";
import { type AgentSetup, beginStep, type Step } from "./step.js";
import { runCalls } from "./tools.js";

/** Every checkpoint is written before the next step, and the step budget, not LangGraph's limit, ends a turn. */
export const RUN_CONFIG = { durability: "sync", recursionLimit: Number.MAX_SAFE_INTEGER } as const;

export type AgentGraph = ReturnType<typeof buildGraph>;

/** The whole agent. Its type is left to inference, which spells out the nodes and the state for callers. */
export function buildGraph(agent: AgentSetup, checkpointer: BaseCheckpointSaver) {
  const node =
    (run: (agent: AgentSetup, step: Step) => Promise<Update>) =>
    async (state: State, runtime: Runtime): Promise<Update> =>
      run(agent, await beginStep(agent, state, runtime));

  return new StateGraph({ state: AgentState, input: Conversation, output: Output })
    .addNode("model", node(callModel))
    .addNode("approval", node(askPerson))
    .addNode("tools", node(runCalls))
    .addEdge(START, "model")
    .addConditionalEdges("model", (state) => nextForCalls(state) ?? END, ["approval", "tools", END])
    .addEdge("approval", "tools")
    .addConditionalEdges("tools", (state) => nextForCalls(state) ?? "model", ["approval", "tools", "model"])
    .compile({ checkpointer, name: agent.name })
    .withConfig(RUN_CONFIG);
}

function nextForCalls({ messages, requests }: State): "approval" | "tools" | undefined {
  if (openCalls(messages).length === 0) return undefined;
  return requests?.length ? "approval" : "tools";
}
