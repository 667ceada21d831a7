// What a person does to files on the page, besides uploading. Nothing is overwritten, and nothing is lost for good.
import { cp, mkdir, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { rename } from "../base/disk.js";
import { codeOf, UsageError } from "../base/errors.js";
import { isInside } from "../base/files.js";
import type { Say } from "../base/text.js";
import { isPortableName } from "../platform/portable-name.js";
import { moveToTrash } from "../platform/trash.js";
import { caseFolded, statOf } from "../store/snapshots/disk.js";
import { keptPaths } from "../store/snapshots/kept.js";
import { createBoundary, GUARDED_PATHS, realPath } from "../tools/boundary.js";
import { type Access, ConflictError, ForbiddenError, NotFoundError } from "./access.js";
import { foldersOf, outsideError, ownerOf, type Place } from "./places.js";

/** The ends of guarded paths, such as `skills`. A folder that holds one could complete that path by its new name. */
const GUARDED_ENDS = GUARDED_PATHS.flatMap((path) =>
  path.split("/").flatMap((_, index, parts) => (index > 0 ? parts.slice(index).join("/") : [])),
);

export async function makeFolder(access: Access, folder: Place, name: string, signal: AbortSignal): Promise<void> {
  const { say } = access.runner;
  requireName(name, say);
  await whileLocked(access, folder.thread, [join(folder.path, name)], signal, async ([path]) => {
    if (statOf(path)) throw takenError(name, say);
    await mkdir(path);
  });
}

export async function renameEntry(access: Access, place: Place, name: string, signal: AbortSignal): Promise<void> {
  const { say } = access.runner;
  requireName(name, say);
  const renamed = join(dirname(place.path), name);
  await whileLocked(access, place.thread, [place.path, renamed], signal, async ([from, to]) => {
    const [source, target] = [statOf(from), statOf(to)];
    if (!source) throw missingError(place.path, say);
    for (const end of source.isFile() ? [] : GUARDED_ENDS.filter((end) => statOf(join(from, end)))) {
      await changeable(access, place.thread, join(place.path, end));
      await changeable(access, place.thread, join(renamed, end));
    }
    // A disk that ignores case finds the file itself under its new spelling.
    const isRespelling = target?.ino === source.ino && caseFolded(from) === caseFolded(to);
    if (target && !isRespelling) throw takenError(name, say);
    if (isRespelling || source.isDirectory()) return rename(from, to);
    // A rename replaces whatever is there, so a placeholder takes the name first, which fails if anything else has it.
    await writeFile(to, "", { flag: "wx" });
    await rename(from, to).catch((error) => rm(to).then(() => Promise.reject(error)));
  });
}

/** The trash belongs to whoever runs Clawgraph, so anyone else's files go to the kept folder. Returns their place there. */
export async function removeEntry(
  access: Access,
  place: Place,
  secrets: string[],
  signal: AbortSignal,
): Promise<{ kept?: string }> {
  const { store, say } = access.runner;
  const owner = await ownerOf(access, place.thread);
  return whileLocked(access, place.thread, [place.path], signal, async ([path]) => {
    if (!statOf(path)) throw missingError(place.path, say);
    if (!owner) return moveToTrash([path], secrets, signal).then(() => ({}));
    const kept = keptPaths(join(store.home, "kept"), [{ path }])(path);
    await mkdir(dirname(kept), { recursive: true });
    await rename(path, kept).catch(async (error) => {
      if (codeOf(error) !== "EXDEV") throw error;
      await cp(path, kept, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
      await rm(path, { recursive: true });
    });
    return { kept };
  });
}

/** A change that was made during a call would count as that call's, and be undone with it. */
async function whileLocked<const Paths extends string[], Result>(
  access: Access,
  thread: string | undefined,
  named: Paths,
  signal: AbortSignal,
  work: (paths: { [At in keyof Paths]: string }) => Promise<Result>,
): Promise<Result> {
  const { store, say } = access.runner;
  const locateAll = (): Promise<string[]> => Promise.all(named.map((path) => changeable(access, thread, path)));
  const paths = await locateAll();
  const release = await store.snapshots.lock({ folders: [], paths }, "files", { signal });
  try {
    // The call that was waited for may have put a link in a folder's place.
    if ((await locateAll()).some((path, index) => path !== paths[index])) {
      throw new ConflictError(say("The folder has changed meanwhile. Try again.", "文件夹刚刚有变动，请重试。"));
    }
    return await work(paths as { [At in keyof Paths]: string });
  } finally {
    await release();
  }
}

/** The real path of an entry that the caller may change. A link is itself meant, and not what it leads to. */
async function changeable(access: Access, thread: string | undefined, path: string): Promise<string> {
  const { store, say } = access.runner;
  const folders = await foldersOf(access, thread);
  const absolute = resolve(folders[0], path);
  const real = join(await realPath(dirname(absolute)), basename(absolute));
  const boundary = createBoundary({ home: store.home, skillFolders: () => [] });
  if (!boundary.mayWrite(real, { folders })) throw outsideError(path, say);
  const vital = [...folders, await realPath(store.home), await realPath(homedir())];
  if (!vital.some((folder) => isInside(caseFolded(real), caseFolded(folder)))) return real;
  const english = `${path} is or holds a workspace or a home folder, so it stays as it is.`;
  throw new ForbiddenError(say(english, `${path} 是（或包含）工作文件夹或主目录，不能改动。`));
}

function requireName(name: string, say: Say): void {
  if (isPortableName(name)) return;
  throw new UsageError(
    say(
      "A name has 1 to 255 bytes, none of / \\ : * ? \" < > |, and no dot or space at its end. It cannot be a device's, such as NUL.",
      '名称须为 1 到 255 字节，不能含有 / \\ : * ? " < > |，不能以点或空格结尾，也不能是 NUL 等设备名。',
    ),
  );
}

function takenError(name: string, say: Say): Error {
  return new ConflictError(say(`There is already something named ${name}.`, `已经有名为 ${name} 的文件或文件夹了。`));
}

function missingError(path: string, say: Say): Error {
  return new NotFoundError(say(`${path} is no longer there.`, `${path} 已不存在。`));
}
