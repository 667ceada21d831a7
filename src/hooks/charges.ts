import type { AIMessage, BaseMessage, ToolMessage } from "@langchain/core/messages";
import { type Charge, chargeOf } from "../model/charge.js";
import { startsTurn } from "./turns.js";

/** Every use of a model behind these messages: replies, the summaries made for them, and tools that run agents. */
export function* chargesIn(messages: readonly BaseMessage[]): Generator<Charge> {
  for (const message of messages) {
    if (message.type === "ai") {
      const reply = message as AIMessage;
      yield chargeOf(reply);
      yield* (reply.response_metadata.charges as Charge[] | undefined) ?? [];
    } else if (message.type === "tool") {
      yield* ((message as ToolMessage).artifact?.charges as Charge[] | undefined) ?? [];
    }
  }
}

/** One charge for each model, which is how a sub-agent reports what it spent. */
export function chargesByModel(messages: readonly BaseMessage[]): Charge[] {
  const totals = new Map<string | undefined, Charge>();
  for (const { model, input, cached, output } of chargesIn(messages)) {
    const sum = totals.get(model) ?? { input: 0, cached: 0, output: 0 };
    totals.set(model, { model, input: sum.input + input, cached: sum.cached + cached, output: sum.output + output });
  }
  return [...totals.values()];
}

/** What has happened since the user last wrote. */
export function turnOf(messages: readonly BaseMessage[]): BaseMessage[] {
  return messages.slice(messages.findLastIndex(startsTurn) + 1);
}
