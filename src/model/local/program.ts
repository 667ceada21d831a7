// Chooses the program that runs the model: the user's llama-server, or else the built-in engine in ./engine.

import { existsSync } from "node:fs";
import { UsageError } from "../../base/errors.js";
import { packageFolder } from "../../base/files.js";
import { ownProgram } from "../../base/own-program.js";
import type { Say } from "../../base/text.js";
import type { Settings } from "../../config/settings.js";
import { findLlama, type Llama, llamaBuilds, llamaOptions, noBuildMessage } from "../../platform/llama.js";
import { fetchPackages, type PackageSet } from "../../platform/packages.js";
import type { LocalOptions } from "./types.js";

/** Before raising it, see that every build in platform/llama.ts is published, and run `npm run test:system`. */
const VERSION = "3.21.1";
const JINJA_VERSION = "0.5.13";

/** The program to start. The built-in engine is fetched first if need be. */
export async function programFor(options: LocalOptions): Promise<Llama> {
  const { settings, onProgress } = options;
  const { home, say } = settings;
  const own = await findLlama(settings);
  if (own) return own;
  const { size, ...packages } = enginePackages(say);
  const folder = packageFolder(home, packages);
  if (!existsSync(folder)) {
    const text = say(
      `Downloading the engine, node-llama-cpp ${VERSION} (about ${size}), to ${folder}`,
      `正在下载推理引擎 node-llama-cpp ${VERSION}（约 ${size}），保存到 ${folder}`,
    );
    onProgress({ type: "notice", text });
    await fetchPackages(packages, options);
  }
  return {
    program: process.execPath,
    args: [...ownProgram("model/local/engine/main"), "--packages", folder],
    options: llamaOptions(settings),
  };
}

/** Says what would run the model, without fetching or starting it. It throws where nothing can. */
export async function describeProgram(settings: Settings): Promise<string> {
  const { home, say } = settings;
  if (await findLlama(settings)) return say("It runs on your llama-server.", "将使用你安装的 llama-server 运行。");
  const { size, ...packages } = enginePackages(say);
  if (existsSync(packageFolder(home, packages))) return say("It runs on the built-in engine.", "将使用内置引擎运行。");
  return say(
    `There is nothing to install: the first message downloads the engine (about ${size}) with npm.`,
    `无需安装任何东西：发送第一条消息时，会用 npm 自动下载推理引擎（约 ${size}）。`,
  );
}

function enginePackages(say: Say): PackageSet & { size: string } {
  const builds = llamaBuilds();
  if (builds.length === 0) throw new UsageError(noBuildMessage(say));
  const binaries = Object.fromEntries(builds.map((build) => [`@node-llama-cpp/${build}`, VERSION]));
  return {
    id: `node-llama-cpp-${VERSION}-${builds.at(-1)}`,
    versions: { "node-llama-cpp": VERSION, "@huggingface/jinja": JINJA_VERSION, ...binaries },
    size: builds.length > 1 ? "80 MB" : "50 MB",
  };
}
