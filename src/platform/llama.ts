import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { codeOf, UsageError } from "../base/errors.js";
import { absolutePath, packageRoot } from "../base/files.js";
import type { Say } from "../base/text.js";
import { type Settings, secretsOf } from "../config/settings.js";
import { childEnvironment } from "./environment.js";

/** How to start llama.cpp's server, or the built-in engine, which takes the same flags after its own `args`. */
export interface Llama {
  program: string;
  args: string[];
  options: { cwd: string; env: NodeJS.ProcessEnv; windowsHide: true };
}

/** What decides which build of llama.cpp can run. */
export interface Computer {
  platform: string;
  arch: string;
  /** A Linux without glibc, such as Alpine. */
  musl: boolean;
  /** A graphics driver that speaks Vulkan is installed. */
  vulkan: boolean;
}

/**
 * The packages of `@node-llama-cpp`, by platform and architecture. Vulkan serves the graphics cards of every maker, and
 * unlike CUDA needs no toolkit.
 */
const BUILDS: Record<string, { usual: string; vulkan?: string }> = {
  "darwin arm64": { usual: "mac-arm64-metal" },
  "darwin x64": { usual: "mac-x64" },
  "linux arm64": { usual: "linux-arm64" },
  "linux x64": { usual: "linux-x64", vulkan: "linux-x64-vulkan" },
  "win32 arm64": { usual: "win-arm64" },
  "win32 x64": { usual: "win-x64", vulkan: "win-x64-vulkan" },
};

/** The builds to fetch, or none if none would run. The usual one comes too, as a fallback for the Vulkan one. */
export function llamaBuilds({ platform, arch, musl, vulkan }: Computer = thisComputer()): string[] {
  const builds = BUILDS[`${platform} ${arch}`];
  if (!builds || musl) return [];
  return vulkan && builds.vulkan ? [builds.usual, builds.vulkan] : [builds.usual];
}

function thisComputer(): Computer {
  const { platform, arch } = process;
  const linux = platform === "linux";
  const anyExists = (...paths: string[]): boolean => paths.some((path) => existsSync(path));
  const loaders = ["/usr/lib", "/usr/lib64", "/usr/lib/x86_64-linux-gnu"].map((folder) => `${folder}/libvulkan.so.1`);
  // On Linux the loader comes with many programs, so there must be a card as well.
  const vulkan = linux
    ? anyExists(...loaders) && anyExists("/dev/dri/renderD128", "/dev/nvidia0")
    : platform === "win32" && anyExists(join(process.env.SystemRoot ?? "C:\\Windows", "System32", "vulkan-1.dll"));
  const musl = linux && !anyExists("/lib64/ld-linux-x86-64.so.2", "/lib/ld-linux-aarch64.so.1");
  return { platform, arch, musl, vulkan };
}

export function llamaOptions(settings: Settings): Llama["options"] {
  // The server's own options may be kept in the home's .env.
  const tuning = Object.entries(settings.env).filter(([name]) => name.startsWith("LLAMA_ARG_"));
  const env = { ...childEnvironment(secretsOf(settings)), ...Object.fromEntries(tuning) };
  // Not the current folder, where Windows looks for programs and llama.cpp for its backends.
  return { cwd: packageRoot, env, windowsHide: true };
}

/** The program that `CLAWGRAPH_LLAMA_SERVER` names, or else the one on PATH. Undefined if PATH has none. */
export async function findLlama(settings: Settings): Promise<Llama | undefined> {
  const named = settings.env.CLAWGRAPH_LLAMA_SERVER;
  const program = named ? absolutePath(named) : "llama-server";
  const options = llamaOptions(settings);
  // Any other failure shows, with its cause, when the server is started.
  const missing = await promisify(execFile)(program, ["--version"], { ...options, timeout: 15_000 }).then(
    () => false,
    (error) => codeOf(error) === "ENOENT",
  );
  if (!missing) return { program, args: [], options };
  if (!named) return undefined;
  throw new UsageError(
    settings.say(
      `CLAWGRAPH_LLAMA_SERVER names ${program}, which does not exist. Correct it, or unset it to use the built-in engine.`,
      `CLAWGRAPH_LLAMA_SERVER 指定的 ${program} 不存在。请改正，或取消这项设置以使用内置引擎。`,
    ),
  );
}

export function noBuildMessage(say: Say): string {
  const system = `${process.platform} ${process.arch}`;
  const project = "https://github.com/ggml-org/llama.cpp";
  return say(
    `The built-in engine has no build for this system (${system}). It runs on Windows, macOS and Linux with glibc, on x64 and arm64.\nInstall llama.cpp (${project}), and put its llama-server on PATH or set CLAWGRAPH_LLAMA_SERVER to its path.`,
    `内置引擎没有适用于本系统（${system}）的版本。它支持 x64 和 arm64 上的 Windows、macOS 以及使用 glibc 的 Linux。\n请安装 llama.cpp（${project}），再把 llama-server 加入 PATH，或把 CLAWGRAPH_LLAMA_SERVER 设为它的路径。`,
  );
}
