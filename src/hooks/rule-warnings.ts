import type { Rulebook } from "../approval/rulebook.js";
import type { RuleCheck } from "../approval/unknown-tools.js";
import type { Hook, ThreadContext } from "./hook.js";

/** Tells each thread once of the rules that do nothing, so that nobody relies on a mistyped deny rule. */
export function ruleWarnings(rulebook: Rulebook, check: RuleCheck): Hook {
  const told = new Map<string, string[]>();
  return {
    name: "rule-warnings",
    async beforeRun(context) {
      const { thread, row, emit } = context as ThreadContext;
      // A file that cannot be read is reported by the first call that needs its rules.
      const warnings = await rulebook
        .of(row.owner)
        .rules()
        .then(check, (): string[] => []);
      for (const warning of warnings) if (!told.get(thread)?.includes(warning)) emit(warning);
      if (warnings.length > 0) told.set(thread, warnings);
    },
  };
}
