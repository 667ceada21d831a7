import type { Say } from "../base/text.js";
import { parseRule, type Rule, type SandboxUse } from "../config/rules.js";
import { isPosixShell } from "../platform/shell.js";
import type { Store } from "../store/store.js";
import type { ThreadRow } from "../store/threads.js";
import type { Boundary } from "../tools/boundary.js";
import type { BuiltinContext, BuiltinReview, BuiltinTool } from "../tools/builtin.js";
import type { Finding } from "./finding.js";
import type { ApprovalMode } from "./modes.js";
import type { ReviewedCall } from "./request.js";
import type { Rulebook } from "./rulebook.js";
import { allowedUses } from "./sandbox.js";

/** How a reviewed call may go on: `free` needs no approval, `allow` has it in advance, and `ask` needs a person. */
export type Verdict = { hides?: BuiltinContext["hides"] } & (
  | { type: "free" }
  | { type: "allow"; grantor: string }
  | Asks
  | { type: "deny"; rule: string }
);

interface Asks {
  type: "ask";
  /** The rules that would allow the call. */
  offers: string[];
  /** The uses of the sandbox that would let it run unasked. */
  sandboxOffers?: SandboxUse[];
  note?: string;
  /** Nobody is asked if the call turns out only to look. */
  looksFirst?: boolean;
  /** The named user whose workspace it reaches beyond, and who therefore cannot approve it. */
  beyondUser?: string;
}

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
    { review, mayOnlyLook }: { review: BuiltinReview; mayOnlyLook: boolean },
    allowed: SandboxUse[],
    { thread, folders }: BuiltinContext,
  ): Promise<Verdict> {
    if (finding.type === "deny") return { type: "deny", rule: finding.rules.join(", ") };
    if (finding.type === "doubt") return { type: "ask", offers: [], note: finding.why };
    if (review.needsPerson) return { type: "ask", offers: [] };
    if (!review.ask && finding.type !== "ask") return { type: "free" };
    // Whoever typed `--yes` is not there when a schedule fires.
    if (mode === "auto" && !(await store.runs.isScheduled(thread))) return { type: "allow", grantor: "--yes" };
    if (finding.type === "ask") {
      const rule = finding.rules.join(", ");
      const offers = review.ask ? [] : (finding.offers ?? []);
      return { type: "ask", offers, note: say(`Your rule ${rule} says to ask.`, `你的规则 ${rule} 要求先询问。`) };
    }
    const uses = (review.sandboxUses ?? []).filter((use) => use !== "read-only" || mayOnlyLook);
    const isCovered = review.sandboxed && uses.some((use) => use !== "read-only" && allowed.includes(use));
    if (isCovered && (await store.snapshots.coverage(folders)).every(({ undoable }) => undoable)) {
      return { type: "allow", grantor: "sandbox" };
    }
    // With no rule behind it, the finding only says that nothing forbids the call.
    if (finding.type === "allow" && finding.rules.length > 0) {
      return { type: "allow", grantor: `rule ${finding.rules.join(", ")}` };
    }
    return {
      type: "ask",
      offers: finding.type === "open" ? finding.offers : [],
      sandboxOffers: uses.filter((use) => !allowed.includes(use)),
      looksFirst: uses.includes("read-only") && allowed.includes("read-only"),
    };
  }

  return async (reviewed, context) => {
    const { call, review } = reviewed;
    const { thread, workspace, folders, owner } = context;
    // Rules ignore letter case.
    const namesake = builtins.get(call.name) ?? builtins.get(call.name.toLowerCase());
    const confined = sandboxRequired && owner && namesake && !namesake.ownDataOnly;
    const escapes = confined && review.ask && !review.sandboxed;
    if (escapes) return { type: "deny", rule: "sandbox.required" };
    const standing = await rulebook.of(owner).rules();
    if (!review.ask && standing.deny.length + standing.ask.length === 0) return { type: "free" };
    // A thread's own rules only allow, so they matter only where something would ask.
    const rules = review.ask || standing.ask.length > 0 ? await rulebook.of(owner).rules(thread) : standing;
    const { findFor, hiddenBy, mayOnlyLook, reachesBeyond, subjectOf } = await import("./rules.js");
    const where = { home: store.home, boundary, thread, workspace, folders, posix, say };
    const subject = await subjectOf(reviewed, namesake, context);
    const operatorOnly = owner !== "" && (await reachesBeyond(reviewed, subject.touches, where));
    const counts = (rule: Rule): boolean => !operatorOnly || !isOfferedToUsers(rule, reviewed.tool);
    const finding = await findFor(subject, { ...rules, allow: rules.allow.filter(counts) }, where);
    const asked = { review, mayOnlyLook: mayOnlyLook(subject.touches) };
    const verdict = {
      ...(await decide(finding, asked, allowedUses(mode, rules), context)),
      hides: await hiddenBy(rules, workspace),
    };
    if (verdict.type !== "ask" || !operatorOnly) return verdict;
    const beyondUser = (await store.users.withOwner(owner))?.name ?? owner;
    return { ...verdict, beyondUser, offers: verdict.offers.map(parseRule).every(counts) ? verdict.offers : [] };
  };
}

/**
 * Whether a named user could have added this allow rule by approving a call of the tool that stayed in their workspace.
 * Such a rule says nothing of calls that leave it.
 */
function isOfferedToUsers({ kind }: Rule, tool: BuiltinTool): boolean {
  if (kind) return kind === "command";
  return !tool.neverOfferedWhole && Boolean(tool.builtin || tool.touches);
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
    if (first.type === "ask" && second.type === "ask")
      return { ...first, looksFirst: first.looksFirst && second.looksFirst };
    return STRICTNESS.indexOf(second.type) > STRICTNESS.indexOf(first.type) ? second : first;
  };
}
