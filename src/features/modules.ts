import { access } from "node:fs/promises";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { z } from "zod";
import { messageOf, UsageError } from "../base/errors.js";
import { absolutePath } from "../base/files.js";
import type { Settings } from "../config/settings.js";
import * as kit from "../kit.js";
import { closeAll, type Feature } from "./feature.js";

const name = z.string().min(1);
const tools = z
  .array(
    z
      .looseObject({ name, description: z.string(), schema: z.looseObject({}) })
      .refine((tool) => typeof (tool.run ?? tool.invoke) === "function", "A tool needs a run function"),
  )
  .optional();
const skill = z.object({ name, description: z.string(), instructions: z.string(), tools });
const featureSchema = z.strictObject({
  tools,
  skills: z.array(z.union([z.string(), skill], "Expected a folder, or { name, description, instructions }")).optional(),
  hooks: z.array(z.object({ name })).optional(),
  close: z.function().optional(),
});

/** The caller's feature and the `modules` of config.yaml as one. The caller's wins, and its hooks are outermost. */
export async function withModules(given: Feature, settings: Settings): Promise<Required<Feature>> {
  const modules: Feature[] = [];
  const close = (): Promise<void> => closeAll(modules);
  try {
    for (const path of settings.config.modules) modules.push(await load(absolutePath(path, settings.home), settings));
  } catch (error) {
    await close().catch(() => {});
    throw error;
  }
  return {
    // Of two tools with one name the last wins, and of two skills the first.
    tools: [...modules, given].flatMap(({ tools = [] }) => tools),
    skills: [given, ...modules].flatMap(({ skills = [] }) => skills),
    hooks: [given, ...modules].flatMap(({ hooks = [] }) => hooks),
    close,
  };
}

async function load(path: string, { say }: Settings): Promise<Feature> {
  try {
    await access(path);
    const { default: exported } = await import(pathToFileURL(path).href);
    const made: Feature = typeof exported === "function" ? await exported({ ...kit, z }) : exported;
    const { error } = featureSchema.safeParse(made);
    if (error) {
      const expected = say(
        "Its default export must be { tools, skills, hooks, close }, or a function that returns that.",
        "它的默认导出应当是 { tools, skills, hooks, close }，或返回该对象的函数。",
      );
      throw new Error(`${expected}\n${z.prettifyError(error)}`);
    }
    const skills = made.skills?.map((each) => (typeof each === "string" ? absolutePath(each, dirname(path)) : each));
    return { ...made, skills, close: () => made.close?.() };
  } catch (error) {
    throw new UsageError(
      say(
        `The module ${path}, named in config.yaml, cannot be loaded. ${messageOf(error)}`,
        `无法加载 config.yaml 中指定的模块 ${path}。${messageOf(error)}`,
      ),
      { cause: error },
    );
  }
}
