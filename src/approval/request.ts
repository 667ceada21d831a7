import type { SandboxUse } from "../config/rules.js";
import { digest } from "../store/digest.js";
import type { BuiltinReview, BuiltinTool } from "../tools/builtin.js";

/** A tool call. */
export interface Call {
  id: string;
  name: string;
  args: Record<string, unknown>;
}

/** A call whose arguments are right, with what its tool says about it. */
export interface ReviewedCall {
  call: Call;
  tool: BuiltinTool;
  /** As the tool's schema parsed them. */
  args: unknown;
  review: BuiltinReview;
}

/** A call as it is put to a person. */
export interface ApprovalRequest extends Call {
  /** The call in one line. Requests that an earlier version stored have none. */
  summary?: string;
  description: string;
  facts: string[];
  /** The rules that remembering an approval would add. */
  offers: string[];
  /** The uses of the sandbox that would let it run unasked. */
  sandbox?: SandboxUse[];
}

/** Among the facts of a request that only the operator may approve. A user's approval or edit therefore never has it. */
export const OPERATOR_FACT = "needs the operator";

/** What a front end needs to know of a request, besides what it shows. */
export interface RequestOptions {
  /** The uses of the sandbox that a decision may switch on, in place of approving the call. */
  sandbox?: SandboxUse[];
  /** It reaches beyond a named user's own workspace. They may reject it, but only the operator may approve it. */
  operatorOnly?: boolean;
}

/** The value of our interrupt, in the shape of LangChain's `HITLRequest`. */
export interface InterruptValue {
  actionRequests: { name: string; args: Record<string, unknown>; description: string }[];
  /** LangGraph's SDK gives every key here its Python spelling too, except `actionName`. Chat UIs read only those. */
  reviewConfigs: { actionName: string; action_name?: string; allowedDecisions: string[] }[];
  /** Ours, where there are any: for each request, the rules that remembering its approval would add. */
  offers?: string[][];
  /** Ours, where any request has some. */
  options?: RequestOptions[];
}

export function interruptValue(requests: ApprovalRequest[]): InterruptValue {
  const options = requests.map(({ sandbox, facts }) => ({
    ...(sandbox?.length && { sandbox }),
    ...(facts.includes(OPERATOR_FACT) && { operatorOnly: true }),
  }));
  return {
    actionRequests: requests.map(({ name, args, description }) => ({ name, args, description })),
    reviewConfigs: requests.map(({ name }) => ({
      actionName: name,
      action_name: name,
      allowedDecisions: ["approve", "edit", "reject"],
    })),
    ...(requests.some(({ offers }) => offers.length > 0) && { offers: requests.map(({ offers }) => offers) }),
    ...(options.some((each) => Object.keys(each).length > 0) && { options }),
  };
}

/** The same with LangChain's Python spellings beside, for clients that read an interrupt as it comes. */
export function withPythonKeys(value: InterruptValue): object {
  const configs = value.reviewConfigs.map((each) => ({
    ...each,
    action_name: each.actionName,
    allowed_decisions: each.allowedDecisions,
  }));
  return { ...value, reviewConfigs: configs, review_configs: configs, action_requests: value.actionRequests };
}

/** What a grant is bound to. Keys are sorted, because some checkpointers do not keep their order. */
export function hashCall({ name, args }: Omit<Call, "id">): string {
  const sorted = (_key: string, value: unknown): unknown =>
    value instanceof Object && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return digest(JSON.stringify([name, args], sorted));
}
