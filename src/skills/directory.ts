import { z } from "zod";
import { deadline } from "../base/deadline.js";
import { messageOf } from "../base/errors.js";
import { cut, type Say } from "../base/text.js";
import { fetchFor } from "../model/fetch.js";

const DIRECTORY = "https://skills.sh";
const LIMIT = 10;
const TIMEOUT_MS = 15_000;

const line = z.string().transform((text) => cut(text, 0, 200).replace(/\s+/g, " "));
const answerSchema = z.object({
  skills: z.array(z.object({ id: line, name: line, source: line.nullish(), installs: z.number().nullish() })),
});

export interface Offer {
  name: string;
  /** What to inspect or add: `owner/repo@skill`. */
  source: string;
  installs: number;
}

/**
 * Searches the public directory, the most installed first. A failure throws, so it is never mistaken for no results.
 */
export async function findSkills(
  query: string,
  { env, say, signal }: { env: NodeJS.ProcessEnv; say: Say; signal?: AbortSignal },
): Promise<Offer[]> {
  const base = (env.SKILLS_API_URL || DIRECTORY).replace(/\/+$/, "");
  try {
    const url = `${base}/api/search?${new URLSearchParams({ q: query, limit: String(LIMIT) })}`;
    const response = await fetchFor(env)(url, { signal: deadline(TIMEOUT_MS, signal) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    const answer = answerSchema.safeParse(await response.json().catch(() => undefined));
    if (!answer.success) throw new Error(say("its answer is not a list of skills", "返回的不是技能列表"));
    return answer.data.skills
      .map(({ id, name, source, installs }) => ({ name, source: `${source || id}@${name}`, installs: installs ?? 0 }))
      .sort((a, b) => b.installs - a.installs)
      .slice(0, LIMIT);
  } catch (error) {
    const why = messageOf((error as Error).cause ?? error) || messageOf(error);
    throw new Error(
      say(
        `Could not search the skill directory at ${base} (${why}). Check the network, or set SKILLS_API_URL.`,
        `无法搜索技能目录 ${base}（${why}）。请检查网络，或设置 SKILLS_API_URL。`,
      ),
    );
  }
}
