import { z } from "zod";
import { messageOf } from "../../base/errors.js";
import { visible } from "../../base/text.js";
import type { Remote } from "../../config/a2a.js";
import type { Settings } from "../../config/settings.js";
import { type BuiltinTool, defineBuiltin } from "../builtin.js";
import { clip } from "../clip.js";

/**
 * Hands a task to another agent. The task leaves this computer and may do anything there, so it asks like a command.
 */
export function remoteTool(remote: Remote, { env, say }: Pick<Settings, "env" | "say">): BuiltinTool {
  const { name, url, token, description = `Hand a task to the agent ${name}.` } = remote;
  // A server may quote the token back, in an answer or an error.
  const masked = (text: string): string => (token ? text.replaceAll(token, "[redacted]") : text);
  return defineBuiltin({
    name: `agent__${name}`,
    description: `${description}\nIt runs elsewhere and remembers nothing, so the task must hold all that it needs.`,
    schema: z.object({ task: z.string().trim().min(1) }),
    summary: ({ task }) => task,
    touches: () => ({ address: url }),
    review: ({ task }) => ({
      ask: true,
      description: [
        say(`Send this task to the agent ${name} at ${url}:`, `把以下任务发给智能体 ${name}（${url}）：`),
        task,
        say("What it does there cannot be undone.", "它在那边所做的操作无法撤销。"),
      ].join("\n"),
      // If the name has come to mean another address, the call asks again.
      facts: [`agent at ${url}`],
      onlyPaths: true,
      lasting: true,
    }),
    async run({ task }, { signal, emit }) {
      function onWait(what: string): void {
        const head = say(`${name} at ${url} is waiting for a person:`, `${name}（${url}）正在等人处理：`);
        emit({ type: "notice", text: `${head}\n${visible(clip(masked(what)))}` });
      }
      try {
        const { sendTask } = await import("./client.js");
        const { text, failed } = await sendTask(remote, task, { env, signal, onWait });
        return { text: masked(text), failed, whole: !failed };
      } catch (error) {
        return { text: masked(`The agent ${name} at ${url}: ${messageOf(error)}`), failed: true };
      }
    },
  });
}
