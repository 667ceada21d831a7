import { cancel, intro, log, outro, password, select, text } from "@clack/prompts";
import type { Say } from "../../config/language.js";
import { type Choice, saveChoice } from "../../config/save.js";
import { loadSettings, type Settings } from "../../config/settings.js";
import { describeProgram } from "../../model/local/program.js";
import { type Preset, presets } from "../../model/presets.js";
import { resolveModel } from "../../model/resolve.js";
import { EXIT } from "../exit.js";
import { hint } from "../hint.js";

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
  return preset ? askPreset(preset, settings) : askCustom(settings.say);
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

async function askPreset(preset: Preset, { say, env }: Settings): Promise<Choice> {
  const [variable] = preset.keyVariables;
  const known = preset.keyVariables.some((name) => env[name]);
  log.info(say(`Get it at ${preset.keyPage}`, `获取地址：${preset.keyPage}`), onStderr);
  const keep = known ? say("Enter keeps the one that is set", "直接回车则沿用现有密钥") : undefined;
  const value = variable && (await askKey(say, keep));
  if (preset.regions) {
    const note = say("A key works only in its own region. Other regions:", "密钥只在所属地域有效。其他地域：");
    log.info([note, ...preset.regions].join("\n"), onStderr);
  }
  const baseURL = preset.regions || !variable ? await askURL(say, preset.baseURL) : preset.baseURL;
  const name = await askName(say, preset.defaultModel);
  return { model: { provider: preset.id, name, baseURL }, key: variable && value ? { variable, value } : undefined };
}

async function askCustom(say: Say): Promise<Choice> {
  const baseURL = await askURL(say);
  // Kept beside its URL, and never empty, so that no other provider's key is replaced by it or sent in its place.
  const apiKey = (await askKey(say, say("Enter if it needs none", "不需要密钥则直接回车"))) || "none";
  return { model: { name: await askName(say), baseURL, apiKey } };
}

/** The key is required unless `ifEmpty` says what leaving it out means. */
function askKey(say: Say, ifEmpty?: string): Promise<string> {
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

async function askText(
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
