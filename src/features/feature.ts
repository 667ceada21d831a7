import type { StructuredToolInterface } from "@langchain/core/tools";
import { UsageError } from "../base/errors.js";
import { type Hook, threadTools } from "../hooks/hook.js";
import { skillsHook } from "../hooks/skills.js";
import type { Catalog } from "../skills/catalog.js";
import type { Store } from "../store/store.js";
import type { Boundary } from "../tools/boundary.js";
import type { BuiltinTool } from "../tools/builtin.js";
import { adoptTool } from "../tools/langchain.js";
import { RECALL } from "../tools/recall.js";
import { createSkillSet, READ_SKILL, readSkillTool, type SkillTools } from "../tools/skills/read.js";
import { type Skill, type SkillDefinition, skillFromCode } from "../tools/skills/skill.js";
import type { Tool } from "../tools/tool.js";

/** Something that an agent can do. The built-in features and the `modules` of config.yaml all have this shape. */
export interface Feature {
  /** Offered to the model from the first request. */
  tools?: (Tool | BuiltinTool | StructuredToolInterface)[];
  /**
   * Each costs one line of the prompt, and brings its tools once the model reads it. A string is a folder of skills.
   */
  skills?: (SkillDefinition | Skill | SkillTools | string)[];
  /** The first is outermost. */
  hooks?: Hook[];
  /** Called when the agent closes, after its runs have stopped. */
  close?(): unknown;
}

export interface BuiltinFeature extends Feature {
  /** Stops a program that is not in use and would keep the process from exiting. The next call starts it again. */
  releaseIdle?(): Promise<unknown>;
  /** The threads for which it keeps something alive, such as background jobs or browser tabs. */
  heldThreads?(): string[] | Promise<string[]>;
  /** Ends all that it keeps for a thread that was deleted. */
  releaseThread?(thread: string): Promise<unknown>;
}

const DELETION_CHECK_MS = 2000;

export interface CombineOptions {
  /** The names of the built-in tools to keep. Defaults to all. */
  builtinTools?: string[];
  home: string;
  /** It knows the folders of skills. */
  catalog: Catalog;
  boundary: Boundary;
}

export interface Combined {
  tools: BuiltinTool[];
  hooks: Hook[];
  /** Every built-in tool by its name, also those that were left out or replaced. */
  builtins: Map<string, BuiltinTool>;
}

/** Whether the agent finds skills by itself, in the usual folders and in its features. */
export function discoversSkills(builtinTools: string[] | undefined): boolean {
  return builtinTools?.includes(READ_SKILL) ?? true;
}

/** The tools and hooks of the built-in features and of the user's own, which win wherever names clash. */
export function combineFeatures(builtin: Feature[], own: Feature, options: CombineOptions): Combined {
  const { builtinTools, home, catalog, boundary } = options;
  const builtins = new Map(builtin.flatMap(allToolsOf).map((tool) => [tool.name, tool]));
  const known = [...builtins.keys(), READ_SKILL];
  const unknown = builtinTools?.find((name) => !known.includes(name));
  if (unknown) throw new UsageError(`There is no built-in tool "${unknown}". There are: ${known.join(", ")}.`);

  const added = toolsOf(own);
  const stranger = added.find(({ delegates }) => delegates && delegates.home !== home);
  if (stranger) throw new UsageError(`The agent behind "${stranger.name}" must have this agent's home.`);
  const isKept = ({ name }: BuiltinTool): boolean =>
    (builtinTools?.includes(name) ?? true) && !added.some((tool) => tool.name === name);
  // A feature that has lost all its tools loses its hooks too.
  const active = builtin.filter((feature) => allToolsOf(feature).length === 0 || allToolsOf(feature).some(isKept));
  const discover = discoversSkills(builtinTools);
  // An agent that reads no skills gets the fuller form of a tool from the start.
  const fuller = discover
    ? []
    : active.flatMap(skillsOf).flatMap((skill) => ("read" in skill || !skill.extendsTools ? [] : skill.tools));
  const kept = active
    .flatMap(toolsOf)
    .filter(isKept)
    .map((tool) => fuller.find(({ name }) => name === tool.name) ?? tool);
  const builtinSkills = builtin.flatMap(skillsOf).flatMap((skill): (Skill | SkillTools)[] => {
    if ("read" in skill) return discover ? [skill] : [];
    return [{ ...skill, tools: skill.tools.filter(isKept) }];
  });
  const skills = createSkillSet(catalog, boundary, [...skillsOf(own), ...builtinSkills]);
  const hasSkills = discover || Boolean(own.skills?.length);

  return {
    tools: [
      ...kept.filter(({ offeredIn }) => !offeredIn),
      ...(hasSkills ? [readSkillTool(skills, catalog)] : []),
      ...added,
    ],
    hooks: [
      ...(own.hooks ?? []),
      ...(hasSkills ? [skillsHook(skills)] : []),
      threadTools(kept),
      ...active.flatMap(({ hooks = [] }) => hooks),
    ],
    builtins,
  };
}

