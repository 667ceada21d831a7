import type { FileDiff } from "../../service/types.js";
import { printable } from "../screen/printable.js";
import { changeLine, type View } from "./files.js";

export function showDiff(diffs: FileDiff[], view: View): void {
  const { screen, say } = view;
  const { bold, green, red, cyan } = screen.colors;
  const paints: Record<string, typeof red> = { "+": green, "-": red, "@": cyan };
  if (diffs.length === 0) screen.print(say("No files were changed.", "没有文件改动。"));
  for (const diff of diffs) {
    screen.print(bold(changeLine(diff, view)));
    if (!diff.patch) continue;
    const lines = printable(diff.patch).replace(/\n$/, "").split("\n");
    screen.print(lines.map((line) => (paints[line.charAt(0)] ?? String)(line)).join("\n"));
    screen.gap();
  }
}
