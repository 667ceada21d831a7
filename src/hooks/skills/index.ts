import { AIMessage, type BaseMessage, HumanMessage, type ToolMessage } from "@langchain/core/messages";
import { z } from "zod";
import { visible } from "../../config/visible.js";
import { type Catalog, keyOf, named } from "../../skills/catalog.js";
import { invokedName } from "../../skills/invocation.js";
import type { Boundary } from "../../tools/boundary.js";
import { type BuiltinTool, defineBuiltin } from "../../tools/builtin.js";
import { nearest } from "../../tools/nearest.js";
import type { Hook } from "../hook.js";
import { isParsed } from "../rule-parser.js";
import { promptSection, search } from "./listing.js";
import { folderSkill, type Skill } from "./skill.js";

export const READ_SKILL = "read_skill";
const MOST_NAMES = 20;
const WITHOUT = "If none fits, do the task with your other tools.";

interface Sources {
  catalog: Catalog;
  boundary: Boundary;
  /** Skills that are not folders. They win over folders of the same name, and the first over later ones. */
  given?: Skill[];
  /** Tools that come with the folder of that name, wherever it is found. */
  bound: Record<string, BuiltinTool[]>;
}

/** Progressive disclosure: a line for each skill in the prompt, and its text and tools once the model reads it. */
export function skillSystem({ catalog, boundary, given: all = [], bound }: Sources): {
  hook: Hook;
  tool: BuiltinTool;
} {
  const given = all.filter(({ name }, index) => all.findIndex((each) => keyOf(each.name) === keyOf(name)) === index);
  const givenKeys = new Set(given.map(({ name }) => keyOf(name)));
  const toolsOf = new Map<string, Skill["tools"]>(Object.entries(bound));
  for (const { name, tools } of given) toolsOf.set(keyOf(name), tools);

  /** The bundled ones come early, so that a long list never crowds them out of the prompt. */
  async function skillsIn(workspace: string): Promise<Skill[]> {
    const active = (await catalog.list(workspace))
      .filter(({ status, name }) => status === "active" && !givenKeys.has(keyOf(name)))
      .sort((a, b) => Number(b.origin === "bundled") - Number(a.origin === "bundled"));
    return [...given, ...active.map((listed) => folderSkill(listed, boundary))];
  }

  const tool = defineBuiltin({
    name: READ_SKILL,
    description: "Load a skill's instructions and tools.",
    schema: z.object({ name: z.coerce.string() }),
    effect: "read",
    async run({ name }, context) {
      const skills = await skillsIn(context.workspace);
      const skill = named(skills, name);
      if (skill) return { text: await skill.read(context), details: { skill: skill.name } };
      const broken = named(await catalog.list(context.workspace), name);
      if (broken?.problem) throw new Error(`${broken.path} cannot be loaded. ${broken.problem}`);
      const matches = search(skills, name);
      if (matches.length > 0) {
        return `No skill has that name. These match; read one by its name:\n${matches.join("\n")}\n${WITHOUT}`;
      }
      const names = nearest(
        name,
        skills.map((each) => each.name),
        0,
      );
      const shown = visible(names.slice(0, MOST_NAMES).join(", ")) + (names.length > MOST_NAMES ? " and more" : "");
      throw new Error(`There is no skill "${name}". The skills are: ${shown || "none"}. ${WITHOUT}`);
    },
  });

  const hook: Hook = {
    name: "skills",
    prompt: async ({ workspace }) => promptSection(await skillsIn(workspace)),

    async tools(context) {
      const [read, called] = [skillsRead(context.messages), openCallNames(context.messages)];
      // The instructions are for the model. Whoever wrote a rule knows the tool already.
      const parsed = isParsed(context.messages.findLast(({ type }) => type !== "tool"));
      const offered: BuiltinTool[] = [];
      for (const [skill, tools = []] of toolsOf) {
        if (read.has(skill)) offered.push(...(Array.isArray(tools) ? tools : await tools(context)));
        else if (Array.isArray(tools)) {
          const wanted = tools.filter(({ name }) => called.includes(name));
          offered.unshift(...(parsed ? wanted : wanted.map((each) => unread(each, skill))));
        }
      }
      return offered;
    },

    /** A message that starts with `/name` has the skill read, without a model call. */
    async aroundModel({ messages, context }, next) {
      const last = messages.at(-1);
      const name = HumanMessage.isInstance(last) && invokedName(last.text);
      const skill = name && named(await skillsIn(context.workspace), name);
      if (!skill) return next();
      return new AIMessage({ content: "", tool_calls: [{ name: READ_SKILL, args: { name: skill.name } }] });
    },
  };
  return { hook, tool };
}

/** The conversation is the only record, so a restart, a rewind or a fork needs nothing more. */
function skillsRead(messages: readonly BaseMessage[]): Set<string> {
  const read = new Set<string>();
  for (const message of messages) {
    const skill = message.name === READ_SKILL && (message as ToolMessage).artifact?.details?.skill;
    if (typeof skill === "string") read.add(keyOf(skill));
  }
  return read;
}

/** The tools that the last reply is still waiting for. */
function openCallNames(messages: readonly BaseMessage[]): string[] {
  const index = messages.findLastIndex(({ type }) => type !== "tool");
  const reply = messages[index];
  const answered = messages.slice(index + 1).map((result) => (result as ToolMessage).tool_call_id);
  const calls = (AIMessage.isInstance(reply) && reply.tool_calls) || [];
  return calls.filter(({ id = "" }) => !answered.includes(id)).map(({ name }) => name);
}

/** Stands in for a tool that was called too early. It exists only while that call is open, so no prompt shows it. */
function unread(tool: BuiltinTool, skill: string): BuiltinTool {
  function refuse(): never {
    throw new Error(`${tool.name} comes with the skill "${skill}". Call read_skill for that first.`);
  }
  return { ...tool, parsesArguments: true, review: refuse, run: refuse };
}
