import { isAbsolute } from "node:path";
import { AIMessage, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { UsageError } from "../base/errors.js";
import type { Say } from "../base/text.js";
import {
  artifactOf,
  callLine,
  callsOf,
  displayedCalls,
  goalOf,
  grantsIn,
  isOutcomeUnknown,
} from "../graph/conversation.js";
import { encode } from "../store/messages.js";
import type { FileDiff, Goal } from "../store/snapshots/types.js";
import { oneLine } from "../tools/clip.js";
import { nameIn } from "../tools/files/locate.js";
import { type CheckpointDelta, type CopyMetadata, deltaBatches, findCheckpoint, stateOf } from "./checkpoints.js";
import type { Runner } from "./runner.js";
import type { HistoryEntry } from "./types.js";

const LISTED_FILES = 20;

/** A checkpoint as the page lists it. `files` are only the first few, of `fileCount`. */
export interface TimelineEntry extends HistoryEntry, Pick<CopyMetadata, "kept"> {
  fileCount: number;
}

export interface Timeline {
  /** Newest first. */
  entries: TimelineEntry[];
  /** Whether a higher limit would give more. */
  more: boolean;
  /** The checkpoint where the thread stands. */
  now?: string;
}

export interface TimelineOptions {
  limit: number;
  /** A part of a path. Only the checkpoints at which such a file changed are listed, each with the one before it. */
  file?: string;
}

export async function history(runner: Runner, thread: string): Promise<HistoryEntry[]> {
  await runner.rowOf(thread);
  const entries: HistoryEntry[] = [];
  for await (const [entry] of entriesOf(runner, thread)) entries.push(entry);
  return entries;
}

/** The newest part of a history. */
export async function timeline(runner: Runner, thread: string, { limit, file }: TimelineOptions): Promise<Timeline> {
  const { workspace } = await runner.rowOf(thread);
  const sought = comparable(file?.trim() ?? "");
  // The workspace's own name is in every path, so it counts only if it was asked for from the root.
  const nameOf = (path: string): string => (isAbsolute(sought) ? path : nameIn(workspace, path));
  const isSought = ({ path, from = path }: { path: string; from?: string }): boolean =>
    [path, from].some((each) => comparable(nameOf(each)).includes(sought));
  const entries: TimelineEntry[] = [];
  const beforeChanges = new Set<string | null>();
  let now: string | undefined;
  for await (const [entry, { kept }] of entriesOf(runner, thread)) {
    now ??= entry.checkpoint;
    const files = sought ? entry.files.filter(isSought) : entry.files;
    if (sought && (files.length > 0 || kept?.copies.some(isSought))) beforeChanges.add(entry.parent);
    else if (sought && !beforeChanges.has(entry.checkpoint)) continue;
    if (entries.length === limit) return { entries, more: true, now };
    entries.push({ ...entry, files: files.slice(0, LISTED_FILES), fileCount: files.length, kept });
  }
  return { entries, more: false, now };
}

function comparable(path: string): string {
  return path.normalize().toLowerCase().replaceAll("\\", "/");
}

/** Newest first. A parent is older than its children, so the current branch can be followed on the way. */
async function* entriesOf(runner: Runner, thread: string): AsyncGenerator<[HistoryEntry, CheckpointDelta]> {
  let nextCurrent: string | null | undefined;
  for await (const deltas of deltaBatches(runner, thread)) {
    const changes = await runner.store.snapshots.changes(thread, grantsIn(deltas.flatMap(({ added }) => added)));
    for (const delta of deltas) {
      const { id: checkpoint, parent, added, createdAt } = delta;
      const current = nextCurrent === undefined || nextCurrent === checkpoint;
      if (current) nextCurrent = parent;
      const files = grantsIn(added).flatMap((grant) => changes.get(grant) ?? []);
      yield [{ checkpoint, parent, ...describe(delta, runner.say), files, current, createdAt }, delta];
    }
  }
}

export async function diff(runner: Runner, thread: string, range: { from?: string; to?: string }): Promise<FileDiff[]> {
  await runner.rowOf(thread);
  const goalAt = async (checkpoint: string): Promise<Goal> =>
    goalOf(stateOf(await findCheckpoint(runner, thread, checkpoint)).messages);
  const earlier = range.from ? (await goalAt(range.from)).grants : [];
  const later = range.to ? await goalAt(range.to) : goalOf((await runner.position(thread)).messages);
  if (earlier.some((grant, index) => grant !== later.grants[index])) {
    const english = "A diff goes from a checkpoint to a later one of the same branch.";
    throw new UsageError(runner.say(english, "只能比较同一分支上先后两个检查点。"));
  }
  return runner.store.snapshots.diff(thread, { ...later, grants: later.grants.slice(earlier.length) });
}

function describe(delta: CheckpointDelta, say: Say): Pick<HistoryEntry, "kind" | "summary"> {
  const { rewound_to, taken_back, forked_from, source, added, answered } = delta;
  if (taken_back !== undefined) return { kind: "rewind", summary: say("Took back ", "已撤销 ") + (taken_back || "-") };
  if (rewound_to) return { kind: "rewind", summary: say("Rewound to ", "回退到 ") + rewound_to.slice(-8) };
  if (forked_from) return { kind: "rewind", summary: say("Forked from thread ", "分叉自会话 ") + forked_from };
  if (source === "input") return { kind: "start", summary: say("A turn begins", "新一轮开始") };
  if (answered.length > 0) {
    const decisions = answered.map(({ request, answer }) => {
      if ("rejected" in answer) return say("Rejected ", "已拒绝 ") + callLine(request);
      return (answer.edited ? say("Edited ", "已修改 ") : say("Approved ", "已批准 ")) + callLine(request);
    });
    return { kind: "decision", summary: decisions.join("; ") };
  }
  const last = added.at(-1);
  if (!last) return { kind: "update", summary: say("No new message", "没有新消息") };
  const kind = AIMessage.isInstance(last) ? "reply" : ToolMessage.isInstance(last) ? "result" : "message";
  return { kind, summary: added.map((message) => lineOf(message, say)).join("; ") };
}

function lineOf(message: BaseMessage, say: Say): string {
  // A reply is Markdown, whose marks for bold and code only clutter one line of plain text.
  const bare = AIMessage.isInstance(message)
    ? message.text.replace(/`+|\*\*(?=[^/\s])|(?<=[^/\s])\*\*/g, "")
    : message.text;
  const text = oneLine(bare, 120);
  if (!ToolMessage.isInstance(message))
    return [text, ...displayedCalls(message).map(callLine)].filter(Boolean).join("; ");
  if (artifactOf(message).decision === "reject") return message.name + say(" did not run", " 未执行");
  if (isOutcomeUnknown(message)) return message.name + say(": outcome unknown", "：结果未知");
  return `${message.name}${message.status === "error" ? say(" failed", " 失败") : ""}: ${text}`;
}

export async function exportThread(runner: Runner, thread: string, format: string): Promise<string> {
  const { title, workspace, folders } = await runner.rowOf(thread);
  const { messages } = await runner.position(thread);
  if (format === "markdown") {
    return `${[`# ${title}`, ...messages.flatMap((message) => sections(message, runner.say))].join("\n\n")}\n`;
  }
  if (format !== "json") throw new UsageError('The format is "markdown" or "json".');
  const plain = messages.map((message) => JSON.parse(encode(message)));
  const data = {
    format: 1,
    thread,
    title,
    workspace,
    folders,
    messages: plain,
    history: await history(runner, thread),
  };
  return `${JSON.stringify(data, null, 2)}\n`;
}

function sections(message: BaseMessage, say: Say): string[] {
  if (ToolMessage.isInstance(message)) return [`### ${say("Result", "结果")}`, fenced(message.text)];
  const calls = callsOf(message).map(({ name, args }) => fenced(`${name} ${JSON.stringify(args, null, 2)}`));
  const speaker = AIMessage.isInstance(message) ? "Clawgraph" : say("You", "你");
  return [`## ${speaker}`, message.text, ...calls].filter(Boolean);
}

/** The fence is longer than any in the text, so the text cannot close it. */
function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}
