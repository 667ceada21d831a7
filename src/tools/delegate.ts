import { z } from "zod";
import { type BuiltinContext, type BuiltinResult, type BuiltinTool, defineBuiltin } from "./builtin.js";

export interface DelegateOptions {
  name?: string;
  description?: string;
  /** That of the agent which is given the task. */
  home: string;
  runAgent(call: { tool: string; task: string }, context: BuiltinContext): Promise<BuiltinResult>;
}

/** A tool that hands a task to another agent, which has a conversation of its own. */
export function delegateTool({
  name = "delegate",
  description = "Give a large, self-contained task to a sub-agent.",
  home,
  runAgent,
}: DelegateOptions): BuiltinTool {
  return defineBuiltin({
    name,
    description,
    schema: z.object({ task: z.string().min(1) }),
    delegates: { home },
    summary: ({ task }) => task,
    review: ({ task }) => ({ ask: false, description: `${name}: ${task}` }),
    run: ({ task }, context) => runAgent({ tool: name, task }, context),
  });
}
