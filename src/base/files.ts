// Paths, the places of Clawgraph's own files, and reading and rewriting small text files.

import { randomUUID } from "node:crypto";
import { readFile, realpath, stat, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { devNull, homedir, tmpdir } from "node:os";
import { dirname, isAbsolute, join, posix, relative, resolve, sep } from "node:path";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding-lite.js";
import { rename } from "./disk.js";
import { codeOf, messageOf, UsageError } from "./errors.js";

const load = createRequire(import.meta.url);

/** Where Clawgraph is installed. The package finds itself by name, which works from the source and from a bundle. */
export const packageRoot: string = dirname(load.resolve("clawgraph/package.json"));

export const packageVersion: string = load("clawgraph/package.json").version;

/** A path as people and models write it: relative to `base`, starting with `~`, or in Git Bash's form. */
export function absolutePath(path: string, base: string = process.cwd()): string {
  const native = process.platform === "win32" ? fromGitBash(path) : path;
  return resolve(base, native.replace(/^~(?=$|[\\/])/, homedir));
}

/** Git Bash prints `C:\x` as `/c/x`, and models pass that on. To Windows it would mean `C:\c\x`. */
export function fromGitBash(path: string): string {
  if (!/^\/(?!\/)/.test(path)) return path;
  // Normalized first, because to Git Bash `/c/../d` is another drive.
  const normal = posix.normalize(path);
  if (normal === "/dev/null") return devNull;
  return normal
    .replace(/^\/([a-z])(\/|$)/i, (_, drive: string) => `${drive.toUpperCase()}:/`)
    .replace(/^\/tmp(?=\/|$)/, tmpdir);
}

/** Whether `path` is `folder` or lies below it. Both are absolute, and links are not followed. */
export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

export function sqlitePath(home: string): string {
  return join(home, "clawgraph.db");
}

/** Where a thread's long output and screenshots go. */
export function outputFolder(home: string, thread: string): string {
  return join(home, "output", folderName(thread));
}

/** Holds an owner's memory, rules and browser profile. */
export function ownerFolder(home: string, owner: string): string {
  return owner ? join(home, "users", folderName(owner)) : home;
}

/** Where a named user or a group chat works by default: beside the home, as nothing inside it counts as a workspace. */
export function ownerWorkspace(home: string, owner: string): string {
  return join(`${home}-workspaces`, folderName(owner));
}

/** Holds the `node_modules` of a set of packages that is fetched on first use. It exists only once the set is complete. */
export function packageFolder(home: string, { id }: { id: string }): string {
  return join(home, "packages", id);
}

function folderName(name: string): string {
  // Chinese stays readable. `encodeURIComponent` lets through `..`, and the `*` that Windows refuses.
  const encoded = name.replace(/\P{Unified_Ideograph}+/gu, encodeURIComponent);
  return encoded.replaceAll(".", "%2E").replaceAll("*", "%2A");
}

/** The real path of a folder that the user named. */
export async function existingFolder(path: string): Promise<string> {
  const folder = absolutePath(path);
  const found = await stat(folder).catch(() => undefined);
  if (!found?.isDirectory()) throw new UsageError(`${folder} is not a folder. Create it, or name another one.`);
  return realpath(folder);
}

/**
 * A small file's text; one that does not exist is empty. With `exact`, bytes that are not text are refused: a garbled
 * rule would match nothing, and writing it back would lose the original.
 */
export async function readText(path: string, { exact = false } = {}): Promise<string> {
  const bytes = await readFile(path).catch((error) => {
    if (codeOf(error) === "ENOENT") return new Uint8Array();
    throw new UsageError(`Cannot read ${path}: ${messageOf(error)}`);
  });
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: exact }).decode(bytes);
  } catch {
    throw new UsageError(`${path} is not UTF-8, but perhaps GBK ("ANSI" in Notepad). Save it as UTF-8.`);
  }
}

/** Rewrites a file atomically, readable only by its owner. A link (to a dotfiles folder, say) is followed and kept. */
export async function rewrite(file: string, change: (text: string) => string): Promise<void> {
  const target = await realpath(file).catch(() => file);
  const draft = `${target}.${randomUUID()}.tmp`;
  await writeFile(draft, change(await readText(file, { exact: true })), { mode: 0o600 });
  await rename(draft, target);
}
