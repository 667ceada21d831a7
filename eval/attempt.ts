import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf } from "../src/base/errors.js";
import type { RunResult } from "../src/index.js";
import type { Model } from "../src/model/types.js";
import { serveSite } from "./site.js";
import type { Outcome, Task } from "./task.js";

export interface Conditions {
  model: Model;
  /** An empty folder for the agent's home and workspace. */
  root: string;
  maxSteps: number;
  seconds: number;
  signal?: AbortSignal;
}

/** What an agent is given for one task. */
export interface Assignment
  extends Pick<Conditions, "model" | "maxSteps">,
    Pick<Task, "prompt" | "rejection" | "searchable"> {
  home: string;
  workspace: string;
  /** The origin of the task's pages. */
  site: string;
  signal: AbortSignal;
}

export interface Work extends Pick<RunResult, "status" | "answer" | "usage"> {
  steps: number;
  transcript: string;
}

/** An agent under evaluation. */
export type Contender = (assignment: Assignment) => Promise<Work>;

export interface Attempt extends Pick<Work, "steps" | "usage" | "transcript"> {
  task: string;
  /** Why it did not pass. */
  failure?: string;
  seconds: number;
}

/** Gives one task to an agent, and grades what comes of it. */
export async function attempt(contender: Contender, task: Task, conditions: Conditions): Promise<Attempt> {
  const { model, root, maxSteps, seconds, signal } = conditions;
  // Its path is in the prompt, so keeping to one lets the model's prompt cache serve every task.
  const workspace = join(root, "workspace");
  await layOut(workspace, task.files);
  const site = await serveSite(task.pages);
  const started = Date.now();
  try {
    const timeout = AbortSignal.timeout(seconds * 1000);
    const work = await contender({
      model,
      maxSteps,
      prompt: task.prompt.replace("SITE", site.url),
      rejection: task.rejection,
      searchable: task.searchable,
      home: join(root, "home"),
      workspace,
      site: new URL(site.url).origin,
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    });
    const { steps, usage, transcript, answer } = work;
    const failure = timeout.aborted
      ? "out of time"
      : await failureOf(task, work, { answer, workspace, posts: site.posts });
    return { task: task.id, failure, steps, usage, seconds: Math.round((Date.now() - started) / 1000), transcript };
  } finally {
    site.close();
  }
}

async function layOut(workspace: string, files: Task["files"] = {}): Promise<void> {
  await rm(workspace, { recursive: true, force: true, maxRetries: 3 });
  await mkdir(workspace);
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(workspace, name)), { recursive: true });
    await writeFile(join(workspace, name), content);
  }
}

async function failureOf(task: Task, { status, answer }: Work, outcome: Outcome): Promise<string | undefined> {
  if (status !== "done") return `${status}: ${answer}`;
  try {
    await task.grade(outcome);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
