import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { z } from "zod";
import { messageOf } from "../../base/errors.js";
import { readText } from "../../base/files.js";
import { secretsOf } from "../../config/settings.js";
import type { ServerService } from "../../service/types.js";
import { createCatalog, named, skillsFolder } from "../../skills/catalog.js";
import { findSkills } from "../../skills/directory.js";
import { type Candidate, inspectSkill, preview } from "../../skills/inspect.js";
import { addSkill, removeSkill } from "../../skills/install.js";
import { parseSource } from "../../skills/source.js";
import { refusal, route } from "../route.js";

export interface SkillPreview {
  name: string;
  /** Source, scripts and allowed tools, as plain text. */
  preview: string;
  /** Installs exactly what was previewed. */
  ticket: string;
}

/** Previews are held in memory until they are installed. */
const MOST_PREVIEWS = 4;

export function skillRoutes() {
  const previewed = new Map<string, Candidate>();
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
      query: z.object({ name: z.string() }),
      async handle({ query }, { say, workspace }) {
        const active = (await createCatalog(say).list(workspace)).filter(({ status }) => status === "active");
        const skill = named(active, query.name);
        if (!skill) throw refusal(404, `There is no skill ${query.name}.`);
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
      async handle({ body }, { say, workspace, settings }): Promise<SkillPreview> {
        const candidate = await inspectSkill(parseSource(body.source, workspace, say), {
          say,
          secrets: secretsOf(settings),
        });
        const ticket = randomUUID();
        previewed.set(ticket, candidate);
        for (const old of [...previewed.keys()].slice(0, -MOST_PREVIEWS)) previewed.delete(old);
        return { name: candidate.name, preview: preview(candidate, join(skillsFolder(), candidate.slug), say), ticket };
      },
    }),
    route({
      at: "POST /api/skills/install",
      callers: "operator",
      summary: "Install exactly what was inspected",
      body: z.strictObject({ ticket: z.string() }),
      handle({ body }, service) {
        const candidate = previewed.get(body.ticket);
        if (!candidate) throw refusal(404, "That preview is no longer held. Inspect the skill again.");
        previewed.delete(body.ticket);
        return addSkill(candidate, destination(service));
      },
    }),
    route({
      at: "POST /api/skills/remove",
      callers: "operator",
      summary: "Remove one of the user's skills",
      body: z.strictObject({ name: z.string() }),
      handle: ({ body }, service) => removeSkill(body.name, destination(service)),
    }),
  ];
}
