import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { absolutePath, isInside, packageRoot } from "../../base/files.js";
import type { Say } from "../../base/text.js";
import { realPath } from "../boundary.js";
import {
  type BuiltinContext,
  type BuiltinResult,
  type BuiltinReview,
  type BuiltinTool,
  defineBuiltin,
} from "../builtin.js";
import { respell } from "../files/locate.js";
import { trackingKnownFiles } from "../files/seen.js";
import {
  DEFAULT_TIMEOUT,
  describeExecution,
  namesNear,
  type ProcessSettings,
  processResult,
  requireFolder,
  timeoutSchema,
  watch,
} from "../process/run.js";
import type { PythonProgram } from "../sandbox/engine.js";
import { outsideShape, type Placement, type Sandbox } from "../sandbox/index.js";
import type { Task as SandboxTask } from "../sandbox/run.js";
import { PythonEnvironment, program } from "./environment.js";
import {
  type Install,
  installFact,
  installPlanned,
  makePlan,
  type Plan,
  planWithoutPackages,
  scriptFact,
  type Task,
} from "./plan.js";

const requirementSchema = z
  .string()
  .trim()
  .refine((text) => /^[^-\p{Cc}]\P{Cc}*$/u.test(text), "Give a package such as pandas or pandas>=2, not a pip option");

const fields = z.object({
  code: z.string().optional(),
  file: z.string().optional(),
  args: z.array(z.coerce.string()).optional(),
  cwd: z.string().optional(),
  packages: z.array(requirementSchema).optional(),
  timeout: timeoutSchema,
  purpose: z.string().optional(),
});

type Arguments = z.infer<typeof fields> & { outside?: string };

const hasOneSource = [({ code, file }: Arguments) => !code !== !file, "Give either code or file"] as const;
const schemaWithSandbox = fields.extend(outsideShape).refine(...hasOneSource);

const DESCRIPTION =
  "Run Python code, or a script file. Use it for sums and tables. Missing imports are installed. No state kept.";

export function pythonTool(settings: ProcessSettings & { sandbox: Sandbox }): BuiltinTool {
  const { say, sandbox } = settings;
  /** A call in the sandbox keeps the plan that was judged: a new one might install a package unasked. */
  const judgedPlans = new WeakMap<Arguments, Plan>();
  const environment = new PythonEnvironment(settings);
  const tool = defineBuiltin<z.ZodType<Arguments>>({
    name: "python",
    advanced: ["args", "packages", "timeout", "purpose", "outside"],
    oneOf: ["code", "file"],
    description: DESCRIPTION,
    reportsChanges: true,
    schema: fields.refine(...hasOneSource),
    async variantFor(thread) {
      const summary = await sandbox.summary("python", thread);
      return summary === undefined ? undefined : { description: DESCRIPTION + summary, schema: schemaWithSandbox };
    },
    neverOfferedWhole: true,
    summary: ({ code, file }) => code || file || "",

    async review(args, context) {
      const task = await taskOf(args, context.workspace);
      const { file, cwd, packages } = task;
      const call = {
        tool: "python",
        cwd,
        script: file,
        outside: args.outside,
        hasPackages: packages.length > 0,
      } as const;
      const placement = await sandbox.place(args, call, context);
      const { container, sandboxUses } = placement;
      const plan = container?.native === false ? await planWithoutPackages(task) : await makePlan(task, environment);
      if (container) judgedPlans.set(args, plan);
      // A named user reads their request before the operator has answered, so it must not quote another's file.
      const hidesSource = !!context.owner && !!file && !(await sandbox.canRead(file, context));
      const review = reviewPlan(task, plan, { ...args, hidesSource }, say, placement);
      if (cwd !== absolutePath(args.cwd ?? ".", context.workspace)) review.facts?.push(`folder ${cwd}`);
      // pip runs with the user's rights, so a call that installs always asks.
      if (plan.installs.length > 0 || sandboxUses.length === 0) return review;
      if (plan.problem || !(await isBundled(file))) return { ...review, sandboxUses };
      const look: BuiltinReview["look"] = async (context) =>
        (await environment.prepare([], cwd, context))
          ? undefined
          : sandbox.look(sandboxTaskOf(task, plan, args), context);
      return { ...review, sandboxUses: [...sandboxUses, "read-only"], look };
    },

    async run(args, context) {
      const task = await taskOf(args, context.workspace);
      const { file, cwd } = task;
      await requireFolder(cwd, context);
      const container = sandbox.containerFor(args, context);
      const plan = judgedPlans.get(args) ?? (await makePlan(task, environment));
      const { source, problem } = plan;
      if (problem) throw new Error(`Nothing ran. ${problem}${file ? await namesNear(file, context) : ""}`);
      if (file) requireApproved(source, context);

      // The text that was shown is what runs, even if the file changes while pip is at work.
      const sandboxed = sandboxTaskOf(task, plan, args);
      if (container?.native === false) return withNotes(await container.run(sandboxed, context), []);
      const { installed, failure } = await installPlanned(plan, task, environment, context);
      if (failure) return failure;
      if (container) return withNotes(await container.run(sandboxed, context), installed);

      const input = JSON.stringify(sandboxed.program.python);
      const launch = { argv: [environment.python, program("run")], cwd, env: environment.variables(), input };
      const watched = await watch(launch, sandboxed.seconds, settings, context);
      return withNotes(await processResult(watched, context.signal), installed);
    },
  });
  return trackingKnownFiles(tool);
}

