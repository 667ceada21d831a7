import { access, constants, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { absolutePath, packageRoot } from "../base/files.js";
import type { Say } from "../base/text.js";
import type { BrowserSettings } from "../config/settings.js";
import { typedCommand } from "./terminal.js";

type Chosen = Pick<BrowserSettings, "path">;

/** The program that the settings name, or else the machine's Chrome, Edge or Chromium, or else Playwright's own. */
export async function findBrowser({ path }: Chosen = {}): Promise<string | undefined> {
  if (path) return firstProgram(/[\\/]/.test(path) ? [absolutePath(path, homedir())] : onPath(path));
  const installed = await firstProgram(usualPlaces());
  return installed ?? firstProgram([(await import("playwright")).chromium.executablePath()]);
}

/** What to do when `findBrowser` finds nothing. */
export function browserInstallHint(say: Say, { path }: Chosen = {}): string {
  if (path) {
    return say(
      `browser.path in config.yaml is ${path}, which is not a program. Correct it, or remove it.`,
      `config.yaml 中的 browser.path（${path}）不是可执行程序，请改正或删除这一项。`,
    );
  }
  // Run from our own folder, so that the download is the one that our version of Playwright looks for.
  const command = typedCommand(`npm exec --prefix "${packageRoot}" -- playwright install chromium`);
  const install = say(`Install Chrome or Edge, or run: ${command}`, `请安装 Chrome 或 Edge，或运行：${command}`);
  if (process.platform !== "linux") return install;
  const apt = "sudo apt install chromium";
  return `${install}\n${say(`Or install your distribution's package: ${apt}`, `也可以安装发行版自带的软件包：${apt}`)}`;
}

export function hasDesktop(): boolean {
  const { DISPLAY, WAYLAND_DISPLAY, SSH_CONNECTION, CI } = process.env;
  if (CI) return false;
  return process.platform === "win32" || process.platform === "darwin"
    ? !SSH_CONNECTION
    : Boolean(DISPLAY || WAYLAND_DISPLAY);
}

/** Chromium refuses to start its sandbox as root. */
export function canSandbox(): boolean {
  return process.getuid?.() !== 0;
}

function usualPlaces(): string[] {
  const { LOCALAPPDATA, PROGRAMFILES, "PROGRAMFILES(X86)": programFiles86 } = process.env;
  if (process.platform === "win32") {
    const roots = [PROGRAMFILES, programFiles86, LOCALAPPDATA].filter((root) => root !== undefined);
    const programs = [
      "Google/Chrome/Application/chrome.exe",
      "Microsoft/Edge/Application/msedge.exe",
      "Chromium/Application/chrome.exe",
    ];
    return programs.flatMap((program) => roots.map((root) => join(root, program)));
  }
  if (process.platform === "darwin") {
    return ["Google Chrome", "Microsoft Edge", "Chromium"].flatMap((name) =>
      ["/", homedir()].map((root) => join(root, "Applications", `${name}.app`, "Contents/MacOS", name)),
    );
  }
  return ["google-chrome", "google-chrome-stable", "microsoft-edge", "chromium", "chromium-browser"].flatMap(onPath);
}

/** A relative entry of PATH is left out: it would lead into the workspace. */
function onPath(name: string): string[] {
  return (process.env.PATH?.split(delimiter) ?? []).filter(isAbsolute).map((folder) => join(folder, name));
}

async function firstProgram(paths: string[]): Promise<string | undefined> {
  for (const path of paths) {
    const found = await access(path, constants.X_OK)
      .then(() => stat(path))
      .catch(() => undefined);
    if (found?.isFile()) return path;
  }
  return undefined;
}
