import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { z } from "zod";
import { messageOf } from "../../base/errors.js";
import { isInside, readText } from "../../base/files.js";
import { loadSettings } from "../../config/settings.js";
import { inspectForPerson } from "../../service/skills.js";
import type { ServerService } from "../../service/types.js";
import { createCatalog, named, nameKey, skillsFolder } from "../../skills/catalog.js";
import { findSkills } from "../../skills/directory.js";
import { type Candidate, preview, textOf } from "../../skills/inspect.js";
import { addSkill, digestAt, existingSkill, removeSkill } from "../../skills/install.js";
import { parseSource } from "../../skills/source.js";
import { refusal, route } from "../route.js";

export interface SkillPreview {
  name: string;
  /** Source, scripts and allowed tools, as plain text. */
  preview: string;
  /** Its SKILL.md. */
  text: string;
  /** The folder that installing it would replace. */
  replaces?: string;
  /** This very skill is there already. */
  installed: boolean;
  /** The folders of other skills of this name, which would stay. */
  namesakes: string[];
  /** Installs exactly what was previewed. */
  ticket: string;
}

/** Previews are held in memory until they are installed. */
const MOST_PREVIEWS = 4;

export function skillRoutes() {
  const previewed = new Map<string, { candidate: Candidate; folder: string; found?: string }>();
  const destination = ({ settings, say }: ServerService): Parameters<typeof addSkill>[1] => ({
    root: skillsFolder(),
    home: settings.home,
    say,
  });
  return [
    route({
      at: "GET /api/skills",
      summary: "List skills",
      handle: (_request, { say, workspace }) => createCatalog(say).list(workspace),
    }),
    route({
      at: "GET /api/skills/text",
      summary: "Get a skill's SKILL.md",
      query: z.object({ name: z.string(), path: z.string().optional() }),
      async handle({ query }, { say, workspace }) {
        const chosen = (await createCatalog(say).list(workspace)).filter(({ status, path }) =>
          query.path === undefined ? status === "active" : status !== "broken" && path === query.path,
        );
        const skill = named(chosen, query.name);
        if (!skill) throw refusal(404, say(`There is no skill ${query.name}.`, `没有 ${query.name} 这个技能。`));
        return { text: await readText(skill.path) };
      },
    }),
    route({
      at: "GET /api/skills/search",
      summary: "Search the public directory of skills",
      query: z.object({ q: z.string().min(1) }),
      handle: ({ query }, { settings }) =>
        findSkills(query.q, settings).catch((error) => Promise.reject(refusal(502, messageOf(error)))),
    }),
    route({
      at: "POST /api/skills/inspect",
      callers: "operator",
      summary: "Fetch a skill and show what it holds, without installing it",
      body: z.strictObject({ source: z.string() }),
      async handle({ body }, service): Promise<SkillPreview> {
        const { say, workspace, settings } = service;
        const source = parseSource(body.source, workspace, say);
        const candidate = await inspectForPerson(source, await loadSettings(settings.home), say);
        const ticket = randomUUID();
        const folder = join(skillsFolder(), candidate.slug);
        previewed.set(ticket, { candidate, folder, found: await digestAt(folder, say) });
        for (const old of [...previewed.keys()].slice(0, -MOST_PREVIEWS)) previewed.delete(old);
        const existing = await existingSkill(candidate, destination(service));
        const namesakes = (await createCatalog(say).list(workspace))
          .filter((skill) => nameKey(skill.name) === nameKey(candidate.name) && !isInside(folder, skill.folder))
          .map((skill) => skill.folder);
        return {
          name: candidate.name,
          preview: preview(candidate, folder, say),
          text: textOf(candidate),
          replaces: existing === "other" ? folder : undefined,
          installed: existing === "same",
          namesakes,
          ticket,
        };
      },
    }),
    route({
      at: "POST /api/skills/install",
      callers: "operator",
      summary: "Install exactly what was inspected",
      body: z.strictObject({ ticket: z.string() }),
      async handle({ body }, service) {
        const { say } = service;
        const held = previewed.get(body.ticket);
        if (!held)
          throw refusal(
            404,
            say("That preview is no longer held. Inspect the skill again.", "这份预览已过期，请重新检查这个技能。"),
          );
        previewed.delete(body.ticket);
        const { candidate, folder, found } = held;
        if ((await digestAt(folder, say)) !== found) {
          throw refusal(
            409,
            say(
              `${folder} has changed since. Inspect the skill again.`,
              `${folder} 在此期间有了变化，请重新检查这个技能。`,
            ),
          );
        }
        return addSkill(candidate, destination(service));
      },
    }),
    route({
      at: "POST /api/skills/remove",
      callers: "operator",
      summary: "Remove one of the user's skills",
      body: z.strictObject({ name: z.string(), path: z.string().optional() }),
      handle: ({ body }, service) => removeSkill(body.name, destination(service), body.path),
    }),
  ];
}