/** The names of all the tools that could ever be offered. It is undefined if a user's hook makes tools as it goes. */
export function toolNamesOf(builtin: Feature[], own: Feature): string[] | undefined {
  const ofHooks = (own.hooks ?? []).map(({ tools = [] }) => tools);
  if (!ofHooks.every((tools) => Array.isArray(tools))) return undefined;
  const listed = [...builtin.flatMap(allToolsOf), ...allToolsOf(own), ...ofHooks.flat()].map(({ name }) => name);
  // Our own hooks offer these two, and no feature lists them.
  return [...new Set([...listed, READ_SKILL, RECALL])];
}

/** Closes every one, even if some fail, and then throws the first failure. */
export async function closeAll(closables: Pick<Feature, "close">[]): Promise<void> {
  const results = await Promise.allSettled(closables.map(async (each) => each.close?.()));
  for (const result of results) if (result.status === "rejected") throw result.reason;
}

/**
 * Releases what the features keep for deleted threads, and for those of removed users. Another process may delete one,
 * as the terminal does while a server has its jobs, so this checks regularly. While nothing is kept, it does not touch
 * the database.
 */
export function watchDeletedThreads(features: BuiltinFeature[], store: Store): Pick<Feature, "close"> {
  async function isAbandoned(thread: string): Promise<boolean> {
    const row = await store.threads.get(thread);
    // The operator may be running a removed user's thread.
    return !row || ((await store.users.isRemoved(row.owner)) && !(await store.locks.isLocked(["run", thread])));
  }
  async function check(): Promise<void> {
    for (const feature of features) {
      for (const thread of (await feature.heldThreads?.()) ?? []) {
        if (await isAbandoned(thread)) await feature.releaseThread?.(thread);
      }
    }
  }
  let checking: Promise<void> | undefined;
  const timer = setInterval(() => {
    // After a failure, such as a database that is away, the next check tries again.
    checking ??= check()
      .catch(() => {})
      .finally(() => (checking = undefined));
  }, DELETION_CHECK_MS).unref();
  return {
    async close() {
      clearInterval(timer);
      await checking;
    },
  };
}

function toolsOf({ tools = [] }: Feature): BuiltinTool[] {
  return tools.map(adoptTool);
}

function skillsOf({ skills = [] }: Feature): (Skill | SkillTools)[] {
  return skills
    .filter((skill) => typeof skill !== "string")
    .map((skill) => ("instructions" in skill ? skillFromCode(skill) : skill));
}

/** With those of its skills, as far as they are known before a skill is read. */
function allToolsOf(feature: Feature): BuiltinTool[] {
  return [...toolsOf(feature), ...skillsOf(feature).flatMap(({ tools }) => (Array.isArray(tools) ? tools : []))];
}
