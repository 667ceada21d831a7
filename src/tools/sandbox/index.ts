import { z } from "zod";
import { messageOf } from "../../config/errors.js";
import { isInside } from "../../config/paths.js";
import type { SandboxSettings } from "../../config/settings.js";
import { findBubblewrap } from "../../platform/sandbox.js";
import { realPath } from "../boundary.js";
import type { BuiltinContext } from "../builtin.js";
import { type Cell, createCell, type Site } from "./run.js";

/** Among the facts of a request that said that the call runs inside. */
const INSIDE_FACT = "runs in the sandbox";

export const outsideShape = { outside: z.string().optional().describe("why it must run outside the sandbox; asks") };

/** What decides where a call runs. */
interface Need {
  tool: "shell" | "python";
  cwd: string;
  /** The model's reason for running outside. */
  outside?: string;
  background?: boolean;
  script?: string;
}

export interface Placement {
  /** Absent if the call runs outside. */
  cell?: Cell;
  /** The line of the request that says where it runs. */
  note: string;
  facts: string[];
}

export interface Sandbox {
  /** For a tool's description. */
  summary(tool: Need["tool"]): string;
  /** Decides where the call with these arguments runs. */
  place(args: object, need: Need, context: BuiltinContext): Promise<Placement>;
  /** What `place` decided. Deciding again could give another answer than the one that was judged. */
  placed(args: object): Placement;
}

export function createSandbox({ settings, ...site }: Site & { settings: SandboxSettings }): Sandbox {
  const { say, boundary } = site;
  const placements = new WeakMap<object, Placement>();
  const isPure = (tool: Need["tool"]): boolean => tool === "python" && settings.python === "pure";
  let bubblewrap: Promise<string> | undefined;

  async function whyOutside(need: Need, context: BuiltinContext): Promise<string | undefined> {
    const reason = need.outside?.replace(/\s+/g, " ").trim();
    if (reason) return say(`Stated reason: ${reason}`, `模型说明的理由：${reason}`);
    if (need.background) return say("A background job cannot be undone.", "后台任务的改动无法撤销。");
    const cwd = await realPath(need.cwd);
    const inFolders = context.folders.some((folder) => isInside(folder, cwd)) && boundary.mayRead(cwd, context);
    if (!inFolders) return say("Its folder is outside the workspace.", "运行目录不在工作区内。");
    if (context.folders.includes("/")) return say("The workspace is the whole system.", "工作区是整个文件系统。");
    // We read the script for the call, so this would show it a file that it cannot open itself.
    if (need.script && !boundary.mayRead(await realPath(need.script), context)) {
      return say("The script is outside the workspace.", "脚本不在工作区内。");
    }
    return undefined;
  }

  async function decide(need: Need, context: BuiltinContext): Promise<Placement> {
    let bwrap: string;
    try {
      bubblewrap ??= findBubblewrap(say);
      bwrap = await bubblewrap;
    } catch (error) {
      const lead = say("There is no sandbox, so it runs with your rights. ", "沙箱不可用，将以你的权限直接运行。");
      return { note: lead + messageOf(error), facts: [] };
    }
    const why = await whyOutside(need, context);
    if (why) {
      const lead = say("Runs OUTSIDE the sandbox, with your rights. ", "将在沙箱之外以你的权限运行。");
      return { note: lead + why, facts: [] };
    }
    const pure = isPure(need.tool);
    const note = pure
      ? say("Runs in the sandbox, without the workspace or a network.", "在沙箱中运行：不能访问工作区，也不能联网。")
      : say("Runs in the sandbox: only the workspace, and no network.", "在沙箱中运行：只能改动工作区，不能联网。");
    return { cell: createCell(bwrap, site, pure), note, facts: [INSIDE_FACT] };
  }

  return {
    summary: (tool) =>
      isPure(tool)
        ? " Sandboxed: no files, network or subprocesses."
        : " Sandboxed: workspace only, no network, /tmp is discarded.",
    async place(args, need, context) {
      const placement = await decide(need, context);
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

/** The cell that a reviewed call runs in, if any. A request may be answered by a process that has no sandbox. */
export function cellFor(sandbox: Sandbox | undefined, args: object, context: BuiltinContext): Cell | undefined {
  const cell = sandbox?.placed(args).cell;
  if (cell || !context.approvedFacts.includes(INSIDE_FACT)) return cell;
  throw new Error("Nothing ran: it was approved to run in the sandbox, and now would not. Call again.");
}
