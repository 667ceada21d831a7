import { statfsSync } from "node:fs";
import { totalmem } from "node:os";
import { messageOf } from "../../base/errors.js";
import { formatBytes, type Say } from "../../base/text.js";
import type { SandboxSettings } from "../../config/settings.js";
import type { Store } from "../../store/store.js";
import { realPath } from "../boundary.js";
import type { BuiltinContext, BuiltinResult } from "../builtin.js";
import { LiveOutput, Transcript } from "../process/output.js";
import { exitResult, report, stoppedResult } from "../process/run.js";
import type { Engine, Program, SandboxExit } from "./engine.js";
import { type FolderAccess, planView, type ViewOptions } from "./view.js";

const HINT = "[The sandbox has no network or home folder. If it is the cause, call again with your reason in outside]";
const LOOKED =
  "[Ran read-only, with only the workspace and no network, so nothing was changed, not even in /tmp. For more, call again with your reason in outside]";
/** Failures that the sandbox cannot have caused. After these, the hint would only lead the model astray. */
const OWN_MISTAKE = /^(Syntax|Indentation|Name|Type|Value|Key|Index|Attribute|Reference)Error\b|: syntax error/m;
/** What programs print when the sandbox is in their way. They often go on, and exit with 0. */
const REFUSED =
  /read-only file system|not permitted|permission denied|no such file|not found|unreachable|name resolution|not resolve|connection refused|\bE(ROFS|PERM|ACCES|NOENT|AI_AGAIN|CONNREFUSED)\b/i;
const LINES_SHOWN = 10;
/** A person is asked about a command that takes longer, so they should not be kept waiting for that. */
const LOOK_SECONDS = 20;
const DISK_CHECK_MS = 100;
/** A call may not take the last of a disk. */
const RESERVE_BYTES = 200e6;

export interface RunOptions extends ViewOptions {
  say: Say;
  store: Pick<Store, "snapshots">;
  limits: SandboxSettings;
}

export interface Task {
  program: Program;
  cwd: string;
  seconds: number;
}

interface Confinement {
  engine: Engine;
  access: FolderAccess;
  /** Nobody was asked, so it may destroy nothing that undo could not bring back. */
  unasked?: boolean;
}

/** Runs a call in the sandbox, showing its output as it comes. */
export async function runInSandbox(
  options: RunOptions,
  confinement: Confinement,
  task: Task,
  context: BuiltinContext,
): Promise<BuiltinResult> {
  const live = new LiveOutput((text) => context.emit(text), options.say);
  const { result, notes } = await run(options, confinement, task, context, (text) => live.write(text))
    .catch((error) => {
      context.signal.throwIfAborted();
      throw new Error(`Nothing ran: the sandbox could not be set up. ${messageOf(error)}\n${HINT}`);
    })
    .finally(() => live.end());
  const more = notes.length - LINES_SHOWN;
  const shown = [...notes.slice(0, LINES_SHOWN), ...(more > 0 ? [`And ${more} more`] : [])];
  const blocked = notes.length > 0 || (result.failed && !OWN_MISTAKE.test(result.text));
  const lines = [
    result.text,
    ...shown.map((note) => `[${note}]`),
    ...(blocked && !context.signal.aborted ? [HINT] : []),
  ];
  return { ...result, failed: result.failed || notes.length > 0, text: lines.join("\n") };
}

/**
 * Runs a call that can change nothing. It has a result only if that was all that it needed. Otherwise nothing has
 * happened, and the call can still be put to a person.
 */
