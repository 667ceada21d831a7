import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { z } from "zod";
import { messageOf } from "../../base/errors.js";
import type { BuiltinContext, BuiltinResult } from "../builtin.js";
import { noPython, type PythonEnvironment, program } from "./environment.js";

const installSchema = z.object({
  /** As pip gets it. */
  requirement: z.string(),
  /** The import that it was worked out from. Null if `packages` or the script's metadata asked for it. */
  module: z.string().nullable(),
  /** Well known, or named in `packages`. Anything else is installed only if a person saw it. */
  trusted: z.boolean(),
});

const planSchema = z.object({
  /** The text that is shown and then run. */
  source: z.string().default(""),
  installs: z.array(installSchema).default([]),
  /** Why it cannot run as things stand, for the model. */
  problem: z.string().optional(),
});

export type Install = z.infer<typeof installSchema>;
export type Plan = z.infer<typeof planSchema>;

/** What to run, with absolute paths. */
export interface Task {
  code?: string;
  file?: string;
  cwd: string;
  packages: string[];
}

/** Reads the code, without running any of it, to see what it needs that is not installed. */
export async function makePlan(task: Task, environment: PythonEnvironment): Promise<Plan> {
  const base = await environment.base();
  if (!base) return { source: task.code ?? "", installs: [], problem: noPython() };
  const { execa } = await import("execa");
  // -I and -S keep the workspace, PYTHONPATH and installed packages' start-up hooks out of this process.
  const { stdout } = await execa(base, ["-I", "-S", "-B", program("plan")], {
    input: JSON.stringify({ ...task, environment: environment.ready ? environment.folder : null }),
    env: environment.variables(),
    extendEnv: false,
    timeout: 60_000,
  });
  return planSchema.parse(JSON.parse(stdout));
}

/** The plan for a Python that can have no packages. It needs no Python on the computer. */
export async function planWithoutPackages({ code = "", file }: Task): Promise<Plan> {
  try {
    return {
      source: file ? new TextDecoder("utf-8", { fatal: true }).decode(await readFile(file)) : code,
      installs: [],
    };
  } catch (error) {
    return { source: "", installs: [], problem: `Cannot read ${file}: ${messageOf(error)}.` };
  }
}

export function scriptFact(source: string): string {
  return `script sha256:${createHash("sha256").update(source).digest("hex")}`;
}

export function installFact({ requirement }: Install): string {
  return `install ${requirement}`;
}

interface Outcome {
  installed: string[];
  /** The call's result, if the code cannot run. */
  failure?: BuiltinResult;
}

/** Installs all that the code needs before any of it runs, so that it never has to run twice. */
export async function installPlanned(
  plan: Plan,
  task: Task,
  environment: PythonEnvironment,
  context: BuiltinContext,
): Promise<Outcome> {
  async function install(installs: Install[]): Promise<Outcome> {
    const unseen = installs.filter((one) => !one.trusted && !context.approvedFacts.includes(installFact(one)));
    if (unseen.length > 0) return { installed: [], failure: { text: refusal(unseen), failed: true } };
    const installed = installs.map(({ requirement }) => requirement);
    const failure = await environment.prepare(installed, task.cwd, context);
    const lead = `Nothing ran: could not ${installed.length > 0 ? `install ${installed.join(", ")}` : "set up Python"}.`;
    return { installed, failure: failure && { ...failure, text: `${lead}\n${failure.text}` } };
  }

  const named = plan.installs.filter(({ module }) => module === null);
  if (named.length === 0 || named.length === plan.installs.length) return install(plan.installs);

  // What was asked for by name may provide the imports too, as opencv-python-headless does cv2.
  const first = await install(named);
  if (first.failure) return first;
  const planned = new Set(plan.installs.map(({ module }) => module));
  const { installs } = await makePlan(task, environment);
  const second = await install(installs.filter(({ module }) => module !== null && planned.has(module)));
  return { ...second, installed: [...first.installed, ...second.installed] };
}

function refusal(unseen: Install[]): string {
  const missing = unseen.map(({ module, requirement }) =>
    module ? `No module named '${module}'.` : `The script needs ${requirement}.`,
  );
  return (
    `Nothing ran. ${missing.join(" ")} A package that is not well known is not installed unasked. ` +
    "If you are sure of its name on PyPI, give that in packages."
  );
}
