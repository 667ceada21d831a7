import { type Dirent, lstatSync, readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { sep } from "node:path";

export const SKILL_FILE = /^skill\.md$/i;

const MAX_DEPTH = 5;
/** The most folders without a skill that are searched. It bounds what a link to a huge tree costs at every step. */
const MAX_SEARCHED = 2000;

/** Where a SKILL.md is. */
export interface SkillLocation {
  folder: string;
  /** The folder, once links are followed. */
  realFolder: string;
  path: string;
  /** Whether the way down to the folder passes through a link. */
  linked: boolean;
  /** What the file leads to, if it is a link itself. */
  target?: string;
  /** Changes whenever the file does. */
  stamp: string;
}

type Folder = Pick<SkillLocation, "folder" | "realFolder" | "linked"> & { depth: number };

/**
 * The skills at or below `root`, the shallowest first. It runs at every step, so it is synchronous, which is several
 * times quicker, and a skill usually costs one system call.
 */
export function findSkillFiles(root: string, { hidden = false } = {}): SkillLocation[] {
  const realRoot = realOf(root);
  if (realRoot === undefined) return [];
  const locations: SkillLocation[] = [];
  const queue: Folder[] = [{ folder: root, realFolder: realRoot, linked: false, depth: 0 }];
  const seen = new Set([realRoot]);
  let searched = 0;

  for (const at of queue) {
    let location = locationOf(at, "SKILL.md");
    // A stray file in the root must not hide the skills beside it.
    const entries = (location && at.depth > 0) || searched++ >= MAX_SEARCHED ? [] : entriesOf(at.folder);
    const otherCase = entries.find(({ name }) => SKILL_FILE.test(name));
    location ??= otherCase && locationOf(at, otherCase.name);
    if (location) locations.push(location);
    if (location && at.depth > 0) {
      if (otherCase) searched--;
      continue;
    }
    for (const entry of at.depth < MAX_DEPTH ? entries : []) {
      const { name } = entry;
      const isLink = entry.isSymbolicLink();
      const skipped = name === "node_modules" || (hidden ? name === ".git" : name.startsWith("."));
      if (skipped || !(isLink || entry.isDirectory())) continue;
      const folder = at.folder + sep + name;
      const realFolder = isLink ? realOf(folder) : at.realFolder + sep + name;
      if (realFolder === undefined || seen.has(realFolder)) continue;
      seen.add(realFolder);
      queue.push({ folder, realFolder, linked: at.linked || isLink, depth: at.depth + 1 });
    }
  }
  return locations;
}

function locationOf({ folder, realFolder, linked }: Folder, name: string): SkillLocation | undefined {
  const path = folder + sep + name;
  const own = orUndefined(() => lstatSync(path, { throwIfNoEntry: false }));
  if (!own) return undefined;
  const target = own.isSymbolicLink() ? realOf(path) : undefined;
  const stats = (target && orUndefined(() => statSync(target))) || own;
  return { folder, realFolder, path, linked, target, stamp: `${target ?? realFolder} ${stampOf(stats)}` };
}

function stampOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}

function entriesOf(folder: string): Dirent[] {
  const entries = orUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
}

function realOf(path: string): string | undefined {
  return orUndefined(() => statSync(path, { throwIfNoEntry: false }) && realpathSync.native(path));
}

/** Ignores errors, so that one unreadable folder does not hide the other skills. */
function orUndefined<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
