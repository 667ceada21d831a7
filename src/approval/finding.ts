import type { Say } from "../base/text.js";
import type { Boundary } from "../tools/boundary.js";

/** What the user's rules say of a call. */
export type Finding =
  | { type: "deny" | "allow"; rules: string[] }
  /** `offers` are the rules that would make an exception for it. */
  | { type: "ask"; rules: string[]; offers?: string[] }
  /** Only a person can tell: a deny rule might apply, or the call touches the rules themselves. */
  | { type: "doubt"; why: string }
  /** No rule decides. `offers` are the rules that would allow it, and `why` says why there are none. */
  | { type: "open"; offers: string[]; why?: string };

/** Where a call is made, which decides what its paths and commands mean. */
export interface RuleContext {
  home: string;
  boundary: Boundary;
  thread?: string;
  workspace: string;
  folders: string[];
  /** Whether commands are written in a POSIX shell's language, and not PowerShell's. */
  posix: boolean;
  say: Say;
}

/** The finding for a call that needs all of these. */
export function allOf(findings: Finding[]): Finding {
  for (const type of ["deny", "doubt", "ask"]) {
    const found = findings.find((finding) => finding.type === type);
    if (found) return found;
  }
  const open = findings.filter((finding) => finding.type === "open");
  if (open.length === 0)
    return { type: "allow", rules: [...new Set(findings.flatMap((each) => ("rules" in each ? each.rules : [])))] };
  return (
    open.find(({ offers }) => offers.length === 0) ?? {
      type: "open",
      offers: [...new Set(open.flatMap(({ offers }) => offers))],
    }
  );
}
