// What the `service` command does.
import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../base/errors.js";
import { existingFolder, packageRoot, readText } from "../../base/files.js";
import type { Say } from "../../base/text.js";
import { defaultHome, loadSettings } from "../../config/settings.js";
import { type ServiceManager, serviceManager } from "../../platform/service/index.js";
import { EXIT } from "../exit.js";
import type { Flags } from "../flags.js";
import { hint } from "../hint.js";
import { printable, printJson } from "../screen/printable.js";
import { serviceEnvironment } from "./environment.js";
import { askToStop, isAlive, logFile, runningService } from "./process.js";

const WAIT_MS = 20_000;
const POLL_MS = 100;
const LOG_LINES = 5;

type ServeFlags = Flags & { port: number };

/** Replaces the service if there is one. With no flag given, that keeps those it has, and so only restarts it. */
export async function install(given: ServeFlags, hasFlags: boolean): Promise<void> {
  const settings = await loadSettings();
  const { home, say } = settings;
  const earlier = hasFlags ? "" : await readText(flagsFile(home));
  const { port, workspace = ".", model, sandbox }: ServeFlags = earlier ? JSON.parse(earlier) : given;
  const folder = await existingFolder(workspace);
  const { env, missing } = await serviceEnvironment(settings);
  const args = [
    ...[
      join(packageRoot, "dist", "cli", "main.js"),
      "serve",
      "--service",
      "--port",
      String(port),
      "--workspace",
      folder,
    ],
    ...(model ? ["--model", model] : []),
    ...(sandbox ? ["--sandbox"] : []),
  ];
  const manager = serviceManager();
  if (existsSync(manager.file)) await stop(manager, home, say);
  await mkdir(home, { recursive: true, mode: 0o700 });
  await writeFile(flagsFile(home), JSON.stringify({ port, workspace: folder, model, sandbox }));
  await mkdir(dirname(manager.file), { recursive: true });
  await writeFile(manager.file, manager.contents({ program: process.execPath, args, env }));
  console.log(
    say(
      `Wrote ${manager.file}\nNew threads work in ${folder}`,
      `已写入 ${manager.file}\n新会话的工作文件夹是 ${folder}`,
    ),
  );
  if (missing.length > 0) {
    const dotEnv = join(home, ".env");
    console.error(
      say(
        `The service will not see these variables, which only this terminal has: ${missing.join(", ")}\nPut those that it needs in ${dotEnv}, and install again.`,
        `这些变量只存在于当前终端，后台服务读不到：${missing.join("、")}\n请把需要的写入 ${dotEnv}，然后重新安装。`,
      ),
    );
  }
  await manager.start().catch((error) => {
    const english = `The system did not start it. Without a service manager, keep this running instead: ${hint("serve")}`;
    throw new Error(
      `${say(english, `系统未能启动它。如果没有服务管理器，请改为保持运行：${hint("serve")}`)}\n${messageOf(error)}`,
    );
  });
  await eventually(() => runningService(home));
  await status({}, say);
}

/** It exits with 0 only if the service is running. */
export async function status({ json }: Flags, say: Say): Promise<void> {
  const [home, { file }] = [defaultHome(), serviceManager()];
  const [installed, running, log] = [existsSync(file), await runningService(home), logFile(home)];
  if (!running) process.exitCode = EXIT.failed;
  if (json) return printJson({ installed, running: running !== undefined, ...running, file, log });
  const again = hint("service", "install");
  if (running) {
    const dotEnv = join(home, ".env");
    return console.log(
      say(
        `Running at ${running.url}\nTo log in there, use CLAWGRAPH_TOKEN from ${dotEnv}\nLog: ${log}`,
        `正在 ${running.url} 运行\n登录时请使用 ${dotEnv} 中的 CLAWGRAPH_TOKEN\n日志：${log}`,
      ),
    );
  }
  if (!installed) return console.log(say(`Not installed. To install it: ${again}`, `尚未安装。安装：${again}`));
  const lines = (await readText(log)).trimEnd().split("\n").slice(-LOG_LINES);
  console.log(
    say(
      `Installed, but not running. If Node or Clawgraph has moved, install again: ${again}\nLog: ${log}`,
      `已安装，但没有运行。如果 Node 或 Clawgraph 的位置变了，请重新安装：${again}\n日志：${log}`,
    ),
  );
  if (lines.some(Boolean)) console.log(printable(lines.join("\n")));
}

export async function remove(say: Say): Promise<void> {
  const manager = serviceManager();
  if (!existsSync(manager.file)) return console.log(say("It is not installed.", "尚未安装。"));
  await stop(manager, defaultHome(), say);
  await rm(manager.file);
  await rm(flagsFile(defaultHome()), { force: true });
  console.log(
    say(
      "Removed. Schedules no longer run, unless you start a server.",
      "已移除。除非另行启动服务，定时任务将不再运行。",
    ),
  );
}

function flagsFile(home: string): string {
  return join(home, "service-flags.json");
}

async function stop(manager: ServiceManager, home: string, say: Say): Promise<void> {
  const running = await runningService(home);
  // It refuses to stop what it never started, which matters only if the service is running.
  await manager.stop().catch((error) => running && Promise.reject(error));
  await askToStop(home);
  if (!running || (await eventually(() => !isAlive(running.pid)))) return;
  throw new Error(
    say(`The service (process ${running.pid}) has not stopped.`, `后台服务（进程 ${running.pid}）没有停止。`),
  );
}

async function eventually(check: () => unknown): Promise<boolean> {
  for (const end = performance.now() + WAIT_MS; performance.now() < end; await sleep(POLL_MS)) {
    if (await check()) return true;
  }
  return false;
}
