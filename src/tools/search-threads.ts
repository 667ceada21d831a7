import { z } from "zod";
import type { Store } from "../store/store.js";
import { type BuiltinTool, defineBuiltin } from "./builtin.js";
import { oneLine } from "./clip.js";

const MOST_HITS = 20;
/** The database also matches the arguments of calls, which are dropped here. */
const MOST_CANDIDATES = 200;
const AROUND = 150;

export function searchThreadsTool(store: Store): BuiltinTool {
  return defineBuiltin({
    name: "search_threads",
    description: "Find what was said in the user's other threads. Every word must occur.",
    schema: z.object({ words: z.coerce.string().trim().min(1).max(200) }),
    effect: "read",
    ownDataOnly: true,
    summary: ({ words }) => words,
    async run(args, { owner, thread: own }) {
      const words = args.words.split(/[\s,，、]+/).filter(Boolean);
      const found = await store.messages.search(owner, own, words, MOST_CANDIDATES);
      const hits = found.flatMap(({ thread, title, updatedAt, message }) => {
        const places = words.map((word) => message.text.toLowerCase().indexOf(word.toLowerCase()));
        if (places.includes(-1)) return [];
        const excerpt = oneLine(message.text.slice(Math.max(0, Math.min(...places) - AROUND)), 3 * AROUND);
        const day = new Date(updatedAt).toLocaleDateString("sv");
        return `Thread ${thread} (${title}, ${day}), ${message.type === "human" ? "user" : "you"}: ${excerpt}`;
      });
      return hits.slice(0, MOST_HITS).join("\n") || "Nothing found. Try fewer or shorter words.";
    },
  });
}
