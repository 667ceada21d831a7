// Large packages that few people need are not dependencies. The user's own npm fetches them into the home.
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { rename } from "../base/disk.js";
import { packageFolder } from "../base/files.js";
import { type Settings, secretsOf } from "../config/settings.js";
import { childEnvironment } from "./environment.js";

/** Packages that are installed together, in a folder of their own. */
export interface PackageSet {
  /** The folder's name. It must change with `versions`, because a folder that exists is assumed to be up to date. */
  id: string;
  /** Exact versions, by package name. Optional dependencies are left out unless they are named here. */
  versions: Record<string, string>;
}

export interface FetchOptions {
  settings: Settings;
  signal?: AbortSignal;
  onProgress?(event: { type: "notice"; text: string }): void;
}

const INSTALL_MS = 30 * 60_000;
const REPORT_MS = 10_000;
const UNFINISHED = ".unfinished-";

/** Not `--prefix`, which also moves npm's global settings, and the user's registry with them. */
const FLAGS = [
  ...["--ignore-scripts", "--omit=optional", "--no-bin-links", "--no-global", "--location=project"],
  ...["--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=http"],
];

/** Fetches the set unless the home has it, running none of its scripts. Returns its folder. */
export async function fetchPackages(set: PackageSet, options: FetchOptions): Promise<string> {
  const folder = packageFolder(options.settings.home, set);
  if (existsSync(folder)) return folder;
  const parent = dirname(folder);
  await mkdir(parent, { recursive: true, mode: 0o700 });
  await removeAbandoned(parent);
  // Each process installs into a folder of its own, and the first to finish gives it the real name.
  const unfinished = await mkdtemp(join(parent, UNFINISHED));
  try {
    await writeFile(join(unfinished, "package.json"), JSON.stringify({ private: true, dependencies: set.versions }));
    await install(set, unfinished, options);
    await rename(unfinished, folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  } finally {
    await remove(unfinished);
  }
  return folder;
}

async function install({ id }: PackageSet, cwd: string, { settings, signal, onProgress }: FetchOptions): Promise<void> {
  const { execa } = await import("execa");
  const { say } = settings;
  // A proxy or registry may be kept in the home's .env.
  const network = Object.entries(settings.env).filter(([name]) =>
    /^((https?|no)_proxy|npm_config_registry)$/i.test(name),
  );
  const env = { ...childEnvironment(secretsOf(settings)), ...Object.fromEntries(network) };
  const limits = { timeout: INSTALL_MS, cancelSignal: signal, reject: false };
  const npm = execa("npm", ["install", ...FLAGS], { cwd, env, extendEnv: false, stdin: "ignore", ...limits });

  const count = { lookups: 0, packages: 0 };
  const reporting = setInterval(() => {
    const text = say(
      `npm: ${count.lookups} packages looked up, ${count.packages} downloaded`,
      `npm：已查询 ${count.lookups} 个包，已下载 ${count.packages} 个`,
    );
    onProgress?.({ type: "notice", text });
  }, REPORT_MS);
  const complaints: string[] = [];
  try {
    for await (const line of npm.iterable({ from: "stderr" })) {
      if (line.startsWith("npm http")) count[line.includes(".tgz") ? "packages" : "lookups"]++;
      else if (!/^npm warn/i.test(line)) complaints.push(line);
    }
  } finally {
    clearInterval(reporting);
  }

  const { failed, shortMessage } = await npm;
  signal?.throwIfAborted();
  if (!failed) return;
  const problem = say(
    `npm could not fetch ${id}. Check that npm is installed and reaches its registry (npm ping), then try again.`,
    `npm 未能下载 ${id}。请确认已安装 npm 且能连上软件源（npm ping），然后重试。可用 npm config set registry 改用镜像源。`,
  );
  throw new Error(`${problem}\n${complaints.slice(0, 8).join("\n").trim() || shortMessage}`);
}

/** Removes what a killed process left: a folder so old that no install can still be at work in it. */
async function removeAbandoned(parent: string): Promise<void> {
  for (const name of await readdir(parent)) {
    const found = name.startsWith(UNFINISHED) && (await stat(join(parent, name)).catch(() => undefined));
    if (found && Date.now() - found.mtimeMs > 2 * INSTALL_MS) await remove(join(parent, name));
  }
}

/** What cannot be removed now is left for a later install. */
function remove(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true }).catch(() => undefined);
}
