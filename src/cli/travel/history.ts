import type { FileDiff, HistoryEntry } from "../../service/types.js";
import { localTime } from "../screen/describe.js";
import { patchLines } from "../screen/patch.js";
import { oneLine } from "../screen/printable.js";
import { changeLine, shortList, type View } from "./view.js";

const FILES_SHOWN = 5;
/** The widest that the branch lines, the id and the mark for "now" get. */
const MARGIN = 22;

/** The end of an id: its start is a time, which neighbours share. */
export function shortId(checkpoint: string): string {
  return checkpoint.slice(-8);
}

/** Prints a history oldest first: the current branch as the trunk, and each other branch beside where it left. */
export function showTree(history: HistoryEntry[], view: View): void {
  const { screen, say } = view;
  const { dim } = screen.colors;
  const aside = new Map<string | null, HistoryEntry[]>();
  for (const entry of history.filter(({ current }) => !current)) {
    const siblings = aside.get(entry.parent) ?? [];
    siblings.push(entry);
    aside.set(entry.parent, siblings);
  }

  /** A branch of a branch names its parent instead of moving right, so there are two levels however many rewinds. */
  function showBranches(root: string | null): void {
    const starts = [...(aside.get(root) ?? [])];
    for (let start = starts.pop(); start; start = starts.pop()) {
      const from = shortId(start.parent ?? "");
      if (start.parent !== root) screen.print(dim(`│ ${say(`from ${from}:`, `从 ${from} 分出：`)}`));
      for (let entry: HistoryEntry | undefined = start; entry; ) {
        showEntry(entry, entry === start ? "├─○" : "│ ○", "", view);
        const children: HistoryEntry[] = aside.get(entry.checkpoint) ?? [];
        for (const later of children.slice(0, -1)) starts.push(later);
        entry = children.at(-1);
      }
    }
  }

  showBranches(null);
  for (const entry of history.filter(({ current }) => current).reverse()) {
    showEntry(entry, "●", entry === history[0] ? say(" ← now", " ← 当前") : "", view);
    showBranches(entry.checkpoint);
  }
  if (aside.size > 0) screen.print(dim(say("\n● current branch  ○ other branches", "\n● 当前分支  ○ 其他分支")));
}

/** An entry's summary, cut to what is left of a row beside `margin`. */
export function fitted(summary: string, margin: number, { screen, verbose }: View): string {
  const text = oneLine(summary, verbose ? summary.length : 200);
  const [start = "", overflow] = verbose ? [text] : screen.cut(text, Math.min(margin, screen.width - 10));
  return start + (overflow ? "…" : "");
}

function showEntry(entry: HistoryEntry, node: string, mark: string, view: View): void {
  const { bold, dim, green, yellow } = view.screen.colors;
  const { kind, summary, files, current } = entry;
  const text = fitted(kind === "message" ? `> ${summary}` : summary, MARGIN, view);
  const paint = kind === "message" ? bold : current ? String : dim;
  const label = kind === "start" ? dim(`${text} · ${localTime(entry.createdAt)}`) : paint(text);
  const indent = (current ? "│" : "│ │") + " ".repeat(12);
  const changes = shortList(files, FILES_SHOWN, (file) => changeLine(file, view), view);
  const heading = `${node} ${yellow(shortId(entry.checkpoint))}  ${label}${green(mark)}`;
  view.screen.print([heading, ...changes.map((line) => indent + line)].join("\n"));
}

export function showDiff(diffs: FileDiff[], view: View): void {
  const { screen, say } = view;
  const { bold } = screen.colors;
  if (diffs.length === 0) screen.print(say("No files were changed.", "没有文件改动。"));
  for (const diff of diffs) {
    screen.print(bold(changeLine(diff, view)));
    if (!diff.patch) continue;
    screen.print(patchLines(diff.patch, screen).join("\n"));
    screen.gap();
  }
}
