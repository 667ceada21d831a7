import { z } from "zod";
import { messageOf } from "../../base/errors.js";
import { isInside } from "../../base/files.js";
import type { SandboxSettings } from "../../config/settings.js";
import { findBubblewrap } from "../../platform/sandbox.js";
import { realPath } from "../boundary.js";
import type { BuiltinContext } from "../builtin.js";
import { type Container, createContainer, type SandboxOptions } from "./container.js";

/** Among the facts of a request that said that the call runs inside. */
const INSIDE_FACT = "runs in the sandbox";

export const outsideShape = { outside: z.string().optional().describe("why it must run outside the sandbox; asks") };

/** What decides where a call runs. */
interface CallToPlace {
  tool: "shell" | "python";
  cwd: string;
  /** The model's reason for running outside. */
  outside?: string;
  background?: boolean;
  script?: string;
}

export interface Placement {
  /** Absent if the call runs outside. */
  container?: Container;
  /** The line of the request that says where it runs. */
  note: string;
  facts: string[];
}

export interface Sandbox {
  /** For a tool's description. */
  summary(tool: CallToPlace["tool"]): string;
  /** Decides where the call with these arguments runs. */
  place(args: object, call: CallToPlace, context: BuiltinContext): Promise<Placement>;
  /** What `place` decided. Deciding again could give another answer than the one that was judged. */
  placed(args: object): Placement;
}

export function createSandbox({ settings, ...options }: SandboxOptions & { settings: SandboxSettings }): Sandbox {
  const { say, boundary } = options;
  const placements = new WeakMap<object, Placement>();
  const isPure = (tool: CallToPlace["tool"]): boolean => tool === "python" && settings.python === "pure";
  let bubblewrap: Promise<string> | undefined;

  async function whyOutside(call: CallToPlace, context: BuiltinContext): Promise<string | undefined> {
    const reason = call.outside?.replace(/\s+/g, " ").trim();
    if (reason) return say(`Stated reason: ${reason}`, `模型说明的理由：${reason}`);
    if (call.background) return say("A background job cannot be undone.", "后台任务的改动无法撤销。");
    const cwd = await realPath(call.cwd);
    const inFolders = context.folders.some((folder) => isInside(folder, cwd)) && boundary.mayRead(cwd, context);
    if (!inFolders) return say("Its folder is outside the workspace.", "运行目录不在工作文件夹内。");
    if (context.folders.includes("/")) return say("The workspace is the whole system.", "工作文件夹是整个文件系统。");
    // We read the script for the call, so this would show it a file that it cannot open itself.
    if (call.script && !boundary.mayRead(await realPath(call.script), context)) {
      return say("The script is outside the workspace.", "脚本不在工作文件夹内。");
    }
    return undefined;
  }

  async function decide(call: CallToPlace, context: BuiltinContext): Promise<Placement> {
    let bwrap: string;
    try {
      bubblewrap ??= findBubblewrap(say);
      bwrap = await bubblewrap;
    } catch (error) {
      const lead = say("There is no sandbox, so it runs with your rights. ", "沙箱不可用，将以你的权限直接运行。");
      return { note: lead + messageOf(error), facts: [] };
    }
    const why = await whyOutside(call, context);
    if (why) {
      const lead = say("Runs OUTSIDE the sandbox, with your rights. ", "将在沙箱之外以你的权限运行。");
      return { note: lead + why, facts: [] };
    }
    const pure = isPure(call.tool);
    const note = pure
      ? say(
          "Runs in the sandbox, without the workspace or a network.",
          "在沙箱中运行：不能访问工作文件夹，也不能联网。",
        )
      : say("Runs in the sandbox: only the workspace, and no network.", "在沙箱中运行：只能改动工作文件夹，不能联网。");
    return { container: createContainer(bwrap, options, pure), note, facts: [INSIDE_FACT] };
  }

  return {
    summary: (tool) =>
      isPure(tool)
        ? " Sandboxed: no files, network or subprocesses."
        : " Sandboxed: workspace only, no network, /tmp is discarded.",
    async place(args, call, context) {
      const placement = await decide(call, context);
      placements.set(args, placement);
      return placement;
    },
    placed(args) {
      const placement = placements.get(args);
      if (!placement) throw new Error("Nothing ran: the call was not reviewed.");
      return placement;
    },
  };
}

/** The container that a reviewed call runs in, if any. A request may be answered by a process that has no sandbox. */
export function containerFor(
  sandbox: Sandbox | undefined,
  args: object,
  context: BuiltinContext,
): Container | undefined {
  const container = sandbox?.placed(args).container;
  if (container || !context.approvedFacts.includes(INSIDE_FACT)) return container;
  throw new Error("Nothing ran: it was approved to run in the sandbox, and now would not. Call again.");
}
