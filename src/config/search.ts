import { z } from "zod";
import { VARIABLE } from "./mcp.js";

export const SEARCH_PROVIDERS = ["deepseek", "zhipu", "dashscope", "tavily", "brave", "bocha", "searxng"] as const;

export type SearchProviderId = (typeof SEARCH_PROVIDERS)[number];

/** Zhipu is `glm` among the model providers, so that name is taken too. */
const providerName = (name: unknown): unknown =>
  name === false ? "off" : typeof name === "string" ? name.toLowerCase().replace(/^glm$/, "zhipu") : name;

/** The `search:` section of `config.yaml`. `search: off` is short for `search: { provider: off }`. */
export const searchSchema = z.preprocess(
  (search) => (typeof search === "string" || search === false ? { provider: search } : (search ?? undefined)),
  z
    .strictObject({
      provider: z.preprocess(providerName, z.enum([...SEARCH_PROVIDERS, "off"])),
      baseURL: z.url({ protocol: /^https?$/ }).optional(),
      apiKey: z.string().trim().optional(),
    })
    .optional(),
);

export type SearchSettings = z.infer<typeof searchSchema>;

/** `search.apiKey`, with its variables filled in. */
export function searchKeyOf(search: SearchSettings, env: NodeJS.ProcessEnv): string | undefined {
  const fill = (_whole: string, variable: string, fallback = ""): string => env[variable] || fallback;
  return search?.apiKey?.replace(VARIABLE, fill).trim() || undefined;
}
