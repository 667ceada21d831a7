import { randomBytes } from "node:crypto";
import { cp, lstat, mkdir, readFile, realpath, rm, symlink, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { rename } from "../base/disk.js";
import { UsageError } from "../base/errors.js";
import { isInside } from "../base/files.js";
import type { Say } from "../base/text.js";
import { createCatalog, named, nameKey, skillsFolder } from "./catalog.js";
import { digestOf, readContents, writeContents } from "./contents.js";
import type { Candidate } from "./inspect.js";

/** `root` is the folder of skills. A skill that is removed or replaced there is moved into `home`, not deleted. */
interface InstallTarget {
  root: string;
  home: string;
  say: Say;
}

export interface Outcome {
  folder: string;
  /** Where the removed or replaced skill now is. */
  kept?: string;
}

/** Whether the skill's folder is free, already holds this very skill, or holds something else. */
export async function existingSkill(
  { slug, contents }: Candidate,
  { root, say }: InstallTarget,
): Promise<"none" | "same" | "other"> {
  const present = await digestAt(join(root, slug), say);
  return present === undefined ? "none" : present === digestOf(contents) ? "same" : "other";
}

/** Stands for what a skill's folder holds, if there is one. */
export async function digestAt(folder: string, say: Say): Promise<string | undefined> {
  if (!(await lstat(folder).catch(() => undefined))) return undefined;
  return digestOf(await readContents(folder, say).catch(() => []));
}

/** Installs all of a skill or none of it. Whatever was in its folder is moved into the home. */
export async function addSkill(candidate: Candidate, target: InstallTarget): Promise<Outcome> {
  const folder = join(target.root, candidate.slug);
  const found = await existingSkill(candidate, target);
  if (found === "same") return { folder };
  const temp = hiddenBeside(folder);
  try {
    await writeContents(temp, candidate.contents);
    const kept = found === "other" ? await moveToRemoved(folder, candidate.name, target) : undefined;
    await rename(temp, folder);
    return { folder, kept };
  } finally {
    await rm(temp, { recursive: true, force: true });
  }
}

/** Removes a skill from `root`, by its name or its folder's, and keeps a copy in the home. `path` tells namesakes apart. */
export async function removeSkill(name: string, target: InstallTarget, path?: string): Promise<Outcome> {
  const { root, say } = target;
  const listed = await createCatalog(say, { folders: [root], discover: false }).list(root);
  const inside = listed.filter((skill) => skill.folder !== root && (path === undefined || skill.path === path));
  const skill = named(inside, name);
  if (!skill) throw new UsageError(say(`There is no skill "${name}" in ${root}.`, `${root} 中没有技能“${name}”。`));
  const parent = await realpath(dirname(skill.folder));
  if (!isInside(await realpath(root), parent)) {
    throw new UsageError(
      say(`It is in ${parent}, which is only linked from ${root}.`, `它位于 ${parent}，${root} 中只是一个链接。`),
    );
  }
  return { folder: skill.folder, kept: await moveToRemoved(skill.folder, skill.name, target) };
}

async function moveToRemoved(folder: string, name: string, { root, home }: InstallTarget): Promise<string> {
  const time = new Date().toISOString().replace(/\D/g, "");
  const kept = join(home, "removed-skills", `${basename(folder)}-${time}`);
  await mkdir(dirname(kept), { recursive: true, mode: 0o700 });
  // Copied, not renamed, as the home may be on another disk. Of a linked skill, only the link is removed.
  const linked = (await lstat(folder)).isSymbolicLink() && (await realpath(folder).catch(() => undefined));
  if (linked) await symlink(linked, kept, "junction");
  else await cp(folder, kept, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
  const leaving = hiddenBeside(folder);
  await rename(folder, leaving);
  await rm(leaving, { recursive: true, force: true, maxRetries: 3 });
  if (root === skillsFolder(homedir())) await removeFromLockFile(name);
  return kept;
}

/** A temporary name. Skills are not looked for in dot-folders, so a running turn never sees half of one. */
function hiddenBeside(path: string): string {
  return join(dirname(path), `.clawgraph-${randomBytes(6).toString("hex")}`);
}

/** `npx skills update` would bring back whatever its lock file still lists. */
async function removeFromLockFile(name: string): Promise<void> {
  const state = process.env.XDG_STATE_HOME;
  const path = join(state ? join(state, "skills") : join(homedir(), ".agents"), ".skill-lock.json");
  const lock = await readFile(path, "utf8")
    .then(JSON.parse)
    .catch(() => undefined);
  const key = Object.keys(lock?.skills ?? {}).find((each) => nameKey(each) === nameKey(name));
  if (key === undefined) return;
  delete lock.skills[key];
  const real = await realpath(path);
  const temp = hiddenBeside(real);
  await writeFile(temp, JSON.stringify(lock, null, 2));
  await rename(temp, real);
}
