import type { Say } from "../base/text.js";
import { isPosixShell } from "../platform/shell.js";
import type { Gap } from "../store/snapshots/types.js";
import type { Store } from "../store/store.js";
import type { ThreadRow } from "../store/threads.js";
import type { Boundary } from "../tools/boundary.js";
import type { BuiltinContext, BuiltinReview, BuiltinTool } from "../tools/builtin.js";
import type { Finding } from "./finding.js";
import type { ReviewedCall } from "./request.js";
import type { Rulebook } from "./rulebook.js";

export const APPROVAL_MODES = ["ask", "sandboxed", "auto"] as const;
export type ApprovalMode = (typeof APPROVAL_MODES)[number];

/** How a reviewed call may go on: `free` needs no approval, `allow` has it in advance, and `ask` needs a person. */
export type Verdict = { hides?: BuiltinContext["hides"] } & (
  | { type: "free" }
  | { type: "allow"; grantor: string }
  | { type: "ask"; offers: string[]; note?: string }
  | { type: "deny"; rule: string }
);

export type Judge = (reviewed: ReviewedCall, context: BuiltinContext) => Promise<Verdict>;

interface Policy {
  mode: ApprovalMode;
  rulebook: Rulebook;
  boundary: Boundary;
  store: Store;
  /** The built-in tools by name. A tool that replaces one is held to the same limits. */
  builtins: Map<string, BuiltinTool>;
  /** Named users may not take a built-in tool beyond the sandbox and their workspace. */
  sandboxRequired: boolean;
  say: Say;
}

const STRICTNESS: Verdict["type"][] = ["free", "allow", "ask", "deny"];

/** Deny rules come first, then `--yes`, ask rules, the sandbox and allow rules. What is left asks if its tool does. */
export function createJudge({ mode, rulebook, boundary, store, builtins, sandboxRequired, say }: Policy): Judge {
  const posix = isPosixShell();

  async function decide(
    finding: Finding,
    review: BuiltinReview,
    { thread, folders }: BuiltinContext,
  ): Promise<Verdict> {
    if (finding.type === "deny") return { type: "deny", rule: finding.rules.join(", ") };
    if (finding.type === "doubt") return { type: "ask", offers: [], note: finding.why };
    if (!review.ask && finding.type !== "ask") return { type: "free" };
    // Whoever typed `--yes` is not there when a schedule fires.
    if (mode === "auto" && !(await store.runs.isScheduled(thread))) return { type: "allow", grantor: "--yes" };
    if (finding.type === "ask") {
      const rule = finding.rules.join(", ");
      return { type: "ask", offers: [], note: say(`Your rule ${rule} says to ask.`, `你的规则 ${rule} 要求先询问。`) };
    }
    if (mode === "sandboxed" && review.sandboxed && (await whollyUndoable(folders)))
      return { type: "allow", grantor: "sandbox" };
    if (finding.type === "open") return { type: "ask", offers: finding.offers };
    // With no rule behind it, the finding only says that nothing forbids the call.
    return finding.rules.length > 0
      ? { type: "allow", grantor: `rule ${finding.rules.join(", ")}` }
      : { type: "ask", offers: [] };
  }

  /** The sandbox keeps a command from the other gaps: it shows no link's target, and lets no left-out folder be written. */
  async function whollyUndoable(folders: string[]): Promise<boolean> {
    const isReachable = ({ why }: Gap): boolean => !["link", "left-out", "private"].includes(why);
    return (await store.snapshots.coverage(folders)).every(({ undoable, gaps }) => undoable && !gaps.some(isReachable));
  }

  return async (reviewed, context) => {
    const { call, review } = reviewed;
    const { thread, workspace, folders, owner } = context;
    // Rules ignore letter case.
    const namesake = builtins.get(call.name) ?? builtins.get(call.name.toLowerCase());
    const confined = sandboxRequired && owner && namesake && !namesake.ownDataOnly;
    const escapes = confined && review.ask && !review.sandboxed;
    if (escapes) return { type: "deny", rule: "sandbox.required" };
    const rules = await rulebook.of(owner).rules(review.ask ? thread : undefined);
    if (!review.ask && rules.deny.length + rules.ask.length === 0) return { type: "free" };
    const { findFor, hiddenBy, subjectOf } = await import("./rules.js");
    const where = { home: store.home, boundary, thread, workspace, folders, posix, say };
    const verdict = await decide(
      await findFor(await subjectOf(reviewed, namesake, context), rules, where),
      review,
      context,
    );
    return { ...verdict, hides: await hiddenBy(rules, workspace) };
  };
}

/** The paths that the model is not told of unasked, as a rule denies or asks about reading them, or about listing. */
export async function hiddenIn(
  rulebook: Rulebook,
  { owner, workspace }: ThreadRow,
  listingTool: string,
): Promise<(path: string) => boolean> {
  const rules = await rulebook.of(owner).rules();
  if (rules.deny.length + rules.ask.length === 0) return () => false;
  const { hiddenBy, refusesTool } = await import("./rules.js");
  return refusesTool(rules, listingTool) ? () => true : hiddenBy(rules, workspace);
}

/** A sub-agent's call must pass its caller's judge as well as its own. */
export function stricterOf(own: Judge, caller: Judge): Judge {
  return async (...call) => {
    const [first, second] = [await own(...call), await caller(...call)];
    return STRICTNESS.indexOf(second.type) > STRICTNESS.indexOf(first.type) ? second : first;
  };
}
