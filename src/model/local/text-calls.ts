import { AIMessage, type BaseMessage, HumanMessage, type ToolMessage } from "@langchain/core/messages";
import type { Ask, ToolSpec } from "../types.js";
import { CLOSE_TAG, callGrammar, callText, OPEN_TAG, spacedJson } from "./grammar.js";

/** Left free to write prose, a small model explains the task or invents its result. So answering is a call too. */
const ANSWER: ToolSpec = {
  name: "final_answer",
  description: "Reply to the user, and stop. It saves and runs nothing.",
  parameters: { type: "object", properties: { answer: { type: "string" } }, required: ["answer"] },
};

/**
 * For a model whose chat template cannot show tools or earlier calls. They are written into the text of the messages,
 * in the Hermes form that most open models know, and a grammar holds each reply to one call.
 */
export function withTextCalls(ask: Ask): Ask {
  return ({ system, messages, tools }, options) => {
    // Thinking would be paid for at every step, and on a laptop that is minutes.
    const body = { chat_template_kwargs: { enable_thinking: false } };
    if (tools.length === 0)
      return ask({ system, messages: asPlainTurns(messages, false), tools }, { ...options, body });

    // A small model fills in every argument that it is shown. The prompt never shows the advanced ones, so that it
    // stays the same; the grammar lets one through once the user or a result has named it.
    const said = new Set(messages.flatMap(({ type, text }) => (type === "ai" ? [] : (text.match(/\w+/g) ?? []))));
    const shown = [...tools.map((tool) => withArguments(tool, () => false)), ANSWER];
    const usable = tools.filter(({ name }) => name !== repeatedTool(messages));
    const allowed = [...usable.map((tool) => withArguments(tool, (name) => said.has(name))), ANSWER];
    const short = options.simplify?.(system) ?? system;
    return ask(
      { system: `${short}\n\n${toolSection(shown)}`, messages: asPlainTurns(messages, true), tools: [] },
      { ...options, body: { ...body, grammar: callGrammar(allowed) }, textFilter: answerFilter },
    );
  };
}

/** Being told that it repeats itself does not stop a small model, so for one step it cannot call that tool. */
function repeatedTool(messages: BaseMessage[]): string | undefined {
  const last = messages.at(-1);
  return last?.type === "tool" && noteOn(last) ? last.name : undefined;
}

/** What Clawgraph added to a message's text. On a result, that is only ever a warning of a repeat. */
function noteOn(message: BaseMessage): string | undefined {
  return (message.response_metadata as { note?: string }).note;
}

function withArguments({ advanced = [], parameters, ...tool }: ToolSpec, wanted: (name: string) => boolean): ToolSpec {
  const kept = Object.entries(parameters.properties ?? {}).filter(([name]) => !advanced.includes(name) || wanted(name));
  return { ...tool, parameters: { ...parameters, properties: Object.fromEntries(kept) } };
}

function toolSection(tools: ToolSpec[]): string {
  return `### Tools

You have these functions, within <tools></tools> XML tags:
<tools>
${tools.map(({ name, description, parameters }) => spacedJson({ name, description, parameters })).join("\n")}
</tools>

Work step by step, with one function call in each reply, within ${OPEN_TAG}${CLOSE_TAG} XML tags:
${OPEN_TAG}
{"name": <function-name>, "arguments": <args-json-object>}
${CLOSE_TAG}
You know nothing about a file or a page until you have read it. Call ${ANSWER.name} last, when the work is done.`;
}

/** User and assistant turns that alternate, as many templates demand. */
function asPlainTurns(messages: BaseMessage[], calling: boolean): BaseMessage[] {
  const turns: { isReply: boolean; parts: string[] }[] = [];
  for (const [index, message] of messages.entries()) {
    const isReply = message.type === "ai";
    const parts = [textOf(message, calling)];
    if (calling && message.type === "tool" && (messages[index + 1]?.type ?? "ai") === "ai")
      parts.push(nextStep(message as ToolMessage));
    const last = turns.at(-1);
    if (last?.isReply === isReply) last.parts.push(...parts);
    else turns.push({ isReply, parts });
  }
  return turns.map(({ isReply, parts }) => new (isReply ? AIMessage : HumanMessage)(parts.join("\n")));
}

/** What follows a result. It does not repeat the request, which makes a small model start the task again. */
function nextStep({ status, artifact }: ToolMessage): string {
  if (artifact?.decision === "reject") return "Do as the user now says.";
  if (artifact?.details?.skill) return "Those are only instructions. Follow them now.";
  if (status === "error") return "That failed. Follow the advice in the error.";
  return `If the request is now fully done, call ${ANSWER.name}. If not, take the next step.`;
}

function textOf(message: BaseMessage, calling: boolean): string {
  const { text } = message;
  if (AIMessage.isInstance(message)) {
    if (message.tool_calls?.length) return [text, ...message.tool_calls.map(callText)].filter(Boolean).join("\n");
    return calling ? callText({ name: ANSWER.name, args: { answer: text } }) : text;
  }
  if (message.type === "tool") {
    // A file or a page must not be able to close the tag, and go on as if it were the user.
    return `<tool_response>\n${text.replace(/<(?=\/?tool_response>)/g, "&lt;")}\n</tool_response>`;
  }
  // A small model copies a note that follows the request into its files, as if it were a part of it.
  const note = noteOn(message);
  return note ? `${note.trim()}\n\n${text.replace(note, "")}` : text;
}

/** Turns a call of `final_answer` into its plain text as it streams, and lets any other reply through. */
function answerFilter(): (piece: string) => string {
  const [opening = ""] = callText({ name: ANSWER.name, args: { answer: "…" } }).split("…");
  let state: "opening" | "answer" | "ended" | "other" = "opening";
  let held = "";
  return (piece) => {
    if (state === "other") return piece;
    held += piece;
    if (state === "opening" && held.startsWith(opening)) {
      [state, held] = ["answer", held.slice(opening.length)];
    } else if (state === "opening" && !opening.startsWith(held)) {
      state = "other";
      return held;
    }
    if (state !== "answer") return "";
    // Whole characters and escapes. The first half of a surrogate pair waits for the second.
    const [ready = ""] =
      /^(?:[^"\\]|\\u(?!d[89ab])[\da-f]{4}|\\ud[89ab][\da-f]{2}(?=[^\\]|\\u[\da-f]{4}|\\[^u])|\\["\\/bfnrt])*/i.exec(
        held,
      ) ?? [];
    held = held.slice(ready.length);
    if (held.startsWith('"')) state = "ended";
    return JSON.parse(`"${ready.replace(/\p{Cc}/gu, (raw) => JSON.stringify(raw).slice(1, -1))}"`);
  };
}
