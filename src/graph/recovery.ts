import type { BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { Call } from "../approval/request.js";
import { ThreadBusyError } from "../base/errors.js";
import type { Say } from "../base/text.js";
import type { CallResult } from "../hooks/hook.js";
import type { Entry } from "../store/ledger.js";
import type { Store } from "../store/store.js";
import { type Artifact, openCalls, resultMessage } from "./conversation.js";
import type { Emit } from "./events.js";

const MOVED_ON = {
  text: "Rejected and not run: the user moved on instead. Follow their latest message.",
  failed: true,
  decision: "reject",
} as const;

interface RecoveryContext {
  store: Store;
  say: Say;
  emit: Emit;
}

/** Runs `work` holding the call's lock. A free lock proves that no other process is still running the call. */
export async function withCallLock<T>(store: Store, thread: string, call: Call, work: () => Promise<T>): Promise<T> {
  const release = await store.locks.tryLock(["call", thread, call.id]);
  if (!release) throw new ThreadBusyError(thread);
  try {
    return await work();
  } finally {
    await release();
  }
}

/** The result of a call that was claimed but never reached a checkpoint. It is not run again. */
export async function recover({ store, say, emit }: RecoveryContext, call: Call, entry: Entry): Promise<ToolMessage> {
  const recorded = await store.ledger.resultOf(entry);
  if (recorded) return recorded;
  emit({
    type: "notice",
    text: say(
      `Clawgraph stopped while ${call.name} was running, so its outcome is unknown. It was not run again.`,
      `${call.name} 运行期间 Clawgraph 被中断，结果未知。这次调用没有重新执行。`,
    ),
  });
  const text =
    "Outcome unknown: the agent stopped while this call was running. It may have done all, part or none of its " +
    "work, and it was not run again. Check what happened before you repeat it, and tell the user.";
  const result = resultMessage(call, { text, failed: true, outcomeUnknown: true, grants: [entry.key] });
  if (entry.snapshot) await store.snapshots.after(entry.thread, entry.key, entry.snapshot);
  await store.ledger.finish(entry, result, false);
  return result;
}

/** The calls that sub-agents made for a task or call. Any that were cut short are recovered first. */
export async function settleWithin(context: RecoveryContext, thread: string, ancestor: string): Promise<Entry[]> {
  const { ledger, locks } = context.store;
  for (const { call } of await ledger.within(thread, ancestor)) await locks.untilFree(["call", thread, call]);
  const entries = await ledger.within(thread, ancestor);
  for (const entry of entries.filter(({ finished }) => !finished)) {
    await recover(context, { id: entry.call, name: entry.summary?.split(" ")[0] ?? "", args: {} }, entry);
  }
  return entries;
}

/** What the model is told of a sub-agent that was stopped. */
export function stoppedPartWay(entries: Entry[]): string {
  return ["Stopped part-way. These calls had started:", ...entries.map(({ summary }) => summary)].join("\n");
}

/**
 * Results for the calls that were still open when a new message came: what they did if they started, and otherwise
 * `notRun`.
 */
export async function closeCalls(
  context: RecoveryContext,
  thread: string,
  messages: readonly BaseMessage[],
  notRun: CallResult & Artifact = MOVED_ON,
): Promise<ToolMessage[]> {
  const { store } = context;
  const results: ToolMessage[] = [];
  for (const call of openCalls(messages)) {
    const result = await withCallLock(store, thread, call, async () => {
      const started = (await store.ledger.entries(thread, call.id)).findLast(({ task, rewound }) => task && !rewound);
      if (started) return recover(context, call, started);
      const made = await settleWithin(context, thread, call.id);
      const grants = made.map(({ key }) => key);
      if (made.length > 0) return resultMessage(call, { text: stoppedPartWay(made), failed: true, grants });
      return resultMessage(call, notRun);
    });
    results.push(result);
  }
  return results;
}
