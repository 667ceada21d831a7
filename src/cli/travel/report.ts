import type { RewindResult, Skipped } from "../../service/types.js";
import { changeLine, inline, pathText, shortList, type View } from "./files.js";
import { fitted } from "./tree.js";

const SHOWN = 20;

/** Whether running the rewind again, with force, could still restore the file. */
export function isUnfinished({ reason }: Skipped): boolean {
  return reason === "conflict" || reason === "locked";
}

/** What a rewind did to the files or, as a `preview`, would do. */
export function showReport({ restored, skipped, kept, reachedOut }: RewindResult, view: View, preview = false): void {
  const { screen, say } = view;
  section(
    preview ? say("To restore the files, these would be:", "恢复文件时将会：") : say("Files restored:", "已恢复文件："),
    shortList(restored, SHOWN, (change) => changeLine(change, view), view),
    view,
  );
  if (restored.length + skipped.length === 0) screen.print(say("No files to restore.", "没有需要恢复的文件。"));
  showSkipped(skipped, view);
  section(
    preview
      ? say("Copies would be kept of:", "被替换的版本将另存副本：")
      : say("Copies kept of what was replaced:", "被替换的版本已另存副本："),
    shortList(kept, SHOWN, ({ path, copy }) => pathText(path, view) + (preview ? "" : ` → ${inline(copy)}`), view),
    view,
  );
  section(
    say("Whatever else these did, beyond the files, stays done:", "以下操作在文件之外的影响无法撤销："),
    shortList(reachedOut, SHOWN, (call) => fitted(call, 4, view), view),
    view,
  );
}

/** What cannot be restored, and why. A file that the person can still do something about is never cut from the list. */
export function showSkipped(skipped: Skipped[], view: View): void {
  const { say, screen } = view;
  const titles: Record<Skipped["reason"], string> = {
    conflict: say("Left alone, because you changed them too:", "以下文件你也改过，保持原样："),
    locked: say("Could not be written:", "以下文件无法写入："),
    "too-large": say("Too large to bring back:", "以下内容太大，无法恢复："),
    "left-out": say("Not recorded, so not restored:", "以下内容不在记录范围内，无法恢复："),
  };
  const line = ({ path, detail }: Skipped): string => pathText(path, view) + (detail ? ` (${inline(detail)})` : "");
  for (const [reason, title] of Object.entries(titles)) {
    const files = skipped.filter((file) => file.reason === reason);
    const lines = files.some(isUnfinished) ? files.map(line) : shortList(files, SHOWN, line, view);
    section(screen.colors.yellow(title), lines, view);
  }
}

function section(title: string, lines: string[], { screen }: View): void {
  if (lines.length > 0) screen.print([title, ...lines].join("\n  "));
}
