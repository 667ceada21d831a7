import { lstat, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { absolutePath, isInside } from "../base/files.js";
import { formatBytes, type Say } from "../base/text.js";
import { canRenameAboveOpenFiles } from "../platform/disks.js";
import { repositoryAround } from "../store/snapshots/git.js";
import type { Coverage, Gap, Scope } from "../store/snapshots/types.js";
import type { Store } from "../store/store.js";
import type { ThreadRow } from "../store/threads.js";
import { realPath } from "../tools/boundary.js";
import type { BuiltinReview } from "../tools/builtin.js";
import { nameIn } from "../tools/files/locate.js";
import type { ToolContext, Touches } from "../tools/tool.js";

const MOST_NAMED = 10;

/** Where a call's file changes are looked for: the thread's folders, and whatever its review or its command names. */
export async function scopeOf(thread: ThreadRow, review: BuiltinReview, { command, cwd }: Touches): Promise<Scope> {
  const { paths = [], onlyPaths, sandboxed } = review;
  const own = onlyPaths ? [] : [thread.workspace, ...thread.folders];
  // The user may have put a link in the place of one.
  const scope: Scope = { folders: await Promise.all(own.map(realPath)), paths: [] };
  for (const named of paths) {
    const path = await realPath(absolutePath(named, thread.workspace));
    const found = await stat(path).catch(() => undefined);
    // What is not there yet may become a folder, unless the tool names each file that it writes.
    ((found?.isDirectory() ?? !onlyPaths) ? scope.folders : scope.paths).push(path);
  }
  if (command && !sandboxed) {
    for (const path of await reachedBy(command, await realPath(absolutePath(cwd ?? ".", thread.workspace)))) {
      const found = await lstat(path).catch(() => undefined);
      if (!found || scope.folders.some((folder) => isInside(folder, path))) continue;
      (found.isDirectory() ? scope.folders : scope.paths).push(path);
    }
  }
  return { ...scope, folders: [...new Set(scope.folders)] };
}

/** What a command plainly changes, wherever that is: the repository that Git works on, and whatever `mv` takes away. */
async function reachedBy(command: string, cwd: string): Promise<string[]> {
  const repository = /\bgit\b/.test(command) && repositoryAround(cwd);
  const paths = repository ? [repository.root, await realPath(repository.data)] : [];
  if (!/\bmv\b/.test(command)) return paths;
  const { readScript } = await import("../approval/script.js");
  for (const [program, ...words] of readScript(command).commands) {
    const operands = program?.value === "mv" ? words.filter(({ value }) => !value.startsWith("-")) : [];
    for (const { value } of operands.slice(0, -1).filter(({ dynamic }) => !dynamic)) {
      const source = absolutePath(value, cwd);
      // Recording a folder holds its large files open, which must not make the move fail.
      if (!canRenameAboveOpenFiles() && (await lstat(source).catch(() => undefined))?.isDirectory()) continue;
      paths.push(join(await realPath(dirname(source)), basename(source)));
    }
  }
  return paths;
}

/** What an approval request says about taking the call back. */
export function undoNotes(coverages: Coverage[], say: Say): string[] {
  const titles: Record<Gap["why"], string> = {
    large: say(
      "overwriting these large files in place, or losing them if Clawgraph is killed during the call",
      "以下大文件被原地改写，或在调用期间 Clawgraph 被强行终止时丢失",
    ),
    "not-held": say("large files that cannot be brought back", "无法恢复的大文件"),
    unreadable: say("what cannot be read", "无法读取的内容"),
    cloud: say("files that are only in the cloud", "仅存于云端的文件"),
    link: say("whatever these links lead to", "以下链接指向的内容"),
    "left-out": say("packages and caches", "软件包和缓存"),
    private: say("the home folder's hidden entries", "个人文件夹中的隐藏项"),
  };
  return coverages.flatMap(({ folder, undoable, gaps }) => {
    if (!undoable) {
      const english = `Undo: changes in ${folder} cannot be undone, as it is too large to record or the disk is too full.`;
      return say(english, `撤销：${folder} 太大，或磁盘空间不足，无法记录，其中的改动不能撤销。`);
    }
    if (gaps.length === 0)
      return say(`Undo: changes in ${folder} can be undone.`, `撤销：${folder} 中的改动可以撤销。`);
    const exceptions = Object.entries(titles).flatMap(([kind, title]) => {
      const names = gaps.filter(({ why }) => why === kind).map(({ path }) => JSON.stringify(nameIn(folder, path)));
      const more = names.length - MOST_NAMED;
      const list =
        names.slice(0, MOST_NAMED).join(", ") + (more > 0 ? say(` and ${more} more`, ` 等 ${names.length} 项`) : "");
      return names.length > 0 ? `  - ${title}${say(": ", "：")}${list}` : [];
    });
    return [say(`Undo covers ${folder}, except for:`, `撤销涵盖 ${folder}，但不包括：`), ...exceptions];
  });
}

/** For a request's facts, so that a call asks again if a folder can no longer be recorded when it is about to run. */
export function undoFacts(coverages: Coverage[]): string[] {
  return coverages.filter(({ undoable }) => !undoable).map(({ folder }) => `no undo in ${folder}`);
}

/** What a person is told while something waits for a folder or for the snapshots. */
export function waitingNotice(holder: string, say: Say): string {
  return say(`Waiting for the folder, which is in use by thread ${holder}`, `目录正被占用，等待会话 ${holder}`);
}

export function largeFileNotice(path: string, size: number, say: Say): string {
  return say(
    `Keeping a copy of ${path} (${formatBytes(size)}) for undo. Deleting the thread frees the space.`,
    `正在为 ${path}（${formatBytes(size)}）保存副本以便撤销。删除会话后才会释放这部分空间。`,
  );
}

/** Locks the call's folders, takes the snapshot that it can be undone to, and holds the lock until `work` ends. */
export async function withSnapshot<T>(
  { store: { snapshots }, say }: { store: Store; say: Say },
  { thread, signal, emit }: Pick<ToolContext, "thread" | "signal" | "emit">,
  { scope, line }: { scope?: Scope; line: string },
  work: (snapshot?: string) => Promise<T>,
): Promise<T> {
  if (!scope) return work();
  const notice = (text: string): void => emit({ type: "notice", text });
  const onWait = (holder: string): void => notice(waitingNotice(holder, say));
  const release = await snapshots.lock(scope, `${thread}: ${line}`, { signal, onWait });
  try {
    const onProgress = (files: number, bytes: number): void => {
      const size = formatBytes(bytes);
      notice(
        say(`Recording files for undo: ${files} so far, ${size}`, `正在记录文件以便撤销：已记录 ${files} 个，${size}`),
      );
    };
    const token = await snapshots.before(thread, scope, { signal, onProgress });
    return await work(token).finally(() => snapshots.release(token));
  } finally {
    await release();
  }
}
