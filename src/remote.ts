import { AIMessage, ToolMessage } from "@langchain/core/messages";
import { z } from "zod";
import { type AgentOptions, createAgent } from "./agent.js";
import { UsageError } from "./base/errors.js";
import { absolutePath } from "./base/files.js";
import { remoteName, remoteSchema } from "./config/a2a.js";
import { loadSettings } from "./config/settings.js";
import type { Hook } from "./hooks/hook.js";
import type { Agent } from "./runs/agent.js";
import { remoteTool } from "./tools/remote/index.js";
import type { Tool } from "./tools/tool.js";

export interface RemoteOptions extends Pick<AgentOptions, "home" | "workspace" | "checkpointer" | "approval"> {
  /** The other agent's address, or that of its card. */
  url: string;
  /** Sent as a bearer token, to the origin of `url` alone. */
  token?: string;
  /** Names the graph, and the call `agent__NAME` that rules can allow. Defaults to `remote`. */
  name?: string;
  /** Seconds to wait for a task, including any wait for a person there. Defaults to 600. */
  timeout?: number;
}

/** Makes an A2A agent into one of ours, for `agentTool` or a workflow. Each turn asks, then sends one task. */
export async function remoteAgent({ url, token, name = "remote", timeout, ...options }: RemoteOptions): Promise<Agent> {
  const { data, error } = remoteSchema.extend({ name: remoteName }).safeParse({ url, token, name, timeout });
  if (error) throw new UsageError(`remoteAgent: ${z.prettifyError(error)}`);
  const tool = remoteTool(data, await loadSettings(options.home && absolutePath(options.home))) as Tool;
  // The call and the answer are two steps, and an agent's last step is kept for a summary.
  return createAgent({ ...options, name, builtinTools: [], tools: [tool], hooks: [relay(tool.name)], maxSteps: 3 });
}

/** Stands in for the model: it passes the request to the tool, and the tool's result back. */
function relay(tool: string): Hook {
  return {
    name: "remote",
    aroundModel({ context: { messages } }) {
      const last = messages.at(-1);
      if (!ToolMessage.isInstance(last)) {
        return new AIMessage({ content: "", tool_calls: [{ name: tool, args: { task: last?.text ?? "" } }] });
      }
      // A workflow must stop here, not take the failure for this step's answer.
      if (last.status === "error") throw new Error(last.text);
      return last.text;
    },
  };
}
