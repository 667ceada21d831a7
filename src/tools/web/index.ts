import { z } from "zod";
import type { Settings } from "../../config/settings.js";
import type { Account } from "../../model/types.js";
import { type BuiltinTool, defineBuiltin } from "../builtin.js";
import type { GuardOptions } from "./guard.js";
import { chooseSearch, type SearchChoice } from "./providers.js";

export interface WebOptions extends Settings, GuardOptions {
  /** The model's, whose provider may offer search too. */
  account?: Account;
}

/** `web_fetch`, and `web_search` where there is a provider. What does their work loads with the first call. */
export function webTools(options: WebOptions): BuiltinTool[] {
  const choice = chooseSearch(options, options.account);
  return [...(choice ? [searchTool(choice, options)] : []), fetchTool(options)];
}

function searchTool(choice: SearchChoice, { env, say }: WebOptions): BuiltinTool {
  const { label } = choice.provider;
  return defineBuiltin({
    name: "web_search",
    description: "Search online",
    schema: z.object({ query: z.string() }),
    effect: "read",
    summary: ({ query }) => query,
    touches: () => ({ address: choice.baseURL }),
    review: ({ query }) => ({
      ask: false,
      description: say(`Search the web with ${label}: ${query}`, `用 ${label} 搜索网页：${query}`),
    }),
    run: async ({ query }, { signal }) => (await import("./search.js")).searchForModel(choice, query, env, signal),
  });
}

function fetchTool(options: WebOptions): BuiltinTool {
  return defineBuiltin({
    name: "web_fetch",
    description: "Read a web page as text.",
    schema: z.object({ url: z.string(), offset: z.number().optional() }),
    effect: "read",
    neverOfferedWhole: true,
    summary: ({ url }) => url,
    touches: ({ url }) => ({ address: urlOf(url).href }),
    review({ url }) {
      const { href } = urlOf(url);
      return { ask: false, description: options.say(`Read the web page ${href}`, `读取网页 ${href}`) };
    },
    async run({ url, offset = 0 }, context) {
      if (!Number.isInteger(offset) || offset < 0) throw new Error("offset is a whole number of characters, from 0.");
      return (await import("./fetch.js")).fetchForModel(urlOf(url), offset, options, context);
    },
  });
}

/** The URL of what the model wrote, which may lack its scheme. */
function urlOf(written: string): URL {
  const text = written.trim();
  const isLocal = /^(localhost|[\d.]+|\[.+\]|[^/:]+:\d+)([/?#]|$)/i.test(text);
  const address = isLocal ? `http://${text}` : /^([a-z][a-z\d+.-]*:|[./~\\])/i.test(text) ? text : `https://${text}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new Error("url must be an http or https address. For a file on this computer, use read_file.");
}
