import { setImmediate } from "node:timers/promises";
import type { BaseMessageChunk } from "@langchain/core/messages";
import type { StateSnapshot } from "@langchain/langgraph";
import type { Context } from "hono";
import { stream } from "hono/streaming";
import { messageOf } from "../../base/errors.js";
import type { AgentEvent } from "../../graph/events.js";
import { checkpointOf, toWire } from "../../service/runs.js";

export function wireResponse(value: unknown, headers: Record<string, string> = {}): Response {
  return new Response(toWire(value), { headers: { "content-type": "application/json", ...headers } });
}

/** Sends a JSON list an item at a time, as fast as the client reads, since each item may hold a whole thread. */
export function listResponse(c: Context, items: AsyncIterable<string>): Response {
  c.header("content-type", "application/json");
  return stream(c, async (out) => {
    let separator = "";
    await out.write("[");
    for await (const item of items) {
      if (out.aborted) return;
      await out.write(separator + item);
      separator = ",";
      // SQLite answers without a pause, so a long list would keep every other request waiting.
      await setImmediate();
    }
    await out.write("]");
  });
}

export function threadState({
  values,
  next,
  tasks,
  metadata,
  createdAt,
  config,
  parentConfig,
}: StateSnapshot): Record<string, unknown> {
  return {
    values,
    next,
    tasks: tasks.map(({ id, name, path, interrupts, error, result = null }) => {
      const message = error ? ((error as Error).message ?? messageOf(error)) : null;
      return { id, name, path, interrupts, error: message, result, checkpoint: null, state: null };
    }),
    metadata,
    created_at: createdAt ?? null,
    checkpoint: checkpointOf(config),
    parent_checkpoint: checkpointOf(parentConfig),
  };
}

/** The older `messages` mode sends the whole message so far, where `messages-tuple` sends each piece. */
export function partialMessages(): (data: string) => { event: string; data: string }[] {
  const texts = new Map<string, string>();
  return (data) => {
    const [piece, metadata]: [BaseMessageChunk, unknown] = JSON.parse(data);
    const { id = "", content } = piece;
    const first = texts.has(id) ? [] : [{ event: "messages/metadata", data: JSON.stringify({ [id]: { metadata } }) }];
    texts.set(id, `${texts.get(id) ?? ""}${typeof content === "string" ? content : ""}`);
    return [...first, { event: "messages/partial", data: JSON.stringify([{ ...piece, content: texts.get(id) }]) }];
  };
}

/** One of our events as the `tools` mode tells it, if it is about a call's start or end. */
export function toolEvents(data: string): { event: string; data: string }[] {
  const event: AgentEvent = JSON.parse(data);
  if (event.type !== "call" && event.type !== "result") return [];
  const told =
    event.type === "call"
      ? { event: "on_tool_start", input: event.args }
      : event.ok
        ? { event: "on_tool_end", output: event.text }
        : { event: "on_tool_error", error: event.text };
  return [{ event: "tools", data: JSON.stringify({ ...told, toolCallId: event.callId, name: event.name }) }];
}
