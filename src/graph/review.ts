import type { AIMessage } from "@langchain/core/messages";
import { isGraphBubbleUp } from "@langchain/langgraph";
import type { Verdict } from "../approval/policy.js";
import type { ApprovalRequest, Call } from "../approval/request.js";
import { messageOf } from "../config/errors.js";
import { visible } from "../config/visible.js";
import { faultOf } from "../model/types.js";
import type { Scope } from "../store/snapshots/types.js";
import { checkArguments, likeliest } from "../tools/arguments/check.js";
import { convertArguments } from "../tools/arguments/convert.js";
import type { BuiltinReview, BuiltinTool } from "../tools/builtin.js";
import type { Effect } from "../tools/tool.js";
import { revised } from "./conversation.js";
import { scopeOf, undoNotes } from "./recording.js";
import { type Step, toolContext } from "./step.js";

/** A call that could run. */
export interface Reviewed {
  call: Call;
  tool: BuiltinTool;
  /** As the tool's schema parsed them. */
  args: unknown;
  review: BuiltinReview;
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
export async function converted<Given extends Omit<Call, "id">>({ tools }: Step, call: Given): Promise<Given> {
  const tool = tools.get(call.name);
  // Arguments that make a schema throw are left for the review to refuse.
  return tool ? { ...call, args: await convertArguments(tool, call.args).catch(() => call.args) } : call;
}

export async function withConvertedCalls(step: Step, reply: AIMessage): Promise<AIMessage> {
  if (!reply.tool_calls?.length) return reply;
  return revised(reply, { tool_calls: await Promise.all(reply.tool_calls.map((call) => converted(step, call))) });
}

export async function reviewCall(step: Step, reply: AIMessage | undefined, given: Call): Promise<Reviewed | Refused> {
  // A caller of the graph can put a call into the state that has not been through the `model` node.
  const call = await converted(step, given);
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
      description: `${call.name} ${JSON.stringify(call.args, null, 2)}`,
    };
    const verdict = await step.judge(call, review, context);
    if (verdict.type === "deny") {
      return { call, refusal: `The user's rule ${verdict.rule} forbids this call. Do not work around it; tell them.` };
    }
    const scope = kindOf(tool) === "act" ? await scopeOf(step.thread, review) : undefined;
    return { call, tool, args, review, scope, verdict };
  } catch (error) {
    if (isGraphBubbleUp(error)) throw error;
    return { call, refusal: messageOf(error) };
  }
}

export async function requestFor(step: Step, { call, review, scope, verdict }: Reviewed): Promise<ApprovalRequest> {
  const { offers = [], note } = verdict.type === "ask" ? verdict : {};
  const description = [review.description, ...(note ? [note] : []), ...(await undoNotes(step, scope))].join("\n");
  return { ...call, description: visible(description), facts: review.facts ?? [], offers };
}
