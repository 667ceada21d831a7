import { findFor } from "../approval/rules.js";
import { isPosixShell } from "../platform/shell.js";
import type { Resources } from "../runs/runner.js";
import { createBoundary } from "../tools/boundary.js";

export interface Explanation {
  decision: "allow" | "ask" | "deny";
  reason: string;
}

/** What the rules would make of a shell command, without `--yes` or a sandbox. Nothing runs. */
export async function explainCommand(
  { store, rulebook, say, ...resources }: Resources,
  command: string,
  thread?: string,
): Promise<Explanation> {
  const { home } = store;
  const row = thread ? await store.threads.get(thread) : undefined;
  const { workspace = resources.workspace, folders = [], owner = "" } = row ?? {};
  const boundary = createBoundary({ home, skillFolders: () => [] });
  const place = { home, boundary, workspace, folders: [workspace, ...folders], posix: isPosixShell(), say };
  const finding = await findFor({ name: "shell", touches: { command } }, await rulebook.of(owner).rules(thread), place);
  if ("rules" in finding) {
    const verb = {
      allow: say("Allowed by", "允许，依据"),
      ask: say("Asks, by", "询问，依据"),
      deny: say("Denied by", "禁止，依据"),
    };
    return { decision: finding.type, reason: `${verb[finding.type]} ${finding.rules.join(", ")}` };
  }
  const offers = "offers" in finding ? finding.offers.join(", ") : "";
  const why = finding.why ?? say(`No rule allows it. These would: ${offers}`, `没有规则允许它。可以添加：${offers}`);
  return { decision: "ask", reason: say("Asks. ", "需要询问。") + why };
}
