import type { BaseMessage, ToolMessage } from "@langchain/core/messages";
import { displayedCalls, resultOf } from "../../graph/conversation.js";
import type { CallItem, Item } from "../page-types.js";

/** A conversation as the page shows it, with each result beside its call. */
export function itemsOf(messages: BaseMessage[]): Item[] {
  const items: Item[] = [];
  const calls = new Map<string, CallItem>();
  for (const message of messages) {
    const { type, text, additional_kwargs: extra } = message;
    if (type === "human") items.push({ type: "user", text, images: (extra.images as string[] | undefined) ?? [] });
    const reasoning = String(extra.reasoning_content ?? "").trim();
    if (type === "ai" && (text || reasoning)) items.push({ type: "reply", text, reasoning });
    for (const { id, ...shown } of displayedCalls(message)) {
      const call: CallItem = { type: "call", callId: id, ...shown };
      calls.set(id, call);
      items.push(call);
    }
    const answered = type === "tool" && calls.get((message as ToolMessage).tool_call_id);
    if (answered) {
      const { failed, images, ms } = resultOf(message as ToolMessage);
      answered.result = { ok: !failed, text, images, ms };
    }
  }
  return items;
}
