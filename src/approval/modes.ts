// How the approval modes are put to people. The web page uses this too, so it imports only types.
import type { Say } from "../base/text.js";
import type { SandboxUse } from "../config/rules.js";

export const APPROVAL_MODES = ["ask", "sandboxed", "auto"] as const;
export type ApprovalMode = (typeof APPROVAL_MODES)[number];

/** What runs without asking in a thread, apart from what rules allow one by one. */
export interface Mode {
  /** Everything, as under `--yes`. */
  auto: boolean;
  sandbox: SandboxUse[];
}

/** A few words for a banner. */
export function describeMode({ auto, sandbox }: Mode, say: Say): string {
  if (auto) return say("never asks", "从不询问");
  if (sandbox.includes("all")) return say("runs code in the sandbox, unasked", "代码在沙箱中运行，不再询问");
  const wording = {
    "read-only": say("commands that only look", "只读命令"),
    python: say("Python in the sandbox", "沙箱中的 Python"),
  };
  const exceptions = Object.entries(wording).flatMap(([use, words]) =>
    sandbox.some((each) => each === use) ? words : [],
  );
  if (exceptions.length === 0) return say("asks before running code", "运行代码前先询问");
  return say(`asks, except for ${exceptions.join(" and ")}`, `先询问，${exceptions.join("和")}除外`);
}

/** What a person agrees to by switching on a use of the sandbox. */
export function describeOffer(use: SandboxUse, say: Say): string {
  return {
    all: say(
      "Use the sandbox: code runs unasked in the workspace, and you review the result",
      "使用沙箱：代码不再询问，只能访问工作文件夹，做完由你检查结果",
    ),
    python: say("Use the sandbox for Python alone", "只让 Python 在沙箱中不经询问运行"),
    "read-only": say(
      "Allow commands that only look: they run read-only, with no network",
      "允许只读命令：以只读方式运行，不能联网",
    ),
  }[use];
}
