import type { BaseMessage, ToolMessage } from "@langchain/core/messages";
import { z } from "zod";
import { cut, visible } from "../../base/text.js";
import { type Catalog, named, nameKey } from "../../skills/catalog.js";
import type { Boundary } from "../boundary.js";
import { type BuiltinTool, defineBuiltin } from "../builtin.js";
import { nearest, wordsOf } from "../nearest.js";
import { type Skill, skillFromFolder } from "./skill.js";

/** Characters of the prompt that the list may take: about 2,000 tokens of English. */
const BUDGET = 8000;
/** The format's own limit for a description, and room for a name. */
const LONGEST_LINE = 1100;
const MATCHES = 10;
const MOST_NAMES = 20;
const IF_NONE_FITS = "If none fits, do the task with your other tools.";

export const READ_SKILL = "read_skill";

/** The tools of a skill whose instructions are a folder of that name, such as those in `skills/`. */
export interface SkillTools {
  name: string;
  tools: BuiltinTool[];
  /**
   * Its tools are fuller forms of tools that are offered from the start, under the same names, so the same rules hold.
   * Their results point to the skill, and it has no line in the prompt.
   */
  extendsTools?: boolean;
}

/** All the skills of an agent. */
export interface SkillSet {
  skillsIn(workspace: string): Promise<Skill[]>;
  /** By the `nameKey` of a skill's name. */
  toolsBySkill: Map<string, Skill["tools"]>;
  /** The `nameKey` of each skill that has `extendsTools`. */
  extending: Set<string>;
}

/** The skills in the catalog's folders, and those given. A given one wins over a folder, and over later ones. */
export function createSkillSet(catalog: Catalog, boundary: Boundary, all: (Skill | SkillTools)[]): SkillSet {
  const given = new Map<string, Skill>();
  const folderTools = new Map<string, BuiltinTool[]>();
  for (const skill of all) {
    const key = nameKey(skill.name);
    if ("read" in skill) given.set(key, given.get(key) ?? skill);
    else folderTools.set(key, [...(folderTools.get(key) ?? []), ...skill.tools]);
  }
  const toolsBySkill: SkillSet["toolsBySkill"] = new Map(folderTools);
  for (const [key, { tools }] of given) toolsBySkill.set(key, tools);

  /** The bundled ones come early, so that a long list never crowds them out of the prompt. */
  async function skillsIn(workspace: string): Promise<Skill[]> {
    const active = (await catalog.list(workspace))
      .filter(({ status, name }) => status === "active" && !given.has(nameKey(name)))
      .sort((a, b) => Number(b.origin === "bundled") - Number(a.origin === "bundled"));
    return [...given.values(), ...active.map((listed) => skillFromFolder(listed, boundary))];
  }

  const extending = all.filter((skill) => "extendsTools" in skill && skill.extendsTools);
  return { skillsIn, toolsBySkill, extending: new Set(extending.map(({ name }) => nameKey(name))) };
}

export function readSkillTool({ skillsIn }: SkillSet, catalog: Catalog): BuiltinTool {
  return defineBuiltin({
    name: READ_SKILL,
    description: "Load a skill's instructions and tools.",
    schema: z.object({ name: z.coerce.string() }),
    effect: "read",
    summary: ({ name }) => name,
    async run({ name }, context) {
      const skills = await skillsIn(context.workspace);
      const skill = named(skills, name);
      if (skill) return { text: await skill.read(context), details: { skill: skill.name } };
      const broken = named(await catalog.list(context.workspace), name);
      if (broken?.problem) throw new Error(`${broken.path} cannot be loaded. ${broken.problem}`);
      const matches = search(skills, name);
      if (matches.length > 0) {
        return `No skill has that name. These match; read one by its name:\n${matches.join("\n")}\n${IF_NONE_FITS}`;
      }
      const names = nearest(
        name,
        skills.map((each) => each.name),
        0,
      );
      const shown = visible(names.slice(0, MOST_NAMES).join(", ")) + (names.length > MOST_NAMES ? " and more" : "");
      throw new Error(`There is no skill "${name}". The skills are: ${shown || "none"}. ${IF_NONE_FITS}`);
    },
  });
}

/** The name of the skill whose instructions a result holds. */
export function skillIn(message: BaseMessage): string | undefined {
  return message.name === READ_SKILL ? (message as ToolMessage).artifact?.details?.skill : undefined;
}

/** The prompt's section. It lists skills in order for as long as they fit. */
export function promptSection(skills: Skill[]): string | undefined {
  if (skills.length === 0) return undefined;
  const lines = ["Skills, as their authors describe them. When one fits the task, call read_skill first:"];
  let length = 0;
  for (const [index, skill] of skills.entries()) {
    const line = lineOf(skill);
    length += line.length;
    if (length > BUDGET) {
      lines.push(`${skills.length - index} more are not listed. To search them, give read_skill keywords as the name.`);
      break;
    }
    lines.push(line);
  }
  return lines.join("\n");
}

/** The lines of the skills that match a query best. A rare word counts for more, and so does one in the name. */
function search(skills: Skill[], query: string): string[] {
  const words = wordsOf(nameKey(query.slice(0, 200)));
  const scored = skills.map((skill) => ({ skill, text: nameKey(`${skill.name} ${skill.description}`), score: 0 }));
  for (const word of words) {
    const hits = scored.filter(({ text }) => text.includes(word));
    for (const hit of hits) hit.score += (nameKey(hit.skill.name).includes(word) ? 2 : 1) / hits.length;
  }
  const best = scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  return best.slice(0, MATCHES).map(({ skill }) => lineOf(skill));
}

/** Always one item of the list, so that no author's text can pose as a section of ours. */
function lineOf({ name, description }: Skill): string {
  const line = visible(cut(`- ${name}: ${description}`, 0, 2 * LONGEST_LINE).replace(/\s+/g, " "));
  return line.length > LONGEST_LINE ? `${cut(line, 0, LONGEST_LINE)}…` : line;
}
