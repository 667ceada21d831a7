import { z } from "zod";
import { type SearchProviderId, searchKeyOf } from "../../config/search.js";
import type { Settings } from "../../config/settings.js";
import type { Account } from "../../model/types.js";

export interface Hit {
  title?: string | null;
  url?: string | null;
  text?: string | null;
  date?: string | null;
}

/** What went wrong, as far as it changes the advice. */
export type Fault = "key" | "credit" | "rate" | "json" | "inactive" | "query";

/** A search provider. Differences between providers are columns here, not branches elsewhere. */
export interface SearchProvider {
  label: string;
  /** The usual one first. A model that is served at one of them brings search with it. */
  origins: string[];
  path: string;
  /** `GET` sends the fields in the address, and `POST` as JSON. `mcp` makes them the arguments of that MCP tool. */
  method: "GET" | "POST" | { mcp: string };
  fields(query: string, host: string): Record<string, string | number | boolean>;
  /** Reads a reply. One that does not fit is a failure, whatever its status. */
  reply: z.ZodType<Hit[]>;
  maxCharacters: number;
  maxWords?: number;
  /** Where the key is looked for, once the user has chosen this provider. Empty where none is needed. */
  keyVariables: string[];
  /** Where the key goes, if not in `Authorization`. */
  keyHeader?: string;
  keyPage: string;
  /** Matched against a failure's status and body, as in `429 {"error":…}`, before the usual meanings of a status. */
  faults?: [RegExp, Fault][];
}

const count = 8;
const text = z.string().nullish();

