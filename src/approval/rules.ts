import { absolutePath } from "../base/files.js";
import { namesTool, patternKindOf } from "../config/rules.js";
import { checkArguments } from "../tools/arguments/check.js";
import { realPath } from "../tools/boundary.js";
import type { BuiltinContext, BuiltinTool } from "../tools/builtin.js";
import { respell } from "../tools/files/locate.js";
import type { Touches } from "../tools/tool.js";
import { findForAddress } from "./addresses.js";
import { findForCommand } from "./commands.js";
import { allOf, type Finding, type RuleContext } from "./finding.js";
import { findForPath } from "./paths.js";
import { offeredPrefix, riskyArgument } from "./programs.js";
import type { ReviewedCall } from "./request.js";
import type { Rules } from "./rulebook.js";
import { readScript } from "./script.js";

export { hiddenBy } from "./paths.js";

/** All that the rules know of a call. */
export interface Subject {
  /** The tool's name, which is only ever compared with the names in the user's rules. */
  name: string;
  touches: Touches;
  /** Paths that its review says it may change. Rules for writing can refuse these, but allow nothing by them. */
  changes?: string[];
  /** Whether an approval may offer the rule that allows every call of this tool. */
  offerWhole?: boolean;
  pays?: boolean;
}

const UNKNOWN: Touches = { incomplete: true };

/** `namesake` is the built-in tool of the call's name, which a tool of the user's may have replaced. */
export async function subjectOf(
  { call, tool, args, review }: ReviewedCall,
  namesake: BuiltinTool | undefined,
  context: BuiltinContext,
): Promise<Subject> {
  return {
    name: call.name,
    touches: (await tool.touches?.(args, context)) ?? (await touchesAs(namesake, call.args, context)),
    // A command's paths are only the folders to record for undo.
    changes: tool.reportsChanges ? [] : review.paths,
    // A rule goes by the name, so it would also allow the built-in tool in the home's other agents.
    offerWhole: !(tool.neverOfferedWhole || namesake?.neverOfferedWhole),
    pays: review.pays,
  };
}

/** A tool that replaces a built-in one, and is called with that one's arguments, is taken to touch the same things. */
async function touchesAs(
  builtin: BuiltinTool | undefined,
  args: Record<string, unknown>,
  context: BuiltinContext,
): Promise<Touches> {
  if (!builtin?.touches) return UNKNOWN;
  try {
    const touches = await builtin.touches(await builtin.schema.parseAsync(args), context);
    // An argument that the built-in tool does not take could change the meaning of the others.
    return await checkArguments(builtin, args).then(
      () => touches,
      () => ({ ...touches, ...UNKNOWN }),
    );
  } catch {
    return UNKNOWN;
  }
}

/** What the user's rules say of a call. */
export async function findFor(subject: Subject, rules: Rules, context: RuleContext): Promise<Finding> {
  const { name, touches, changes = [], offerWhole, pays } = subject;
  const byName = (type: keyof Rules): Finding | undefined => {
    // A payment is refused by a rule on its tool too, but allowed only by the rule on paying.
    const rule = rules[type].find((each) => (each.pays ? pays : namesTool(each, name) && !(pays && type === "allow")));
    return rule && { type, rules: [rule.text] };
  };
  const byPattern = await findForTouches(touches, rules, context);
  const patternsDecide = byPattern.length > 0 && !touches.incomplete && !touches.address;
  const addressDecides = patternKindOf(name) === "address" && touches.address && !touches.incomplete;
  const unchecked = addressDecides ? [] : findUnchecked(name, rules, context);
  const undecided: Finding = { type: "open", offers: offerWhole ? [name] : [] };
  const finding = allOf([
    ...(patternsDecide ? byPattern : [undecided, ...byPattern.filter(isRefusal), ...unchecked]),
    ...(await findForTouches({ writes: changes }, rules, context)).filter(isRefusal),
    ...(touches.address === undefined
      ? [byName("deny"), byName("ask")]
      : [findForAddress(touches.address, rules, name)]
    ).filter((found) => found !== undefined),
  ]);
  // Its paths are all in the workspace, so it asks for a reason of its own, which only a rule with its name settles.
  if (offerWhole && finding.type === "allow" && finding.rules.length === 0) return byName("allow") ?? undecided;
  if (finding.type !== "open") return finding;
  // No rule allows a write to our home, or to a file that runs by itself.
  const isGuardedWrite = patternsDecide && finding.offers.length === 0 && touches.writes?.length;
  return (!isGuardedWrite && byName("allow")) || finding;
}

async function findForTouches(touches: Touches, rules: Rules, context: RuleContext): Promise<Finding[]> {
  const { command, cwd = ".", reads = [], writes = [] } = touches;
  const at = (path: string): Promise<string> => respell(absolutePath(path, context.workspace));
  const findings = command === undefined ? [] : [await findForCommand(command, await at(cwd), rules, context)];
  for (const path of reads) findings.push(await findForPath(await at(path), false, rules, context));
  for (const path of writes) findings.push(await findForPath(await at(path), true, rules, context));
  return findings;
}

/** The refusals with a pattern that name a tool which has not said all that it touches. Any of them might apply. */
function findUnchecked(name: string, rules: Rules, { say }: RuleContext): Finding[] {
  const [deny, ask] = [rules.deny, rules.ask].map((list) =>
    list.find(({ kind }) => kind && kind === patternKindOf(name)),
  );
  if (!deny) return ask ? [{ type: "ask", rules: [ask.text] }] : [];
  const why = say(
    `Your deny rule ${deny.text} might apply: this tool does not say all that it touches.`,
    `可能触及你的禁止规则 ${deny.text}：这个工具没有完整说明它会操作什么。`,
  );
  return [{ type: "doubt", why }];
}

function isRefusal({ type }: Finding): boolean {
  return type !== "allow" && type !== "open";
}

/** Whether a call that asks could reach past its caller's own workspace. One that does not say what it touches could. */
export async function reachesBeyond(
  { tool, review }: ReviewedCall,
  { command, address, incomplete, reads = [], writes = [] }: Touches,
  context: RuleContext,
): Promise<boolean> {
  if (!review.ask || review.sandboxed || tool.ownDataOnly) return false;
  const isKnown = tool.builtin ? tool.touches || (review.onlyPaths && review.paths?.length) : !incomplete;
  if (!isKnown || command !== undefined || address) return true;
  const { boundary, workspace } = context;
  const real = async (path: string): Promise<string> => realPath(await respell(absolutePath(path, workspace)));
  for (const path of reads) if (!boundary.mayRead(await real(path), context)) return true;
  for (const path of [...writes, ...(review.paths ?? [])])
    if (!boundary.mayWrite(await real(path), context)) return true;
  return false;
}

/**
 * Whether a call is worth trying read-only. The sandbox is what keeps it from writing. This only skips the try for a
 * command that plainly writes, or that would hide the errors by which we learn that it needed more.
 */
export function mayOnlyLook({ command = "" }: Touches): boolean {
  const { commands, redirects } = readScript(command);
  if (redirects.some(({ writes, value }) => writes && value !== "/dev/null")) return false;
  if (!redirects.some(({ writes }) => writes) && !/2>&1\s*\||\|&/.test(command)) return true;
  return commands.every((words) => {
    const [program = "", ...args] = words.map(({ value }) => value);
    return offeredPrefix([program, ...args]) && !riskyArgument(program, args);
  });
}

/** Whether a rule denies every call of a tool, or makes it ask. */
export function refusesTool({ deny, ask }: Rules, name: string): boolean {
  return [...deny, ...ask].some((rule) => namesTool(rule, name));
}
