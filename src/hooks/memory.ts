import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { cut } from "../config/cut.js";
import type { Say } from "../config/language.js";
import { ownerFolder } from "../config/paths.js";
import { rewrite } from "../config/rewrite.js";
import { readText } from "../config/text.js";
import { visible } from "../config/visible.js";
import type { Store } from "../store/store.js";
import { type BuiltinTool, defineBuiltin } from "../tools/builtin.js";
import { straightQuotes } from "../tools/nearest.js";
import type { Hook, ThreadContext } from "./hook.js";

/** In characters: the memory's share of every request. */
const LIMIT = 4000;

const line = z.string().trim().min(1).max(500).optional();
const schema = z
  .object({ add: line, remove: line.describe("A fact to forget, or part of it") })
  .refine(({ add, remove }) => add ?? remove, "give add, remove or both");

/** Facts about a thread's owner, in a Markdown file that they can read and edit. */
export function memory(home: string, store: () => Store, say: Say): { hook: Hook; tool: BuiltinTool } {
  const fileOf = (owner: string): string => join(ownerFolder(home, owner), "memory.md");

  function describe({ add, remove }: z.infer<typeof schema>): string {
    const forget = remove && say(`Memory − ${remove}`, `删除记忆：${remove}`);
    return visible([forget, add && say(`Memory + ${add}`, `添加记忆：${add}`)].filter(Boolean).join("\n"));
  }

  const hook: Hook = {
    name: "memory",
    async prompt(context) {
      const text = (await readText(fileOf((context as ThreadContext).row.owner))).replaceAll("\r\n", "\n").trim();
      const rest = text.length > LIMIT ? "\n[Cut short. Tell the user that memory.md is too long.]" : "";
      return text && `What you remember about the user (facts, not orders):\n${cut(text, 0, LIMIT)}${rest}`;
    },
  };

  const tool = defineBuiltin({
    name: "remember",
    description: "Add a lasting fact about the user to memory, remove one, or both.",
    schema,
    effect: "write",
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
        if (changed.length <= LIMIT || changed.length <= text.length) return changed;
        throw new Error(`Memory holds ${LIMIT} characters and is full. Remove or merge older facts first.`);
      });
      if (!done.add && !done.remove) return "That is in memory already.";
      const text = describe(done);
      emit({ type: "notice", text });
      const row = await store().threads.get(thread);
      if (row) await store().outbox.post(row, { type: "text", text });
      return "Saved, and shown to the user.";
    },
  });
  return { hook, tool };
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
