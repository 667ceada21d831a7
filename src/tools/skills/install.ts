import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { outputFolder } from "../../base/files.js";
import type { Say } from "../../base/text.js";
import { skillsFolder } from "../../skills/catalog.js";
import { digestOf, writeContents } from "../../skills/contents.js";
import { findSkills } from "../../skills/directory.js";
import { type Candidate, candidateIn, inspectSkill, preview } from "../../skills/inspect.js";
import { addSkill, existingSkill } from "../../skills/install.js";
import { describeSource, parseSource } from "../../skills/source.js";
import { type BuiltinTool, defineBuiltin } from "../builtin.js";
import type { GuardOptions } from "../web/guard.js";
import { siteGetter } from "./download.js";
import { inEnglish } from "./skill.js";

interface Settings extends GuardOptions {
  say: Say;
  secrets: string[];
  env: NodeJS.ProcessEnv;
}

/**
 * The tools of the skill `find-skills`. A review may fetch nothing, so installing takes two calls: one stages a copy
 * under an id that is its digest, and the other shows and installs that copy.
 */
export function installTools(settings: Settings): BuiltinTool[] {
  return [searchTool(settings), inspectTool(settings), installTool(settings)];
}

function searchTool({ env, say }: Settings): BuiltinTool {
  return defineBuiltin({
    name: "search_skills",
    description: "Search the public skill directory.",
    schema: z.object({ query: z.string().min(1).max(200) }),
    effect: "read",
    summary: ({ query }) => query,
    async run({ query }, { signal }) {
      const offers = await findSkills(query, { env, say, signal });
      const lines = offers.map(({ source, installs }) => `${source} (${installs} installs)`);
      return lines.join("\n") || "The directory has no match. Try other English keywords.";
    },
  });
}

function inspectTool({ home, say, secrets, env, hostCheck }: Settings): BuiltinTool {
  return defineBuiltin({
    name: "inspect_skill",
    description: "Fetch a skill to look at, without installing it.",
    schema: z.object({ source: z.string().describe("owner/repo@skill, a Git URL, a site or a folder") }),
    effect: "write",
    neverOfferedWhole: true,
    summary: ({ source }) => source,
    touches({ source }) {
      const address = source.trim().replace(/@[^@/]+$/, "");
      return /^https?:\/\//i.test(address) ? { address } : {};
    },
    review({ source: written }, { workspace }) {
      const from = describeSource(parseSource(written, workspace, say));
      const description = say(`Fetch a skill to look at, from ${from}`, `从 ${from} 获取技能以供查看`);
      // The directory's skills are on GitHub. Anything else reads the user's own files, or reaches some other host.
      return { ask: !from.startsWith("https://github.com/"), description, onlyPaths: true, facts: [from] };
    },
    async run({ source: written }, context) {
      const { workspace, thread, signal } = context;
      const source = parseSource(written, workspace, say);
      const get = siteGetter(source.location, { home, env, checkHost: await hostCheck(context, "web_fetch") }, signal);
      const candidate = await inspectSkill(source, { say, secrets, get, signal });
      const id = idOf(candidate);
      const stage = stageOf(home, thread, id);
      await rm(stage, { recursive: true, force: true });
      await mkdir(stage, { recursive: true });
      await writeContents(join(stage, "files"), candidate.contents);
      await writeFile(join(stage, "about.json"), JSON.stringify({ name: candidate.name, source: candidate.source }));
      const next = `Not installed yet. Its files can be read in ${join(stage, "files")}\nid for install_skill: ${id}`;
      return `${preview(candidate, join(skillsFolder(), candidate.slug), inEnglish)}\n\n${next}`;
    },
  });
}

function installTool({ home, say }: Settings): BuiltinTool {
  async function plan(id: string, thread: string): Promise<{ candidate: Candidate; root: string; target: string }> {
    const candidate = await staged(stageOf(home, thread, id), say).catch(() => undefined);
    if (!candidate || idOf(candidate) !== id) throw new Error("No unchanged copy has that id. Call inspect_skill.");
    const root = skillsFolder();
    const target = join(root, candidate.slug);
    const found = await existingSkill(candidate, { root, home, say });
    if (found === "same") throw new Error(`${candidate.name} is already installed. Call read_skill.`);
    if (found === "other")
      throw new Error(`${target} holds another version. Only the user's \`skills add\` replaces it.`);
    return { candidate, root, target };
  }

  return defineBuiltin({
    name: "install_skill",
    description: "Install a skill that inspect_skill fetched.",
    schema: z.object({ id: z.string().regex(/^[0-9a-f]{24}$/, "Give the id from inspect_skill") }),
    effect: "write",
    neverOfferedWhole: true,
    summary: ({ id }) => id,
    async review({ id }, { thread }) {
      const { candidate, target } = await plan(id, thread);
      // A folder that is not there yet is recorded without what is in it, so each file is named.
      const paths = candidate.contents.map(({ path }) => join(target, path));
      return { ask: true, description: preview(candidate, target, say), paths, onlyPaths: true };
    },
    async run({ id }, { thread }) {
      const { candidate, root, target } = await plan(id, thread);
      await addSkill(candidate, { root, home, say });
      return `Installed ${candidate.name} in ${target}. Call read_skill to use it.`;
    },
  });
}

/** With the thread's saved output, which the model may read and which goes when the thread does. */
function stageOf(home: string, thread: string, id: string): string {
  return join(outputFolder(home, thread), "skills", id);
}

async function staged(stage: string, say: Say): Promise<Candidate> {
  const { name, source } = JSON.parse(await readFile(join(stage, "about.json"), "utf8"));
  return candidateIn(join(stage, "files"), name, source, say);
}

function idOf({ contents, name, source }: Candidate): string {
  return digestOf(contents, `${name}\n${source}`);
}
