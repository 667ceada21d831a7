import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute } from "node:path";
import { isInside } from "../../base/files.js";
import type { Gap } from "../../store/snapshots/types.js";
import { type Boundary, realPath } from "../boundary.js";
import type { BuiltinContext } from "../builtin.js";
import { isFolder } from "../process/run.js";
import type { RawPath, View } from "./engine.js";
import { findProtected, removeNewProtected } from "./protected-paths.js";

export interface ViewOptions {
  home: string;
  boundary: Boundary;
  skillFolders(workspace: string): string[];
  /** What the user's rules keep from being read, and from being written, in these folders. */
  refusedIn(folders: string[], context: BuiltinContext): Promise<{ reads: string[]; writes: string[] }>;
}

/** How much of the thread's folders a call gets. */
export type FolderAccess = "write" | "read" | "none";

export interface PlannedView {
  view: View;
  /** Once the call's processes are dead, takes away the guarded paths that it made, and returns a line about each. */
  cleanUp(): Promise<string[]>;
}

/** Works out what a call can reach. `gaps` are what undo does not cover, and the call must therefore not destroy. */
export async function planView(
  { home: givenHome, boundary, skillFolders, refusedIn }: ViewOptions,
  access: FolderAccess,
  gaps: Gap[],
  context: BuiltinContext,
): Promise<PlannedView> {
  const [home, userHome] = await Promise.all([realPath(givenHome), realPath(homedir())]);
  const folders: string[] = [];
  for (const folder of access === "none" ? [] : context.folders) {
    // A link may have taken a folder's place since the thread was given it.
    if (isFolder(folder) && (await realPath(folder)) === folder && !isInside(home, folder)) folders.push(folder);
  }
  const skills: string[] = [];
  const special = [home];
  for (const folder of skillFolders(context.workspace)) {
    const real = await realPath(folder);
    special.push(real);
    // Those of the workspace come with it, or not at all.
    if (boundary.mayRead(real, context) && !boundary.mayWrite(dirname(real), context)) skills.push(folder);
  }

  const area = { folders, boundary, userHome, special };
  const [protectedPaths, refused] = await Promise.all([findProtected(area), refusedIn(folders, context)]);
  const own = protectedPaths.filter(({ link }) => !link);
  const closed = own.filter(({ why }) => why === "private" || why === "fifo").map(({ path }) => path);
  const isOutside = (others: RawPath[]) => (path: RawPath) =>
    !others.some((other) => isInside(other.toString(), path.toString()));
  const hidden = [...closed, ...refused.reads.filter(isOutside(closed))];
  const writable = folders
    .filter((path) => access === "write" && boundary.mayWrite(path, { folders }))
    .filter(isOutside(refused.writes));
  const isChangeable = (path: RawPath): boolean => !isOutside(writable)(path) && isOutside(hidden)(path);
  const gapsOf = (...kinds: Gap["why"][]): string[] =>
    gaps.filter(({ why }) => kinds.includes(why)).map(({ path }) => path);

  const readOnly = [
    ...own.filter(({ why }) => why === "guarded" || why === "left-out").map(({ path }) => path),
    ...refused.writes,
    ...gapsOf("not-held", "unreadable", "cloud"),
  ].filter(isChangeable);
  const linked = protectedPaths.flatMap(({ link }) => link?.targets ?? []).filter(isChangeable);
  const readable = [
    ...folders.filter((path) => !writable.includes(path)),
    ...skills.filter(isOutside(refused.reads)),
    ...[...linked.map(String), ...foldersOnPath()].filter((path) => isChangeable(path) && !folders.includes(path)),
  ];
  return {
    view: { writable, readable, readOnly, hidden, large: gapsOf("large").filter(isChangeable) },
    cleanUp: async () => (writable.length > 0 ? removeNewProtected(area, protectedPaths, home) : []),
  };
}

/** What is put in one of these would run in the place of the user's next command. */
function foldersOnPath(): string[] {
  const listed = (process.env.PATH ?? "").split(delimiter);
  return listed.filter((path) => isAbsolute(path) && existsSync(path)).map((path) => realpathSync(path));
}
