// What a person's choices and rules mean for the sandbox.
import { SANDBOX_USES, type SandboxUse } from "../config/rules.js";
import type { ThreadRow } from "../store/threads.js";
import type { SandboxOptions } from "../tools/sandbox/index.js";
import type { ApprovalMode } from "./modes.js";
import type { Rulebook, Rules } from "./rulebook.js";

/** The uses of the sandbox that run without asking. */
export function allowedUses(mode: ApprovalMode, { allow }: Rules): SandboxUse[] {
  return SANDBOX_USES.filter(
    (use) => (use === "all" && mode === "sandboxed") || allow.some(({ sandbox }) => sandbox === use),
  );
}

export function sandboxPolicy(mode: ApprovalMode, rulebook: Rulebook): Pick<SandboxOptions, "usesIn" | "refusedIn"> {
  // Each tool asks at every step, with the same row.
  const known = new WeakMap<object, Promise<SandboxUse[]>>();

  async function usesIn({ id, owner }: Pick<ThreadRow, "id" | "owner">): Promise<SandboxUse[]> {
    const allowed = allowedUses(mode, await rulebook.of(owner).rules(id));
    // A named user may approve only what stays in their workspace, so their code runs inside even where it asks.
    return owner && mode !== "auto" ? [...allowed, "all"] : allowed;
  }

  return {
    usesIn(thread) {
      const uses = known.get(thread) ?? usesIn(thread);
      known.set(thread, uses);
      return uses;
    },

    async refusedIn(folders, { owner, workspace }) {
      const { deny, ask } = await rulebook.of(owner).rules();
      const rules = [...deny, ...ask];
      if (rules.length === 0) return { reads: [], writes: [] };
      const { findMatches } = await import("./paths.js");
      return {
        reads: await findMatches(rules, false, workspace, folders),
        writes: await findMatches(rules, true, workspace, folders),
      };
    },
  };
}
