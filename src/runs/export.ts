import { AIMessage, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { UsageError } from "../config/errors.js";
import type { Say } from "../config/language.js";
import { callsOf } from "../graph/conversation.js";
import { encode } from "../store/messages.js";
import { history } from "./history.js";
import type { Runner } from "./runner.js";

export async function exportThread(runner: Runner, thread: string, format: string): Promise<string> {
  const { title, workspace, folders } = await runner.rowOf(thread);
  const { messages } = await runner.position(thread);
  if (format === "markdown") {
    return `${[`# ${title}`, ...messages.flatMap((message) => sections(message, runner.say))].join("\n\n")}\n`;
  }
  if (format !== "json") throw new UsageError('The format is "markdown" or "json".');
  const plain = messages.map((message) => JSON.parse(encode(message)));
  const data = {
    format: 1,
    thread,
    title,
    workspace,
    folders,
    messages: plain,
    history: await history(runner, thread),
  };
  return `${JSON.stringify(data, null, 2)}\n`;
}

function sections(message: BaseMessage, say: Say): string[] {
  if (ToolMessage.isInstance(message)) return [`### ${say("Result", "结果")}`, fenced(message.text)];
  const calls = callsOf(message).map(({ name, args }) => fenced(`${name} ${JSON.stringify(args, null, 2)}`));
  const speaker = AIMessage.isInstance(message) ? "Clawgraph" : say("You", "你");
  return [`## ${speaker}`, message.text, ...calls].filter(Boolean);
}

/** The fence is longer than any in the text, so the text cannot close it. */
function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}
