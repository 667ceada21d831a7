import { cancel, intro, log, outro, password, select, text } from "@clack/prompts";
import type { Say } from "../../base/text.js";
import { type Choice, saveChoice } from "../../config/save.js";
import { loadSettings, type Settings } from "../../config/settings.js";
import { describeProgram } from "../../model/local/program.js";
import { type Preset, presets } from "../../model/presets.js";
import { accountOf, resolveModel } from "../../model/resolve.js";
import { chooseSearch } from "../../tools/web/providers.js";
import { EXIT } from "../exit.js";
import { hint } from "../hint.js";
import { printable } from "../screen/printable.js";

/** Standard output is kept for the answer of the `run` that may have brought us here. */
export const onStderr = { output: process.stderr, showInstructions: false };

export class Abandoned extends Error {}

/** Asks for a model and saves it. It returns the name of the model now in use, or undefined if none was chosen. */
export async function runSetup(): Promise<string | undefined> {
  const settings = await loadSettings();
  const { say, home } = settings;
  intro(say("Set up Clawgraph", "设置 Clawgraph"), onStderr);
  try {
    const id = await askProvider(say);
    if (id === "demo") {
      outro(say(`To choose a model later: ${hint("setup")}`, `之后再选模型：${hint("setup")}`), onStderr);
      await (await import("../demo/demo.js")).runDemo({}, say);
      return undefined;
    }
    const choice = await askChoice(id, settings);
    await saveChoice(home, choice);
    const name = await modelInUse(choice);
    await mentionSearch();
    outro(say(`Saved in ${home}`, `已保存到 ${home}`), onStderr);
    return name;
  } catch (error) {
    if (!(error instanceof Abandoned)) throw error;
    cancel(say("Nothing was saved.", "未保存任何内容。"), onStderr);
    process.exitCode = EXIT.cancelled;
    return undefined;
  }
}

function askProvider(say: Say): Promise<string> {
  const options = [
    ...presets.map(({ id, label }) => ({ value: id, label })),
    {
      value: "local",
      label: say(
        "A model on this computer: no key, nothing to install (2.5 GB download)",
        "本机模型：无需密钥，无需安装（需下载 2.5 GB）",
      ),
    },
    { value: "custom", label: say("Another OpenAI-compatible endpoint", "其他兼容 OpenAI 的接口") },
    { value: "demo", label: say("None yet: show me the demo", "还没有，先看看演示") },
  ];
  const message = say("Which model provider? (↑ ↓ Enter)", "使用哪家的模型？（↑ ↓ 选择，回车确认）");
  return answer(select({ message, options, ...onStderr }));
}

function askChoice(id: string, settings: Settings): Promise<Choice> {
  if (id === "local") return chooseLocal(settings);
  const preset = presets.find((each) => each.id === id);
  // With no key there is none to try, and Ollama may take minutes to load a model.
  return preset?.keyVariables.length === 0 ? askPreset(preset, settings) : askUntilAccepted(preset, settings);
}

/** A key that the provider refuses is never saved. After any other failure, the person decides. */
async function askUntilAccepted(preset: Preset | undefined, settings: Settings): Promise<Choice> {
  const { say, config } = settings;
  const { tryChoice } = await import("../../model/probe.js");
  let choice: Choice | undefined;
  for (;;) {
    choice = await (preset ? askPreset(preset, settings, choice) : askCustom(say, choice));
    // A wire format that was set for this address still holds.
    if (choice.model.baseURL && choice.model.baseURL === config.model.baseURL) choice.model.api = config.model.api;
    log.step(say("Trying the key…", "正在验证密钥……"), onStderr);
    const failure = await tryChoice(choice, settings);
    if (!failure) {
      log.success(say("The model answered.", "模型已正常回答。"), onStderr);
      return choice;
    }
    log.error(printable(failure.message), onStderr);
    if (!failure.keyRefused && (await askSaveAnyway(say))) return choice;
  }
}

export async function askSaveAnyway(say: Say): Promise<boolean> {
  const options = [
    { value: "correct", label: say("Correct it, and try again", "修改后重试") },
    { value: "save", label: say("Save it anyway", "仍然保存") },
  ];
  const message = say("What now? (↑ ↓ Enter)", "接下来怎么做？（↑ ↓ 选择，回车确认）");
  return (await answer(select({ message, options, ...onStderr }))) === "save";
}

async function chooseLocal(settings: Settings): Promise<Choice> {
  const { say } = settings;
  const note = say(
    "The first message downloads Qwen3 4B (2.5 GB) from Hugging Face, or from the mirror in HF_ENDPOINT.\nIt needs about 6 GB of free memory, and is slower and less able than a hosted model.",
    "发送第一条消息时，会从 Hugging Face 下载 Qwen3 4B（2.5 GB）；可用 HF_ENDPOINT 指定镜像站。\n它需要约 6 GB 空闲内存，速度和能力都不如云端模型。",
  );
  log.info(note, onStderr);
  await describeProgram(settings).then(
    (text) => log.info(text, onStderr),
    (error: Error) => log.warn(error.message, onStderr),
  );
  return { model: { name: "local" } };
}

