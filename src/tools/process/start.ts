import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { closeSync } from "node:fs";
import { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { readOutput } from "../../platform/code-page.js";
import { namedPipe } from "../../platform/pipe.js";
import { killOnExit, killTree, livingTree, TREE_ROOT } from "../../platform/process-tree.js";

export interface Launch {
  argv: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** All that it can read from standard input. */
  input?: string;
  /** What it can read from file descriptors 3 and up. */
  descriptors?: Uint8Array[];
}

export interface Exit {
  /** Null if a signal ended it. */
  exitCode: number | null;
  signal: string | null;
}

/** A process and all that it starts. It never keeps us from exiting, and ends when we do. */
export interface StartedProcess {
  /** Settles when the process itself has exited and its output is in, whatever it left running. */
  exited: Promise<Exit>;
  /** Settles when nothing of it runs any more. */
  ended: Promise<void>;
  pid: number;
  /** Whether it, or anything that it started, still runs. */
  readonly running: boolean;
  stop(): Promise<void>;
}

/** How long to wait for the last output when something else still holds the pipe open. */
const DRAIN_MS = 100;

/** The one place where a command, Python code or pip becomes a process. */
export async function startProcess(launch: Launch, onOutput: (text: string) => void): Promise<StartedProcess> {
  const { child, pid, outputs } = await spawn(launch, onOutput);
  const release = killOnExit(pid);
  child.unref();
  for (const output of outputs) output.unref();
  const drained = Promise.allSettled(outputs.map((output) => once(output, "close")));

  let running = true;
  let onEnded = (): void => {};
  const ended = new Promise<void>((resolve) => (onEnded = resolve)).then(release);
  function watchLeftovers(): void {
    running &&= livingTree(pid).length > 0;
    if (running) setTimeout(watchLeftovers, 1000).unref();
    else onEnded();
  }
  const exited = new Promise<Exit>((resolve) => child.once("exit", (exitCode, signal) => resolve({ exitCode, signal })))
    .finally(() => within(DRAIN_MS, drained))
    .finally(watchLeftovers);

  async function stop(): Promise<void> {
    // Once the tree is gone, its id may be a stranger's.
    if (!running) return;
    await killTree(pid);
    await within(1000, exited);
    running = false;
    onEnded();
    await ended;
  }
  return {
    exited,
    ended,
    pid,
    stop,
    get running() {
      return running;
    },
  };
}

/** The promise's value, or undefined once the time is up or `signal` aborts. The wait keeps this process alive. */
export async function within<T>(ms: number, promise: Promise<T>, signal?: AbortSignal): Promise<T | undefined> {
  const done = new AbortController();
  const timer = sleep(ms, undefined, { signal: signal ? AbortSignal.any([signal, done.signal]) : done.signal });
  return Promise.race([promise, timer.catch(() => undefined)]).finally(() => done.abort());
}

interface Spawned {
  child: Pick<ChildProcess, "once" | "unref">;
  pid: number;
  outputs: Socket[];
}

async function spawn(
  { argv: [program = "", ...args], cwd, env, input, descriptors = [] }: Launch,
  onOutput: (text: string) => void,
): Promise<Spawned> {
  const { execa } = await import("execa");
  const pipe = namedPipe(onOutput);
  // execa takes any file descriptor, but its types know only the first few.
  const output = (pipe?.writer as 1 | undefined) ?? "pipe";
  try {
    const child = execa(program, args, {
      ...TREE_ROOT,
      cwd,
      env,
      extendEnv: false,
      input,
      stdio: [input === undefined ? "ignore" : "pipe", output, output, ...descriptors],
      buffer: false,
      reject: false,
      cleanup: false,
    });
    if (child.pid === undefined) throw new Error(`Could not start ${program}: ${(await child).originalMessage}`);
    for (const stream of [child.stdout, child.stderr]) if (stream) readOutput(stream, onOutput);
    const outputs = [pipe?.reader, child.stdout, child.stderr].filter((stream) => stream instanceof Socket);
    return { child, pid: child.pid, outputs };
  } catch (error) {
    pipe?.reader.destroy();
    throw error;
  } finally {
    if (pipe) closeSync(pipe.writer);
  }
}
