import { cancel, intro, log, outro, select } from "@clack/prompts";
import { messageOf } from "../../base/errors.js";
import { saveSection, saveVariable } from "../../config/save.js";
import { SEARCH_PROVIDERS, type SearchSettings } from "../../config/search.js";
import { loadSettings, type Settings } from "../../config/settings.js";
import { accountOf } from "../../model/resolve.js";
import { chooseSearch, searchProviders } from "../../tools/web/providers.js";
import { checkSearch } from "../doctor.js";
import { EXIT } from "../exit.js";
import { printable } from "../screen/printable.js";
import { Abandoned, answer, askKey, askSaveAnyway, askText, onStderr } from "./wizard.js";

const KEY_VARIABLE = "CLAWGRAPH_SEARCH_API_KEY";

interface Choice {
  search: SearchSettings;
  /** The key that was typed, by the name of its variable. */
  keys?: Record<string, string>;
}

/** Asks for a search provider, tries it with one search, and saves it. */
export async function runSearchSetup(): Promise<void> {
  const settings = await loadSettings();
  const { say, home } = settings;
  intro(say("Set up web search", "设置联网搜索"), onStderr);
  try {
    let choice: Choice;
    do choice = await askChoice(settings);
    while (!(await works(choice, settings)) && !(await askSaveAnyway(say)));
    for (const [variable, value] of Object.entries(choice.keys ?? {})) {
      await saveVariable(home, variable, value);
    }
    await saveSection(home, "search", choice.search);
    outro(say(`Saved in ${home}`, `已保存到 ${home}`), onStderr);
  } catch (error) {
    if (!(error instanceof Abandoned)) throw error;
    cancel(say("Nothing was saved.", "未保存任何内容。"), onStderr);
    process.exitCode = EXIT.cancelled;
  }
}

async function askChoice(settings: Settings): Promise<Choice> {
  const { say, config } = settings;
  const options = [
    ...SEARCH_PROVIDERS.map((id) => ({ value: id, label: searchProviders[id].label })),
    { value: "off", label: say("None: turn search off", "不使用：关闭搜索") },
  ];
  const message = say("Who should get your searches? (↑ ↓ Enter)", "使用哪家的搜索？（↑ ↓ 选择，回车确认）");
  const chosen = await answer(select<string>({ message, options, initialValue: config.search?.provider, ...onStderr }));
  const provider = SEARCH_PROVIDERS.find((id) => id === chosen);
  if (!provider) return { search: { provider: "off" } };

  const { origins, keyPage } = searchProviders[provider];
  const search = config.search?.provider === provider ? { ...config.search } : { provider };
  const current = chooseSearch({ ...settings, config: { ...config, search } }, accountOf(undefined, settings));
  if (origins.length === 0) {
    const mistake = say("It should look like http://localhost:8080", "应形如 http://localhost:8080");
    const isValid = (url: string): boolean => /^https?:\/\/[^@/]+(\/|$)/.test(url) && URL.canParse(url);
    const baseURL = await askText(say("Its address", "服务地址"), current?.baseURL, mistake, isValid);
    return { search: { ...search, baseURL } };
  }
  log.info(say(`Get it at ${keyPage}`, `获取地址：${keyPage}`), onStderr);
  const key = await askKey(say, current?.apiKey && say("Enter keeps the one that is set", "直接回车则沿用现有密钥"));
  if (!key) return { search };
  // Under a name of its own, so that it neither replaces the model's key nor makes its provider the model's.
  return { search: { ...search, apiKey: `\${${KEY_VARIABLE}}` }, keys: { [KEY_VARIABLE]: key } };
}

async function works({ search, keys }: Choice, settings: Settings): Promise<boolean> {
  const { say, config, env } = settings;
  if (search?.provider === "off") return true;
  log.step(say("Trying a search…", "正在试搜……"), onStderr);
  try {
    log.success(await checkSearch({ ...settings, config: { ...config, search }, env: { ...env, ...keys } }), onStderr);
    return true;
  } catch (error) {
    log.error(printable(messageOf(error)), onStderr);
    return false;
  }
}
