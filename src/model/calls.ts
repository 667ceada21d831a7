import { randomBytes } from "node:crypto";
import type { ToolCall } from "@langchain/core/messages";
import { messageOf } from "../base/errors.js";
import { isObject, parseJson } from "./json.js";

/** A piece of a call in a stream. Providers leave out any of these fields, or send them empty. */
export interface CallDelta {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: string | null };
  extra_content?: unknown;
}

/** A call as the model wrote it. */
export interface RawCall {
  index?: number | null;
  id?: string | null;
  name: string;
  text: string;
  /** Gemini's signature of the reasoning behind the call. */
  extra?: unknown;
  /** Why it must not run, where that is known before its arguments are read. */
  fault?: string;
}

/** Adds a piece to the call that it continues, or starts a new call. */
export function addDelta(calls: RawCall[], delta: CallDelta): void {
  const { index, id } = delta;
  let call = calls.findLast((open) => (index == null || open.index === index) && (!id || !open.id || open.id === id));
  if (!call || startsAnother(call, delta)) {
    call = { index, name: "", text: "" };
    calls.push(call);
  }
  call.id ||= id;
  call.name ||= delta.function?.name ?? "";
  call.text += delta.function?.arguments ?? "";
  call.extra ??= delta.extra_content;
}

/** Where ids and indexes do not tell calls apart, a name does; but some servers repeat the name in every piece. */
function startsAnother(call: RawCall, { index, id, function: piece }: CallDelta): boolean {
  if (!piece?.name || !call.name) return false;
  if (piece.name !== call.name) return true;
  const opens = piece.arguments ? piece.arguments.startsWith("{") : index == null && (!id || id !== call.id);
  return opens && call.text.trimEnd().endsWith("}") && !readArguments(call.text).fault;
}

export const cutOff =
  "This call was cut off before its arguments ended, so it did not run. Send it again with less in it: " +
  "for example, write a long file in several parts.";

/**
 * Gives each call an id of our own and reads its arguments strictly: LangChain's lenient parser would turn a call cut
 * at `{"path":"docs/old` into one that acts on the wrong path. `whole` says whether the model ended the reply itself.
 */
export function finishCalls(raw: RawCall[], whole: boolean): { calls: ToolCall[]; faults?: Record<string, string> } {
  let faults: Record<string, string> | undefined;
  const calls = raw.map(({ name, text, fault: known }, position): ToolCall => {
    const id = `call_${randomBytes(8).toString("hex")}`;
    const neverBegan = !whole && position === raw.length - 1 && !text.trim();
    const { args = {}, fault } = known || neverBegan ? { fault: known ?? cutOff } : readArguments(text);
    if (fault) faults = { ...faults, [id]: fault };
    return { id, name, args };
  });
  return { calls, faults };
}

function readArguments(text: string): { args?: Record<string, unknown>; fault?: string } {
  const unreadable = (why: string): string =>
    `This call did not run, because its arguments are not a JSON object (${why}). Send it again with valid JSON.`;
  try {
    const args = parseJson(text.trim() || "{}") ?? {};
    if (isObject(args)) return { args };
    return { fault: unreadable(`got ${Array.isArray(args) ? "an array" : `a ${typeof args}`}`) };
  } catch (error) {
    return { fault: endsEarly(text) ? cutOff : unreadable(messageOf(error)) };
  }
}

/** Whether an object is left open, inside a string or outside one. */
function endsEarly(text: string): boolean {
  const outline = text.replace(/\\./gs, "").replace(/"[^"]*("|$)/g, "");
  return outline.split("{").length > outline.split("}").length;
}
