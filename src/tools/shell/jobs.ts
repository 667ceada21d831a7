import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { cut } from "../../base/text.js";
import { killCommand, killTree } from "../../platform/process-tree.js";
import type { Locks } from "../../store/locks.js";
import { type BuiltinContext, type BuiltinTool, defineBuiltin } from "../builtin.js";
import { oneLine } from "../clip.js";
import { describeExit, report, type WatchedProcess } from "../process/run.js";

const RUNNING_LIMIT = 20;
const REMEMBERED = 50;
const OUTPUT_WAIT_MS = 2000;
const STOP_WAIT_MS = 5000;

interface Job extends WatchedProcess {
  id: string;
  command: string;
  /** Why we ended it, if we did. */
  stopped?: string;
}

/** A job as other processes see it: the id of the call that started it, its command, and the command that stops it. */
interface RunningJob {
  call: string;
  command: string;
  stop: string;
}

/** A job and its process. In a cluster, the `host` may be another computer. */
export interface JobProcess extends RunningJob {
  /** The number that the model knows it by. */
  id: string;
  pid: number;
  host: string;
}

/** A thread's jobs in all processes. Each holds a lock that describes it, and that cannot outlive it. */
export async function jobProcesses(locks: Locks, thread: string): Promise<JobProcess[]> {
  return (await locks.holders(["job", thread])).map((holder) => JSON.parse(holder));
}

export async function runningJobs(locks: Locks, thread: string): Promise<RunningJob[]> {
  return (await jobProcesses(locks, thread)).map(({ call, command, stop }) => ({ call, command, stop }));
}

/** Returns whether the job has ended. It stops nothing unless the thread has such a job on this computer. */
export async function stopJob(locks: Locks, thread: string, pid: number): Promise<boolean> {
  const isRunning = async (): Promise<boolean> =>
    (await jobProcesses(locks, thread)).some((job) => job.pid === pid && job.host === hostname());
  if (!(await isRunning())) return false;
  await killTree(pid);
  // The process that started it takes a moment to notice, and to release its lock.
  for (const deadline = Date.now() + STOP_WAIT_MS; Date.now() < deadline; await sleep(50)) {
    if (!(await isRunning())) return true;
  }
  return false;
}

/** The commands that outlive their calls, by thread. */
export class Jobs {
  readonly #byThread = new Map<string, Job[]>();

  constructor(private readonly locks: Locks) {}

  of(thread: string): Job[] {
    return this.#byThread.get(thread) ?? [];
  }

  requireRoom(thread: string): void {
    if (this.of(thread).filter((job) => job.started.running).length < RUNNING_LIMIT) return;
    throw new Error(`Nothing ran: ${RUNNING_LIMIT} jobs are running. Stop one with the job tool first.`);
  }

  /** Returns the new job's id. */
  async add(
    { thread, callId }: BuiltinContext,
    command: string,
    watched: WatchedProcess,
    timeout?: number,
  ): Promise<string> {
    // Another process may be running jobs of this thread too, and no two may share a number.
    const running = await jobProcesses(this.locks, thread);
    const earlier = this.of(thread);
    const highest = Math.max(0, ...[...earlier, ...running].map(({ id }) => Number(id)));
    const job: Job = { ...watched, command, id: String(highest + 1) };
    void job.started.exited.then((exit) => {
      job.exit = exit;
    });
    if (timeout !== undefined) setTimeout(() => stop(job, "Timed out"), timeout * 1000).unref();
    const kept = earlier.filter(({ started }, index) => started.running || earlier.length - index < REMEMBERED);
    this.#byThread.set(thread, [...kept, job]);
    const { pid, ended } = job.started;
    const shown: JobProcess = {
      id: job.id,
      call: callId,
      command: oneLine(command, 200),
      stop: killCommand(pid),
      pid,
      host: hostname(),
    };
    const release = await this.locks.lock([["job", thread, randomUUID()]], JSON.stringify(shown));
    void ended.then(release);
    return job.id;
  }

  threadsWithRunningJobs(): string[] {
    return [...this.#byThread]
      .filter(([, jobs]) => jobs.some(({ started }) => started.running))
      .map(([thread]) => thread);
  }

  /** Stops the thread's jobs, and forgets them. */
  async remove(thread: string): Promise<void> {
    await Promise.all(this.of(thread).map((job) => stop(job)));
    this.#byThread.delete(thread);
  }

  /** Stops every job. */
  async close(): Promise<void> {
    await Promise.all([...this.#byThread.values()].flat().map((job) => stop(job)));
  }
}

export function jobTool(jobs: Jobs): BuiltinTool {
  return defineBuiltin({
    name: "job",
    description: "List, read or stop background jobs.",
    schema: z.object({ action: z.enum(["list", "output", "stop"]), id: z.coerce.string().optional() }),
    actions: { list: [], output: ["id"], stop: ["id"] },
    effect: "read",
    summary: ({ action, id }) => [action, id].join(" "),
    async run({ action, id }, { thread, signal }) {
      const own = jobs.of(thread);
      if (action === "list") return list(own);
      const job = id === undefined && own.length === 1 ? own[0] : own.find((job) => job.id === id);
      if (!job) throw new Error(`${id === undefined ? "Give the job's id" : `There is no job ${id}`}.\n${list(own)}`);
      await (action === "stop" ? stop(job) : waitForOutput(job, signal));
      return {
        text: report(job.transcript.take() || "(no new output)", `Job ${job.id}: ${status(job)}`),
        details: { job: job.id, running: job.started.running, exitCode: job.exit?.exitCode ?? null },
      };
    },
  });
}

async function stop(job: Job, why = "Stopped"): Promise<void> {
  if (job.started.running) job.stopped ??= why;
  await job.started.stop();
}

/** Waits a little for new output, so that a model that polls does not spend a step on nothing. */
async function waitForOutput({ started, transcript }: Job, signal: AbortSignal): Promise<void> {
  const deadline = Date.now() + OUTPUT_WAIT_MS;
  while (started.running && !transcript.hasNewOutput && !signal.aborted && Date.now() < deadline) await sleep(50);
}

function status({ started, stopped, exit }: Job): string {
  if (started.running) return "Running";
  return stopped ?? (exit ? describeExit(exit) : "Ended");
}

function list(jobs: Job[]): string {
  const lines = jobs.map((job) => `Job ${job.id} (${status(job)}): ${cut(job.command.replace(/\s+/g, " "), 0, 200)}`);
  return lines.join("\n") || "This thread has no jobs. Jobs end when Clawgraph exits; start one again if it is needed.";
}
