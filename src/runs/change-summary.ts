// A turn's changes in words, for the terminal, the page and chat apps alike. The page's bundle holds this file, so it
// imports nothing of Node's.
import { type Say, visible } from "../base/text.js";
import type { FileChange } from "../store/snapshots/types.js";

/** What may be lost comes first. */
const ORDER: FileChange["change"][] = ["deleted", "changed", "moved", "created"];
const LISTED = 8;

export function verbOf(change: FileChange["change"], say: Say): string {
  return say(change, { deleted: "删除", changed: "修改", moved: "移动", created: "新建" }[change]);
}

/** Such as "3 files deleted, 212 moved, 1 folder created". */
export function headlineOf(changes: FileChange[], say: Say): string {
  const parts = [false, true].flatMap((folders) => {
    const [noun, chinese] = folders ? ["folder", "文件夹"] : ["file", "文件"];
    const groups = groupsOf(changes.filter(({ folder = false }) => folder === folders));
    return groups.map(([change, { length }], index) => {
      const [count, verb] = [length.toLocaleString("en"), verbOf(change, say)];
      const what = index > 0 && !folders ? "" : ` ${noun}${length > 1 ? "s" : ""}`;
      return say(`${count}${what} ${verb}`, `${verb} ${count} 个${chinese}`);
    });
  });
  return parts.join(say(", ", "，")) || say("No files were changed.", "没有文件改动。");
}

export function deletionsFirst<T extends FileChange>(changes: T[]): T[] {
  return groupsOf(changes).flatMap(([, group]) => group);
}

/** A few lines, with at least one for each kind of change, and a count of the rest. */
export function shortListOf(changes: FileChange[], line: (change: FileChange) => string, say: Say): string[] {
  const groups = groupsOf(changes);
  const lines: string[] = [];
  for (const [index, [, group]] of groups.entries()) {
    const room = LISTED - lines.length - (groups.length - index - 1);
    lines.push(...group.slice(0, room).map((change) => line(change)));
  }
  const more = (changes.length - lines.length).toLocaleString("en");
  return more === "0" ? lines : [...lines, say(`… and ${more} more`, `……还有 ${more} 项`)];
}

/** A path without the workspace, where it is inside it. A newline in it cannot fake another line. */
export function shortPath(path: string, workspace: string): string {
  const inside = path.startsWith(workspace) && /[\\/]/.test(path.charAt(workspace.length));
  return visible(inside ? path.slice(workspace.length + 1) : path).replaceAll("\n", "\\n");
}

/** One change as plain text. */
export function lineOf({ path, change, from, folder }: FileChange, workspace: string, say: Say): string {
  const source = from ? `${shortPath(from, workspace)} → ` : "";
  return `${verbOf(change, say)} ${source}${shortPath(path, workspace)}${folder ? "/" : ""}`;
}

function groupsOf<T extends FileChange>(changes: T[]): [FileChange["change"], T[]][] {
  return ORDER.flatMap((kind) => {
    const group = changes.filter(({ change }) => change === kind);
    return group.length > 0 ? [[kind, group]] : [];
  });
}
