import { interrupt } from "@langchain/langgraph";
import { type Decision, readAnswer } from "../approval/decision.js";
import { type ApprovalRequest, type Call, hashCall, interruptValue } from "../approval/request.js";
import { lastReply, revised } from "./conversation.js";
import { converted } from "./review.js";
import type { Answer, Update } from "./state.js";
import type { Step } from "./step.js";

/** The `approval` node: asks a person about the stored requests and records the grants. It runs nothing. */
export async function askPerson(step: Step): Promise<Update> {
  const requests = step.state.requests ?? [];
  const shown = await Promise.all(requests.map((request) => withEarlierRun(step, request)));
  const decisions = readAnswer(interrupt(interruptValue(shown)), requests.length);

  const answers = { ...step.state.answers };
  const edits = new Map<string | undefined, Omit<Call, "id">>();
  for (const [index, request] of requests.entries()) {
    const decision = decisions[index] ?? { type: "reject" };
    if (decision.type === "edit") decision.editedAction = await converted(step, decision.editedAction);
    answers[request.id] = await record(step, request, decision);
    if (decision.type === "edit") edits.set(request.id, decision.editedAction);
  }

  const reply = lastReply(step.state.messages);
  if (edits.size === 0 || !reply) return { requests: [], answers };
  const tool_calls = reply.tool_calls?.map((call) => ({ ...call, ...edits.get(call.id) }));
  return { requests: [], answers, messages: [revised(reply, { tool_calls })] };
}

async function record(step: Step, request: ApprovalRequest, decision: Decision): Promise<Answer> {
  if (decision.type === "reject") return { rejected: decision.message ?? "" };
  const edited = decision.type === "edit";
  const { key } = await step.store.ledger.grant({
    key: `${step.task}:${request.id}`,
    thread: step.thread.id,
    call: request.id,
    hash: hashCall(edited ? decision.editedAction : request),
    facts: request.facts,
    grantor: "person",
    via: decision.via ?? step.via,
  });
  return edited ? { grant: key, edited } : { grant: key };
}

/** After time travel, a request may be for a call that has run before. */
async function withEarlierRun({ store, thread, say }: Step, request: ApprovalRequest): Promise<ApprovalRequest> {
  const runs = (await store.ledger.entries(thread.id, request.id)).filter(({ task }) => task);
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
