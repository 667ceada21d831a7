import { homedir } from "node:os";
import { basename, join } from "node:path";
import { messageOf } from "../base/errors.js";
import { absolutePath, isInside, packageRoot } from "../base/files.js";
import type { Say } from "../base/text.js";
import { installedPrograms } from "../platform/installed.js";
import { readSkillFile } from "./parse.js";
import { type Requirements, requirementsIn, unmet } from "./requirements.js";
import { findSkillFiles, SKILL_FILE, type SkillLocation } from "./walk.js";

export type Origin = "option" | "workspace" | "user" | "bundled";

/** A skill folder that was found. Its body is read only when it is needed. */
export interface Listed {
  name: string;
  description: string;
  /** The path of its SKILL.md. */
  path: string;
  folder: string;
  origin: Origin;
  allowedTools: string[];
  status: "active" | "shadowed" | "broken" | "unavailable";
  /** The path of the skill of the same name that takes precedence. */
  shadowedBy?: string;
  /** Why it is broken, or what this computer lacks for it. */
  problem?: string;
}

export interface Catalog {
  /** The skills as they are now, in order of precedence. Only files that have changed are read again. */
  list(workspace: string): Promise<Listed[]>;
  /** The folders that are searched, and the linked skills that were last seen in them. */
  folders(workspace: string): string[];
}

interface Loaded {
  location: SkillLocation;
  listed: Listed;
  requirements?: Requirements;
}

type Cached = Map<string, Loaded>;

/** Where `npx skills` and other agents keep skills too: the user's own, or a project's. */
export function skillsFolder(project?: string): string {
  const moved = project === undefined && process.env.CLAWGRAPH_SKILLS;
  return moved ? absolutePath(moved) : join(project ?? homedir(), ".agents", "skills");
}

/** The form in which names are compared: without regard to letter case, or to how macOS composes accents. */
export function nameKey(name: string): string {
  return name.normalize().toLowerCase();
}

/** The skill called `name`, or else the one whose folder is. */
export function named<T extends { name: string; folder?: string }>(skills: T[], name: string): T | undefined {
  const key = nameKey(name.trim());
  return (
    skills.find((skill) => nameKey(skill.name) === key) ??
    skills.find(({ folder }) => folder !== undefined && nameKey(basename(folder)) === key)
  );
}

/** With `discover` off, it looks in `folders` alone. */
export function createCatalog(say: Say, { folders = [] as string[], discover = true } = {}): Catalog {
  const cache = new Map<string, Cached>();

  function rootsOf(workspace: string): Map<string, Origin> {
    const roots = new Map<string, Origin>(folders.map((folder) => [folder, "option"]));
    if (!discover) return roots;
    // Where the workspace is the home folder, its skills are the user's.
    roots.set(skillsFolder(workspace), "workspace").set(skillsFolder(), "user");
    return roots.set(join(packageRoot, "skills"), "bundled");
  }

  async function scan(root: string, origin: Origin, workspace: string): Promise<Loaded[]> {
    const [before, now]: [Cached | undefined, Cached] = [cache.get(root), new Map()];
    // These change only with Clawgraph itself.
    if (before && origin === "bundled") return [...before.values()];
    for (const location of findSkillFiles(root)) {
      const old = before?.get(location.path);
      if (old?.location.stamp === location.stamp) now.set(location.path, old);
      else now.set(location.path, await load(location, origin, workspace, say));
    }
    if (now.size > 0) cache.set(root, now);
    else cache.delete(root);
    return [...now.values()];
  }

  return {
    async list(workspace) {
      const found: Loaded[][] = [];
      for (const [root, origin] of rootsOf(workspace)) found.push(await scan(root, origin, workspace));
      // Judged each time, so that a skill appears once its program is installed.
      const isInstalled = installedPrograms();
      return markShadowed(
        found.flat().map(({ listed, requirements }) => {
          const problem = requirements && unmet(requirements, isInstalled, say);
          return problem ? { ...listed, status: "unavailable", problem } : listed;
        }),
      );
    },
    folders: (workspace) =>
      [...rootsOf(workspace).keys()].flatMap((root) => {
        const linked = [...(cache.get(root)?.values() ?? [])].filter(({ location }) => location.linked);
        return [root, ...linked.map(({ location }) => location.folder)];
      }),
  };
}

async function load(location: SkillLocation, origin: Origin, workspace: string, say: Say): Promise<Loaded> {
  const { path, folder } = location;
  const where = { path, folder, origin };
  try {
    if (linksOutside(location, origin, workspace)) {
      throw new Error(say("It is a link to a file outside the skill.", "它是一个链接，指向技能之外的文件。"));
    }
    const { name, description, allowedTools, fields } = await readSkillFile(path, basename(folder), say);
    const listed: Listed = { name, description, ...where, allowedTools, status: "active" };
    return { location, listed, requirements: requirementsIn(fields.metadata) };
  } catch (error) {
    const problem = messageOf(error);
    const name = basename(folder);
    return { location, listed: { name, description: "", ...where, allowedTools: [], status: "broken", problem } };
  }
}

/** Reading a skill never asks, so a stranger's repository must not pass off one of the user's files as its SKILL.md. */
function linksOutside({ target, realFolder, folder }: SkillLocation, origin: Origin, workspace: string): boolean {
  if (target === undefined || origin === "user" || !isInside(workspace, folder)) return false;
  return !isInside(realFolder, target) && !(isInside(workspace, target) && SKILL_FILE.test(basename(target)));
}

function markShadowed(skills: Listed[]): Listed[] {
  const winners = new Map<string, string>();
  return skills.map((skill) => {
    if (skill.status !== "active") return skill;
    const key = nameKey(skill.name);
    const shadowedBy = winners.get(key);
    if (shadowedBy) return { ...skill, status: "shadowed", shadowedBy };
    winners.set(key, skill.path);
    return skill;
  });
}

/** The `name` of a message that starts with `/name`. An input method may type the slash as ／ or 、. */
export function invokedName(message: string): string | undefined {
  return /^[/／、]([^\s/]{1,200})(?:\s|$)/.exec(message)?.[1];
}
