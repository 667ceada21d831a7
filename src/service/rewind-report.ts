// A rewind's result and a turn's changes in words, for the terminal, the page and chat apps alike. The page's bundle
// holds this file, so it imports nothing of Node's.
import type { Say } from "../base/text.js";
import type { FileChange, RewindResult, Skipped } from "./types.js";

// These are defined a layer below, because the queue posts them to chat apps as a run ends.
export * from "../runs/change-summary.js";

export interface ReportSection {
  title: string;
  /** A long list is cut, and its last line counts the rest. */
  lines: string[];
  /** It needs the person's attention. */
  warns: boolean;
}

export interface RewindReport {
  headline: string;
  /** What needs attention comes first. */
  sections: ReportSection[];
}

export interface ReportOptions {
  say: Say;
  /** A path as it is shown. */
  name(path: string): string;
  /** The rewind has not happened yet. */
  preview?: boolean;
  /** How many items a section lists, given whether it needs attention. */
  limit(warns: boolean): number;
}

/** Whether the rewind did less than it was asked to. Packages and caches are never recorded, so they do not count. */
export function isUnfinished({ reason, cause }: Skipped): boolean {
  return reason !== "left-out" || !!cause;
}

/** Whether a forced rewind would restore it or, in a repository that the user has worked in, keep its earlier files. */
export function isForceable({ reason, cause }: Skipped): boolean {
  return cause === "last-copy" || reason === "conflict";
}

export function reportOf(result: RewindResult, options: ReportOptions): RewindReport {
  const { say, name, preview } = options;
  const { skipped, kept, running, reachedOut } = result;
  const restored = folded(result.restored);
  const restoredTitles: Record<FileChange["change"], string> = {
    created: preview ? say("To be brought back", "将找回") : say("Brought back", "已找回"),
    changed: preview ? say("To be changed back", "将改回") : say("Changed back", "已改回"),
    moved: preview ? say("To be moved back", "将移回") : say("Moved back", "已移回"),
    deleted: preview
      ? say("To be taken away, as they were not there then", "当时并不存在，将移除")
      : say("Taken away, as they were not there then", "当时并不存在，已移除"),
  };
  const moveOrPath = ({ path, from, inside }: (typeof restored)[number]): string =>
    (from ? `${name(from)} → ` : "") +
    name(path) +
    (inside ? say(` (with ${filesOf(inside)})`, `（含 ${inside} 个文件）`) : "");
  const job = ({ command, stop }: RewindResult["running"][number]): string =>
    say(`${command} (to stop it: ${stop})`, `${command}（停止方法：${stop}）`);
  const keptTitle = preview
    ? say("Copies will be kept of these, which may exist nowhere else", "以下内容别处可能没有，将另存副本")
    : say("Copies kept, as they may exist nowhere else", "以下内容别处可能没有，已另存副本");
  const lastingTitle = say("Whatever else these did, beyond the files, stays done", "以下操作在文件之外的影响无法撤销");
  const sections = [
    ...skippedSections(skipped, options),
    ...section(say("Still running", "仍在运行"), running, job, options, true),
    ...Object.entries(restoredTitles).flatMap(([kind, title]) =>
      section(
        title,
        restored.filter(({ change }) => change === kind),
        moveOrPath,
        options,
      ),
    ),
    ...section(keptTitle, kept, ({ path, copy }) => name(path) + (preview ? "" : ` → ${copy}`), options),
    ...section(lastingTitle, reachedOut, String, options),
  ];
  return {
    headline: rewindHeadline(result, options),
    sections: sections.sort((a, b) => Number(b.warns) - Number(a.warns)),
  };
}

