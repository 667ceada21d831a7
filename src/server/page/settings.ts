// The settings screen's routes for approvals, rules, search and memory. The model and MCP have files of their own.
import { z } from "zod";
import { messageOf } from "../../base/errors.js";
import { postgresOf } from "../../config/cluster.js";
import { editConfig, saveSection, saveVariable, setFields } from "../../config/save.js";
import { SEARCH_PROVIDERS, type SearchSettings } from "../../config/search.js";
import { loadSettings, type Settings } from "../../config/settings.js";
import { maskOfSettings } from "../../hooks/redact.js";
import { accountOf } from "../../model/resolve.js";
import type { ServerAgentOptions } from "../../service/types.js";
import { chooseSearch, searchProviders } from "../../tools/web/providers.js";
import { refusal, route } from "../route.js";
import { keySchema, overriddenBy, typeKeyAgain } from "./keys.js";

/** A name of its own, so that it neither replaces the model's key nor makes its provider the model's. */
const SEARCH_KEY = "CLAWGRAPH_SEARCH_API_KEY";

const searchSchema = z.strictObject({
  /** Left out, it is `SEARXNG_URL`'s server, or the model's provider where that has search. */
  provider: z.enum([...SEARCH_PROVIDERS, "off"]).optional(),
  baseURL: z.url({ protocol: /^https?$/ }).optional(),
  apiKey: keySchema,
});

export function settingsRoutes({ model, approval }: Pick<ServerAgentOptions, "model" | "approval">) {
  function searchIn(settings: Settings): ReturnType<typeof chooseSearch> {
    return chooseSearch(settings, model && "invoke" in model ? undefined : accountOf(model, settings));
  }

  /** The settings as they would be once `typed` is saved. */
  function withSearch(settings: Settings, { provider, baseURL, apiKey }: z.infer<typeof searchSchema>): Settings {
    const { config, env } = settings;
    const stored = config.search;
    const stays = provider === stored?.provider && baseURL === withoutLogin(stored?.baseURL);
    const where: SearchSettings = stays ? stored : provider && { provider, baseURL };
    if (where && apiKey) {
      if (process.env[SEARCH_KEY]) throw overriddenBy(SEARCH_KEY);
      const search = { ...where, apiKey: `\${${SEARCH_KEY}}` };
      return { ...settings, config: { ...config, search }, env: { ...env, [SEARCH_KEY]: apiKey } };
    }
    const after = { ...settings, config: { ...config, search: where } };
    if (!stays && baseURL && searchIn(after)?.apiKey) throw typeKeyAgain();
    return after;
  }

  function approvalSetBy({ config }: Settings): string | undefined {
    if (approval) return { auto: "--yes", sandboxed: "--sandbox", ask: "demo" }[approval];
    return config.sandbox.required ? "sandbox.required" : undefined;
  }

  return [
    route({
      at: "GET /api/settings",
      callers: "operator",
      summary: "The approval mode and search, without keys",
      async handle(_request, service) {
        const settings = await loadSettings(service.settings.home);
        const { config, env, home } = settings;
        const used = searchIn(settings);
        return {
          home,
          /** The files were changed in another way, and the server has not taken that up. */
          outdated: essenceOf(settings) !== essenceOf(service.settings),
          /** Workers read their settings when they start. */
          hasWorkers: postgresOf(env, config.cluster) !== undefined,
          approval: {
            mode: approval ?? (config.sandbox.required ? "sandboxed" : config.approval),
            setBy: approvalSetBy(settings),
          },
          search: {
            provider: config.search?.provider,
            baseURL: withoutLogin(config.search?.baseURL),
            inUse: used && (used.apiKey || used.provider.keyVariables.length === 0) ? used.provider.label : undefined,
            hasKey: Boolean(used?.apiKey),
            keySetBy: process.env[SEARCH_KEY] ? SEARCH_KEY : undefined,
            providers: SEARCH_PROVIDERS.map((id) => {
              const { label, keyPage, keyVariables } = searchProviders[id];
              return { id, label, keyPage, needsKey: keyVariables.length > 0 };
            }),
          },
        };
      },
    }),
    route({
      at: "POST /api/settings/reload",
      callers: "operator",
      summary: "Take up config.yaml and .env as they now are",
      handle: (_request, { changeSettings }) => changeSettings(async () => {}),
    }),
    route({
      at: "POST /api/settings/approval",
      callers: "operator",
      summary: "Change the approval mode",
      body: z.strictObject({ mode: z.enum(["ask", "sandboxed"]) }),
      handle: ({ body }, { settings, changeSettings }) =>
        changeSettings(async () => {
          const setBy = approvalSetBy(await loadSettings(settings.home));
          if (setBy) throw overriddenBy(setBy);
          await editConfig(settings.home, (document) => setFields(document, [], { approval: body.mode }));
        }),
    }),
    route({
      at: "POST /api/settings/search/test",
      callers: "operator",
      summary: "Make one search, and save nothing",
      body: searchSchema,
      async handle({ body }, { settings, say }) {
        const after = withSearch(await loadSettings(settings.home), body);
        const choice = searchIn(after);
        if (!choice) throw refusal(400, say("With this choice there is no search.", "这样设置的话，没有可用的搜索。"));
        const { search, SearchError } = await import("../../tools/web/search.js");
        const hits = await search(choice, "weather", after).catch((error) => {
          const message = error instanceof SearchError ? `${error.message}\n${error.said}`.trim() : messageOf(error);
          throw refusal(502, maskOfSettings(after)(message));
        });
        return { results: hits.length };
      },
    }),
    route({
      at: "POST /api/settings/search",
      callers: "operator",
      summary: "Change the search provider or its key",
      body: searchSchema,
      handle: ({ body }, { settings: { home }, changeSettings }) =>
        changeSettings(async () => {
          const { search } = withSearch(await loadSettings(home), body).config;
          if (search && body.apiKey) await saveVariable(home, SEARCH_KEY, body.apiKey);
          await saveSection(home, "search", search);
        }),
    }),
    route({
      at: "GET /api/rules",
      summary: "List the rules that the caller may change",
      handle: (_request, { personal }) => personal.rules(),
    }),
    route({
      at: "POST /api/rules",
      summary: "Add a rule to a list, or remove it",
      body: z.strictObject({
        list: z.enum(["allow", "ask", "deny"]),
        rule: z.string().max(2000),
        present: z.boolean(),
      }),
      handle: ({ body }, { personal }) => personal.setRule(body.list, body.rule, body.present),
    }),
    route({
      at: "GET /api/memory",
      summary: "Get the caller's memory",
      handle: (_request, { personal }) => personal.memory(),
    }),
    route({
      at: "POST /api/memory",
      summary: "Replace the caller's memory, unless it has changed since `version`",
      body: z.strictObject({ text: z.string(), version: z.string() }),
      handle: ({ body }, { personal }) => personal.saveMemory(body.text, body.version),
    }),
  ];
}

/** All that a reload takes up. Rules hold without one, and the rest needs a restart. */
function essenceOf({
  env,
  config: { rules: _rules, server: _server, channels: _channels, cluster: _cluster, undo: _undo, ...rest },
}: Settings): string {
  return JSON.stringify([env, rest]);
}

function withoutLogin(url?: string): string | undefined {
  return url?.replace(/(?<=^https?:\/\/)[^/]*@/i, "");
}
