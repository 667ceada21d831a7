import type { BaseMessage } from "@langchain/core/messages";
import type { Decision } from "../approval/decision.js";
import type { RequestOptions } from "../approval/request.js";
import type { RunError } from "../base/errors.js";
import type { AgentEvent } from "../graph/events.js";
import type { FileChange, FileDiff, FileReport } from "../store/snapshots/types.js";

/** A call that waits for a person. Its `id` is never used for another request. */
export interface PendingRequest extends RequestOptions {
  id: string;
  name: string;
  args: Record<string, unknown>;
  description: string;
}

/** Tokens. `cached` is the part of `input` that the provider had cached. */
export interface Usage {
  input: number;
  cached: number;
  output: number;
  /** Where the settings give a price for every model that was used, in their currency. */
  cost?: number;
}

export interface RunResult<Structured = unknown> {
  thread: string;
  status: "done" | "waiting" | "cancelled" | "failed";
  /** The model's last words; for a failed run, what went wrong. */
  answer: string;
  /** With `responseFormat`, the parsed answer of a run that is done. */
  structured?: Structured;
  /** Only a failed run has it. */
  error?: RunError;
  pending: PendingRequest[];
  /** Of the whole turn so far. */
  usage: Usage;
  /** The net effect on files of the whole turn so far, less what was taken back. */
  changes: FileChange[];
}

export interface ResumeOptions {
  /** Reaches every tool and hook as `runContext`, and is not stored. */
  context?: Record<string, unknown>;
  signal?: AbortSignal;
  /** Names your front end in the audit. Defaults to `library`. */
  via?: string;
  onEvent?(event: AgentEvent): void;
}

export interface RunOptions extends ResumeOptions {
  /** The thread to continue or create. Without it, a new one. */
  thread?: string;
  /** For a new thread. An existing one keeps its own. */
  workspace?: string;
  /** Folders to add to the thread, which then count as its workspace too. */
  folders?: string[];
  /** Paths of images to attach, at most 10. The thread keeps copies. */
  images?: string[];
}

export interface ThreadSummary {
  thread: string;
  /** The start of its first message, unless it was renamed. */
  title: string;
  workspace: string;
  folders: string[];
  /** A `paused` thread stopped in mid-turn, as after a crash; `resume` goes on from there. */
  status: "idle" | "running" | "waiting" | "paused";
  /** ISO 8601. */
  updatedAt: string;
}

export interface ThreadDetails extends ThreadSummary {
  messages: BaseMessage[];
  pending: PendingRequest[];
  /** By request id: the rules that `remember` would add. Where there are none, it approves only this call. */
  offers: Record<string, string[]>;
  /** Of the whole thread. */
  usage: Usage;
}

export interface HistoryEntry {
  checkpoint: string;
  parent: string | null;
  /** What led here. A `start` is the moment just before a message of the user's. */
  kind: "start" | "message" | "reply" | "decision" | "result" | "rewind" | "update";
  /** One line. */
  summary: string;
  /** What the calls that ended here changed. */
  files: FileChange[];
  /** Whether it is on the way to where the thread now stands, and not on an abandoned branch. */
  current: boolean;
  /** ISO 8601. */
  createdAt: string;
}

export interface RewindOptions {
  /** Also restores files that the user changed since, keeping their version. */
  force?: boolean;
  /** Only reports what would happen. */
  dryRun?: boolean;
  /** The `plan` of a dry run. If the rewind would now do anything else, it does nothing, and its result is `outdated`. */
  plan?: string;
  /** Gets notices, as of a wait for another thread's call. */
  onEvent?(event: AgentEvent): void;
}

export interface UndoOptions extends RewindOptions {
  /** Takes back only these files and folders, and keeps the conversation. A relative path starts at the workspace. */
  only?: string[];
  /** The id of the user's message whose turn is meant. If that is no longer the last turn, the undo is refused. */
  turn?: string;
}

export interface RewindResult extends FileReport {
  thread: string;
  /** The checkpoint that was gone back to. */
  checkpoint: string;
  /** Calls that were taken back, but may have done more than change the recorded files. */
  reachedOut: string[];
  /** Background jobs that those calls started and that still run, each with the command that stops it. */
  running: { command: string; stop: string }[];
  /** The checkpoint where the thread stood. A rewind to it brings back whatever this one took away or replaced. */
  left: string;
  /** Identifies what was done to the files, or would be. */
  plan: string;
  /** Nothing was done, as the given `plan` no longer holds. This result previews the new one. */
  outdated?: boolean;
  /** The requests that are open again, where the checkpoint was a waiting one. */
  pending: PendingRequest[];
}

export interface ForkResult extends Pick<FileReport, "skipped"> {
  /** The new thread. */
  thread: string;
  workspace: string;
  pending: PendingRequest[];
}

/**
 * An agent's threads. A run that fails resolves with status `failed`; only one that cannot start rejects, as on
 * a busy thread (`ThreadBusyError`), an unknown thread or a request that is no longer pending.
 */
export interface Threads<Structured = unknown> {
  /** Runs one turn. On a waiting thread, it rejects what was pending and goes on. */
  run(message: string, options?: RunOptions): Promise<RunResult<Structured>>;
  /** Answers requests by id. The calls of one reply start once all of its requests are answered. */
  decide(
    thread: string,
    decisions: Record<string, Decision | "approve" | "reject">,
    options?: ResumeOptions,
  ): Promise<RunResult<Structured>>;
  /** Goes on from the last checkpoint. It answers no request. */
  resume(thread: string, options?: ResumeOptions): Promise<RunResult<Structured>>;
  /**
   * Gives the thread's turn a message, from any process, and resolves once it is stored. The model reads it at its next
   * step, and the calls that have not started by then are skipped. It rejects if the thread is idle.
   */
  steer(thread: string, message: string): Promise<void>;
  /** Stops this agent's run on the thread, and resolves once it has stopped. */
  cancel(thread: string): Promise<void>;
  /** Most recently used first. */
  list(): Promise<ThreadSummary[]>;
  get(thread: string): Promise<ThreadDetails>;
  /** Gives the thread a title of 1 to 200 characters, on one line. */
  rename(thread: string, title: string): Promise<void>;
  /** From now on the folder counts as the thread's workspace too. */
  addFolder(thread: string, folder: string): Promise<void>;
  /** Every checkpoint of every branch, newest first. Elsewhere a checkpoint may be named by its last 8 characters. */
  history(thread: string): Promise<HistoryEntry[]>;
  /** What the agent did to files between two checkpoints of one branch; by default, from the start to now. */
  diff(thread: string, range?: { from?: string; to?: string }): Promise<FileDiff[]>;
  /** Rewinds to just before the user's last message. */
  undo(thread: string, options?: UndoOptions): Promise<RewindResult>;
  /** Takes the conversation and the files to a checkpoint. The branch that is left stays, and can be rewound to. */
  rewind(thread: string, checkpoint: string, options?: RewindOptions): Promise<RewindResult>;
  /** Starts a new thread from a checkpoint. With `workspace`, an empty folder, it gets that checkpoint's files. */
  fork(thread: string, checkpoint: string, options?: { workspace?: string }): Promise<ForkResult>;
  /** The current branch, as Markdown unless `format` says otherwise. */
  export(thread: string, options?: { format?: "markdown" | "json" }): Promise<string>;
  /**
   * Removes the thread with its snapshots and saved output, and ends its jobs. The user's files stay as they are. What a
   * rewind took away and may exist nowhere else goes to the kept folder, and a notice says so.
   */
  delete(thread: string, options?: Pick<RewindOptions, "onEvent">): Promise<void>;
}
