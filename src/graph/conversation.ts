import { randomBytes } from "node:crypto";
import { AIMessage, type AIMessageFields, type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import type { Call } from "../approval/request.js";
import type { CallResult } from "../hooks/hook.js";
import { takenBackIn } from "../hooks/taken-back.js";
import { startsTurn } from "../hooks/turns.js";
import type { Goal } from "../store/snapshots/types.js";
import type { SeenFile } from "../tools/builtin.js";
import { clip, oneLine } from "../tools/clip.js";

export const SUMMARY_LENGTH = 200;

/** Version 0.1.0 stored an unknown outcome with no flag, as exactly one of these texts. */
const STORED_UNKNOWN = [
  "Outcome unknown: the call was told to stop and did not. It may still be running.",
  "Outcome unknown: the agent stopped while this call was running. It may have done all, part or none of its work, and it was not run again. Check what happened before you repeat it, and tell the user.",
];

/** What a result holds besides its text. */
export interface Artifact {
  details?: unknown;
  images?: string[];
  /** The ledger entries behind it. They tie a checkpoint to the state of the files. */
  grants?: string[];
  /** Tokens that a sub-agent spent. */
  charges?: object[];
  /** The versions of files that it showed the model. */
  seen?: SeenFile[];
  /** Changes to middleware's state, which the next step of the model applies. */
  updates?: Record<string, unknown>[];
  outcomeUnknown?: boolean;
  /** How long it ran. */
  ms?: number;
  /** What a person decided, where one was asked. */
  decision?: "approve" | "edit" | "reject";
}

export function newId(prefix: string): string {
  return `${prefix}_${randomBytes(8).toString("hex")}`;
}

export function callsOf(message: BaseMessage | undefined): Call[] {
  if (!AIMessage.isInstance(message)) return [];
  return (message.tool_calls ?? []).map(({ id = "", name, args }) => ({ id, name, args }));
}

export function lastReply(messages: readonly BaseMessage[]): AIMessage | undefined {
  return messages.findLast((message) => AIMessage.isInstance(message));
}

/** The calls of the last reply that have no result yet, in order. */
export function openCalls(messages: readonly BaseMessage[]): Call[] {
  const index = messages.findLastIndex((message) => AIMessage.isInstance(message));
  const answered = new Set(messages.slice(index).map((message) => (message as ToolMessage).tool_call_id));
  return callsOf(messages[index]).filter(({ id }) => !answered.has(id));
}

/** The model's replies since the turn began. */
export function repliesOfTurn(messages: readonly BaseMessage[]): AIMessage[] {
  const start = messages.findLastIndex(startsTurn);
  return messages.slice(start + 1).filter((message) => AIMessage.isInstance(message));
}

/** A copy of a reply with some fields changed. Stored messages are never edited in place. */
export function revised(reply: AIMessage, changes: Partial<AIMessageFields>): AIMessage {
  const { id, name, content, tool_calls, additional_kwargs, response_metadata, usage_metadata } = reply;
  const fields = { id, name, content, tool_calls, additional_kwargs, response_metadata, usage_metadata };
  return new AIMessage({ ...fields, ...changes });
}

/** `whole` is for another agent's answer, which is not clipped, as it cannot be asked for again in parts. */
export function resultMessage(
  call: Call,
  { text, failed, whole, ...rest }: CallResult & Artifact & { whole?: boolean },
): ToolMessage {
  const { details, images, charges, seen, outcomeUnknown, ms, decision } = rest;
  const grants = rest.grants?.length ? rest.grants : undefined;
  const updates = rest.updates?.length ? rest.updates : undefined;
  return new ToolMessage({
    id: `result_${call.id}`,
    tool_call_id: call.id,
    name: call.name,
    content: (whole ? text.toWellFormed() : clip(text)) || "(no output)",
    status: failed ? "error" : "success",
    artifact: JSON.parse(
      JSON.stringify({
        details,
        images,
        grants,
        charges,
        seen,
        updates,
        outcomeUnknown,
        ms,
        decision,
      } satisfies Artifact),
    ),
  });
}

export function artifactOf(message: BaseMessage): Artifact {
  return (ToolMessage.isInstance(message) && message.artifact) || {};
}

/** The ledger entries behind these messages. In a workflow, a member's answer holds those of its calls. */
export function grantsIn(messages: readonly BaseMessage[]): string[] {
  return messages.flatMap(
    (message) => artifactOf(message).grants ?? (message.response_metadata as Artifact).grants ?? [],
  );
}

/** The state of the files that goes with these messages. */
export function goalOf(messages: readonly BaseMessage[]): Goal {
  return { grants: grantsIn(messages), takenBack: messages.flatMap(takenBackIn) };
}

/** How front ends show a call. Its tool says so, and the reply stores it, as a reader may not have that tool. */
export interface CallDisplay {
  summary: string;
  showsDiff?: boolean;
}

/** A reply's calls, ready to be shown. */
export function displayedCalls(message: BaseMessage): (Call & CallDisplay)[] {
  const { display } = message.response_metadata as { display?: Record<string, CallDisplay> };
  return callsOf(message).map((call) => ({ ...call, ...(display?.[call.id] ?? defaultDisplay(call.args)) }));
}

/** For a tool without a `summary`, wrong arguments, and replies that were stored before tools had summaries. */
export function defaultDisplay(args: Call["args"]): CallDisplay {
  const main = args.command ?? args.code ?? args.path ?? args.file ?? args.url ?? args.task;
  const text = typeof main === "string" ? main : Object.keys(args).length > 0 ? JSON.stringify(args) : "";
  return { summary: oneLine(text, SUMMARY_LENGTH) };
}

/** A call's tool and summary, as the history and the audit give them. */
export function callLine({ name, args, summary }: Omit<Call, "id"> & { summary?: string }): string {
  return `${name} ${summary ?? defaultDisplay(args).summary}`.trimEnd();
}

/** Whether a result is that of a call which may or may not have done its work. */
export function isOutcomeUnknown(message: ToolMessage): boolean {
  return artifactOf(message).outcomeUnknown ?? (message.status === "error" && STORED_UNKNOWN.includes(message.text));
}

export function resultOf(message: ToolMessage): CallResult & Pick<Artifact, "ms"> {
  const { details, images, ms } = artifactOf(message);
  return { text: message.text, failed: message.status === "error", details, images, ms };
}

export function titleOf(messages: readonly BaseMessage[]): string {
  const first = messages.find((message) => HumanMessage.isInstance(message));
  return oneLine(first?.text ?? "", 80);
}
