import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { ownerFolder, rewrite } from "../base/files.js";
import { type Say, visible } from "../base/text.js";
import type { Store } from "../store/store.js";
import { type BuiltinTool, defineBuiltin } from "./builtin.js";
import { straightQuotes } from "./nearest.js";

/** In characters: the memory's share of every request. */
export const MEMORY_LIMIT = 4000;

const line = z.string().trim().min(1).max(500).optional();
const schema = z
  .object({ add: line, remove: line.describe("A fact to forget, or part of it") })
  .refine(({ add, remove }) => add ?? remove, "give add, remove or both");

/** Facts about a thread's owner, in a Markdown file that they can read and edit. */
export function memoryFile(home: string, owner: string): string {
  return join(ownerFolder(home, owner), "memory.md");
}

export function rememberTool({ store, say }: { store: Store; say: Say }): BuiltinTool {
  const fileOf = (owner: string): string => memoryFile(store.home, owner);

  function describe({ add, remove }: z.infer<typeof schema>): string {
    const forget = remove && say(`Memory − ${remove}`, `删除记忆：${remove}`);
    return visible([forget, add && say(`Memory + ${add}`, `添加记忆：${add}`)].filter(Boolean).join("\n"));
  }

  return defineBuiltin({
    name: "remember",
    description: "Add a lasting fact about the user to memory, remove one, or both.",
    schema,
    effect: "write",
    ownDataOnly: true,
    summary: ({ add, remove }) => [remove && `− ${remove}`, add && `+ ${add}`].join(" "),
    review: (args, { owner }) => ({ ask: false, description: describe(args), paths: [fileOf(owner)], onlyPaths: true }),
    async run(args, { owner, thread, emit }) {
      const file = fileOf(owner);
      await mkdir(dirname(file), { recursive: true });
      const done = { ...args };
      await rewrite(file, (text) => {
        const lines = text.split(/\r?\n/);
        if (args.remove) done.remove = takeOut(lines, args.remove).replace(/^- /, "");
        if (args.add && lines.map(gist).includes(gist(args.add))) done.add = undefined;
        if (!done.add && !done.remove) return text;
        const changed =
          `${lines.join("\n").trimEnd()}\n${done.add ? `- ${done.add.replace(/\s+/g, " ")}\n` : ""}`.trimStart();
        if (changed.length <= MEMORY_LIMIT || changed.length <= text.length) return changed;
        throw new Error(`Memory holds ${MEMORY_LIMIT} characters and is full. Remove or merge older facts first.`);
      });
      if (!done.add && !done.remove) return "That is in memory already.";
      const text = describe(done);
      emit({ type: "notice", text });
      const row = await store.threads.get(thread);
      if (row) await store.outbox.post(row, { type: "text", text });
      return "Saved, and shown to the user.";
    },
  });
}

/** Equal for two spellings of a fact: its bullet, full stop, letter case, width, quotes and spacing do not count. */
function gist(fact: string): string {
  const words = straightQuotes(fact.normalize("NFKC")).toLowerCase().replace(/\s+/g, " ").trim();
  // A space stays only where it divides two words or numbers, which in Chinese it does not.
  return words.replace(/^[-*+] |(?<=.)[.。]$/g, "").replace(/(?<![a-z\d]) | (?![a-z\d])/g, "");
}

/** Removes the one line that holds `part`, and returns it. */
function takeOut(lines: string[], part: string): string {
  const matches = lines.filter((each) => each.trim() && gist(each).includes(gist(part)));
  const exact =
    matches.find((each) => each.replace(/^- /, "").trim() === part) ??
    matches.find((each) => gist(each) === gist(part));
  const match = exact ?? (matches.length === 1 ? matches[0] : undefined);
  if (match === undefined) throw new Error(`${matches.length} facts hold that text. Quote exactly one.`);
  lines.splice(lines.indexOf(match), 1);
  return match;
}