function sandboxTaskOf(
  { file, cwd }: Task,
  { source }: Plan,
  { args = [], timeout = DEFAULT_TIMEOUT }: Arguments,
): SandboxTask & { program: { python: PythonProgram } } {
  return { program: { python: { source, file, args } }, cwd, seconds: timeout };
}

/** A script of a skill that comes with Clawgraph, where it was installed, and not a copy that may have been changed. */
async function isBundled(file: string | undefined): Promise<boolean> {
  return !!file && isInside(await realPath(join(packageRoot, "skills")), await realPath(file));
}

async function taskOf({ code, file, cwd: folder = ".", packages = [] }: Arguments, workspace: string): Promise<Task> {
  const cwd = await respell(absolutePath(folder, workspace));
  return file ? { file: await respell(absolutePath(file, cwd)), cwd, packages } : { code, cwd, packages };
}

function requireApproved(script: string, { approvedFacts }: BuiltinContext): void {
  if (approvedFacts.length === 0 || approvedFacts.includes(scriptFact(script))) return;
  throw new Error("Nothing ran: the script changed after it was approved. Call again.");
}

function withNotes(result: BuiltinResult, installed: string[]): BuiltinResult {
  const lines = [result.text];
  if (installed.length > 0) lines.push(`[Installed first: ${installed.join(", ")}]`);
  if (result.failed && /^(ModuleNotFound|Import)Error: /m.test(result.text)) {
    lines.push("[The code ran up to this error. To install what is missing, name its distribution in packages]");
  }
  return { ...result, text: lines.join("\n") };
}

interface Stated {
  args?: string[];
  timeout?: number;
  purpose?: string;
  hidesSource: boolean;
}

function reviewPlan(
  { file, cwd }: Task,
  plan: Plan,
  { args, timeout, purpose, hidesSource }: Stated,
  say: Say,
  { container, reach, note, facts }: Placement,
): BuiltinReview {
  const { source, installs, problem } = plan;
  const listed = args?.map((arg) => JSON.stringify(arg)).join(" ");
  const known = names(installs.filter(({ trusted }) => trusted));
  const unknown = names(installs.filter(({ trusted }) => !trusted));
  const notes = [
    hidesSource &&
      say(
        "The script is not shown, as the user can read this request. Read it before you approve.",
        "由于该用户也能看到这个请求，这里不显示脚本内容。批准前请先查看脚本。",
      ),
    listed && say(`Arguments: ${listed}`, `参数：${listed}`),
    known && say(`Installs with pip: ${known}`, `将用 pip 安装：${known}`),
    unknown &&
      say(
        `Installs with pip (not well known, check the name): ${unknown}`,
        `将用 pip 安装（不是常见的包，请核对名称）：${unknown}`,
      ),
    file !== undefined && !existsSync(file)
      ? say(
          "The script does not exist yet. You will be asked again once it does.",
          "脚本尚不存在，生成后会再次请你确认。",
        )
      : problem && say(`It cannot run as things stand: ${problem}`, `目前无法运行：${problem}`),
    note,
    container && installs.length > 0 && say("pip runs first, outside the sandbox.", "pip 会先在沙箱之外运行。"),
  ];
  const title = file
    ? say(`Run the Python script ${file}:`, `运行 Python 脚本 ${file}：`)
    : say("Run in Python:", "运行 Python 代码：");
  return {
    ask: true,
    description: describeExecution(
      { title, source: hidesSource ? "" : source, cwd, purpose, reach, timeout, notes },
      say,
    ),
    paths: [cwd],
    facts: [...(file ? [scriptFact(source)] : []), ...installs.map(installFact), ...facts],
    // pip runs with the user's rights, so a call that installs is not wholly inside.
    ...(container &&
      installs.length === 0 && { sandboxed: true, ...(container.pure && { paths: [], onlyPaths: true }) }),
  };
}

function names(installs: Install[]): string {
  return installs.map(({ requirement }) => requirement).join(", ");
}
