import { expect, test } from "vitest";
import { SEARCH_PROVIDERS } from "../../src/config/search.js";
import { loadSettings, secretsOf } from "../../src/config/settings.js";
import { accountOf } from "../../src/model/resolve.js";
import { chooseSearch } from "../../src/tools/web/providers.js";
import { runCalls } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { HIT, SEARCH_KEY, startSearch, startSite } from "../support/web.js";

async function searchAll(search, queries) {
  const home = tempFolder({ "config.yaml": JSON.stringify({ search }) });
  const { results, asked } = await runCalls(
    queries.map((query) => ["web_search", { query }]),
    { home },
  );
  expect(asked).toEqual([]);
  return results.map(({ text }) => text);
}

const CREDIT = { credit: "credit or quota is used up" };
const FAILURES = {
  brave: { ...CREDIT, nothing: "Nothing was found" },
  searxng: { forbidden: "Add json to search.formats", down: "CAPTCHA" },
};

test.each(SEARCH_PROVIDERS)("%s finds, takes a long query, and explains its failures", async (provider) => {
  const { url: baseURL } = await startSearch(provider);
  const failures = { rate: "too many searches", ...(FAILURES[provider] ?? CREDIT) };
  const queries = ["杭州 天气 & more", "𠮷 ab ".repeat(300), ...Object.keys(failures)];
  const [found, long, ...failed] = await searchAll({ provider, baseURL, apiKey: SEARCH_KEY }, queries);
  expect(found).toMatch(/^<outside-text-\w+ /);
  expect(found).toContain(`1. ${HIT.title}\n${HIT.url}\n${HIT.text}`);
  expect(long).toMatch(/was cut to: 𠮷 ab.*example\.com\/hz/s);
  expect(failed).toEqual(Object.values(failures).map((advice) => expect.stringContaining(advice)));
  if (provider === "searxng") return;
  expect(await searchAll({ provider, baseURL, apiKey: "wrong-key" }, ["x"])).toEqual([
    expect.stringContaining("Set a valid key"),
  ]);
});

test.each(["brave", "dashscope"])("a search at %s follows no redirect, and its key is not shown", async (provider) => {
  const elsewhere = await startSite((_, response) => response.end());
  const moved = await startSite((_, response) => response.writeHead(307, { location: elsewhere.url }).end(SEARCH_KEY));
  const [text] = await searchAll({ provider, baseURL: moved.url, apiKey: SEARCH_KEY }, ["x"]);
  expect(text).toContain("follow no redirect");
  expect(text).not.toContain(SEARCH_KEY);
  expect(elsewhere.seen).toEqual([]);
});

test.each([
  ["", "DEEPSEEK_API_KEY=d", "https://api.deepseek.com d"],
  ["model: { baseURL: 'https://api.z.ai/api/paas/v4' }", "ZAI_API_KEY=z", "https://api.z.ai z"],
  ["", "DASHSCOPE_API_KEY=q\nTAVILY_API_KEY=t\nDEEPSEEK_API_KEY=d", "https://dashscope.aliyuncs.com q"],
  ["model: openai", "OPENAI_API_KEY=o\nDEEPSEEK_API_KEY=d\nTAVILY_API_KEY=t", undefined],
  ["model: { provider: deepseek, baseURL: 'https://gateway.example/v1' }", "DEEPSEEK_API_KEY=g", undefined],
  [
    "model: { provider: deepseek, baseURL: 'https://gateway.example/v1' }\nsearch: deepseek",
    "DEEPSEEK_API_KEY=g",
    "https://api.deepseek.com ",
  ],
  ["search: { provider: deepseek, baseURL: 'https://other.example' }", "DEEPSEEK_API_KEY=d", "https://other.example "],
  ["", "DEEPSEEK_API_KEY=d\nSEARXNG_URL=http://searx.example", "http://searx.example "],
  ["search: Tavily", "DEEPSEEK_API_KEY=d\nTAVILY_API_KEY=t", "https://api.tavily.com t"],
  ["search: off", "DEEPSEEK_API_KEY=d\nSEARXNG_URL=http://searx.example", undefined],
])("searches and keys go only where the user chose: %j with %j", async (config, variables, expected) => {
  const settings = await loadSettings(tempFolder({ "config.yaml": config, ".env": variables }));
  const choice = chooseSearch(settings, accountOf(undefined, settings));
  expect(choice && `${choice.baseURL} ${choice.apiKey}`).toBe(expected);
});

test("a search key in config.yaml is one of the secrets", async () => {
  const home = tempFolder({ "config.yaml": `search: { provider: brave, apiKey: ${SEARCH_KEY} }` });
  expect(secretsOf(await loadSettings(home))).toContain(SEARCH_KEY);
});