export const searchProviders: Record<SearchProviderId, SearchProvider> = {
  deepseek: {
    label: "DeepSeek",
    origins: ["https://api.deepseek.com"],
    path: "/v1/tools/search",
    method: "POST",
    fields: (query) => ({ query, count }),
    reply: z
      .object({ results: z.array(z.object({ title: text, url: text, snippet: text, summary: text, date: text })) })
      .transform(({ results }) => results.map((hit) => ({ ...hit, text: hit.summary || hit.snippet }))),
    maxCharacters: 128,
    keyVariables: ["DEEPSEEK_API_KEY"],
    keyPage: "https://platform.deepseek.com/api_keys",
  },
  zhipu: {
    label: "Zhipu",
    origins: ["https://open.bigmodel.cn", "https://api.z.ai"],
    path: "/api/paas/v4/web_search",
    method: "POST",
    fields: (query, host) => ({
      search_query: query,
      search_engine: host === "api.z.ai" ? "search-prime" : "search_std",
      search_intent: false,
      count,
    }),
    reply: z
      .object({ search_result: z.array(z.object({ title: text, link: text, content: text, publish_date: text })) })
      .transform(({ search_result }) =>
        search_result.map((hit) => ({ title: hit.title, url: hit.link, text: hit.content, date: hit.publish_date })),
      ),
    maxCharacters: 70,
    keyVariables: ["ZAI_API_KEY", "ZHIPUAI_API_KEY", "ZHIPU_API_KEY"],
    keyPage: "https://bigmodel.cn/usercenter/proj-mgmt/apikeys",
    faults: [
      [/"code": ?"1113"/, "credit"],
      [/"code": ?"1301"/, "query"],
    ],
  },
  dashscope: {
    label: "DashScope",
    origins: ["https://dashscope.aliyuncs.com"],
    path: "/api/v1/mcps/WebSearch/mcp",
    method: { mcp: "bailian_web_search" },
    fields: (query) => ({ query, count }),
    reply: z
      .object({ pages: z.array(z.object({ title: text, url: text, snippet: text })) })
      .transform(({ pages }) => pages.map((hit) => ({ ...hit, text: hit.snippet }))),
    maxCharacters: 400,
    keyVariables: ["DASHSCOPE_API_KEY", "AI_DASHSCOPE_API_KEY"],
    keyPage: "https://help.aliyun.com/zh/model-studio/get-api-key",
    faults: [
      [/Arrearage|欠费/i, "credit"],
      [/Throttling/i, "rate"],
      [/^40[34] |未开通/, "inactive"],
    ],
  },
  tavily: {
    label: "Tavily",
    origins: ["https://api.tavily.com"],
    path: "/search",
    method: "POST",
    fields: (query) => ({ query, max_results: count }),
    reply: z
      .object({ results: z.array(z.object({ title: text, url: text, content: text, published_date: text })) })
      .transform(({ results }) => results.map((hit) => ({ ...hit, text: hit.content, date: hit.published_date }))),
    maxCharacters: 400,
    keyVariables: ["TAVILY_API_KEY"],
    keyPage: "https://app.tavily.com",
    faults: [[/^43[23] /, "credit"]],
  },
  brave: {
    label: "Brave",
    origins: ["https://api.search.brave.com"],
    path: "/res/v1/web/search",
    method: "GET",
    fields: (q) => ({ q, count, text_decorations: false }),
    reply: z
      .union([
        z.object({
          web: z.object({ results: z.array(z.object({ title: text, url: text, description: text, page_age: text })) }),
        }),
        // `web` is left out when nothing was found.
        z.object({ type: z.literal("search"), web: z.null().optional() }),
      ])
      .transform(({ web }) => web?.results.map((hit) => ({ ...hit, text: hit.description, date: hit.page_age })) ?? []),
    maxCharacters: 400,
    maxWords: 50,
    keyVariables: ["BRAVE_API_KEY", "BRAVE_SEARCH_API_KEY"],
    keyHeader: "x-subscription-token",
    keyPage: "https://api-dashboard.search.brave.com",
    faults: [
      [/SUBSCRIPTION_TOKEN_INVALID|OPTION_NOT_IN_PLAN/, "key"],
      [/QUOTA_LIMITED|USAGE_LIMIT_EXCEEDED/, "credit"],
    ],
  },
  bocha: {
    label: "Bocha",
    origins: ["https://api.bochaai.com"],
    path: "/v1/web-search",
    method: "POST",
    fields: (query) => ({ query, count, summary: true }),
    reply: z
      .object({
        code: z.literal([200, "200"]).optional(),
        data: z.object({
          webPages: z
            .object({
              value: z.array(z.object({ name: text, url: text, snippet: text, summary: text, datePublished: text })),
            })
            .nullish(),
        }),
      })
      .transform(({ data }) =>
        (data.webPages?.value ?? []).map(({ name, url, snippet, summary, datePublished }) => ({
          title: name,
          url,
          text: summary || snippet,
          date: datePublished,
        })),
      ),
    maxCharacters: 400,
    keyVariables: ["BOCHA_API_KEY"],
    keyPage: "https://open.bochaai.com",
    faults: [
      [/"code": ?"?401/, "key"],
      [/^403 |"code": ?"?403/, "credit"],
      [/"code": ?"?429/, "rate"],
    ],
  },
  searxng: {
    label: "SearXNG",
    origins: [],
    path: "/search",
    method: "GET",
    fields: (q) => ({ q, format: "json" }),
    reply: z
      .object({
        results: z.array(z.object({ title: text, url: text, content: text, publishedDate: text })),
        unresponsive_engines: z.array(z.unknown()).default([]),
      })
      // With its engines down, an empty list does not mean that there is nothing to find.
      .refine(({ results, unresponsive_engines }) => results.length > 0 || unresponsive_engines.length === 0)
      .transform(({ results }) => results.map((hit) => ({ ...hit, text: hit.content, date: hit.publishedDate }))),
    maxCharacters: 400,
    keyVariables: [],
    keyPage: "https://docs.searxng.org",
    faults: [[/^403 /, "json"]],
  },
};

/** Where searches go. The address and the key are checked at the first search, so a mistake stops nothing else. */
export interface SearchChoice extends Account {
  provider: SearchProvider;
}

/**
 * `search` in config.yaml, or else `SEARXNG_URL`, or else the model's own provider. A key that merely lies in the
 * environment chooses nothing.
 */
export function chooseSearch({ config: { search }, env }: Settings, model?: Account): SearchChoice | undefined {
  const modelOrigin = originOf(model?.baseURL);
  const servesModel = ({ origins }: SearchProvider): boolean => origins.includes(modelOrigin);
  const id = search?.provider ?? (env.SEARXNG_URL ? "searxng" : undefined);
  if (id === "off") return undefined;
  const provider = id ? searchProviders[id] : Object.values(searchProviders).find(servesModel);
  if (!provider) return undefined;

  const usualURL = servesModel(provider) ? modelOrigin : (provider.origins[0] ?? env.SEARXNG_URL?.trim() ?? "");
  const baseURL = search?.baseURL ?? usualURL;
  const ownKey = searchKeyOf(search, env);
  if (ownKey) return { provider, baseURL, apiKey: ownKey };
  if (model && provider.keyVariables.length > 0 && originOf(baseURL) === modelOrigin) {
    return { provider, baseURL, apiKey: model.apiKey, otherURL: search?.baseURL ? "" : originOf(model.otherURL) };
  }
  // The model's key goes nowhere else, even from this provider's variable: it may be a gateway's.
  const apiKey = provider.keyVariables.map((name) => env[name]?.trim()).find((key) => key && key !== model?.apiKey);
  return { provider, baseURL, apiKey: apiKey ?? "" };
}

function originOf(url = ""): string {
  return URL.canParse(url) ? new URL(url).origin : "";
}
