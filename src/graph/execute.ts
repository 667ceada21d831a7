import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { ToolMessage } from "@langchain/core/messages";
import { isGraphBubbleUp } from "@langchain/langgraph";
import { messageOf, ThreadBusyError } from "../config/errors.js";
import { throughToolHooks, toResult } from "../hooks/chain.js";
import type { CallResult } from "../hooks/hook.js";
import { maskOf } from "../hooks/redact.js";
import type { Entry } from "../store/ledger.js";
import type { BuiltinResult } from "../tools/builtin.js";
import { describeChanges } from "./changes.js";
import { callLine, resultMessage } from "./conversation.js";
import { settleWithin } from "./recovery.js";
import { effectOf, type Reviewed } from "./review.js";
import { type Step, toolContext } from "./step.js";

/** How long a tool gets to stop once its signal has aborted. */
const GRACE_MS = 5_000;

/** Runs a call through the hooks. With a grant, the grant is claimed first and the result is recorded after. */
export async function execute(step: Step, reviewed: Reviewed, grant?: Entry, snapshot?: string): Promise<ToolMessage> {
  const { call, tool, review, scope, verdict } = reviewed;
  const { ledger, snapshots } = step.store;
  const context = toolContext(step, call.id, grant?.facts);
  const run = (signal: AbortSignal): Promise<CallResult> =>
    untilStopped(signal, () => caught(() => tool.run(reviewed.args, { ...context, signal, hides: verdict.hides })));

  let claim: Promise<void> | undefined;
  let outcome: Promise<CallResult> | undefined;
  async function runClaimed(entry: Entry, signal: AbortSignal): Promise<CallResult> {
    context.signal.throwIfAborted();
    const reach = !scope ? "none" : (review.onlyPaths || review.sandboxed) && !review.lasting ? "files" : "beyond";
    claim ??= ledger
      .claim(entry.key, {
        task: step.task,
        namespace: step.namespace,
        summary: callLine(call),
        reach,
        snapshot: snapshot ?? null,
      })
      .then((won) => {
        if (!won) throw new ThreadBusyError(step.thread.id);
      });
    await claim;
    return run(signal).catch(async (error) => {
      if (isGraphBubbleUp(error)) await ledger.unclaim(entry.key);
      throw error;
    });
  }
  function next(signal: AbortSignal): Promise<CallResult> {
    if (!outcome || effectOf(tool) === "read") outcome = grant ? runClaimed(grant, signal) : run(signal);
    return outcome;
  }

  const started = Date.now();
  let ms: number | undefined;
  let result: CallResult | undefined;
  let changed: Promise<string | undefined> | undefined;
  try {
    result = await caught(() => throughToolHooks(step.hooks, { ...call, effect: effectOf(tool), context }, next));
    if (!tool.delegates) {
      const files = await recordChanges();
      if (files) result = { ...result, text: `${result.text}\n${files}` };
      return toMessage(result);
    }
    const { charges } = ((await outcome) ?? {}) as BuiltinResult;
    context.signal.throwIfAborted();
    const made = await settleWithin(step, step.thread.id, call.id);
    return toMessage(
      { ...result, charges },
      made.map(({ key }) => key),
    );
  } finally {
    // A hook may have returned early, caught our own failure or paused the graph. The call's fate is settled first.
    const own = await outcome;
    await recordChanges();
    if (grant && own) await ledger.finish(grant, toMessage(result ?? own));
  }

  /** Once the call has ended, records its changes to files, and words them where the model is to be told. */
  function recordChanges(): Promise<string | undefined> | undefined {
    changed ??= outcome?.then(async ({ silent, failed }: BuiltinResult) => {
      if (!grant || !snapshot) return undefined;
      const { changes, whole } = await snapshots.after(grant.thread, grant.key, snapshot);
      const isNews = changes.length > 0 || (whole && silent && !failed);
      if (!tool.reportsChanges || !isNews) return undefined;
      return maskOf(step.hooks)(describeChanges(changes, step.thread.workspace));
    });
    return changed;
  }

  function toMessage({ text, ...rest }: BuiltinResult, nested: string[] = []): ToolMessage {
    const answer = step.state.answers?.[call.id];
    const edited = answer && "grant" in answer && answer.edited;
    // Measured once, so that the ledger and the checkpoint hold the same message.
    ms ??= Date.now() - started;
    return resultMessage(call, {
      ...rest,
      ms,
      text: edited ? `[The user edited this call before it ran.]\n${text}` : text,
      grants: claim && grant ? [grant.key, ...nested] : nested,
      decision: answer && (edited ? "edit" : "approve"),
    });
  }
}

/** The one place that turns a thrown error into a result. Interrupts pass through. */
async function caught(work: () => unknown): Promise<CallResult> {
  try {
    return toResult(await work());
  } catch (error) {
    if (isGraphBubbleUp(error) || error instanceof ThreadBusyError) throw error;
    return { text: `Error: ${messageOf(error)}`, failed: true };
  }
}

/** A tool that ignores its signal must not hold the thread for ever. */
async function untilStopped(signal: AbortSignal, work: () => Promise<CallResult>): Promise<CallResult> {
  const finished = new AbortController();
  async function giveUp(): Promise<CallResult> {
    // A signal of its own, or Node warns of a leak when many reads listen to the run's.
    if (!signal.aborted) await once(AbortSignal.any([signal]), "abort", { signal: finished.signal });
    await sleep(GRACE_MS, undefined, { signal: finished.signal });
    return { text: "Outcome unknown: the call was told to stop and did not. It may still be running.", failed: true };
  }
  try {
    return await Promise.race([work(), giveUp()]);
  } finally {
    finished.abort();
  }
}
