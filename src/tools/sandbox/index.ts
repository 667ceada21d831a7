import { dirname } from "node:path";
import { z } from "zod";
import { messageOf } from "../../base/errors.js";
import { isInside } from "../../base/files.js";
import type { SandboxUse } from "../../config/rules.js";
import type { Settings } from "../../config/settings.js";
import type { ThreadRow } from "../../store/threads.js";
import { realPath } from "../boundary.js";
import type { BuiltinContext, BuiltinResult, BuiltinReview } from "../builtin.js";
import type { Engine } from "./engine.js";
import { chooseEngine } from "./engines.js";
import { lookInSandbox, type RunOptions, runInSandbox, type Task } from "./run.js";

/** Among the facts of a request that said that the call runs inside. */
const INSIDE_FACT = "runs in the sandbox";

export const outsideShape = { outside: z.string().optional().describe("why it must run outside the sandbox; asks") };

type ToolName = "shell" | "python";
type Thread = Pick<ThreadRow, "id" | "owner">;

/** What decides where a call runs. */
interface CallToPlace {
  tool: ToolName;
  cwd: string;
  /** The model's reason for running outside. */
  outside?: string;
  background?: boolean;
  script?: string;
  /** It names packages to install. */
  hasPackages?: boolean;
}

/** The sandbox, as one call gets it. */
export interface Container {
  /** Whether it runs the computer's own programs, and so has our Python environment. */
  native: boolean;
  /** It has no workspace and no child processes. */
  pure: boolean;
  run(task: Task, context: BuiltinContext): Promise<BuiltinResult>;
}

export interface Placement extends Required<Pick<BuiltinReview, "facts" | "sandboxUses">> {
  /** Absent if the call runs outside. */
  container?: Container;
  /** For the request: what the call can touch, in a sentence. */
  reach: string;
  /** For the request: why it runs outside, although the sandbox is on. */
  note?: string;
}

export interface Sandbox {
  /** What a tool's description says of the sandbox in this thread. Undefined where no call of the tool runs in it. */
  summary(tool: ToolName, thread: Thread): Promise<string | undefined>;
  /** Decides where the call with these arguments runs. */
  place(args: object, call: CallToPlace, context: BuiltinContext): Promise<Placement>;
  /** The container that `place` chose, if any. Deciding again could give another answer than the one that was judged. */
  containerFor(args: object, context: BuiltinContext): Container | undefined;
  /** Whether a call inside could read this file. */
  canRead(file: string, context: BuiltinContext): Promise<boolean>;
  /** Runs a task read-only. It has no result if it needed more, or if there is no sandbox. */
  look(task: Task, context: BuiltinContext): Promise<BuiltinResult | undefined>;
  /** Ends any process that is kept between calls. */
  close(): Promise<void>;
}

export interface SandboxOptions extends Settings, Omit<RunOptions, "limits"> {
  secrets: string[];
  /** The uses of the sandbox that are switched on in a thread. */
  usesIn(thread: Thread): Promise<SandboxUse[]>;
}

