import type { BaseMessage } from "@langchain/core/messages";
import { z } from "zod";
import { cut } from "../base/text.js";
import { speakerOf, textWithCalls } from "../model/prompt.js";
import { flatSchema } from "../model/schema.js";
import type { ToolSpec } from "../model/types.js";
import { type BuiltinTool, defineBuiltin } from "./builtin.js";

export const RECALL = "recall";

const PAGE = 4_000;
const MATCHES = 10;

const description = "Search this conversation's full history for words, or read one message of it by id.";
const schema = z.object({ query: z.string().optional(), id: z.string().optional(), offset: z.number().optional() });

export function recallSpec(): ToolSpec {
  return { name: RECALL, description, parameters: flatSchema(schema) };
}

/** Gives the model back what was left out of its requests, except the `withheld` messages, by id. */
export function recallTool(stored: readonly BaseMessage[], withheld: string[] = []): BuiltinTool<typeof schema> {
  return defineBuiltin({
    name: RECALL,
    description,
    schema,
    effect: "read",
    summary: ({ id, query }) => id || query || "",
    run({ query, id, offset = 0 }) {
      const messages = stored.filter((message) => !withheld.includes(message.id ?? ""));
      const from = Math.max(0, Math.floor(offset));
      if (id) return read(messages, id.trim(), from);
      if (query?.trim()) return search(messages, query, from);
      throw new Error("Give a query or an id.");
    },
  });
}

function read(messages: BaseMessage[], id: string, offset: number): string {
  const message = messages.find((each) => each.id === id);
  if (!message) throw new Error(`There is no message ${id} to read. Search with a query instead.`);
  const text = textWithCalls(message);
  const end = cut(text, 0, offset + PAGE).length;
  return (
    cut(text, offset, end) + (end < text.length ? `\n[Of ${text.length} characters. Go on with offset=${end}.]` : "")
  );
}

/** Messages that hold every word, newest first. */
function search(messages: BaseMessage[], query: string, offset: number): string {
  const words = query.toLowerCase().trim().split(/\s+/);
  const matches = messages.toReversed().flatMap((message) => {
    const text = textWithCalls(message);
    const lower = text.toLowerCase();
    // Earlier searches would match themselves.
    if (message.name === RECALL || text.includes(`${RECALL} {"`) || !words.every((word) => lower.includes(word)))
      return [];
    const from = Math.max(0, lower.indexOf(words[0] ?? "") - 100);
    return `[id=${message.id} offset=${from}, ${speakerOf(message)}] ${cut(text, from, from + 300)}`;
  });
  if (matches.length === 0) return "No message holds all of those words. Try fewer, or others.";
  const end = offset + MATCHES;
  const more = end < matches.length ? [`[${matches.length} matches, newest first. For more, offset=${end}.]`] : [];
  return [...matches.slice(offset, end), ...more].join("\n\n");
}