export async function lookInSandbox(
  options: RunOptions,
  engine: Engine,
  task: Task,
  context: BuiltinContext,
): Promise<BuiltinResult | undefined> {
  let [tail, sawRefusal] = ["", false];
  function scan(text: string): void {
    sawRefusal ||= REFUSED.test(tail + text);
    tail = text.slice(-30);
  }
  const brief = { ...task, seconds: Math.min(task.seconds, LOOK_SECONDS) };
  const ran = await run(options, { engine, access: "read" }, brief, context, scan).catch(() => undefined);
  context.signal.throwIfAborted();
  if (!ran || sawRefusal || ran.exit.refused) return undefined;
  const { result, exit } = ran;
  // `grep` and `test` answer no in this way.
  const answered = exit.exitCode === 0 || (exit.exitCode === 1 && result.silent);
  return answered ? { ...result, text: `${result.text}\n${LOOKED}` } : undefined;
}

async function run(
  options: RunOptions,
  { engine, access, unasked }: Confinement,
  { program, cwd, seconds }: Task,
  context: BuiltinContext,
  show: (text: string) => void,
): Promise<{ result: BuiltinResult; exit: SandboxExit; notes: string[] }> {
  const { home, store, limits } = options;
  await engine.prepare?.({ signal: context.signal, notice: (text) => context.emit({ type: "notice", text }) });
  const coverages = unasked && access === "write" ? await store.snapshots.coverage(context.folders) : [];
  const gaps = coverages.flatMap(({ gaps }) => gaps);
  const { view, cleanUp } = await planView(options, access, gaps, context);
  const start = access === "none" ? undefined : await realPath(cwd);
  context.signal.throwIfAborted();

  const transcript = new Transcript(home, context.thread);
  const stop = new AbortController();
  const isDiskOver = diskLimit(view.writable, limits.diskMegabytes * 1e6);
  let overDisk: string | undefined;
  const deadline = setTimeout(() => stop.abort(), seconds * 1000);
  const measuring = setInterval(() => {
    overDisk ??= isDiskOver();
    if (overDisk) stop.abort();
  }, DISK_CHECK_MS);
  const signal = AbortSignal.any([context.signal, stop.signal]);
  const memoryBytes = limits.memoryMegabytes ? limits.memoryMegabytes * 1e6 : totalmem() / 2;
  function onOutput(text: string): void {
    transcript.write(text);
    show(text);
  }
  const exit = await engine.run({ program, cwd: start, view, memoryBytes, signal, onOutput }).finally(() => {
    clearTimeout(deadline);
    clearInterval(measuring);
  });

  const notes = await cleanUp().catch((error) => [
    `Tell the user that the workspace could not be checked for new files that run by themselves: ${messageOf(error)}`,
  ]);
  const stopped = exit.stopped ?? overDisk;
  if (stopped) {
    const text = report(transcript.take(), `Stopped: ${stopped}`);
    return {
      result: { text, failed: true, details: { exitCode: null } },
      exit: { exitCode: null, signal: null },
      notes,
    };
  }
  const ending = { exitCode: signal.aborted ? null : exit.exitCode, signal: exit.signal };
  const result = signal.aborted ? stoppedResult(transcript, context.signal.aborted) : exitResult(transcript, ending);
  return { result, exit: { ...exit, ...ending }, notes };
}

/**
 * Returns a check of how much has been written to the folders' disks since now. It goes by their free space, which
 * costs nothing however many files there are.
 */
function diskLimit(folders: string[], limitBytes: number): () => string | undefined {
  const disks = folders.map((folder) => ({ folder, most: freeBytes(folder) }));
  return () => {
    for (const disk of disks) {
      const free = freeBytes(disk.folder);
      // Space that something frees meanwhile must not hide what is written.
      if (free > disk.most) disk.most = free;
      if (disk.most - free > limitBytes) return `it wrote more than ${formatBytes(limitBytes)}`;
      if (free < Math.min(RESERVE_BYTES, disk.most / 2)) return "it was about to fill the disk";
    }
    return undefined;
  };
}

/** Not a number if the folder is gone, which no comparison then holds for. */
function freeBytes(folder: string): number {
  try {
    const { bavail, bsize } = statfsSync(folder);
    return bavail * bsize;
  } catch {
    return Number.NaN;
  }
}