export function skippedSections(skipped: Skipped[], options: ReportOptions): ReportSection[] {
  const { say, name } = options;
  const titles: Record<Skipped["reason"] | NonNullable<Skipped["cause"]>, string> = {
    conflict: say("Left alone, because you changed them too", "你也改过，保持原样"),
    crash: say(
      "Left alone, because they changed after Clawgraph was stopped and may be your work",
      "在 Clawgraph 中断之后有过变动，可能是你改的，保持原样",
    ),
    "repository-used": say(
      "Repositories left whole, because you have worked in them since; forcing only keeps copies of their earlier files",
      "你之后在其中工作过的仓库，整个保持原样；强制恢复也只会把原来的文件另存副本",
    ),
    "repository-partial": say(
      "Repositories left whole, because not all of their files can go back",
      "有文件无法恢复的仓库，整个保持原样",
    ),
    locked: say("Could not be read or written", "无法读取或写入"),
    "too-large": say("Large files that cannot go back", "无法恢复的大文件"),
    expired: say("No longer stored, to keep within undo.keepMegabytes", "因 undo.keepMegabytes 的限制已不再保存"),
    "last-copy": say(
      "Left in place, because they may hold all that remains of something that cannot come back",
      "可能是某些无法恢复的内容仅存的副本，因此保留",
    ),
    "left-out": say("Never recorded, so not restored", "不在记录范围内，无法恢复"),
  };
  return Object.entries(titles).flatMap(([why, title]) => {
    const files = skipped.filter(({ reason, cause }) => (cause ?? reason) === why);
    const line = ({ path, detail }: Skipped): string => name(path) + (detail ? ` (${detail})` : "");
    return section(title, files, line, options, files.some(isUnfinished));
  });
}

/** None if there are no items. */
function section<T>(
  title: string,
  items: T[],
  line: (item: T) => string,
  { say, limit }: ReportOptions,
  warns = false,
): ReportSection[] {
  const lines = items.slice(0, limit(warns)).map((item) => line(item));
  const more = items.length - lines.length;
  if (more > 0) lines.push(say(`… and ${more} more`, `……还有 ${more} 项`));
  return items.length > 0 ? [{ title, lines, warns }] : [];
}

function rewindHeadline({ restored, skipped, kept }: RewindResult, { say, preview }: ReportOptions): string {
  const folders = new Set<string>();
  for (const { path, from = path } of restored) folders.add(parentOf(path)).add(parentOf(from));
  const count = restored.filter(({ path }) => !folders.has(path)).length;
  const staying = skipped.filter(isUnfinished).length;
  const files = count === 0 ? "No file" : filesOf(count);
  const verb = preview ? (count > 1 ? "go" : "goes") : "went";
  const done = say(
    `${files} ${verb} back`,
    count === 0 ? "没有文件需要恢复" : `${preview ? "将" : "已"}恢复 ${count} 个文件`,
  );
  if (staying > 0)
    return say(`${done}; ${staying} cannot, as explained below.`, `${done}；另有 ${staying} 项无法恢复，原因见下。`);
  if (kept.length > 0)
    return say(`${done}; copies are kept of what may be yours.`, `${done}；可能属于你的内容会另存副本。`);
  if (count === 0) return say(`${done}.`, `${done}。`);
  return say(`${done}; nothing that you changed since is touched.`, `${done}；你之后的改动不受影响。`);
}

/** A folder that comes, goes or moves stands for all that does so with it, which `inside` counts. */
function folded(restored: FileChange[]): (FileChange & { inside?: number })[] {
  const parents = new Set(restored.map(({ path }) => parentOf(path)));
  /** By each such folder's path: it, and the outermost one that it goes with. */
  const folders = new Map<string, [folder: FileChange, outermost: { inside: number }]>();
  return restored.flatMap((entry) => {
    const { path, change, from } = entry;
    const [folder, outermost] = folders.get(parentOf(path)) ?? [];
    const goesWith = folder?.change === change && (!from || folder.from + path.slice(folder.path.length) === from);
    if (goesWith && outermost) {
      if (parents.has(path)) folders.set(path, [entry, outermost]);
      else outermost.inside++;
      return [];
    }
    if (change === "changed" || !parents.has(path)) return entry;
    const counted = { ...entry, inside: 0 };
    folders.set(path, [entry, counted]);
    return counted;
  });
}

function filesOf(count: number): string {
  return count === 1 ? "1 file" : `${count.toLocaleString("en")} files`;
}

function parentOf(path: string): string {
  return path.replace(/[\\/][^\\/]*$/, "");
}
