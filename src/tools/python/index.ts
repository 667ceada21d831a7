import { z } from "zod";
import { absolutePath } from "../../config/paths.js";
import { type BuiltinContext, type BuiltinResult, type BuiltinTool, defineBuiltin } from "../builtin.js";
import { respell } from "../files/locate.js";
import { followingFiles } from "../files/seen.js";
import {
  conclude,
  DEFAULT_TIMEOUT,
  namesNear,
  type ProcessSettings,
  requireFolder,
  timeoutSchema,
  watch,
} from "../process/run.js";
import { cellFor, outsideShape, type Sandbox } from "../sandbox/index.js";
import { PythonEnvironment, program } from "./environment.js";
import { installPlanned } from "./install.js";
import { makePlan, type Plan, scriptFact, type Task } from "./plan.js";
import { reviewPlan } from "./review.js";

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

export function pythonTool(settings: ProcessSettings & { sandbox?: Sandbox }): BuiltinTool {
  const { say, sandbox } = settings;
  const schema: z.ZodType<Arguments> = sandbox ? fields.extend(outsideShape) : fields;
  /** A call in the sandbox keeps the plan that was judged: a new one might install a package unasked. */
  const judgedPlans = new WeakMap<Arguments, Plan>();
  const environment = new PythonEnvironment(settings);
  const tool = defineBuiltin({
    name: "python",
    advanced: ["args", "packages", "timeout", "purpose", "outside"],
    description: `Run Python code, or a script file. Use it for sums and tables. Missing imports are installed. No state carries over.${sandbox?.summary("python") ?? ""}`,
    reportsChanges: true,
    schema: schema.refine(({ code, file }) => !code !== !file, "Give either code or file"),
    neverOfferedWhole: true,
    summary: ({ code, file }) => code || file || "",

    async review(args, context) {
      const task = await taskOf(args, context.workspace);
      const plan = await makePlan(task, environment);
      const need = { tool: "python", cwd: task.cwd, script: task.file, outside: args.outside } as const;
      const placement = await sandbox?.place(args, need, context);
      if (placement?.cell) judgedPlans.set(args, plan);
      const review = reviewPlan(task, plan, args, say, placement);
      const respelled = task.cwd !== absolutePath(args.cwd ?? ".", context.workspace);
      return respelled ? { ...review, facts: [...(review.facts ?? []), `folder ${task.cwd}`] } : review;
    },

    async run(args, context) {
      const task = await taskOf(args, context.workspace);
      const { file, cwd } = task;
      await requireFolder(cwd, context);
      const cell = cellFor(sandbox, args, context);
      const plan = judgedPlans.get(args) ?? (await makePlan(task, environment));
      const { source, problem } = plan;
      if (problem) throw new Error(`Nothing ran. ${problem}${file ? await namesNear(file, context) : ""}`);
      if (file) requireApproved(source, context);

      const { installed, failure } = await installPlanned(plan, task, environment, context);
      if (failure) return failure;

      // The text that was shown is what runs, even if the file changed while pip was at work.
      const input = JSON.stringify({ source, file, args: args.args ?? [] });
      const launch = { argv: [environment.python, program("run")], cwd, env: environment.variables(), input };
      const seconds = args.timeout ?? DEFAULT_TIMEOUT;
      if (cell) return withNotes(await cell.run(launch, seconds, environment, context), installed);
      const watched = await watch(launch, seconds, settings, context);
      return withNotes(await conclude(watched, context.signal), installed);
    },
  });
  return followingFiles(tool);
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
