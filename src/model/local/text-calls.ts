import { AIMessage, type BaseMessage, HumanMessage } from "@langchain/core/messages";
import type { Ask, ToolSpec } from "../types.js";
import { CLOSE_TAG, callText, OPEN_TAG, replyGrammar, spacedJson } from "./grammar.js";

/**
 * For a model whose chat template cannot show tools or earlier calls. They are written into the text of the messages,
 * in the Hermes form that most open models know, and a grammar holds the reply to that form.
 */
export function withTextCalls(ask: Ask): Ask {
  return ({ system, messages, tools }, options) =>
    ask(
      {
        system: tools.length > 0 ? `${system}\n\n${toolSection(tools)}` : system,
        messages: asPlainTurns(messages),
        tools: [],
      },
      {
        ...options,
        body: {
          // Thinking would be paid for at every step, and on a laptop that is minutes.
          chat_template_kwargs: { enable_thinking: false },
          ...(tools.length > 0 && { grammar: replyGrammar(tools) }),
        },
      },
    );
}

function toolSection(tools: ToolSpec[]): string {
  return `### Tools

You can call these functions:
<tools>
${tools.map(spacedJson).join("\n")}
</tools>

To call one, write its name and arguments as JSON within ${OPEN_TAG}${CLOSE_TAG} tags:
${OPEN_TAG}
{"name": <function-name>, "arguments": <args-json-object>}
${CLOSE_TAG}
Its result comes back within <tool_response></tool_response> tags.`;
}

/** User and assistant turns that alternate, as many templates demand. */
function asPlainTurns(messages: BaseMessage[]): BaseMessage[] {
  const turns: { isReply: boolean; parts: string[] }[] = [];
  for (const message of messages) {
    const isReply = message.type === "ai";
    const last = turns.at(-1);
    if (last?.isReply === isReply) last.parts.push(textOf(message));
    else turns.push({ isReply, parts: [textOf(message)] });
  }
  return turns.map(({ isReply, parts }) => new (isReply ? AIMessage : HumanMessage)(parts.join("\n")));
}

function textOf(message: BaseMessage): string {
  if (AIMessage.isInstance(message)) {
    return [message.text, ...(message.tool_calls ?? []).map(callText)].filter(Boolean).join("\n");
  }
  if (message.type !== "tool") return message.text;
  // A file or a page must not be able to close the tag, and go on as if it were the user.
  return `<tool_response>\n${message.text.replace(/<(?=\/?tool_response>)/g, "&lt;")}\n</tool_response>`;
}
