import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { ToolMessage } from "@langchain/core/messages";
import { isGraphBubbleUp } from "@langchain/langgraph";
import { ThreadBusyError } from "../base/errors.js";
import { visible } from "../base/text.js";
import { resultOrError, throughToolHooks } from "../hooks/chain.js";
import type { CallResult } from "../hooks/hook.js";
import { type Mask, maskedJson, maskOf } from "../hooks/redact.js";
import type { AuditedCall } from "../store/audit.js";
import { subgraphNamespace } from "../store/langgraph-internals.js";
import type { Entry } from "../store/ledger.js";
import type { FileChange } from "../store/snapshots/types.js";
import type { BuiltinResult } from "../tools/builtin.js";
import { nameIn } from "../tools/files/locate.js";
import { callLine, resultMessage } from "./conversation.js";
import { settleWithin } from "./recovery.js";
import { displayOf, effectOf, type Reviewed } from "./review.js";
import { largeFileNotice } from "./snapshots.js";
import type { Answer } from "./state.js";
import { type AgentSetup, type Step, toolContext } from "./step.js";

/** How long a tool gets to stop once its signal has aborted. */
const GRACE_MS = 5_000;
const MOST_NAMED = 12;
/** What may be lost comes first. */
const CHANGE_ORDER: FileChange["change"][] = ["deleted", "changed", "moved", "created"];

/** Only a call that needs a grant has these. */
interface Approved {
  /** What a person said, if one was asked. */
  answer?: Answer;
  grant?: Entry;
  /** Of the call's folders, just before it. */
  snapshot?: string;
}

/** Runs a call through the hooks. With a grant, the grant is claimed first and the result is recorded after. */
export async function execute(
  { store, hooks, say }: Pick<AgentSetup, "store" | "hooks" | "say">,
  step: Pick<Step, "task" | "context" | "judge" | "emit">,
  reviewed: Reviewed,
  { answer, grant, snapshot }: Approved = {},
): Promise<ToolMessage> {
  const { call, tool, review, scope, verdict } = reviewed;
  const { ledger, snapshots } = store;
  const context = toolContext(step, call.id, grant?.facts);
  const run = (signal: AbortSignal): Promise<CallResult> =>
    untilStopped(signal, () =>
      resultOrError(() => tool.run(reviewed.args, { ...context, signal, hides: verdict.hides })),
    );

  // Read here: a hook may call `next` from outside the node's async context.
  const namespace = subgraphNamespace();
  let claim: Promise<void> | undefined;
  let withSecrets: AuditedCall | undefined;
  let outcome: Promise<CallResult> | undefined;
  async function runClaimed(entry: Entry, signal: AbortSignal): Promise<CallResult> {
    context.signal.throwIfAborted();
    const audited = await auditedCall(step, reviewed, maskOf(hooks), tool.secretArguments?.(reviewed.args));
    // Made now, because a summary may describe what the call is about to change.
    if (tool.secretArguments) withSecrets = await auditedCall(step, reviewed, maskOf(hooks));
    const reach = !scope ? "none" : (review.onlyPaths || review.sandboxed) && !review.lasting ? "files" : "beyond";
    claim ??= ledger
      .claim(entry.key, {
        task: step.task,
        namespace,
        ...audited,
        reach,
        snapshot: snapshot ?? null,
      })
      .then((won) => {
        if (!won) throw new ThreadBusyError(context.thread);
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
    result = await resultOrError(() => throughToolHooks(hooks, { ...call, effect: effectOf(tool), context }, next));
    if (!tool.delegates) {
      const files = await recordChanges();
      if (files) result = { ...result, text: `${result.text}\n${files}` };
      return toMessage(result);
    }
    const { charges } = ((await outcome) ?? {}) as BuiltinResult;
    context.signal.throwIfAborted();
    const made = await settleWithin({ store, say, emit: step.emit }, context.thread, call.id);
    return toMessage(
      { ...result, charges },
      made.map(({ key }) => key),
    );
  } finally {
    // A hook may have returned early, caught our own failure or paused the graph. The result is recorded all the same.
    const own: BuiltinResult | undefined = await outcome;
    await recordChanges();
    if (grant && own) await ledger.finish(grant, toMessage(result ?? own));
    if (grant && own?.nothingSecret && withSecrets) await ledger.describe(grant.key, withSecrets);
  }

  /** Once the call has ended, records its changes to files, and describes them if the model is to be told. */
  function recordChanges(): Promise<string | undefined> | undefined {
    changed ??= outcome?.then(async ({ silent, failed }: BuiltinResult) => {
      if (!grant || !snapshot) return undefined;
      const { changes, whole } = await snapshots.after(grant.thread, grant.key, snapshot, (path, size) =>
        step.emit({ type: "notice", text: largeFileNotice(path, size, say) }),
      );
      const worthTelling = changes.length > 0 || (whole && silent && !failed);
      if (!tool.reportsChanges || !worthTelling) return undefined;
      return maskOf(hooks)(describeChanges(changes, context.workspace));
    });
    return changed;
  }

  function toMessage({ text, ...rest }: BuiltinResult, nested: string[] = []): ToolMessage {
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

/** The summary is made from what is left of the arguments, so that it cannot hold a secret, or the start of one. */
async function auditedCall(
  { context }: Pick<Step, "context">,
  { call, tool }: Reviewed,
  mask: Mask,
  secret: string[] = [],
): Promise<AuditedCall> {
  const { name } = call;
  const shown = Object.entries(call.args).map(([key, value]) => [key, secret.includes(key) ? "[redacted]" : value]);
  const json = maskedJson(Object.fromEntries(shown), mask) ?? "{}";
  const masked = { name, args: JSON.parse(json) };
  const { summary } = await displayOf({ tools: new Map([[name, tool]]), context }, masked);
  return { tool: name, args: json, summary: callLine({ ...masked, summary }) };
}

/** A tool that ignores its signal must not hold the thread for ever. */
async function untilStopped(signal: AbortSignal, work: () => Promise<CallResult>): Promise<CallResult> {
  const finished = new AbortController();
  async function giveUp(): Promise<BuiltinResult> {
    // A signal of its own, or Node warns of a leak when many reads listen to the run's.
    if (!signal.aborted) await once(AbortSignal.any([signal]), "abort", { signal: finished.signal });
    await sleep(GRACE_MS, undefined, { signal: finished.signal });
    return {
      text: "Outcome unknown: the call was told to stop and did not. It may still be running.",
      failed: true,
      outcomeUnknown: true,
    };
  }
  try {
    return await Promise.race([work(), giveUp()]);
  } finally {
    finished.abort();
  }
}

/** Tells the model what a command did to files, which its output and exit code often do not. */
function describeChanges(changes: FileChange[], workspace: string): string {
  const name = (path: string): string => visible(JSON.stringify(nameIn(workspace, path)));
  let room = MOST_NAMED;
  const groups = CHANGE_ORDER.flatMap((kind) => {
    const all = changes.filter(({ change }) => change === kind);
    if (all.length === 0) return [];
    const named = all.slice(0, Math.max(room, 1));
    room -= named.length;
    const names = named.map(({ path, from }) => (from ? `${name(from)} to ${name(path)}` : name(path)));
    return `${kind} ${names.join(", ")}${all.length > named.length ? ` and ${all.length - named.length} more` : ""}`;
  });
  return groups.length > 0 ? `[Files: ${groups.join("; ")}]` : "[No file in its folders was changed]";
}
