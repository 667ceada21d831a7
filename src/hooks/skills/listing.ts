import { cut } from "../../config/cut.js";
import { visible } from "../../config/visible.js";
import { keyOf } from "../../skills/catalog.js";
import { wordsOf } from "../../tools/nearest.js";
import type { Skill } from "./skill.js";

/** Characters of the prompt that the list may take: about 2,000 tokens of English. */
const BUDGET = 8000;
/** The format's own limit for a description, and room for a name. */
const LONGEST_LINE = 1100;
const MATCHES = 10;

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
export function search(skills: Skill[], query: string): string[] {
  const words = wordsOf(keyOf(query.slice(0, 200)));
  const scored = skills.map((skill) => ({ skill, text: keyOf(`${skill.name} ${skill.description}`), score: 0 }));
  for (const word of words) {
    const hits = scored.filter(({ text }) => text.includes(word));
    for (const hit of hits) hit.score += (keyOf(hit.skill.name).includes(word) ? 2 : 1) / hits.length;
  }
  const best = scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  return best.slice(0, MATCHES).map(({ skill }) => lineOf(skill));
}

/** Always one item of the list, so that no author's text can pose as a section of ours. */
function lineOf({ name, description }: Skill): string {
  const line = visible(cut(`- ${name}: ${description}`, 0, 2 * LONGEST_LINE).replace(/\s+/g, " "));
  return line.length > LONGEST_LINE ? `${cut(line, 0, LONGEST_LINE)}…` : line;
}
