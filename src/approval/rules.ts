import { absolutePath } from "../config/paths.js";
import { READING_TOOLS, type Rule, WRITING_TOOLS } from "../config/rules.js";
import type { BuiltinReview } from "../tools/builtin.js";
import { respell } from "../tools/files/locate.js";
import { findForCommand } from "./commands.js";
import { allOf, type Finding, type Place } from "./finding.js";
import { findForPath } from "./paths.js";
import type { Call } from "./request.js";
import type { Rules } from "./rulebook.js";

export { hiddenBy } from "./paths.js";

/** Allowing one of these whole is allowing anything, so a person has to write that rule by hand. */
const NEVER_OFFERED = ["python", "browser", "inspect_skill", "install_skill", "move_files"];

/** What the user's rules say of a call. */
export async function findFor(
  call: Omit<Call, "id">,
  review: Pick<BuiltinReview, "paths">,
  rules: Rules,
  place: Place,
): Promise<Finding> {
  const { name } = call;
  const whole = (type: keyof Rules): Finding | undefined => {
    const rule = rules[type].find((each) => namesTool(each, name));
    return rule && { type, rules: [rule.text] };
  };
  const finding = allOf([
    await findByArguments(call, rules, place),
    // Whatever else names the files that it changes is held to the refusals for writing them.
    ...(name === "shell" || name === "python" ? [] : await findForChanges(review.paths ?? [], rules, place)),
    ...(["deny", "ask"] as const).flatMap((type) => whole(type) ?? []),
  ]);
  const guarded = finding.type === "open" && finding.offers.length === 0 && WRITING_TOOLS.includes(name);
  return (finding.type === "open" && !guarded && whole("allow")) || finding;
}

async function findByArguments({ name, args }: Omit<Call, "id">, rules: Rules, place: Place): Promise<Finding> {
  const at = (path: unknown): Promise<string> =>
    respell(absolutePath(typeof path === "string" ? path : ".", place.workspace));
  if (name === "shell") return findForCommand(String(args.command), await at(args.cwd), rules, place);
  const writes = WRITING_TOOLS.includes(name);
  if (writes || READING_TOOLS.includes(name)) return findForPath(await at(args.path), writes, rules, place);
  return { type: "open", offers: NEVER_OFFERED.includes(name) ? [] : [name] };
}

async function findForChanges(paths: string[], rules: Rules, place: Place): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const path of paths.map((each) => absolutePath(each, place.workspace))) {
    const finding = await findForPath(path, true, rules, place);
    if (finding.type !== "allow" && finding.type !== "open") findings.push(finding);
  }
  return findings;
}

/** Whether a rule denies every call of a tool, or makes it ask. */
export function refusesTool({ deny, ask }: Rules, name: string): boolean {
  return [...deny, ...ask].some((rule) => namesTool(rule, name));
}

function namesTool({ tool, pattern }: Rule, name: string): boolean {
  return pattern === undefined && new RegExp(`^${tool.replaceAll("*", ".*")}$`, "i").test(name);
}
