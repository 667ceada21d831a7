import { constants } from "node:fs";
import { dirname } from "node:path";
import type { ChangeSet } from "./change-sets.js";
import type { Contents } from "./contents.js";
import { ancestors, byPath } from "./disk.js";
import { dataFolderOf } from "./git.js";
import { findMoves } from "./moves.js";
import type { FileChange, FileDiff } from "./types.js";
import { type Change, identical, isFolder, sameContent, sameMode, UNCOPIED, type Version } from "./version.js";

const MAX_FILE_BYTES = 2 ** 20;
const MAX_TOTAL_LENGTH = 10 * 2 ** 20;
const TIMEOUT_MS = 500;
const SOME_FOLDER: Version = { kind: "folder", mode: constants.S_IFDIR, size: 0, mtime: 0, ctime: 0, ino: 0, born: 0 };

/** A change as it is shown to people, and the versions before and after it. */
export type NetChange = [summary: FileChange, change: Change];

/** The net effect of some changes, in this order. */
export function netOf(changes: Change[]): NetChange[] {
  const net = new Map<string, Change>();
  for (const change of changes) {
    if (isShown(change)) net.set(change.path, { ...(net.get(change.path) ?? change), after: change.after });
  }
  const differing = [...net.values()].filter(({ before, after }) => !identical(before, after));
  return Array.from(describeChanges(differing), ([summary, own, source = own]) => [
    summary,
    { ...own, before: source.before },
  ]);
}

/** The net effect of what is still on the disk of these calls, file by file: a folder's files speak for it. */
export function netFilesOf(changeSets: ChangeSet[]): NetChange[] {
  // An `N` only counts as undone: the restore had to skip it.
  const onDisk = changeSets.flatMap(({ changes, applied }) =>
    changes.filter((_, at) => /[yN?]/.test(applied[at] ?? "")),
  );
  const net = netOf(onDisk);
  const paths = new Set(net.flatMap(([{ path, from }]) => (from ? [path, from] : path)));
  // A large file that was overwritten in place has no versions, and is the last thing that a review should miss.
  for (const { path, unseen } of onDisk) {
    if (unseen !== "too-large" || paths.has(path)) continue;
    paths.add(path);
    net.push([{ path: path.toWellFormed(), change: "changed" }, { path }]);
  }
  const parents = new Set(
    [...new Set(Array.from(paths, (path) => dirname(path)))].flatMap((at) => [at, ...ancestors(at)]),
  );
  return net.flatMap(([summary, change]): NetChange[] => {
    const folder = [change.before, change.after].every((version) => !version || isFolder(version));
    if (!folder || !(change.before ?? change.after)) return [[summary, change]];
    return parents.has(summary.path) ? [] : [[{ ...summary, folder }, change]];
  });
}

/** Adds a patch to each text file. */
export async function withPatches(net: NetChange[], contents: Contents): Promise<FileDiff[]> {
  const diffs: FileDiff[] = [];
  let length = 0;
  for (const [summary, change] of net) {
    const lines = length < MAX_TOTAL_LENGTH ? await hunks(change, contents) : undefined;
    const patch = [...attributes(change), ...(lines ? [lines] : [])].join("\n");
    length += patch.length;
    diffs.push(patch ? { ...summary, patch } : summary);
  }
  return diffs;
}

/** Lines for a change of mode, worded as in Git, or of a link's target. */
function attributes({ before, after }: Change): string[] {
  const lines: string[] = [];
  if (before && after && before.kind === after.kind && !sameMode(before, after)) {
    lines.push(`old mode ${before.mode.toString(8)}`, `new mode ${after.mode.toString(8)}`);
  }
  if (sameContent(before, after)) return lines;
  if (before?.kind === "link") lines.push(`old link ${before.target.toWellFormed()}`);
  if (after?.kind === "link") lines.push(`new link ${after.target.toWellFormed()}`);
  return lines;
}

async function hunks({ before, after }: Change, contents: Contents): Promise<string | undefined> {
  if (sameContent(before, after)) return undefined;
  const [old, now] = [await textOf(before, contents), await textOf(after, contents)];
  if (old === undefined || now === undefined || old === now) return undefined;
  const { createPatch, OMIT_HEADERS } = await import("diff");
  const options = { context: 3, timeout: TIMEOUT_MS, headerOptions: OMIT_HEADERS };
  return createPatch("", old, now, undefined, undefined, options)?.replace(/\n$/, "");
}

/** Undefined for content that cannot be shown. A folder, a link or an absent file counts as empty. */
async function textOf(version: Version | undefined, contents: Contents): Promise<string | undefined> {
  if (version?.kind !== "file") return version?.kind === UNCOPIED ? undefined : "";
  if (!version.hash || version.size > MAX_FILE_BYTES) return undefined;
  const { legacyHookDecode } = await import("@exodus/bytes/encoding-lite.js");
  const text = await contents.read(version.hash).then(legacyHookDecode, () => undefined);
  return text?.includes("\0") ? undefined : text;
}

/** Changes as they are shown to people, sorted by path. A move is one entry, with the change at its source. */
function* describeChanges(changes: Change[]): Generator<[summary: FileChange, change: Change, source?: Change]> {
  const seen = withoutRepositoryData(changes.filter(isShown)).sort(byPath);
  const moves = findMoves(seen);
  const sources = new Set(moves.values());
  for (const change of seen) {
    const [path, source] = [change.path.toWellFormed(), moves.get(change)];
    if (source) yield [{ path, change: "moved", from: source.path.toWellFormed() }, change, source];
    else if (change.after) yield [{ path, change: change.before ? "changed" : "created" }, change];
    else if (!sources.has(change)) yield [{ path, change: "deleted" }, change];
  }
}

function isShown({ unseen, unsure }: Change): boolean {
  return !unseen && !unsure;
}

/** People think of `.git` as one thing, so all that changed inside it is shown as one change to that folder. */
function withoutRepositoryData(changes: Change[]): Change[] {
  const folders = new Map<string, Change>();
  const others = changes.filter((change) => {
    const path = dataFolderOf(change.path);
    if (path === change.path) folders.set(path, change);
    else if (path && !folders.has(path)) folders.set(path, { path, before: SOME_FOLDER, after: SOME_FOLDER });
    return !path;
  });
  return others.concat([...folders.values()]);
}

export function summarize(changes: Change[]): FileChange[] {
  return Array.from(describeChanges(changes), ([summary]) => summary);
}
