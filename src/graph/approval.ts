import { interrupt } from "@langchain/langgraph";
import { type Decision, readAnswer } from "../approval/decision.js";
import { type ApprovalRequest, type Call, hashCall, interruptValue } from "../approval/request.js";
import type { Say } from "../base/text.js";
import type { Ledger } from "../store/ledger.js";
import { lastReply } from "./conversation.js";
import { converted, withCalls } from "./review.js";
import type { Answer, Update } from "./state.js";
import { type AgentSetup, originOf, type Step } from "./step.js";

/** The `approval` node: asks a person about the stored requests and records the grants. It runs nothing. */
export async function askPerson({ store: { ledger }, say }: AgentSetup, step: Step): Promise<Update> {
  const { state, tools, context } = step;
  const requests = state.requests ?? [];
  const shown = await Promise.all(requests.map((request) => withEarlierRun(ledger, context.thread, request, say)));
  const decisions = readAnswer(interrupt(interruptValue(shown)), requests.length);

  const answers = { ...state.answers };
  const edits = new Map<string | undefined, Omit<Call, "id">>();
  for (const [index, request] of requests.entries()) {
    const decision = decisions[index] ?? { type: "reject" };
    if (decision.type === "sandbox") {
      delete answers[request.id];
      continue;
    }
    if (decision.type === "edit") decision.editedAction = await converted(tools, decision.editedAction);
    answers[request.id] = await record(ledger, step, request, decision);
    if (decision.type === "edit") edits.set(request.id, decision.editedAction);
  }

  const reply = lastReply(state.messages);
  if (edits.size === 0 || !reply) return { requests: [], answers };
  const tool_calls = reply.tool_calls?.map((call) => ({ ...call, ...edits.get(call.id) }));
  return { requests: [], answers, messages: [await withCalls(step, reply, tool_calls)] };
}

async function record(
  ledger: Ledger,
  { task, origin, context }: Pick<Step, "task" | "origin" | "context">,
  request: ApprovalRequest,
  decision: Exclude<Decision, { type: "sandbox" }>,
): Promise<Answer> {
  if (decision.type === "reject") return { rejected: decision.message ?? "" };
  const edited = decision.type === "edit";
  const { key } = await ledger.grant({
    key: `${task}:${request.id}`,
    thread: context.thread,
    call: request.id,
    hash: hashCall(edited ? decision.editedAction : request),
    facts: request.facts,
    grantor: "person",
    // Our own runs resume with stored decisions, whose origin we wrote. Any other caller's word is not taken for it.
    ...originOf(origin && { via: decision.via, user: decision.user ?? null }),
  });
  return edited ? { grant: key, edited } : { grant: key };
}

/** After time travel, a request may be for a call that has run before. */
async function withEarlierRun(
  ledger: Ledger,
  thread: string,
  request: ApprovalRequest,
  say: Say,
): Promise<ApprovalRequest> {
  const runs = (await ledger.entries(thread, request.id)).filter(({ task }) => task);
  if (runs.length === 0) return request;
  const warning = runs.every(({ rewound }) => rewound)
    ? say(
        "This call ran before, and was rewound. Approving runs it again.",
        "这次调用之前执行过，后来已回退。批准后会再执行一次。",
      )
    : say(
        "This call ran before, and files were not rewound. Approving runs it again.",
        "这次调用之前执行过，而且文件没有回退。批准后会再执行一次。",
      );
  return { ...request, description: `${warning}\n${request.description}` };
}
