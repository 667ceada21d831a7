import type { ToolMessage } from "@langchain/core/messages";
import { GraphInterrupt, isGraphInterrupt } from "@langchain/langgraph";
import pLimit from "p-limit";
import { type ApprovalRequest, type Call, hashCall } from "../approval/request.js";
import type { Entry, Ledger } from "../store/ledger.js";
import type { Store } from "../store/store.js";
import { type CallDisplay, callLine, lastReply, openCalls, resultMessage, resultOf } from "./conversation.js";
import type { Emit } from "./events.js";
import { execute } from "./execute.js";
import { closeCalls, recover, withCallLock } from "./recovery.js";
import { displayOf, factsOf, kindOf, type Reviewed, requestFor, reviewCall } from "./review.js";
import { withSnapshot } from "./snapshots.js";
import type { Update } from "./state.js";
import { type AgentSetup, originOf, type Step, toolContext } from "./step.js";

/** Reading a document or a web page takes a process, and a reply may ask for dozens. */
const MOST_AT_ONCE = 8;

/** What happens to a call next: a person is asked, or it gets its result. */
type Plan = { call: Call; ask: ApprovalRequest } | { call: Call; run(): Promise<ToolMessage> };

/** The `tools` node: runs the next call that has effects, or all the reads or sub-agents that come next. */
export async function runCalls(agent: AgentSetup, step: Step): Promise<Update> {
  const open = openCalls(step.state.messages);
  const kinds = open.map((call) => kindOf(step.tools.get(call.name)));
  const [first] = open;
  // A rejection is passed on as it is, since it may carry the person's words.
  const isRejected = "rejected" in (step.state.answers?.[first?.id ?? ""] ?? {});
  if (step.steering.length > 0 && !isRejected) return skipCalls(agent, step, open);
  if (first && kinds[0] === "act")
    return withCallLock(agent.store, step.context.thread, first, () => runBatch(agent, step, [first]));
  const other = kinds.findIndex((kind) => kind !== kinds[0]);
  return runBatch(agent, step, other < 0 ? open : open.slice(0, other));
}

/** The user has said something since the model made these calls, which may no longer be what they want. */
async function skipCalls({ store, say }: AgentSetup, step: Step, open: Call[]): Promise<Update> {
  const { emit, context, state } = step;
  const text = "Skipped, and not run: the user sent a message meanwhile. Follow it.";
  const messages = await closeCalls({ store, say, emit }, context.thread, state.messages, { text, failed: true });
  for (const [index, call] of open.entries()) {
    await withEvents(emit, call, await displayOf(step, call), async () => messages[index] as ToolMessage);
  }
  return { messages };
}

async function runBatch(agent: AgentSetup, step: Step, calls: Call[]): Promise<Update> {
  const plans = await Promise.all(calls.map((call) => planCall(agent, step, call)));
  const requests = plans.flatMap((plan) => ("ask" in plan ? plan.ask : []));
  if (requests.length > 0) return { requests };
  const displays = await Promise.all(calls.map((call) => displayOf(step, call)));
  const inTurn = pLimit(MOST_AT_ONCE);
  const runs = plans.flatMap((plan, at) =>
    "run" in plan ? inTurn(() => withEvents(step.emit, plan.call, displays[at], plan.run)) : [],
  );
  // Each gets as far as it can, and all that then wait for a person ask together.
  const errors = (await Promise.allSettled(runs)).flatMap((run) => (run.status === "rejected" ? [run.reason] : []));
  if (errors.length > 1 && errors.every(isGraphInterrupt)) {
    throw new GraphInterrupt(errors.flatMap(({ interrupts }) => interrupts));
  }
  return { messages: await Promise.all(runs) };
}

