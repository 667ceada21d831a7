import { existsSync } from "node:fs";
import { mkdir, mkdtemp, realpath, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAgent } from "../agent.js";
import { UsageError } from "../base/errors.js";
import { absolutePath } from "../base/files.js";
import { loadSettings, type Settings } from "../config/settings.js";
import { maskOfSettings } from "../hooks/redact.js";
import { runnerOf } from "../runs/agent.js";
import { type Replay, readReplay, writeReplay } from "./file.js";
import { firstDifference, putFiles } from "./folder.js";
import { Places } from "./places.js";
import { play } from "./play.js";
import { recordThread } from "./record.js";
import type { ReplayDifference, ReplayOptions, ReplayResult } from "./types.js";

/** Writes a thread as a replay file, and returns the list of what that holds. */
export async function exportReplay(thread: string, file: string): Promise<string[]> {
  const mask = maskOfSettings(await loadSettings());
  const agent = await createAgent();
  const replay = await recordThread(runnerOf(agent), thread, mask).finally(agent.close);
  await writeReplay(file, replay);
  return replay.holds;
}

export async function runReplay(file: string, options: ReplayOptions): Promise<ReplayResult> {
  const replay = await readReplay(file);
  if (options.model && Object.keys(replay.after).length === 0) {
    throw new UsageError(`The thread in ${file} changed no file, so there is nothing to judge a model by.`);
  }
  const settings = await loadSettings(options.home && absolutePath(options.home));
  const root = await realpath(await mkdtemp(join(tmpdir(), "clawgraph-replay-")));
  try {
    const numbers = [...JSON.stringify(replay).matchAll(/"folder-(\d{1,3})[/"]/g)].map(([, number]) => Number(number));
    const count = numbers.reduce((most, number) => Math.max(most, number), 1);
    const places = new Places(
      Array.from({ length: count }, (_, index) => join(root, index ? `folder-${index + 1}` : "workspace")),
    );
    for (const folder of places.folders) await mkdir(folder);
    await putFiles(replay.before, places);
    const home = await temporaryHome(join(root, "home"), settings);
    const difference =
      (await play(replay, places, { ...options, home }, settings)) ?? (await compareFiles(replay, places, options));
    return { same: !difference, ...(difference && { difference }) };
  } finally {
    await rm(root, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** It has the user's modules, sandbox and downloads, and none of their keys, rules, memory or threads. */
async function temporaryHome(home: string, { home: real, config }: Settings): Promise<string> {
  await mkdir(home);
  const modules = config.modules.map((path) => absolutePath(path, real));
  const own = { sandbox: { ...config.sandbox, required: false }, modules, search: "off" };
  await writeFile(join(home, "config.yaml"), JSON.stringify(own));
  await mkdir(join(real, "packages"), { recursive: true, mode: 0o700 });
  for (const name of ["packages", "python"].filter((each) => existsSync(join(real, each)))) {
    await symlink(join(real, name), join(home, name), "junction");
  }
  return home;
}

async function compareFiles(
  replay: Replay,
  places: Places,
  { model }: ReplayOptions,
): Promise<ReplayDifference | undefined> {
  const found = await firstDifference(replay, places, model !== undefined);
  return found && { kind: "file", subject: found.path, expected: found.expected, actual: found.actual };
}
