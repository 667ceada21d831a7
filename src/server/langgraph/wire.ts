import type { BaseMessageChunk } from "@langchain/core/messages";
import type { StateSnapshot } from "@langchain/langgraph";
import { messageOf } from "../../base/errors.js";
import { checkpointOf, toWire } from "../../service/runs.js";

export function wireResponse(value: unknown, headers: Record<string, string> = {}): Response {
  return new Response(toWire(value), { headers: { "content-type": "application/json", ...headers } });
}

export function threadState({ values, next, tasks, metadata, createdAt, config, parentConfig }: StateSnapshot): object {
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
