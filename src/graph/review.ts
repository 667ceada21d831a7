import type { AIMessage, ToolCall } from "@langchain/core/messages";
import { isGraphBubbleUp } from "@langchain/langgraph";
import type { Verdict } from "../approval/policy.js";
import { type ApprovalRequest, type Call, OPERATOR_FACT, type ReviewedCall } from "../approval/request.js";
import { messageOf } from "../base/errors.js";
import { type Say, visible } from "../base/text.js";
import { faultOf } from "../model/types.js";
import type { Coverage, Scope } from "../store/snapshots/types.js";
import { checkArguments, likeliest } from "../tools/arguments/check.js";
import { convertArguments } from "../tools/arguments/convert.js";
import type { BuiltinTool } from "../tools/builtin.js";
import { oneLine } from "../tools/clip.js";
import { showPath } from "../tools/files/locate.js";
import type { Effect } from "../tools/tool.js";
import { type CallDisplay, defaultDisplay, revised, SUMMARY_LENGTH } from "./conversation.js";
import { scopeOf, undoFacts, undoNotes } from "./snapshots.js";
import { type AgentSetup, type Step, toolContext } from "./step.js";

/** A call that could run. */
export interface Reviewed extends ReviewedCall {
  /** The call in one line. */
  summary: string;
  verdict: Verdict;
  /** Where its file changes are looked for. A read has none. */
  scope?: Scope;
}

/** A call that cannot run, and what the model is told. */
export interface Refused {
  call: Call;
  refusal: string;
}

export function effectOf(tool: BuiltinTool | undefined): Effect {
  return tool?.effect ?? "execute";
}

/** Neighbouring reads run together, and so do neighbouring sub-agents. Whatever acts by itself runs alone. */
export function kindOf(tool: BuiltinTool | undefined): "read" | "delegate" | "act" {
  if (tool?.delegates) return "delegate";
  return effectOf(tool) === "read" ? "read" : "act";
}

/** A call with its arguments in the form that its tool takes. This is what is stored, judged, shown and run. */
export async function converted<Given extends Omit<Call, "id">>(tools: Step["tools"], call: Given): Promise<Given> {
  const tool = tools.get(call.name);
  // Arguments that make a schema throw are left for the review to refuse.
  return tool ? { ...call, args: await convertArguments(tool, call.args).catch(() => call.args) } : call;
}

export async function displayOf(
  { tools, context }: Pick<Step, "tools" | "context">,
  { name, args }: Omit<Call, "id">,
): Promise<CallDisplay> {
  const tool = tools.get(name);
  if (!tool?.summary) return defaultDisplay(args);
  try {
    const summary = oneLine(await tool.summary(await checkArguments(tool, args), context), SUMMARY_LENGTH);
    return { summary, ...(tool.showsDiff && { showsDiff: true }) };
  } catch {
    return defaultDisplay(args);
  }
}

/** A copy of a reply as it is stored: with these calls, converted, and with how to show each. */
export async function withCalls(
  step: Pick<Step, "tools" | "context">,
  reply: AIMessage,
  calls: ToolCall[] = [],
): Promise<AIMessage> {
  if (calls.length === 0) return reply;
  const tool_calls = await Promise.all(calls.map((call) => converted(step.tools, call)));
  const display: Record<string, CallDisplay> = {};
  for (const { id = "", ...call } of tool_calls) display[id] = await displayOf(step, call);
  return revised(reply, { tool_calls, response_metadata: { ...reply.response_metadata, display } });
}

/** Checks a call's arguments, asks its tool about it, and has it judged. It has no effects. */
export async function reviewCall(
  step: Pick<Step, "tools" | "judge" | "context">,
  reply: AIMessage | undefined,
  given: Call,
): Promise<Reviewed | Refused> {
  // A caller of the graph can put a call into the state that has not been through the `model` node.
  const call = await converted(step.tools, given);
  const fault = reply && faultOf(reply, call.id);
  if (fault) return { call, refusal: fault };
  const tool = step.tools.get(call.name);
  if (!tool) {
    const names = likeliest(call.name, [...step.tools.keys()]);
    return { call, refusal: `There is no tool "${call.name}". Use one of: ${names.join(", ")}.` };
  }
  try {
    const args = await checkArguments(tool, call.args);
    const context = toolContext(step, call.id);
    const review = (await tool.review?.(args, context)) ?? {
      ask: effectOf(tool) === "execute",
      description: byArguments(call),
    };
    const verdict = await step.judge({ call, tool, args, review }, context);
    if (verdict.type === "deny") {
      return { call, refusal: `The user's rule ${verdict.rule} forbids this call. Do not work around it; tell them.` };
    }
    const acts = kindOf(tool) === "act";
    const scope = acts
      ? await scopeOf(step.context.row, review, (await tool.touches?.(args, context)) ?? {})
      : undefined;
    const { summary } = await displayOf(step, call);
    return { call, tool, args, review, summary, scope, verdict };
  } catch (error) {
    if (isGraphBubbleUp(error)) throw error;
    return { call, refusal: messageOf(error) };
  }
}

export async function requestFor(
  { store, say }: Pick<AgentSetup, "store" | "say">,
  reviewed: Reviewed,
): Promise<ApprovalRequest> {
  const { call, review, summary, scope, verdict } = reviewed;
  const { offers = [], sandboxOffers = [], note, beyondUser } = verdict.type === "ask" ? verdict : {};
  const coverages = await store.snapshots.coverage(scope?.folders ?? []);
  const whose =
    beyondUser &&
    say(
      `This reaches beyond the workspace of ${beyondUser}, so only the operator can approve it.`,
      `它超出了 ${beyondUser} 的工作文件夹，只有管理员才能批准。`,
    );
  const what = beyondUser && writesNamedFile(reviewed) ? withoutDiff(reviewed, say) : review.description;
  // Beside a payment, "can be undone" would be read as being about the money.
  const description = [what, note, whose, ...(review.pays ? [] : undoNotes(coverages, say))].filter(Boolean).join("\n");
  // What cannot be undone asks in the sandbox too.
  const sandbox = sandboxOffers.filter((use) => use === "read-only" || coverages.every(({ undoable }) => undoable));
  return { ...call, summary, description: visible(description), facts: factsOf(reviewed, coverages), offers, sandbox };
}

function byArguments({ name, args }: Call): string {
  return `${name} ${JSON.stringify(args, null, 2)}`;
}

/** Whether all that a call does is write a file that its arguments name. Its review may then quote what is there. */
function writesNamedFile({ tool, review }: Reviewed): boolean {
  return Boolean(tool.touches && review.onlyPaths && review.paths?.length);
}

/** A named user reads their request before the operator has answered, and a diff would show them the file. */
function withoutDiff({ call, review }: Reviewed, say: Say): string {
  const files = (review.paths ?? []).map(showPath).join(", ");
  const warning = say(
    `It writes to ${files}. What is there now may be replaced, and is not shown, as the user can read this request.`,
    `它会写入 ${files}。现有内容可能被替换；由于该用户也能看到这个请求，这里不显示现有内容。`,
  );
  return `${byArguments(call)}\n${warning}`;
}

/** What a person must have seen, beyond the arguments, for their approval to hold. */
export function factsOf({ review, verdict }: Reviewed, coverages: Coverage[]): string[] {
  const whose = verdict.type === "ask" && verdict.beyondUser ? [OPERATOR_FACT] : [];
  return [...(review.facts ?? []), ...whose, ...undoFacts(coverages)];
}