/** Checks a call again, just before it would run. */
async function planCall(agent: AgentSetup, step: Step, call: Call): Promise<Plan> {
  const { store, say } = agent;
  const { state, task, context, emit } = step;
  const answer = state.answers?.[call.id];
  if (answer && "rejected" in answer) {
    const why = answer.rejected ? `They said: ${answer.rejected}` : "Do not try it again or work around it; ask them.";
    const text = `The user rejected this call, so it did not run. ${why}`;
    return { call, run: async () => resultMessage(call, { text, failed: true, decision: "reject" }) };
  }

  const entries = await store.ledger.entries(context.thread, call.id);
  const ours = entries.find((entry) => entry.task === task);
  if (ours) return { call, run: () => recover({ store, say, emit }, call, ours) };

  const judged = await reviewCall(step, lastReply(state.messages), call);
  if ("refusal" in judged) {
    return { call, run: async () => resultMessage(call, { text: judged.refusal, failed: true }) };
  }
  const reviewed = answer ? judged : await afterLooking(step, judged);
  if (!answer && reviewed.verdict.type === "free" && kindOf(reviewed.tool) !== "act") {
    return { call, run: () => execute(agent, step, reviewed) };
  }
  const grant = answer
    ? entries.find(({ key }) => key === answer.grant)
    : await grantUnasked(store.ledger, step, reviewed);
  if (!grant || !(await covers(store, grant, context.thread, reviewed))) {
    return { call, ask: await requestFor(agent, reviewed) };
  }
  const recorded = { scope: reviewed.scope, line: callLine({ ...call, summary: reviewed.summary }) };
  const run = (snapshot?: string): Promise<ToolMessage> => execute(agent, step, reviewed, { answer, grant, snapshot });
  return { call, run: () => withSnapshot(agent, context, recorded, run) };
}

/**
 * Where commands that only look are allowed, tries the call read-only. If that was enough, it needs no approval, and
 * running it just gives that result. A try that was not enough has had no effects.
 */
async function afterLooking(step: Step, reviewed: Reviewed): Promise<Reviewed> {
  const { call, tool, review, verdict } = reviewed;
  const result = verdict.type === "ask" && verdict.looksFirst && (await review.look?.(toolContext(step, call.id)));
  if (!result) return reviewed;
  return {
    ...reviewed,
    tool: { ...tool, run: () => result, reportsChanges: false },
    review: { ...review, sandboxed: true },
    verdict: { type: "allow", grantor: "read-only sandbox" },
    scope: { folders: [], paths: [] },
  };
}

/**
 * An approval given in advance is keyed by the call alone, so time travel cannot renew it. A write that needs no
 * approval is keyed by the task too, so it runs again after a rewind.
 */
async function grantUnasked(
  ledger: Ledger,
  { task, origin, context }: Pick<Step, "task" | "origin" | "context">,
  { call, verdict }: Reviewed,
): Promise<Entry | undefined> {
  if (verdict.type !== "allow" && verdict.type !== "free") return undefined;
  const [key, grantor] = verdict.type === "allow" ? [call.id, verdict.grantor] : [`${task}:${call.id}`, "unasked"];
  return ledger.grant({
    key,
    grantor,
    ...originOf(origin),
    thread: context.thread,
    call: call.id,
    hash: hashCall(call),
    facts: [],
  });
}

/** Whether a grant is unspent, and was given for exactly what would run now. */
async function covers({ snapshots }: Store, grant: Entry, thread: string, reviewed: Reviewed): Promise<boolean> {
  const { call, scope } = reviewed;
  if (grant.task !== null || grant.thread !== thread || grant.hash !== hashCall(call)) return false;
  if (grant.grantor !== "person") return true;
  const facts = factsOf(reviewed, await snapshots.coverage(scope?.folders ?? []));
  return facts.every((fact) => grant.facts.includes(fact));
}

async function withEvents(
  emit: Emit,
  call: Call,
  display: CallDisplay | undefined,
  run: () => Promise<ToolMessage>,
): Promise<ToolMessage> {
  const { id: callId, name, args } = call;
  emit({ type: "call", callId, name, args, ...display });
  const message = await run();
  const { failed, ...result } = resultOf(message);
  emit({ type: "result", callId, name, ok: !failed, ...result });
  return message;
}
