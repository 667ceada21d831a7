import type { BaseMessage } from "@langchain/core/messages";
import type { StreamMode } from "@langchain/langgraph";
import type { Decision } from "../../approval/decision.js";
import type { Language } from "../../base/language.js";
import { decode, encode } from "../../store/messages.js";
import type { RunRow } from "../../store/runs.js";
import type { RunEvent } from "./events.js";

/** What a stored run is to do: add messages, answer requests or, with neither, go on. It is the row's `job` column. */
export interface RunInput {
  messages?: { id: string; body: string }[];
  decisions?: Record<string, Decision>;
  /** Where to branch off, as LangGraph does: no file moves. */
  checkpoint?: string;
  /** What to stream besides our own events. */
  modes?: StreamMode[];
  /** The same, as the client named them. */
  asked?: string[];
  subgraphs?: boolean;
  recursionLimit?: number;
  /** The front end that it came through, for the audit. */
  via: string;
  /** And who sent it. */
  user?: string | null;
  /** The language that it speaks to people, where its request named one. */
  language?: Language;
  /** Set once it has failed: whether a setting can cure that. */
  curable?: boolean;
  /** Set as the run ends, if its first process had stopped in the middle of it. */
  recovered?: boolean;
}

export interface QueueOptions {
  /** With an id that was submitted before, nothing more happens. */
  id?: string;
  rejectIfBusy?: boolean;
  context?: Record<string, unknown>;
}

/** Runs that outlive their caller: stored first, then run in order on each thread, and recovered after a crash. */
export interface Queue {
  /** Resolves to the run's id once it is stored. */
  submit(thread: string, input: RunInput, options: QueueOptions): Promise<string>;
  /** A run's events after `last`, until it ends. They are kept only for a short while after that. */
  events(run: string, last: number, signal: AbortSignal): AsyncIterable<RunEvent>;
  /** Resolves once these runs have stopped. */
  cancel(runs: string[]): Promise<void>;
  /** Starts the runs that a crash left unfinished. */
  recover(): Promise<void>;
  /** Runs that this cuts short stay stored as unfinished. */
  close(): Promise<void>;
}

export function inputOf({ job }: Pick<RunRow, "job">): RunInput {
  // Version 0.1.0 stored no user, and such a run must not pass for the operator's.
  return { user: null, ...JSON.parse(job) };
}

export function packMessages(messages: BaseMessage[]): RunInput["messages"] {
  return messages.map((message) => ({ id: message.id ?? "", body: encode(message) }));
}

export function unpackMessages({ messages = [] }: RunInput): BaseMessage[] {
  return messages.map(({ id, body }) => decode(body, id));
}

export class QueueFullError extends Error {}
