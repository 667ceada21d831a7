import { HumanMessage } from "@langchain/core/messages";
import { z } from "zod";
import { chargesByModel } from "../hooks/spending/charges.js";
import { subgraphOfCall } from "../store/langgraph-internals.js";
import { type BuiltinTool, defineBuiltin } from "../tools/builtin.js";
import { newId } from "./conversation.js";
import type { AgentGraph } from "./graph.js";
import { CALLER, type CallContext } from "./step.js";

/** A tool that hands a task to another agent, which runs as a subgraph with a conversation of its own. */
export function delegateTool(
  { name, description, home }: Record<"name" | "description" | "home", string>,
  child: () => AgentGraph,
): BuiltinTool {
  return defineBuiltin({
    name,
    description,
    schema: z.object({ task: z.string().min(1) }),
    delegates: { home },
    review: ({ task }) => ({ ask: false, description: `${name}: ${task}` }),
    async run({ task }, context) {
      const { callId, signal, judge } = context as CallContext;
      const configurable = { ...subgraphOfCall(name, callId), [CALLER]: judge };
      const input = { messages: [new HumanMessage({ id: newId("task"), content: task })] };
      const { messages } = await child().invoke(input, { configurable, signal });
      return { text: messages.at(-1)?.text ?? "", charges: chargesByModel(messages) };
    },
  });
}
