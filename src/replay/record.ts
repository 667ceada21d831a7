// Turns a stored thread into a replay.
import { AIMessage, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { UsageError } from "../base/errors.js";
import { formatBytes } from "../base/text.js";
import { artifactOf, callsOf, goalOf } from "../graph/conversation.js";
import type { Mask } from "../hooks/redact.js";
import { takenBackIn } from "../hooks/taken-back.js";
import type { Runner } from "../runs/runner.js";
import { FORMAT, LOCAL_TOOLS, type RecordedCall, type Replay } from "./file.js";
import { codeIn, mapStrings, Places } from "./places.js";
import { FileRecorder } from "./record-files.js";
import { UsedFiles } from "./used-files.js";

/** Code that uses the network, a repository or the user's other folders, none of which a replay has. */
const REACHES_OUT = [
  /\bhttps?:\/\/|\b(git|curl|wget|ssh|pip3?|npm|npx)\s/,
  /\$\{?HOME\b|\bPath\.home\(|\bexpanduser\(|USERPROFILE/,
  /(^|[\s"'=<>])(~|[A-Z]:|\/(home|root|Users|Volumes|mnt|media|srv|etc|var|private|tmp))[/\\]/,
];
/** Their wording depends on the computer: where a skill is installed, and whether there is a trash. */
const UNCOMPARED = ["read_skill", "delete_files"];

export async function recordThread(runner: Runner, thread: string, mask: Mask): Promise<Replay> {
  const { store, say } = runner;
  const row = await runner.rowOf(thread);
  const { messages, pending, resumeWith } = await runner.position(thread);
  if (messages.length === 0 || pending.length > 0 || resumeWith !== undefined) {
    const english = `Thread ${thread} is empty, or its turn has not ended. Finish it, or undo it, first.`;
    throw new UsageError(say(english, `会话 ${thread} 是空的，或本轮尚未结束。请先完成或撤销这一轮。`));
  }
  const places = new Places([row.workspace, ...row.folders]);
  const files = new FileRecorder(store.snapshots, row, places, mask);
  const used = new UsedFiles(row.workspace);
  const results = new Map(messages.filter(ToolMessage.isInstance).map((result) => [result.tool_call_id, result]));

  async function recordCall({ id, name, args }: ReturnType<typeof callsOf>[number]): Promise<RecordedCall> {
    const result = results.get(id);
    const { ms, decision, grants = [], seen = [], outcomeUnknown } = result ? artifactOf(result) : {};
    const failed = result?.status === "error" || undefined;
    const code = places.withNames(codeIn(args));
    const reachesOut = args.outside || places.areLeftBy(args) || REACHES_OUT.some((sign) => sign.test(code));
    if (ms !== undefined && !outcomeUnknown && LOCAL_TOOLS.includes(name) && !args.background && !reachesOut) {
      used.note({ name, args }, result?.text ?? "", seen);
      return { name, args, decision, failed, result: UNCOMPARED.includes(name) && !failed ? undefined : result?.text };
    }
    // The audit's copy of the arguments leaves out passwords.
    const audited = (await store.ledger.entries(thread, id)).findLast((entry) => entry.args)?.args;
    const changed = grants.length > 0 ? await files.madeBy(grants) : {};
    return {
      name,
      args: audited ? JSON.parse(audited) : args,
      decision,
      recorded: true,
      failed,
      result: result?.text,
      files: Object.keys(changed).length > 0 ? changed : undefined,
    };
  }

  const steps: Replay["steps"] = [];
  for (const message of messages) {
    if (message.type === "human") steps.push({ user: message.text });
    if (AIMessage.isInstance(message)) {
      const calls: RecordedCall[] = [];
      for (const call of callsOf(message)) calls.push(await recordCall(call));
      steps.push({ reply: message.text, calls });
    }
    for (const takenBack of takenBackIn(message)) steps.push({ undone: await files.restoredBy(takenBack) });
  }
  const { before, after, notes } = await files.ends(goalOf(messages), used);
  const shared = mapStrings(places.withNames(steps), mask);
  return { format: FORMAT, holds: [...summaryOf(shared, before, messages), ...notes], steps: shared, before, after };
}

/** What someone should know before they pass the file on. */
function summaryOf(steps: Replay["steps"], before: Replay["before"], messages: BaseMessage[]): string[] {
  const calls = steps.flatMap((step) => ("calls" in step ? step.calls : []));
  const count = (kind: string): number => steps.filter((step) => kind in step).length;
  const recorded = [...new Set(calls.filter((call) => call.recorded).map(({ name }) => name))];
  const entries = Object.entries(before);
  const held = entries.filter(
    ([, content]) => typeof content === "string" || "base64" in content || "script" in content,
  );
  const sized = entries.filter(([, content]) => typeof content !== "string" && "size" in content);
  const hasImages = messages.some(({ additional_kwargs }) => additional_kwargs.images);
  return [
    `Messages: ${count("user")}. Replies: ${count("reply")}. Calls, with their results: ${calls.length}.`,
    ...(recorded.length > 0 ? [`Answered from the record: calls of ${recorded.join(", ")}.`] : []),
    ...held.map(([key, content]) => `The content of ${key} (${formatBytes(JSON.stringify(content).length)} here)`),
    ...(sized.length > 0 ? [`The name and size of ${sized.length} more files.`] : []),
    "The files that the thread made or changed, as they were at its end.",
    ...(hasImages ? ["Not the images that were attached to messages."] : []),
    "None of the keys in Clawgraph's settings. Any other secret in the above is there.",
  ];
}
