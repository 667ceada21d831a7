// What each person keeps for themselves in the home: their memory and their rules.
import { createHash } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { UsageError } from "../base/errors.js";
import { readText, rewrite } from "../base/files.js";
import { parseRule, type RuleLists, rulesSchema } from "../config/rules.js";
import { MEMORY_LIMIT, memoryFile } from "../tools/memory.js";
import { type Access, ConflictError, ForbiddenError } from "./access.js";

export interface Memory {
  text: string;
  /** Stands for this very text. */
  version: string;
  /** In characters. */
  limit: number;
}

export interface PersonalService {
  memory(): Promise<Memory>;
  /** Throws `ConflictError` if the memory is no longer at `version`. */
  saveMemory(text: string, version: string): Promise<Memory>;
  /** Those that the caller may change. */
  rules(): Promise<RuleLists & { warnings: string[] }>;
  setRule(list: keyof RuleLists, rule: string, present: boolean): Promise<void>;
}

export function personalService(access: Access): PersonalService {
  const { store, resources, say } = access.runner;
  const owner = access.owner ?? "";
  const file = memoryFile(store.home, owner);

  /**
   * A user's rules for commands hold only in the sandbox. Any other allow rule may reach further, and an ask or deny
   * rule in their file may be the operator's.
   */
  function mayChange(list: keyof RuleLists, text: string): boolean {
    const { kind, sandbox } = parseRule(text);
    return access.caller.role === "operator" || (list === "allow" && (kind === "command" || sandbox !== undefined));
  }

  return {
    async memory() {
      access.require("person");
      return memoryOf(await readText(file, { exact: true }));
    },

    async saveMemory(text, version) {
      access.require("person");
      await access.refuseIfRemoved();
      await mkdir(dirname(file), { recursive: true });
      const release = await store.locks.lock([["memory", owner]], "");
      await rewrite(file, (old) => {
        if (memoryOf(old).version !== version) {
          throw new ConflictError(say("The memory has changed since you opened it.", "你打开之后，记忆又被改过了。"));
        }
        if (text.length <= Math.max(MEMORY_LIMIT, old.length)) return text;
        throw new UsageError(say(`Memory holds ${MEMORY_LIMIT} characters.`, `记忆最多 ${MEMORY_LIMIT} 个字符。`));
      }).finally(release);
      return memoryOf(text);
    },

    async rules() {
      access.require("person");
      const rules = await resources.rulebook.of(owner).rules();
      const own = (list: keyof RuleLists): string[] =>
        rules[list].map(({ text }) => text).filter((text) => mayChange(list, text));
      const warnings = access.caller.role === "operator" ? resources.checkRules(rules) : [];
      return { allow: own("allow"), ask: own("ask"), deny: own("deny"), warnings };
    },

    async setRule(list, written, present) {
      access.require("person");
      await access.refuseIfRemoved();
      const rule = written.trim();
      const [mistake] = rulesSchema.safeParse({ [list]: [rule] }).error?.issues ?? [];
      if (mistake) throw new UsageError(say(mistake.message, `规则写得不对：${mistake.message}`));
      if (!mayChange(list, rule)) {
        const english = "You can allow commands, as in shell(git status). Only the operator can change other rules.";
        throw new ForbiddenError(say(english, "你可以允许命令，例如 shell(git status)。其他规则只有管理员才能修改。"));
      }
      await resources.rulebook.of(owner).set(list, rule, present);
    },
  };
}

function memoryOf(saved: string): Memory {
  const text = saved.replaceAll("\r\n", "\n");
  return { text, version: createHash("sha256").update(text).digest("hex"), limit: MEMORY_LIMIT };
}
