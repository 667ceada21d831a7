// What the routes under /api answer. The web page imports these types too. A refusal is `{ message }` with a 4xx.
import type { HistoryEntry, PendingRequest, RewindResult, ThreadSummary, Usage } from "../runs/types.js";

export type { AgentEvent } from "../graph/events.js";
export type { Schedule } from "../runs/schedules/list.js";
export type { ForkResult, RunResult } from "../runs/types.js";
export type { Listed as Skill } from "../skills/catalog.js";
export type { Offer as SkillOffer } from "../skills/directory.js";
export type { FileChange, FileDiff } from "../store/snapshots/types.js";
export type { HistoryEntry, RewindResult, ThreadSummary, Usage };

export interface Status {
  /** `null` until one is set up. */
  model: string | null;
  /** A named user. The operator has none. */
  user?: string;
  /** Where new threads work. */
  workspace: string;
  providers: { id: string; label: string; baseURL: string; keyPage: string; defaultModel: string; needsKey: boolean }[];
  /** In the demo: the requests that its scripted model knows. */
  demo?: string[];
}

export interface Approval extends PendingRequest {
  thread: string;
  /** The thread's. */
  title: string;
  /** The rules that `remember` would add. */
  offers: string[];
}

export interface CallItem {
  type: "call";
  callId: string;
  name: string;
  args: Record<string, unknown>;
  /** The call in one line, to show after its name. */
  summary?: string;
  /** Its changes to files are worth showing at once. */
  showsDiff?: boolean;
  /** Absent until it has ended. */
  result?: { ok: boolean; text: string; ms?: number; images?: string[] };
}

export type Item =
  { type: "user"; text: string; images: string[] } | { type: "reply"; text: string; reasoning: string } | CallItem;

export interface ThreadView extends ThreadSummary {
  /** While a server runs the thread: only what came before that run, and its message. The rest are its events. */
  items: Item[];
  approvals: Approval[];
  usage: Usage;
  /** The run in progress. A thread that is `running` without one is being run by a terminal. */
  run?: string;
  /** Why its last run failed. */
  failure?: string;
}

export interface FileEntry {
  name: string;
  kind: "file" | "folder";
  size: number;
  /** ISO 8601. */
  modifiedAt: string;
}

export interface SkillPreview {
  name: string;
  /** Source, scripts and allowed tools, as plain text. */
  preview: string;
  /** Installs exactly what was previewed. */
  ticket: string;
}
