import { AIMessage, type BaseMessage, HumanMessage, type ToolMessage } from "@langchain/core/messages";
import { invokedName, named, nameKey } from "../skills/catalog.js";
import type { BuiltinTool } from "../tools/builtin.js";
import { promptSection, READ_SKILL, type SkillSet, skillIn } from "../tools/skills/read.js";
import type { Hook } from "./hook.js";
import { isParsed } from "./rule-parser.js";

/** Progressive disclosure: a line for each skill in the prompt, and its tools once the model has read it. */
export function skillsHook({ skillsIn, toolsBySkill, extending }: SkillSet): Hook {
  return {
    name: "skills",
    prompt: async ({ workspace }) =>
      promptSection((await skillsIn(workspace)).filter(({ name }) => !extending.has(nameKey(name)))),

    async tools(context) {
      const [read, called] = [skillsRead(context.messages), openCallNames(context.messages)];
      // The instructions are for the model. Whoever wrote a rule knows the tool already.
      const parsed = isParsed(context.messages.findLast(({ type }) => type !== "tool"));
      const offered: BuiltinTool[] = [];
      for (const [skill, tools = []] of toolsBySkill) {
        if (read.has(skill)) offered.push(...(Array.isArray(tools) ? tools : await tools(context)));
        else if (Array.isArray(tools) && !extending.has(skill)) {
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
}

/** The conversation is the only record, so a restart, a rewind or a fork needs nothing more. */
function skillsRead(messages: readonly BaseMessage[]): Set<string> {
  return new Set(
    messages
      .map(skillIn)
      .filter((name) => name !== undefined)
      .map(nameKey),
  );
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