/** `last` is the choice that is being corrected. Enter keeps each of its answers. */
async function askPreset(preset: Preset, { say, env }: Settings, last?: Choice): Promise<Choice> {
  const [variable] = preset.keyVariables;
  const known = [...preset.keyVariables, preset.spareKeyVariable ?? ""].map((name) => env[name]).find(Boolean);
  log.info(say(`Get it at ${preset.keyPage}`, `获取地址：${preset.keyPage}`), onStderr);
  const keep = last?.key ? keepTyped(say) : known && say("Enter keeps the one that is set", "直接回车则沿用现有密钥");
  const value = variable && ((await askKey(say, keep)) || last?.key?.value);
  const plan = preset.plan?.keys.test(value || known || "") ? preset.plan : undefined;
  if (preset.regions && !plan) {
    const note = say("A key works only in its own region. Other regions:", "密钥只在所属地域有效。其他地域：");
    log.info([note, ...preset.regions].join("\n"), onStderr);
  }
  // An address that a variable may give is not saved, so that the variable keeps its say.
  const usualURL = preset.urlVariable ? undefined : (plan?.baseURL ?? last?.model.baseURL ?? preset.baseURL);
  const baseURL = preset.regions || !variable ? await askURL(say, usualURL) : usualURL;
  const name = await askName(say, last?.model.name ?? (plan ?? preset).defaultModel);
  return { model: { provider: preset.id, name, baseURL }, key: variable && value ? { variable, value } : undefined };
}

async function askCustom(say: Say, last?: Choice): Promise<Choice> {
  const baseURL = await askURL(say, last?.model.baseURL);
  const ifEmpty = last ? keepTyped(say) : say("Enter if it needs none", "不需要密钥则直接回车");
  // Kept beside its URL, and never empty, so that no other provider's key is replaced by it or sent in its place.
  const apiKey = (await askKey(say, ifEmpty)) || last?.model.apiKey || "none";
  return { model: { name: await askName(say, last?.model.name), baseURL, apiKey } };
}

function keepTyped(say: Say): string {
  return say("Enter keeps the one that you typed", "直接回车则沿用刚才输入的密钥");
}

/** The key is required unless `ifEmpty` says what leaving it out means. */
export function askKey(say: Say, ifEmpty?: string): Promise<string> {
  const message = say("API key", "API 密钥") + (ifEmpty ? ` (${ifEmpty})` : "");
  const validate = (typed = ""): string | undefined => {
    if (!typed.trim()) return ifEmpty ? undefined : say("Paste the key.", "请粘贴密钥。");
    if (/^[!-~]+$/.test(typed.trim()) && !/["\\]/.test(typed)) return undefined;
    return say("A key has no spaces, quotes or full-width characters.", "密钥里不应有空格、引号或全角字符。");
  };
  return answer(password({ message, validate, clearOnError: true, ...onStderr }));
}

function askURL(say: Say, usual?: string): Promise<string> {
  const mistake = say("It should look like https://host/v1", "应形如 https://host/v1");
  return askText(say("Base URL", "接口地址（base URL）"), usual, mistake, (url) => {
    return /^https?:\/\/[^@/]+(\/|$)/.test(url) && URL.canParse(url);
  });
}

function askName(say: Say, usual?: string): Promise<string> {
  return askText(say("Model", "模型名称"), usual, say("Type the model's name.", "请输入模型名称。"), Boolean);
}

export async function askText(
  message: string,
  usual: string | undefined,
  mistake: string,
  isValid: (text: string) => boolean,
): Promise<string> {
  const filled = (typed = ""): string => typed.trim() || usual || "";
  const validate = (typed?: string): string | undefined => (isValid(filled(typed)) ? undefined : mistake);
  return filled(await answer(text({ message, placeholder: usual, defaultValue: usual, validate, ...onStderr })));
}

export async function answer(question: Promise<string | symbol | undefined>): Promise<string> {
  const value = await question;
  if (typeof value === "symbol") throw new Abandoned();
  return value?.trim() ?? "";
}

/** Searches may be charged to the model's key, so the person learns of that here. */
async function mentionSearch(): Promise<void> {
  const settings = await loadSettings();
  const label = chooseSearch(settings, accountOf(undefined, settings))?.provider.label;
  const command = hint("setup", "search");
  const note = label
    ? settings.say(
        `Web searches go to ${label}. To change that: ${command}`,
        `联网搜索使用 ${label}。如需更改：${command}`,
      )
    : settings.say(`To add web search: ${command}`, `如需联网搜索：${command}`);
  log.info(note, onStderr);
}

/** The environment wins over the files, so say so when it hides what was just saved. */
async function modelInUse({ model, key }: Choice): Promise<string | undefined> {
  const settings = await loadSettings();
  const { env, say } = settings;
  const saved = { MODEL_NAME: model.name, OPENAI_BASE_URL: model.baseURL, OPENAI_API_BASE_URL: model.baseURL };
  const hiding = Object.entries({ ...saved, ...(key && { [key.variable]: key.value }) })
    .filter(([variable, value]) => env[variable] && env[variable] !== value)
    .map(([variable]) => variable)
    .join(", ");
  if (hiding) {
    const warning = say(
      `The environment wins over this choice. To use it, unset: ${hiding}`,
      `环境变量的优先级更高。要让这次的选择生效，请取消设置：${hiding}`,
    );
    log.warn(warning, onStderr);
  }
  return resolveModel(undefined, settings)?.name;
}
