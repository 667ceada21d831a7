import { execFile } from "node:child_process";
import { lstatSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { messageOf } from "../base/errors.js";
import { formatBytes, type Say } from "../base/text.js";
import { loadSettings, type ModelSettings, type Settings, secretsOf } from "../config/settings.js";
import { describeProgram } from "../model/local/program.js";
import { localPreset } from "../model/presets.js";
import {
  accountOf,
  fallbackSettings,
  noModelMessage,
  type ResolvedModel,
  resolveFallback,
  resolveModel,
} from "../model/resolve.js";
import { faultOf } from "../model/types.js";
import { browserInstallHint, findBrowser } from "../platform/browser.js";
import { childEnvironment } from "../platform/environment.js";
import { findPython, pythonInstallHint } from "../platform/python.js";
import { nativeSandbox } from "../platform/sandbox.js";
import { findShell } from "../platform/shell.js";
import { chooseEngine } from "../tools/sandbox/engines.js";
import { chooseSearch } from "../tools/web/providers.js";
import { SearchError, search } from "../tools/web/search.js";
import { EXIT } from "./exit.js";
import type { Flags } from "./flags.js";
import { hint } from "./hint.js";
import { columns } from "./screen/columns.js";
import { printable, printJson } from "./screen/printable.js";
import { Screen } from "./screen/screen.js";
import { withSession } from "./session.js";

interface Finding {
  name: string;
  status: "ok" | "warning" | "failed";
  detail: string;
}

export async function runDoctor(flags: Flags, say: Say): Promise<void> {
  const findings = await Promise.all(checks(flags, say).map(runCheck));
  if (findings.some(({ status }) => status === "failed")) process.exitCode = EXIT.failed;
  if (flags.json) return printJson(findings);
  const screen = new Screen(process.stdout);
  const { green, yellow, red } = screen.colors;
  const marks = { ok: green("✓"), warning: yellow("!"), failed: red("✗") };
  const rows = findings.map(({ name, status, detail }) => [`${marks[status]} ${name}`, printable(detail)]);
  // Never wrapped: a detail may hold a command to copy.
  screen.print(columns(rows, Number.POSITIVE_INFINITY).join("\n"));
}

async function runCheck({ name, optional, run }: Check): Promise<Finding> {
  try {
    return { name, status: "ok", detail: await run() };
  } catch (error) {
    return { name, status: optional ? "warning" : "failed", detail: messageOf(error) };
  }
}

export interface Check {
  name: string;
  /** Everything else works without it. */
  optional?: boolean;
  /** Says what it found, or throws what is wrong and how to put it right. */
  run(): string | Promise<string>;
}

function checks(flags: Flags, say: Say): Check[] {
  return [
    { name: "Node.js", run: () => checkNode(say) },
    { name: say("Storage", "存储"), run: () => checkStorage(say) },
    { name: say("Model", "模型"), run: () => checkModel(flags, say) },
    { name: "Shell", run: checkShell },
    { name: say("Rules", "规则"), optional: true, run: () => checkRules(say) },
    { name: "Python", optional: true, run: () => checkPython(say) },
    { name: say("Browser", "浏览器"), optional: true, run: () => checkBrowser(say) },
    { name: say("Search", "搜索"), optional: true, run: async () => checkSearch(await loadSettings(), flags.model) },
    { name: say("Sandbox", "沙箱"), optional: true, run: () => checkSandbox(say) },
  ];
}

function checkNode(say: Say): string {
  const { node } = process.versions;
  if (node.localeCompare("20.19", "en", { numeric: true }) >= 0) return node;
  throw new Error(say(`${node} is too old. Install 20.19 or newer.`, `${node} 版本过低，请安装 20.19 或更高版本。`));
}

function checkStorage(say: Say): Promise<string> {
  return withSession({}, async ({ service, home }) => {
    await service.checkStorage();
    const { length } = await service.threads.list();
    const [stored, kept] = [await sizeOf(join(home, "snapshots")), await sizeOf(join(home, "kept"))];
    return say(
      `${home} (threads: ${length}; stored for undo: ${stored}; in kept, which is yours to empty: ${kept})`,
      `${home}（${length} 个会话；撤销数据 ${stored}；kept 中的副本 ${kept}，可自行清理）`,
    );
  });
}

function checkRules(say: Say): Promise<string> {
  return withSession({}, async ({ service }) => {
    const { rules, warnings } = await service.rules.list();
    if (warnings.length > 0) throw new Error(warnings.join("\n"));
    const { length } = Object.values(rules).flat();
    return say(`${length} in config.yaml`, `config.yaml 中有 ${length} 条`);
  });
}

async function sizeOf(folder: string): Promise<string> {
  const names = await readdir(folder, { recursive: true }).catch(() => []);
  const entries = names.map((name) => lstatSync(join(folder, name), { throwIfNoEntry: false }));
  return formatBytes(entries.reduce((sum, entry) => sum + (entry?.isFile() ? entry.size : 0), 0));
}

async function checkShell(): Promise<string> {
  const shell = findShell();
  const [program = "", ...args] = shell.argv("exit 0");
  await promisify(execFile)(program, args, { env: childEnvironment(), timeout: 15_000, windowsHide: true });
  return `${shell.name} (${program})`;
}

async function checkPython(say: Say): Promise<string> {
  const python = await findPython();
  if (python) return `${python.version} (${python.path})`;
  throw notFound(say, pythonInstallHint(say));
}

async function checkBrowser(say: Say): Promise<string> {
  const { browser } = (await loadSettings()).config;
  const program = await findBrowser(browser);
  if (program) return program;
  throw notFound(say, browserInstallHint(say, browser));
}

/** Makes one real search, where there is a provider. */
export async function checkSearch(settings: Settings, modelName?: string): Promise<string> {
  const { say } = settings;
  const choice = chooseSearch(settings, accountOf({ name: modelName }, settings));
  const command = hint("setup", "search");
  if (!choice) return say(`off. To turn it on: ${command}`, `未开启。开启方法：${command}`);
  const { length } = await search(choice, "weather", settings).catch((error) => {
    throw error instanceof SearchError ? new Error(`${error.message}\n${error.said}`.trim()) : error;
  });
  const { label } = choice.provider;
  return say(`${label} answered a search (results: ${length})`, `${label} 搜索正常（${length} 条结果）`);
}

async function checkSandbox(say: Say): Promise<string> {
  const settings = await loadSettings();
  const { engine, whyNotNative } = await chooseEngine({ ...settings, secrets: secretsOf(settings) }).catch((error) => {
    const lead = say("Not available, so --sandbox asks as usual.", "不可用，使用 --sandbox 时仍会照常询问。");
    throw new Error(`${lead}\n${messageOf(error)}`);
  });
  if (engine.name === "native") return `native (${nativeSandbox()})`;
  const portable = say(
    "portable, fetched on first use. It has no Git, other programs or Python packages.",
    "portable，首次使用时下载。其中没有 Git 等其他程序，也没有 Python 软件包。",
  );
  return whyNotNative
    ? `${portable}\n${say("The native engine has those: ", "native 引擎没有这些限制：")}${whyNotNative}`
    : portable;
}

function notFound(say: Say, remedy: string): Error {
  return new Error(`${say("Not found. Everything else works without it.", "未找到，其他功能不受影响。")}\n${remedy}`);
}

/** Makes one real request of the model, and one of its fallback, with no retries. */
export async function checkModel(flags: Flags, say: Say): Promise<string> {
  const settings = await loadSettings();
  const model = resolveModel({ name: flags.model }, settings);
  if (!model) throw new Error(`${noModelMessage(say)}\n${say("Or run: ", "也可以运行：")}${hint("setup")}`);
  const found = await tryModel(model, { name: flags.model }, settings);
  const label = `${found}\n${say("Fallback: ", "备用模型：")}`;
  try {
    const fallback = resolveFallback(settings);
    if (!fallback) return found;
    return label + (await tryModel(fallback, settings.config.fallbackModel, fallbackSettings(settings)));
  } catch (error) {
    throw new Error(label + messageOf(error));
  }
}

/** `model` is what `given` resolves to in these settings. */
async function tryModel(model: ResolvedModel, given: ModelSettings | undefined, settings: Settings): Promise<string> {
  const { say } = settings;
  const { name, baseURL, api, contextWindow, vision, preset } = model;
  if (preset === localPreset) {
    // Starting it could mean a download of gigabytes.
    return say(`${name} (not started). `, `${name}（未启动）。`) + (await describeProgram(settings));
  }

  const { probe } = await import("../model/probe.js");
  const { reply, notices } = await probe(given, settings);
  if (!reply.tool_calls?.some(({ name, id = "" }) => name === "ping" && !faultOf(reply, id))) {
    throw new Error(
      say(
        `${name} answered, but did not call the tool that it was asked to. Choose a model that can call tools.`,
        `${name} 有回答，但没有按要求调用工具。请换一个支持工具调用的模型。`,
      ),
    );
  }
  const { host } = new URL(baseURL);
  const window = contextWindow?.toLocaleString("en");
  const found = say(
    `${name} at ${host} called a tool (api: ${api}; window: ${window ?? "not known"}; images: ${vision ? "yes" : "no"})`,
    `${name}（${host}）工具调用正常（接口：${api}；上下文：${window ?? "未知"}；图片：${vision ? "发送" : "不发送"}）`,
  );
  return [...notices, found].join("\n");
}
