import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { AIMessage, BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { BuiltinContext, BuiltinResult, BuiltinTool, SeenFile } from "../builtin.js";
import { clip } from "../clip.js";
import { unifiedDiff } from "./diff.js";
import { withNewline } from "./encoding.js";
import { statIfThere } from "./locate.js";

/** What the `redact` hook leaves in a secret's place. */
export const REDACTED = "[redacted]";
const MAX_HASHED_BYTES = 2e6;
/** How many files, the latest to be used, are checked around a command. */
const MOST_TRACKED = 50;
const DIFF_LENGTH = 2000;

/** What a thread's model knows of a file. The conversation is the only record, so it restarts and rewinds with it. */
interface Knowledge {
  version: string;
  /** The stretches of that version that it has read, or written itself. */
  ranges: NonNullable<SeenFile["range"]>[];
  /** Some of what it read was hidden from it. */
  redacted: boolean;
  /** The whole text, as it last read or wrote it in one piece. */
  text?: string;
}

/**
 * Tells one state of a file from another: by content where that is cheap, so that a save that changes nothing is none.
 */
export async function versionOf(path: string): Promise<string | undefined> {
  const stats = await statIfThere(path).catch(() => undefined);
  if (!stats?.isFile()) return undefined;
  const bytes = stats.size <= MAX_HASHED_BYTES && (await readFile(path).catch(() => undefined));
  return bytes ? createHash("sha256").update(bytes).digest("base64url").slice(0, 20) : `${stats.size} ${stats.mtimeMs}`;
}

export function countRedacted(text: string): number {
  return text.split(REDACTED).length - 1;
}

/** Refuses to replace a file if that would drop something that the model does not know to be there. */
export async function requireKnown(
  path: string,
  { now, content, mayQuote }: { now: string | undefined; content: string; mayQuote: boolean },
  context: BuiltinContext,
): Promise<void> {
  const known = knownFiles(context.messages).get(path);
  const version = known && (await versionOf(path));
  // A file that was never read is replaced on purpose, not from an outdated copy.
  if (!known || !version || now === content) return;
  if (version !== known.version) {
    const changes = mayQuote && known.text !== undefined && now !== undefined && (await diffOf(known.text, now));
    throw new Error(
      "Nothing was written: the file has changed since you last saw it, and that change would be lost. " +
        `Call read_file, then write again and keep the change.${changes ? ` What changed:\n${changes}` : ""}`,
    );
  }
  // Emptying a file cannot be a mistaken copy of it, so that stays open as the way to start afresh.
  if (content === "") return;
  const afresh = "Only if all of it is to be thrown away, write empty content first.";
  if (known.redacted) {
    throw new Error(
      `Nothing was written: the file has text that you saw only as ${REDACTED}, and it would be lost. ` +
        `Call edit_file to change the other parts. ${afresh}`,
    );
  }
  const unread = firstUnread(known);
  if (unread === undefined) return;
  throw new Error(
    "Nothing was written: you have read only a part of the file, and the rest would be lost. " +
      `Call edit_file to change a part, or read the rest with read_file and offset=${unread}. ${afresh}`,
  );
}

/** The record of a change that the model made itself, to a file that had the version `from`. */
export async function ownChange(path: string, from: string | undefined): Promise<SeenFile[]> {
  const version = await versionOf(path);
  return version && from && version !== from ? [{ path, version, from }] : [];
}

/** Wraps a tool that runs commands, so that their changes to files that the model has read count as its own. */
export function trackingKnownFiles(tool: BuiltinTool): BuiltinTool {
  return {
    ...tool,
    async run(args, context): Promise<BuiltinResult> {
      const paths = [...knownFiles(context.messages).keys()].slice(-MOST_TRACKED);
      const before = await Promise.all(paths.map(versionOf));
      const result = await tool.run(args, context);
      const seen = (await Promise.all(paths.map((path, index) => ownChange(path, before[index])))).flat();
      return { ...(typeof result === "string" ? { text: result } : result), ...(seen.length > 0 && { seen }) };
    },
  };
}

/** By real path, the latest to be used last. */
function knownFiles(messages: readonly BaseMessage[]): Map<string, Knowledge> {
  const files = new Map<string, Knowledge>();
  const lastReply = messages.findLastIndex(({ type }) => type === "ai");
  let reply: AIMessage | undefined;
  for (const [index, message] of messages.entries()) {
    if (message.type === "ai") reply = message as AIMessage;
    const result = message as ToolMessage;
    for (const seen of (result.artifact?.seen ?? []) as SeenFile[]) {
      const earlier = files.get(seen.path);
      // A write that comes in the same reply as a read was composed without it.
      if (earlier && index > lastReply && message.name === "read_file") continue;
      files.delete(seen.path);
      files.set(seen.path, learn(earlier, seen, result, reply));
    }
  }
  return files;
}

function learn(earlier: Knowledge | undefined, seen: SeenFile, result: ToolMessage, reply?: AIMessage): Knowledge {
  const { version, from, range, marks = 0 } = seen;
  if (range) {
    const same = earlier?.version === version ? earlier : undefined;
    return {
      version,
      ranges: [...(same?.ranges ?? []), range],
      redacted: Boolean(same?.redacted) || countRedacted(result.text) > marks,
      text: range.start <= 1 && range.end === undefined ? result.text : same?.text,
    };
  }
  const whole = { version, ranges: [{ start: 1 }], redacted: false };
  if (from === undefined) {
    const content = reply?.tool_calls?.find(({ id }) => id === result.tool_call_id)?.args.content;
    return { ...whole, text: typeof content === "string" ? content : undefined };
  }
  if (!earlier) return whole;
  // Its own change does not show it what someone else changed before.
  if (earlier.version !== from) return earlier;
  return { ...earlier, version, ranges: firstUnread(earlier) === undefined ? whole.ranges : [] };
}

function firstUnread({ ranges }: Knowledge): number | undefined {
  let next = 1;
  for (const { start, end = Infinity } of ranges.toSorted((a, b) => a.start - b.start)) {
    if (start <= next) next = Math.max(next, end);
  }
  return next === Infinity ? undefined : next;
}

async function diffOf(before: string, after: string): Promise<string | undefined> {
  // A read shows neither the kind of line ending nor whether the last line has one.
  const plain = (text: string): string => withNewline(text, "\n").replace(/\n?$/, "\n");
  const diff = await unifiedDiff(plain(before), plain(after));
  return diff && clip(diff, DIFF_LENGTH);
}
