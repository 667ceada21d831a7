// What snapshots need to know of how Git, and its like, lay out their files. Git itself is never run: it may not be
// installed, and a repository's settings can make it run programs.
import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

const DATA_FOLDER = /^.*?[\\/]\.(git|hg|svn)(?=[\\/]|$)/;
/** The files that say where a repository stands. A fetch changes none of them, and editors fetch by themselves. */
const STATE_FILE =
  /[\\/](HEAD|index|packed-refs|reftable[\\/].+|refs[\\/](?!remotes[\\/]).+|dirstate|00changelog\.i|wc\.db)$/;
const OBJECTS = /^(.*)[\\/]objects([\\/]([0-9a-f]{2}|pack|info)([\\/].*)?)?$/;

/** The folder with a repository's history, such as `.git`, that `path` is or lies in. */
export function dataFolderOf(path: string): string | undefined {
  return DATA_FOLDER.exec(path)?.[0];
}

export function isStateFile(dataFolder: string, path: string): boolean {
  return STATE_FILE.test(path.slice(dataFolder.length));
}

/** For a path among Git's stored objects, the folder that holds `objects`. */
export function objectStoreOf(path: string): string | undefined {
  const store = OBJECTS.exec(path)?.[1];
  return store && dataFolderOf(store) && store;
}

export function isGitIndex(path: string): boolean {
  return basename(path) === "index" && !!dataFolderOf(path);
}

/**
 * A digest of the paths, modes and objects in Git's index, without the dates and inodes that it caches. Undefined for a
 * layout other than that of gitformat-index(5) with SHA-1.
 */
export function stagedIn(index: Buffer): string | undefined {
  if (index.length < 12 || index.toString("latin1", 0, 4) !== "DIRC") return undefined;
  const isCompressed = index.readUInt32BE(4) === 4;
  const digest = createHash("sha256");
  for (let [left, entry] = [index.readUInt32BE(8), 12]; left > 0; left--) {
    if (entry + 64 > index.length) return undefined;
    const flags = index.readUInt16BE(entry + 60);
    const name = entry + (flags & 0x4000 ? 64 : 62);
    // A compressed name starts with a number, which may be zero.
    const end = index.indexOf(0, name + Number(isCompressed));
    if (end < 0 || (!isCompressed && Math.min(end - name, 0xfff) !== (flags & 0xfff))) return undefined;
    digest.update(index.subarray(entry + 24, entry + 28)).update(index.subarray(entry + 40, end + 1));
    entry = isCompressed ? end + 1 : entry + ((end - entry + 8) & ~7);
  }
  return digest.digest("base64url");
}

/** The Git working tree that `folder` lies in, and its data folder, which for a linked tree or a submodule is elsewhere. */
export function repositoryAround(folder: string): { root: string; data: string } | undefined {
  const marker = join(folder, ".git");
  try {
    if (statSync(marker).isDirectory()) return { root: folder, data: marker };
    const [, named = ""] = /^gitdir: (.*?)\s*$/m.exec(readFileSync(marker, "utf8")) ?? [];
    const data = dataFolderOf(resolve(folder, named));
    return data ? { root: folder, data } : undefined;
  } catch {
    return dirname(folder) === folder ? undefined : repositoryAround(dirname(folder));
  }
}
