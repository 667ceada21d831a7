import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { UsageError } from "../../base/errors.js";
import { absolutePath, existingFolder } from "../../base/files.js";
import type { Say } from "../../base/text.js";
import { loadSettings } from "../../config/settings.js";
import { createCatalog, type Listed, named } from "../../skills/catalog.js";
import { checkSkill } from "../../skills/check.js";
import { findSkills } from "../../skills/directory.js";
import { SKILL_FILE } from "../../skills/walk.js";
import { EXIT } from "../exit.js";
import type { Flags } from "../flags.js";
import { hint } from "../hint.js";
import { columns } from "../screen/columns.js";
import { inline, oneLine, printJson } from "../screen/printable.js";

export async function list(flags: Flags, say: Say): Promise<void> {
  const skills = await skillsHere(flags, say);
  if (flags.json) return printJson(skills);
  console.log(skillTable(skills, process.stdout.columns || Number.POSITIVE_INFINITY, say));
}

export function skillTable(skills: Listed[], width: number, say: Say): string {
  const origins = {
    option: say("option", "选项"),
    workspace: say("workspace", "工作文件夹"),
    user: say("user", "用户"),
    bundled: say("bundled", "内置"),
  };
  const rows = skills
    .filter(({ status }) => status === "active")
    .map(({ name, origin, description }) => [inline(name), origins[origin], oneLine(description, 100)]);
  const notes = skills.flatMap(({ name, path, status, shadowedBy, problem }) => {
    if (status === "unavailable") return say(`Unavailable: ${name}: ${problem}`, `不可用：${name}：${problem}`);
    if (problem) return say(`Broken: ${path}: ${problem}`, `已损坏：${path}：${problem}`);
    return shadowedBy ? say(`Shadowed: ${path}, by ${shadowedBy}`, `被覆盖：${path}，生效的是 ${shadowedBy}`) : [];
  });
  const table = columns([say("NAME FROM DESCRIPTION", "名称 来源 描述").split(" "), ...rows], width);
  return [...table, ...(notes.length > 0 ? [""] : []), ...notes.map(inline)].join("\n");
}

export async function find(query: string, flags: Flags, say: Say): Promise<void> {
  const offers = await findSkills(query, await loadSettings());
  if (flags.json) return printJson(offers);
  if (!offers[0])
    return console.error(say("No skill matches. Try other words.", "没有匹配的技能，可以换成英文关键词试试。"));
  const rows = offers.map(({ source, installs }) => [inline(source), String(installs)]);
  const header = say("SOURCE INSTALLS", "来源 安装次数").split(" ");
  console.log(columns([header, ...rows], Number.POSITIVE_INFINITY).join("\n"));
  console.error(`\n${say("To install one: ", "安装：")}${inline(hint("skills", "add", offers[0].source))}`);
}

export async function check(wanted: string | undefined, flags: Flags, say: Say): Promise<void> {
  const reports = [];
  for (const skill of await chosen(wanted, flags, say)) {
    reports.push({ name: skill.name, path: skill.path, problems: await checkSkill(skill, say) });
  }
  if (reports.some(({ problems }) => problems.length > 0)) process.exitCode = EXIT.failed;
  if (flags.json) return printJson(reports);
  for (const { name, path, problems } of reports) {
    const lines = problems.length > 0 ? [`✗ ${name} (${path})`, ...problems] : [`✓ ${name}`];
    console.log(lines.map(inline).join("\n    "));
  }
}

async function chosen(wanted: string | undefined, flags: Flags, say: Say): Promise<Listed[]> {
  const all = await skillsHere(flags, say);
  if (wanted === undefined) return all;
  const path = absolutePath(wanted);
  const folder = SKILL_FILE.test(basename(path)) ? dirname(path) : path;
  const there = existsSync(path) ? await createCatalog(say, { folders: [folder], discover: false }).list(folder) : [];
  if (there.length > 0) return there;
  const skill = named(all, wanted);
  if (skill) return [skill];
  throw new UsageError(
    say(`"${wanted}" is not a skill, or a folder of skills.`, `“${wanted}”不是技能，也不是存放技能的文件夹。`),
  );
}

async function skillsHere({ workspace = "." }: Flags, say: Say): Promise<Listed[]> {
  return createCatalog(say).list(await existingFolder(workspace));
}
