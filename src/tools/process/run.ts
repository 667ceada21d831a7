import { existsSync, statSync } from "node:fs";
import { relative } from "node:path";
import { z } from "zod";
import type { Say } from "../../config/language.js";
import { isInside } from "../../config/paths.js";
import { realPath } from "../boundary.js";
import type { BuiltinContext, BuiltinResult } from "../builtin.js";
import { adviceOnMissing } from "../files/missing.js";
import type { ToolContext } from "../tool.js";
import { LiveOutput } from "./live.js";
import { type Exit, type Launch, type Started, startProcess, within } from "./start.js";
import { Transcript } from "./transcript.js";

export interface ProcessSettings {
  home: string;
  say: Say;
  /** The values of the keys that we hold. No child gets a variable that contains one. */
  secrets: string[];
}

export const DEFAULT_TIMEOUT = 120;

export const timeoutSchema = z
  .number()
  .refine((seconds) => seconds > 0 && seconds <= 86_400, "Give seconds, more than 0 and at most 86400")
  .optional()
  .describe(`seconds, default ${DEFAULT_TIMEOUT}`);

/** A process at the moment when a call stopped watching it. */
export interface Watched {
  started: Started;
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
): Promise<Watched> {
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
export async function conclude({ started, transcript, exit }: Watched, signal: AbortSignal): Promise<BuiltinResult> {
  if (exit) {
    const output = transcript.take();
    return { text: report(output, describeExit(exit)), failed: exit.exitCode !== 0, details: exit, silent: !output };
  }
  const cancelled = signal.aborted;
  await started.stop();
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
  throw new Error(`Nothing ran: ${cwd} is not a folder. Create it first, or give another cwd.${names}`);
}

/** For an error about a missing path: the real names near it in the workspace, but for hidden ones. */
export async function namesNear(path: string, { workspace, hides }: BuiltinContext): Promise<string> {
  const has = (each: string): boolean =>
    isInside(workspace, each) && !/(^|[\\/])\./.test(relative(workspace, each)) && !hides?.(each);
  const advice = !existsSync(path) && (await adviceOnMissing(await realPath(path), { workspace, has }));
  return advice ? ` ${advice}` : "";
}
