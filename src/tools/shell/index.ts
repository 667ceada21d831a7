import { z } from "zod";
import { absolutePath } from "../../base/files.js";
import { childEnvironment } from "../../platform/environment.js";
import { activeEnvironment } from "../../platform/python.js";
import { findShell } from "../../platform/shell.js";
import { type BuiltinTool, defineBuiltin } from "../builtin.js";
import { respell } from "../files/locate.js";
import { trackingKnownFiles } from "../files/seen.js";
import {
  DEFAULT_TIMEOUT,
  describeExecution,
  type ProcessSettings,
  processResult,
  report,
  requireFolder,
  timeoutSchema,
  watch,
} from "../process/run.js";
import { PythonEnvironment } from "../python/environment.js";
import { outsideShape, type Sandbox } from "../sandbox/index.js";
import { type Jobs, jobTool } from "./jobs.js";

/** Long enough to see a server announce its port, or fail. */
const STARTUP_SECONDS = 1.5;
const USES_PYTHON = /\b(python|pip)[\d.]*\b|\.py\b/i;

const schema = z.object({
  command: z
    .string()
    .refine((command) => command.trim(), "The command is empty")
    .refine((command) => !command.includes("\0"), "A command cannot hold a NUL character"),
  cwd: z.string().optional(),
  timeout: timeoutSchema,
  background: z.boolean().optional(),
  purpose: z.string().optional().describe("shown to the user"),
});

const schemaWithSandbox = schema.extend(outsideShape);

const DESCRIPTION = "Run a shell command. No input, no state kept. Use background for servers.";

type Settings = ProcessSettings & { sandbox: Sandbox; jobs: Jobs };

/** The `shell` and `job` tools. */
export function shellTools(settings: Settings): {
  tools: BuiltinTool[];
  heldThreads(): string[];
  releaseThread(thread: string): Promise<void>;
} {
  const { jobs } = settings;
  return {
    tools: [trackingKnownFiles(shellTool(settings)), jobTool(jobs)],
    heldThreads: () => jobs.threadsWithRunningJobs(),
    releaseThread: (thread) => jobs.remove(thread),
  };
}

function shellTool(settings: Settings): BuiltinTool {
  const { say, sandbox, jobs } = settings;
  const shell = findShell();
  const python = new PythonEnvironment(settings);
  return defineBuiltin<z.ZodType<z.infer<typeof schema> & { outside?: string }>>({
    name: "shell",
    advanced: ["timeout", "background", "purpose", "outside"],
    description: DESCRIPTION,
    reportsChanges: true,
    schema,
    async variantFor(thread) {
      const summary = await sandbox.summary("shell", thread);
      return summary === undefined ? undefined : { description: DESCRIPTION + summary, schema: schemaWithSandbox };
    },
    neverOfferedWhole: true,
    summary: ({ command }) => command,
    touches: ({ command, cwd }) => ({ command, cwd }),

    async review(args, context) {
      const { command, cwd: folder = ".", timeout, background, purpose, outside } = args;
      const written = absolutePath(folder, context.workspace);
      const cwd = await respell(written);
      const call = { tool: "shell", cwd, outside, background } as const;
      const { container, reach, note, facts, sandboxUses } = await sandbox.place(args, call, context);
      const name = container?.native === false ? "bash" : shell.name;
      const title = background
        ? say(`Run in ${name}, in the background:`, `在 ${name} 中后台运行：`)
        : say(`Run in ${name}:`, `在 ${name} 中运行：`);
      const task = { program: { command }, cwd, seconds: timeout ?? DEFAULT_TIMEOUT };
      return {
        ask: true,
        description: describeExecution({ title, source: command, cwd, purpose, reach, timeout, notes: [note] }, say),
        paths: [cwd],
        facts: [...facts, ...(cwd === written ? [] : [`folder ${cwd}`])],
        sandboxed: container !== undefined,
        sandboxUses: sandboxUses.length > 0 ? [...sandboxUses, "read-only"] : [],
        look: (context) => sandbox.look(task, context),
      };
    },

    async run(args, context) {
      const { command, cwd: folder = ".", timeout, background } = args;
      const container = sandbox.containerFor(args, context);
      const cwd = await respell(absolutePath(folder, context.workspace));
      await requireFolder(cwd, context);
      if (background) jobs.requireRoom(context.thread);
      // The user's active Python environment stays in place of ours.
      const usersOwn = !container && activeEnvironment();
      // If this fails the command still runs, with whatever Python the system has.
      if (!usersOwn && container?.native !== false && USES_PYTHON.test(command)) await python.prepare([], cwd, context);

      const limit = timeout ?? DEFAULT_TIMEOUT;
      if (container) return container.run({ program: { command }, cwd, seconds: limit }, context);
      const seconds = background ? Math.min(STARTUP_SECONDS, limit) : limit;
      const env = usersOwn ? childEnvironment(settings.secrets) : python.variables();
      const watched = await watch({ ...shell.launch(command), cwd, env }, seconds, settings, context);

      if (!watched.exit && seconds < limit && !context.signal.aborted) {
        const job = await jobs.add(context, command, watched, timeout && timeout - seconds);
        const status = `Running as job ${job}${timeout ? `, for at most ${timeout} s` : ""}`;
        return { text: report(watched.transcript.take(), status), details: { exitCode: null, job } };
      }
      const result = await processResult(watched, context.signal);
      if (!watched.started.running) return result;
      const job = await jobs.add(context, command, watched);
      const text = `${result.text}\n[What it left running is now job ${job}]`;
      return { ...result, text, details: { ...watched.exit, job } };
    },
  });
}
