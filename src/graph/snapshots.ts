import { stat } from "node:fs/promises";
import { absolutePath, isInside } from "../base/files.js";
import type { Say } from "../base/text.js";
import type { Scope } from "../store/snapshots/types.js";
import type { Store } from "../store/store.js";
import type { ThreadRow } from "../store/threads.js";
import { realPath } from "../tools/boundary.js";
import type { BuiltinReview } from "../tools/builtin.js";
import type { ToolContext } from "../tools/tool.js";

/** Where a call's file changes are looked for: the thread's folders, and whatever its review names. */
export async function scopeOf(thread: ThreadRow, { paths = [], onlyPaths }: BuiltinReview): Promise<Scope> {
  const scope: Scope = { folders: onlyPaths ? [] : [thread.workspace, ...thread.folders], paths: [] };
  for (const named of paths) {
    const path = await realPath(absolutePath(named, thread.workspace));
    const found = await stat(path).catch(() => undefined);
    // What is not there yet may become a folder, unless the tool names each file that it writes.
    ((found?.isDirectory() ?? !onlyPaths) ? scope.folders : scope.paths).push(path);
  }
  return { ...scope, folders: [...new Set(scope.folders)] };
}

/** What an approval request says about taking the call back. */
export async function undoNotes(snapshots: Store["snapshots"], scope: Scope | undefined, say: Say): Promise<string[]> {
  const notes: string[] = [];
  const covered: string[] = [];
  for (const folder of scope?.folders ?? []) {
    if (covered.some((outer) => isInside(outer, folder))) continue;
    const { undoable, largeFiles } = await snapshots.coverage(folder);
    if (undoable) covered.push(folder);
    notes.push(
      undoable
        ? say(`Undo: changes in ${folder} can be undone.`, `撤销：${folder} 中的改动可以撤销。`)
        : say(
            `Undo: changes in ${folder} cannot be undone, as it is too large to record.`,
            `撤销：${folder} 太大，无法记录，其中的改动不能撤销。`,
          ),
    );
    if (undoable && largeFiles > 0) {
      notes.push(
        say(
          `Warning: ${largeFiles} file(s) there are over 50 MB, too large to bring back if changed or deleted.`,
          `注意：其中有 ${largeFiles} 个文件超过 50 MB，一旦被修改或删除就无法恢复。`,
        ),
      );
    }
  }
  return notes;
}

/** Locks the call's folders, takes the snapshot that it can be undone to, and holds the lock until `work` ends. */
export async function withSnapshot<T>(
  { store: { snapshots }, say }: { store: Store; say: Say },
  { thread, signal, emit }: Pick<ToolContext, "thread" | "signal" | "emit">,
  { scope, line }: { scope?: Scope; line: string },
  work: (snapshot?: string) => Promise<T>,
): Promise<T> {
  if (!scope) return work();
  const notice = (english: string, chinese: string): void => emit({ type: "notice", text: say(english, chinese) });
  const release = await snapshots.lock(scope, `${thread}: ${line}`, {
    signal,
    onWait: (holder) =>
      notice(`Waiting for the folder, which is in use by thread ${holder}`, `目录正被占用，等待会话 ${holder}`),
  });
  try {
    const onProgress = (files: number, bytes: number): void => {
      const size = `${Math.round(bytes / 1e6)} MB`;
      notice(`Recording files for undo: ${files} so far, ${size}`, `正在记录文件以便撤销：已记录 ${files} 个，${size}`);
    };
    return await work(await snapshots.before(thread, scope, { signal, onProgress }));
  } finally {
    await release();
  }
}
