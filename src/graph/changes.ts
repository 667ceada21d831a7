import { relative } from "node:path";
import { isInside } from "../config/paths.js";
import { visible } from "../config/visible.js";
import type { FileChange } from "../store/snapshots/types.js";

const MOST_NAMED = 12;
/** What may be lost comes first. */
const ORDER: FileChange["change"][] = ["deleted", "changed", "moved", "created"];

/** Tells the model what a command did to files, which its output and exit code often do not. */
export function describeChanges(changes: FileChange[], workspace: string): string {
  const name = (path: string): string =>
    visible(JSON.stringify((isInside(workspace, path) && relative(workspace, path)) || path));
  let room = MOST_NAMED;
  const groups = ORDER.flatMap((kind) => {
    const all = changes.filter(({ change }) => change === kind);
    if (all.length === 0) return [];
    const named = all.slice(0, Math.max(room, 1));
    room -= named.length;
    const names = named.map(({ path, from }) => (from ? `${name(from)} to ${name(path)}` : name(path)));
    return `${kind} ${names.join(", ")}${all.length > named.length ? ` and ${all.length - named.length} more` : ""}`;
  });
  return groups.length > 0 ? `[Files: ${groups.join("; ")}]` : "[No file in its folders was changed]";
}
