import { existsSync, statSync } from "node:fs";
import { relative } from "node:path";
import { z } from "zod";
import { isInside } from "../../base/files.js";
import { type Say, visible } from "../../base/text.js";
import { realPath } from "../boundary.js";
import type { BuiltinContext, BuiltinResult } from "../builtin.js";
import { oneLine } from "../clip.js";
import { adviceOnMissing } from "../files/missing.js";
import type { ToolContext } from "../tool.js";
import { LiveOutput, Transcript } from "./output.js";
import { type Exit, type Launch, type StartedProcess, startProcess, within } from "./start.js";

export const DEFAULT_TIMEOUT = 120;
const PURPOSE_LENGTH = 200;

export interface ProcessSettings {
  home: string;
  say: Say;
  /** The values of the keys that we hold. No child gets a variable that contains one. */
  secrets: string[];
}

export const timeoutSchema = z
  .number()
  .refine((seconds) => seconds > 0 && seconds <= 86_400, "Give seconds, more than 0 and at most 86400")
  .optional()
  .describe(`seconds, default ${DEFAULT_TIMEOUT}`);

/** A process at the moment when a call stopped watching it. */
export interface WatchedProcess {
  started: StartedProcess;
  transcript: Transcript;
  /** Undefined if it had not exited by then. */
  exit: Exit | undefined;
}

/** Starts a process and shows its output until it exits, `seconds` pass or the call is cancelled. */
export async function watch(
  launch: Launch,
  seconds: number,
  { home, say }: Pick<ProcessSettings, "home" | "say">,
  context: ToolContext,
): Promise<WatchedProcess> {
  context.signal.throwIfAborted();
  const transcript = new Transcript(home, context.thread);
  const live = new LiveOutput((text) => context.emit(text), say);
  const started = await startProcess(launch, (text) => {
    transcript.write(text);
    live.write(text);
  });
  const exit = await within(seconds * 1000, started.exited, context.signal);
  live.end();
  return { started, transcript, exit };
}

/** The result of a watched process. One that has not exited is stopped first, with all that it started. */
export async function processResult(
  { started, transcript, exit }: WatchedProcess,
  signal: AbortSignal,
): Promise<BuiltinResult> {
  if (exit) return exitResult(transcript, exit);
  const cancelled = signal.aborted;
  await started.stop();
  return stoppedResult(transcript, cancelled);
}

export function exitResult(transcript: Transcript, exit: Exit): BuiltinResult {
  const output = transcript.take();
  return { text: report(output, describeExit(exit)), failed: exit.exitCode !== 0, details: exit, silent: !output };
}

/** The result of a process that was cancelled, or else ran out of time. */
export function stoppedResult(transcript: Transcript, cancelled: boolean): BuiltinResult {
  const why = cancelled
    ? "Cancelled by the user, and stopped"
    : "Timed out, and was stopped. Give it a longer timeout; start a server with the shell's background option";
  return {
    text: report(transcript.take(), why),
    failed: true,
    details: { exitCode: null, cancelled, timedOut: !cancelled },
  };
}

export function describeExit({ exitCode, signal }: Exit): string {
  return signal ? `Ended by ${signal}` : `Exit code ${exitCode}`;
}

/** Output, and below it what became of the process. */
export function report(output: string, status: string): string {
  return `${output || "(no output)"}\n[${status}]`;
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

export async function requireFolder(cwd: string, context: BuiltinContext): Promise<void> {
  if (isFolder(cwd)) return;
  const names = await namesNear(cwd, context);
  throw new Error(`Nothing ran: ${cwd} is not a folder. Leave cwd out to run in the workspace.${names}`);
}

/** For an error about a missing path: the real names near it in the workspace, but for hidden ones. */
export async function namesNear(path: string, { workspace, hides }: BuiltinContext): Promise<string> {
  const has = (each: string): boolean =>
    isInside(workspace, each) && !/(^|[\\/])\./.test(relative(workspace, each)) && !hides?.(each);
  const advice = !existsSync(path) && (await adviceOnMissing(await realPath(path), { workspace, has }));
  return advice ? ` ${advice}` : "";
}

interface Execution {
  title: string;
  /** The command or the code. */
  source: string;
  cwd: string;
  purpose?: string;
  /** What it can touch, in a sentence. */
  reach: string;
  timeout?: number;
  notes?: (string | false | undefined)[];
}

/**
 * An approval request for a command or code. Every line of the source has a margin and every other field is one line,
 * so nothing that the model wrote can pose as a line of ours.
 */
export function describeExecution(
  { title, source, cwd, purpose = "", reach, timeout, notes = [] }: Execution,
  say: Say,
): string {
  const stated = oneLine(purpose.replace(/["“”]/g, "'"), PURPOSE_LENGTH);
  const lines = [
    (stated && say(`Stated purpose: “${stated}”. `, `模型说明的用途：“${stated}”。`)) + reach,
    title,
    ...(source ? source.replace(/\n$/, "").split("\n") : []).map((line) => `│ ${line}`),
    say(`Folder: ${cwd}`, `目录：${cwd}`) + (isFolder(cwd) ? "" : say(" (does not exist yet)", "（尚不存在）")),
    timeout !== undefined && say(`Time limit: ${timeout} s`, `时限：${timeout} 秒`),
    ...notes,
  ];
  return lines.flatMap((line) => (line ? visible(line).replaceAll("\n", "\\n") : [])).join("\n");
}
