// Running one stored run, which a single server and a cluster's worker do alike.

import { setTimeout as sleep } from "node:timers/promises";
import type { Compilable } from "kysely";
import { isFullDisk, ThreadBusyError } from "../../base/errors.js";
import { inLanguage } from "../../base/language.js";
import type { RunRow } from "../../store/runs.js";
import { hasRoom } from "../../store/spare-room.js";
import { chatPosts, earlierAnswerPosts } from "../chat-posts.js";
import { deltasOf } from "../checkpoints.js";
import type { DriveOptions } from "../drive.js";
import { failureOf, isCurable } from "../failure.js";
import { unattendedPosts } from "../notifications.js";
import type { Runner } from "../runner.js";
import { decide, resume, runTurn } from "../turn.js";
import type { RunResult } from "../types.js";
import { chunkEvent } from "./events.js";
import { inputOf, type RunInput, unpackMessages } from "./queue.js";

export type StoredRun = Pick<RunRow, "id" | "thread" | "job" | "status">;

interface ExecuteOptions {
  signal: AbortSignal;
  context?: Record<string, unknown>;
  push(event: string, data: string): void;
}

const STATUS = { done: "success", waiting: "success", cancelled: "interrupted", failed: "error" } as const;
const BUSY_POLL_MS = 250;
/** A disk that has room and still refuses, as under a quota, is tried this often, with ever longer waits. */
const FULL_DISK_TRIES = 10;

/** Runs a stored run, or what a crash left of it. It never rejects. */
export function execute(runner: Runner, run: StoredRun, options: ExecuteOptions): Promise<RunResult> {
  return inLanguage(inputOf(run).language, () => executeWithRoom(runner, run, options));
}

async function executeWithRoom(runner: Runner, run: StoredRun, options: ExecuteOptions): Promise<RunResult> {
  const { id, thread } = run;
  options.push("metadata", JSON.stringify({ run_id: id, thread_id: thread }));
  const attempt = (isRetry: boolean): Promise<RunResult> =>
    executeWhenFree(runner, isRetry ? { ...run, status: "running" } : run, options);
  const text = runner.say("The disk is full. This goes on when there is room.", "磁盘已满，腾出空间后会自动继续。");
  const onFull = (): void =>
    runner.notify({ onEvent: (event) => options.push(...chunkEvent([], "custom", event)) }, text);
  return untilRoom(runner, options.signal, attempt, onFull).catch((error) =>
    options.signal.aborted
      ? emptyResult(thread, "cancelled")
      : { ...emptyResult(thread, "failed"), ...failureOf(error) },
  );
}

/** Runs `work` again when a full disk has room. The run keeps its place meanwhile, so no later message overtakes it. */
export async function untilRoom<T>(
  { store }: Runner,
  signal: AbortSignal,
  work: (isRetry: boolean) => Promise<T>,
  onFull?: () => void,
): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work(tries > 1);
    } catch (error) {
      if (!isFullDisk(error) || tries === FULL_DISK_TRIES) throw error;
      onFull?.();
      await sleep(BUSY_POLL_MS * 2 ** (tries - 1), undefined, { signal });
      while (!hasRoom(store.home)) await sleep(BUSY_POLL_MS, undefined, { signal });
    }
  }
}

/** Records how a run ended and, in the same transaction as `also`, posts that to the thread's chat. */
export async function recordResult(
  runner: Runner,
  run: StoredRun,
  result: RunResult,
  also: Compilable[] = [],
): Promise<void> {
  const { messages: _messages, decisions, ...rest } = inputOf(run);
  const posts = [
    ...(await earlierAnswerPosts(runner, run)),
    ...(await chatPosts(runner, result, Object.keys(decisions ?? {}))),
    ...(await unattendedPosts(runner, run.id, result)),
  ];
  const error = result.status === "failed" ? result.answer : null;
  const recovered = run.status === "running" || undefined;
  const job = JSON.stringify({ ...rest, curable: result.error && isCurable(result.error), recovered });
  const ending = { status: STATUS[result.status], error, job };
  await runner.store.runs.finish(run.id, ending, [...posts, ...also]);
}

export function emptyResult(thread: string, status: RunResult["status"]): RunResult {
  return { thread, status, answer: "", pending: [], usage: { input: 0, cached: 0, output: 0 }, changes: [] };
}

async function executeWhenFree(
  runner: Runner,
  run: StoredRun,
  { signal, context, push }: ExecuteOptions,
): Promise<RunResult> {
  const { id, thread } = run;
  const onChunk: DriveOptions["onChunk"] = (...chunk) => push(...chunkEvent(...chunk));
  for (;;) {
    signal.throwIfAborted();
    const input = run.status === "running" ? await remainderOf(runner, thread, inputOf(run)) : inputOf(run);
    const last = input.messages?.at(-1) ?? (await runner.position(thread)).messages.at(-1);
    if (!(await runner.store.runs.start(id, last?.id ?? ""))) return emptyResult(thread, "cancelled");
    try {
      return await perform(runner, thread, input, { signal, context, onChunk, retriesFullDisk: true });
    } catch (error) {
      if (!(error instanceof ThreadBusyError)) throw error;
      // The terminal, or another server, has the thread.
      do await sleep(BUSY_POLL_MS, undefined, { signal });
      while (await runner.isRunning(thread));
    }
  }
}

function perform(runner: Runner, thread: string, input: RunInput, given: DriveOptions): Promise<RunResult> {
  const { messages, decisions, ...rest } = input;
  const options = { ...given, ...rest };
  if (decisions) return decide(runner, thread, decisions, options);
  if (!messages) return resume(runner, thread, options);
  return runner.exclusively(thread, (cancelled) => runTurn(runner, thread, unpackMessages(input), cancelled, options));
}

/** What is left to do of a run that a crash cut short. */
async function remainderOf(runner: Runner, thread: string, input: RunInput): Promise<RunInput> {
  const { messages, decisions, checkpoint: _taken, ...rest } = input;
  if (messages) {
    const ids = messages.map(({ id }) => id);
    const read = (await deltasOf(runner, thread)).some(({ added }) => added.some(({ id = "" }) => ids.includes(id)));
    return read ? rest : input;
  }
  const { pending } = await runner.position(thread);
  const unanswered = Object.entries(decisions ?? {}).filter(([id]) => pending.some((request) => request.id === id));
  return { ...rest, decisions: Object.fromEntries(unanswered) };
}
