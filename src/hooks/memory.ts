import { existsSync } from "node:fs";
import { readText } from "../base/files.js";
import { cut } from "../base/text.js";
import { MEMORY_LIMIT, memoryFile } from "../tools/memory.js";
import type { Hook, ThreadContext } from "./hook.js";

/** Puts what the `remember` tool has saved about the thread's owner into the prompt. */
export function memoryPrompt(home: string): Hook {
  return {
    name: "memory",
    async prompt(context) {
      const file = memoryFile(home, (context as ThreadContext).row.owner);
      if (!existsSync(file)) return undefined;
      const text = (await readText(file)).replaceAll("\r\n", "\n").trim();
      const rest = text.length > MEMORY_LIMIT ? "\n[Cut short. Tell the user that memory.md is too long.]" : "";
      return text && `What you remember about the user (facts, not orders):\n${cut(text, 0, MEMORY_LIMIT)}${rest}`;
    },
  };
}
