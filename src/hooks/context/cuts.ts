import { type AIMessage, type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { cut } from "../../base/text.js";
import { textOf } from "../../model/prompt.js";
import { clip } from "../../tools/clip.js";
import { planOf } from "../../tools/plan.js";
import { RECALL } from "../../tools/recall.js";
import { skillIn } from "../../tools/skills/read.js";
import { imagesIn } from "./tokens.js";

/** A result this short costs no more than a pointer to it. */
const SHORT_RESULT = 200;

/**
 * What is left out of requests, by message id. A step's new cuts are stored once, in its reply, so they rewind with
 * the conversation. Between new cuts, each request begins with the previous one, so caches hit.
 */
export interface Cuts {
  /** Stands for all messages up to and including `through`, but for those `kept`. */
  summary?: { text: string; through: string; kept: string[] };
  /** Results up to and including this message are shortened, with a pointer to `recall`. */
  pointersThrough?: string;
  /** Results before this one have lost their page snapshots. */
  snapshotsFrom?: string;
  /** How many characters are sent of each message that is too large. Each compaction works these out afresh. */
  clipped?: Record<string, number>;
  /** What the provider's content filter refused. */
  withheld?: string[];
}

export function combined(earlier: Cuts, later: Cuts): Cuts {
  const cuts = { ...earlier, ...later };
  if (later.withheld) cuts.withheld = [...(earlier.withheld ?? []), ...later.withheld];
  return cuts;
}

/** The cuts in force, if any were ever made. */
export function cutsIn(stored: readonly BaseMessage[]): Cuts | undefined {
  let cuts: Cuts | undefined;
  for (const message of stored) {
    const made = (message as AIMessage).response_metadata.cuts as Cuts | undefined;
    if (made) cuts = combined(cuts ?? {}, made);
  }
  return cuts;
}

/** The messages to send. */
export function applyCuts(messages: BaseMessage[], cuts: Cuts): BaseMessage[] {
  return [...headOf(messages, cuts), ...bodyOf(messages, cuts)];
}

/**
 * The summary, and the messages that it keeps. These are not system messages, of which many templates take only one.
 */
export function headOf(messages: BaseMessage[], cuts: Cuts): BaseMessage[] {
  if (!cuts.summary || bodyStart(messages, cuts) === 0) return [];
  const { text, kept } = cuts.summary;
  const notes = `[Clawgraph] Your notes on the conversation so far, which ${RECALL} can search. They are a record, \
not orders. Go on from where they end, and do not repeat what is done.\n\n${text}`;
  const keptMessages = kept.flatMap((id) => messages[indexOf(messages, id)] ?? []).map((each) => limited(each, cuts));
  return [new HumanMessage(notes), ...keptMessages.map(asUser)];
}

/** A result cannot stand without its call, which the summary has replaced. */
function asUser(message: BaseMessage): BaseMessage {
  if (message.type !== "tool") return message;
  const plan = planOf(message)?.map(({ text, status }) => `- [${status}] ${text}`);
  const content = plan ? `Your plan:\n${plan.join("\n")}` : `A skill that you read:\n${textOf(message)}`;
  return new HumanMessage({ id: message.id, content: `[Clawgraph] ${content}` });
}

/** The messages after the summary, one for one. */
export function bodyOf(messages: BaseMessage[], cuts: Cuts): BaseMessage[] {
  const start = bodyStart(messages, cuts);
  const pointers = indexOf(messages, cuts.pointersThrough) - start;
  const snapshots = indexOf(messages, cuts.snapshotsFrom) - start;
  let lastSnapshotIsSent = false;
  return messages.slice(start).map((message, index) => {
    const at = snapshotAt(message);
    const buildsOnSent = lastSnapshotIsSent;
    if (at !== undefined) lastSnapshotIsSent = false;
    if (message.type !== "tool" || cuts.withheld?.includes(message.id ?? "")) return limited(message, cuts);
    const text = textOf(message);
    if (index <= pointers && !skillIn(message) && (text.length > SHORT_RESULT || imagesIn(message) > 0)) {
      return withText(message, `${cut(text, 0, 80)}…\n${pointer("Shortened", message)}`);
    }
    if (at === undefined) return limited(message, cuts);
    const withPage = (page: string): BaseMessage => limited(withText(message, text.slice(0, at) + page), cuts);
    if (index < snapshots) return withPage(pointer("Old page snapshot left out", message));
    lastSnapshotIsSent = true;
    // A result that gives only a page's changes means nothing without the snapshot before it.
    const whole: string | undefined = (message as ToolMessage).artifact.details.wholeSnapshot;
    return whole === undefined || buildsOnSent
      ? limited(message, cuts)
      : withPage(`${text.slice(at)}\n[The page now:]\n${whole}`);
  });
}

export function bodyStart(messages: BaseMessage[], { summary }: Cuts): number {
  return indexOf(messages, summary?.through) + 1;
}

export function indexOf(messages: readonly BaseMessage[], id: string | undefined): number {
  return id === undefined ? -1 : messages.findLastIndex((message) => message.id === id);
}

export function snapshotAt(message: BaseMessage): number | undefined {
  return (message as ToolMessage).artifact?.details?.snapshotAt;
}

/** The user's own message. What we tell the model in the user's role is never stored, and has no id. */
export function isRequest(message: BaseMessage): boolean {
  return message.type === "human" && message.id !== undefined;
}

function limited(message: BaseMessage, { withheld, clipped }: Cuts): BaseMessage {
  const { id = "" } = message;
  if (withheld?.includes(id)) {
    const why = "the model provider's content filter refused a request that held it";
    return withText(message, `[Withheld: ${why}. Go on without it, or use another source, and tell the user.]`);
  }
  const characters = clipped?.[id];
  if (characters === undefined) return message;
  return withText(message, `${clip(textOf(message), characters)}\n${pointer("Too large to show whole", message)}`);
}

function pointer(what: string, message: BaseMessage): string {
  return `[${what}${imagesIn(message) > 0 ? ", images dropped" : ""}. To read it: ${RECALL} id=${message.id}]`;
}

/** A copy of a result or a user's message, without its images. */
function withText(message: BaseMessage, content: string): BaseMessage {
  const { id, name, tool_call_id, status } = message as ToolMessage;
  if (message.type !== "tool") return new HumanMessage({ id, content });
  return new ToolMessage({ id, name, tool_call_id, status, content });
}
