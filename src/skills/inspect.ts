import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { messageOf, UsageError } from "../base/errors.js";
import { existingFolder, isInside } from "../base/files.js";
import { cut, type Say, visible } from "../base/text.js";
import { named, nameKey } from "./catalog.js";
import { type Content, DEVICE, readContents, writeContents } from "./contents.js";
import { decodeSkillFile, parseSkillFile, readSkillFile } from "./parse.js";
import type { Get } from "./site.js";
import { chooseOne, clone, describeSource, type Source, shortened } from "./source.js";
import { findSkillFiles, SKILL_FILE } from "./walk.js";

const SCRIPT = /(^|\/)(scripts|bin)\/|\.(py|[cm]?[jt]s|sh|bash|zsh|ps1|bat|cmd|vbs|rb|pl|php|exe|jar)$/i;
const MAYBE_SITE = /^https?:\/\/(?!github\.com\/)(?!.*\.git\/?$)/i;

/** A skill that has been fetched, and could be installed. */
export interface Candidate {
  name: string;
  description: string;
  allowedTools: string[];
  /** Where it came from, for people. */
  source: string;
  /** The name of the folder that it would get. */
  slug: string;
  contents: Content[];
}

interface InspectOptions {
  say: Say;
  secrets: string[];
  get: Get;
  signal?: AbortSignal;
}

/** Fetches one skill into memory. It installs and runs nothing. */
export async function inspectSkill(source: Source, options: InspectOptions): Promise<Candidate> {
  const { say } = options;
  if (source.kind === "folder") return pick(await existingFolder(source.location), source, source.location, say);
  const temporary = await realpath(await mkdtemp(join(tmpdir(), "clawgraph-skill-")));
  try {
    if (source.kind === "site") return await fromSite(source, temporary, options);
    let commit: string;
    try {
      commit = await clone(source, temporary, options);
    } catch (error) {
      // An address with a path may be either, and a repository is the more usual.
      if (!MAYBE_SITE.test(source.location) || source.ref) throw error;
      return await fromSite(source, temporary, options, error);
    }
    return await pick(temporary, source, `${describeSource(source)} (${commit})`, say);
  } finally {
    await rm(temporary, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Where the site has no index, `notCloned` is the more telling error. */
async function fromSite(
  source: Source,
  folder: string,
  options: InspectOptions,
  notCloned?: unknown,
): Promise<Candidate> {
  const { say, get } = options;
  const { fetchListed, findIndex } = await import("./site.js");
  const index = await findIndex(source, get).catch((error) => Promise.reject(notCloned ?? error));
  if (!index) {
    const site = describeSource(source);
    throw (
      notCloned ??
      new UsageError(say(`${site} has no well-known index of skills.`, `${site} 没有提供 well-known 技能索引。`))
    );
  }
  const { name, label, contents } = await fetchListed(index, source.skill, options);
  await writeContents(folder, contents);
  return candidateIn(folder, name, label, say);
}

async function pick(root: string, source: Source, label: string, say: Say): Promise<Candidate> {
  const start = join(root, source.subfolder ?? "");
  const locations = findSkillFiles(start, { hidden: true }).filter(({ realFolder }) => isInside(root, realFolder));
  const skills = [];
  for (const { folder, path, target } of locations) {
    // A clone is in a temporary folder, so a skill at its root is named after the repository.
    const folderName = folder === root ? basename(source.location, ".git") : basename(folder);
    const file = isInside(root, target ?? path) && (await readSkillFile(path, folderName, say).catch(() => undefined));
    skills.push({ name: file ? file.name : folderName, folder, folderName });
  }
  const names = [...new Set(skills.map(({ name }) => name))];
  const only = names.length === 1 || skills[0]?.folder === start ? skills[0] : undefined;
  const skill = source.skill ? named(skills, source.skill) : only;
  if (skill) return candidateIn(skill.folder, skill.folderName, label, say);
  throw chooseOne(names, label, say);
}

export async function candidateIn(folder: string, folderName: string, source: string, say: Say): Promise<Candidate> {
  const contents = await readContents(folder, say);
  const files = contents.filter(({ path }) => SKILL_FILE.test(path));
  if (!files[0] || files.length > 1) {
    throw new UsageError(say("A skill has exactly one SKILL.md.", "一个技能必须有且只有一个 SKILL.md。"));
  }
  const { name, description, allowedTools } = await parseSkillFile(files[0].bytes, folderName, say).catch((error) => {
    throw new UsageError(`${folderName}/SKILL.md: ${messageOf(error)}`);
  });
  return { name, description, allowedTools, source, slug: slugOf(name, say), contents };
}

/** The folder's name, as `npx skills` would choose it, except that letters of any script are kept. */
function slugOf(name: string, say: Say): string {
  const slug = nameKey(name)
    .replace(/[^\p{L}\p{M}\p{N}._]+/gu, "-")
    .replace(/^[.-]+|[.-]+$/g, "");
  const unsafe = /[/\\]|^\./.test(name) || visible(name) !== name || DEVICE.test(slug) || slug === "node_modules";
  if (slug && !unsafe) return slug;
  throw new UsageError(
    say(`Refused: "${name}" is not a safe name for a folder.`, `已拒绝：“${name}”不能用作文件夹名。`),
  );
}

/** Its SKILL.md. */
export function textOf({ contents }: Candidate): string {
  return decodeSkillFile(contents.find(({ path }) => SKILL_FILE.test(path))?.bytes ?? Buffer.alloc(0));
}

/** What a person sees before deciding. */
export function preview(candidate: Candidate, target: string, say: Say): string {
  const { name, description, source, allowedTools, contents } = candidate;
  const isScript = ({ path, executable, bytes }: Content): boolean =>
    executable || SCRIPT.test(path) || bytes.toString("latin1", 0, 2) === "#!";
  const listed = (items: string[]): string => items.join(", ") || say("none", "无");
  const scripts = listed(contents.filter(isScript).map(({ path }) => path));
  const others = listed(shortened(contents.filter((file) => !isScript(file)).map(({ path }) => path)));
  const note = allowedTools.length > 0 ? say(" (this grants nothing)", "（不会因此获得任何权限）") : "";
  return [
    say(`Install the skill ${name}`, `安装技能 ${name}`),
    say("Description: ", "描述：") + cut(description, 0, 1024),
    say("From: ", "来源：") + source,
    say("To: ", "安装到：") + target,
    say("Scripts: ", "脚本：") + scripts,
    say("Other files: ", "其他文件：") + others,
    `allowed-tools: ${listed(allowedTools)}${note}`,
  ]
    .map((line) => visible(line).replaceAll("\n", "\\n"))
    .join("\n");
}