export function createSandbox(options: SandboxOptions): Sandbox {
  const { say, config, usesIn } = options;
  const running = { ...options, limits: config.sandbox };
  const placements = new WeakMap<object, Placement>();
  const isPure = (tool: ToolName): boolean => tool === "python" && config.sandbox.python === "pure";
  let chosen: Promise<Engine> | undefined;
  const openEngine = (): Promise<Engine> => (chosen ??= chooseEngine(options).then(({ engine }) => engine));

  async function decide(call: CallToPlace, context: BuiltinContext): Promise<Placement> {
    const [uses, why] = [await usesIn({ ...context, id: context.thread }), await whyOutside(options, call, context)];
    const sandboxUses: SandboxUse[] = why ? [] : ["all", ...(call.tool === "python" ? ["python" as const] : [])];
    const anything = say("It can touch any of your files, and the network.", "它可以访问你的所有文件和网络。");
    const outside = { reach: anything, facts: [], sandboxUses };
    if (!confines(uses, call.tool)) return outside;
    let engine: Engine;
    try {
      engine = await openEngine();
    } catch (error) {
      const lead = say("There is no sandbox, so it runs with your rights. ", "沙箱不可用，将以你的权限直接运行。");
      return { ...outside, sandboxUses: [], note: lead + messageOf(error) };
    }
    const native = engine.name === "native";
    if (why || (call.hasPackages && !native)) {
      const lead = say("Runs OUTSIDE the sandbox, with your rights. ", "将在沙箱之外以你的权限运行。");
      const note = lead + (why ?? say("The portable sandbox has no packages.", "portable 沙箱不能使用软件包。"));
      return { ...outside, sandboxUses: [], note };
    }
    const pure = isPure(call.tool);
    const reach = pure
      ? say(
          "It runs in the sandbox, without your files or a network.",
          "它在沙箱中运行：不能访问你的文件，也不能联网。",
        )
      : say(
          "It runs in the sandbox: it can touch only the workspace, and has no network.",
          "它在沙箱中运行：只能访问工作文件夹，不能联网。",
        );
    const run: Container["run"] = (task, context) => {
      const unasked = !context.approvedFacts.includes(INSIDE_FACT);
      return runInSandbox(running, { engine, access: pure ? "none" : "write", unasked }, task, context);
    };
    return { container: { native, pure, run }, reach, facts: [INSIDE_FACT], sandboxUses };
  }

  return {
    async summary(tool, thread) {
      // Rules that cannot be read are reported by the review of a call.
      const uses = await usesIn(thread).catch((): SandboxUse[] => []);
      if (!confines(uses, tool)) return uses.includes("read-only") ? "" : undefined;
      const differences = (await openEngine().catch(() => undefined))?.differences?.[tool];
      const reach = isPure(tool)
        ? "no files, network or subprocesses"
        : "workspace only, no network, /tmp is discarded";
      return ` Sandboxed: ${reach}.${differences ? ` ${differences}` : ""}`;
    },

    async place(args, call, context) {
      const placement = await decide(call, context);
      placements.set(args, placement);
      return placement;
    },

    containerFor(args, { approvedFacts }) {
      const placement = placements.get(args);
      if (!placement) throw new Error("Nothing ran: the call was not reviewed.");
      // A request may be answered by a process in which the sandbox is off.
      if (placement.container || !approvedFacts.includes(INSIDE_FACT)) return placement.container;
      throw new Error("Nothing ran: it was approved to run in the sandbox, and now would not. Call again.");
    },

    canRead: async (file, context) => !(await whyUnreadable(options, file, context)),

    async look(task, context) {
      const engine = await openEngine().catch(() => undefined);
      return engine && lookInSandbox(running, engine, task, context);
    },

    close: async () => (await chosen?.catch(() => undefined))?.close?.(),
  };
}

function confines(uses: SandboxUse[], tool: ToolName): boolean {
  return uses.includes("all") || (tool === "python" && uses.includes("python"));
}

async function whyOutside(
  options: SandboxOptions,
  call: CallToPlace,
  context: BuiltinContext,
): Promise<string | undefined> {
  const { say, boundary } = options;
  const reason = call.outside?.replace(/\s+/g, " ").trim();
  if (reason) return say(`Stated reason: ${reason}`, `模型说明的理由：${reason}`);
  if (call.background) return say("A background job cannot be undone.", "后台任务的改动无法撤销。");
  const cwd = await realPath(call.cwd);
  const inFolders = context.folders.some((folder) => isInside(folder, cwd)) && boundary.mayRead(cwd, context);
  if (!inFolders) return say("Its folder is outside the workspace.", "运行目录不在工作文件夹内。");
  if (context.folders.some((folder) => dirname(folder) === folder)) {
    return say("The workspace is a whole disk.", "工作文件夹是整个磁盘。");
  }
  // We read the script for the call, so this would show it a file that it cannot open itself.
  return call.script && whyUnreadable(options, call.script, context);
}

async function whyUnreadable(
  { say, boundary, refusedIn }: SandboxOptions,
  script: string,
  context: BuiltinContext,
): Promise<string | undefined> {
  const real = await realPath(script);
  if (!boundary.mayRead(real, context)) return say("The script is outside the workspace.", "脚本不在工作文件夹内。");
  if ((await refusedIn([real], context)).reads.length > 0) {
    return say("One of your rules keeps the script from being read.", "你的规则不允许直接读取这个脚本。");
  }
  return undefined;
}
