import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { messageOf } from "../../config/errors.js";
import type { Say } from "../../config/language.js";
import { loadSettings } from "../../config/settings.js";
import { browserInstallHint, findBrowser } from "../../platform/browser.js";
import { childEnvironment } from "../../platform/environment.js";
import { findPython, pythonInstallHint } from "../../platform/python.js";
import { findBubblewrap } from "../../platform/sandbox.js";
import { findShell } from "../../platform/shell.js";
import type { Flags } from "../flags.js";
import { withSession } from "../session.js";
import { checkModel } from "./model.js";

export interface Check {
  name: string;
  /** Everything else works without it. */
  optional?: boolean;
  /** Says what it found, or throws what is wrong and how to put it right. */
  run(): string | Promise<string>;
}

export function checks(flags: Flags, say: Say): Check[] {
  return [
    { name: "Node.js", run: () => checkNode(say) },
    { name: say("Storage", "存储"), run: () => checkStorage(say) },
    { name: say("Model", "模型"), run: () => checkModel(flags, say) },
    { name: "Shell", run: checkShell },
    { name: "Python", optional: true, run: () => checkPython(say) },
    { name: say("Browser", "浏览器"), optional: true, run: () => checkBrowser(say) },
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
    const { length } = await service.threads.list();
    return say(`${home} (threads: ${length})`, `${home}（${length} 个会话）`);
  });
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

function checkSandbox(say: Say): Promise<string> {
  return findBubblewrap(say).catch((error) => {
    const lead = say("Not available, so --sandbox asks as usual.", "不可用，使用 --sandbox 时仍会照常询问。");
    throw new Error(`${lead}\n${messageOf(error)}`);
  });
}

function notFound(say: Say, remedy: string): Error {
  return new Error(`${say("Not found. Everything else works without it.", "未找到，其他功能不受影响。")}\n${remedy}`);
}
