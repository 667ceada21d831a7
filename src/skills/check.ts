import { basename } from "node:path";
import { messageOf } from "../base/errors.js";
import type { Say } from "../base/text.js";
import type { Listed } from "./catalog.js";
import { readSkillFile, type SkillFile } from "./parse.js";

const FIELDS = ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];

/** What the Agent Skills format forbids in a skill. We load most such skills, but other agents may not. */
export async function checkSkill({ path, folder, status, problem }: Listed, say: Say): Promise<string[]> {
  if (problem && status === "broken") return [problem];
  try {
    return faultsOf(await readSkillFile(path, basename(folder), say), path, basename(folder), say);
  } catch (error) {
    return [messageOf(error)];
  }
}

function faultsOf(
  { name, description, fields, strictFields }: SkillFile,
  path: string,
  folder: string,
  say: Say,
): string[] {
  const strict = strictFields();
  const misread = ["name", "description"].filter((key) => strict && words(strict[key]) !== words(fields[key]));
  const unknown = Object.keys(fields).filter((key) => !FIELDS.includes(key));
  const { compatibility, metadata = {}, "allowed-tools": tools = "" } = fields;
  const rules: [broken: boolean, english: string, chinese: string][] = [
    [basename(path) !== "SKILL.md", "The file must be called SKILL.md.", "文件名必须是 SKILL.md。"],
    [!strict, "The front matter is not valid YAML. Put its values in quotes.", "头部不是有效的 YAML，请给值加上引号。"],
    [
      misread.length > 0,
      `Put ${misread} in quotes, or YAML misreads it.`,
      `请给 ${misread} 加上引号，否则 YAML 会读错。`,
    ],
    [!fields.name, "name is missing.", "缺少 name。"],
    [
      !/^[a-z0-9]+(-[a-z0-9]+)*$/.test(name) || name.length > 64,
      "name may hold only a-z, 0-9 and single hyphens between them, up to 64 characters.",
      "name 只能由 a-z、0-9 和其间的单个连字符组成，最长 64 个字符。",
    ],
    [
      name.normalize() !== folder.normalize(),
      `name must be its folder's, ${folder}.`,
      `name 必须与文件夹名 ${folder} 相同。`,
    ],
    [[...description].length > 1024, "description is over 1,024 characters.", "description 超过了 1024 个字符。"],
    [
      (words(compatibility)?.length ?? 0) > 500,
      "compatibility is over 500 characters.",
      "compatibility 超过了 500 个字符。",
    ],
    [typeof metadata !== "object" || Array.isArray(metadata), "metadata must be a map.", "metadata 必须是键值对。"],
    [
      Array.isArray(tools),
      "allowed-tools must be one string, with spaces.",
      "allowed-tools 必须是以空格分隔的字符串。",
    ],
    [
      unknown.length > 0,
      `The format has no field ${unknown.join(", ")}.`,
      `格式中没有这些字段：${unknown.join("、")}。`,
    ],
  ];
  return rules.filter(([broken]) => broken).map(([, english, chinese]) => say(english, chinese));
}

function words(value: unknown): string | undefined {
  return typeof value === "string" ? value.trim().split(/\s+/).join(" ") : undefined;
}
