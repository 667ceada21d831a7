import { readdir } from "node:fs/promises";
import { basename, join, sep } from "node:path";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { type Say, visible } from "../../base/text.js";
import type { Listed } from "../../skills/catalog.js";
import { readSkillFile } from "../../skills/parse.js";
import { type Boundary, realPath } from "../boundary.js";
import type { BuiltinContext, BuiltinTool } from "../builtin.js";
import { PAGE_LENGTH } from "../files/page.js";
import { adoptTool } from "../langchain.js";
import type { Tool } from "../tool.js";

/** A skill in code. Until the model reads it, it costs one line of the prompt: its name and description. */
export interface SkillDefinition {
  name: string;
  description: string;
  instructions: string;
  /** On offer once the model has read the skill. */
  tools?: (Tool | StructuredToolInterface)[];
}

/** Declares a skill, for the `skills` option. */
export function defineSkill(skill: SkillDefinition): SkillDefinition {
  return skill;
}

export function skillFromCode({ name, description, instructions, tools = [] }: SkillDefinition): Skill {
  return { name, description, read: () => `Skill: ${name}\n\n${instructions}`, tools: tools.map(adoptTool) };
}

const MAX_FILES = 50;
const MAX_LISTING = 2500;

/** For text that only the model reads. */
export const inEnglish: Say = (english) => english;

/** A skill from any source: a folder, code, or an MCP server. */
export interface Skill {
  name: string;
  description: string;
  /** Its name finds the skill too. */
  folder?: string;
  /** What `read_skill` returns. */
  read(context: BuiltinContext): string | Promise<string>;
  /** On offer once the skill is read. A function is asked at every step from then on, and never before. */
  tools?: BuiltinTool[] | ((context: Pick<BuiltinContext, "messages" | "signal">) => Promise<BuiltinTool[]>);
}

export function skillFromFolder({ name, description, folder, path }: Listed, boundary: Boundary): Skill {
  return {
    name,
    description,
    folder,
    async read(context) {
      const { body: written, bodyLine } = await readSkillFile(path, basename(folder), inEnglish);
      // OpenClaw's name for a skill's own folder. Forward slashes can be copied into JSON and a shell alike.
      const body = written.replaceAll("{baseDir}", () => folder.split(sep).join("/"));
      const open = boundary.mayRead(await realPath(folder), context);
      const files = open ? await filesIn(folder, basename(path)) : "";
      const head = visible(`Skill: ${name}\nFolder: ${folder}\n${files && `Files, to use as needed: ${files}\n`}\n`);
      const room = PAGE_LENGTH - head.length;
      if (body.length <= room) return head + body.trim();
      const page = body.slice(0, body.lastIndexOf("\n", room) + 1);
      const offset = bodyLine + page.split("\n").length - 1;
      return `${head}${page}[It goes on. Call read_file with path=${path} and offset=${offset}.]`;
    },
  };
}

/** The shallowest files, as paths from the folder. */
async function filesIn(folder: string, own: string): Promise<string> {
  const files: string[] = [];
  const queue = [""];
  for (const prefix of queue) {
    for (const entry of await readdir(join(folder, prefix), { withFileTypes: true }).catch(() => [])) {
      const path = prefix + entry.name;
      if (path === own || /^(\.|node_modules$|__pycache__$)/.test(entry.name)) continue;
      if (!entry.isDirectory()) files.push(path);
      else if (queue.length < MAX_FILES) queue.push(`${path}/`);
      if (files.length >= MAX_FILES || files.join().length > MAX_LISTING) return `${files.join(", ")}, …`;
    }
  }
  return files.join(", ");
}
