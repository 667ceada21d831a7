// The built command on Windows or macOS: on this computer if it is one of those, and on Linux in Wine.
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  closeSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, type TestContext } from "vitest";
import { cliPath } from "./cli.js";
import { type Script, startModel } from "./model.js";
import { needs } from "./programs.js";
import { startWine, WINDOWS_PROGRAMS } from "./wine.js";

export interface System {
  /** Where tests may make their folders. */
  folder: string;
  /** The words that start its Node. */
  node: string[];
  env: NodeJS.ProcessEnv;
  /** One of the test's paths, as the command knows it. */
  pathOf(path: string): string;
  close?(): Promise<void>;
}

export type Call = [tool: string, args: object];

/** What bash says at every start in Wine. */
const WINE_WARNING = /^Cygwin WARNING:\s+Couldn't compute FAST_CWD.*?problems\.html\s*/s;

export const inWine = process.platform === "linux";
export const onWindows = process.platform !== "darwin";

/** Sets the system up for a file's first test. The function returned gives a test a workspace and a scripted model. */
export function useSystem() {
  const root = realpathSync.native(mkdtempSync(join(tmpdir(), "clawgraph-")));
  const native: System = { folder: root, node: [process.execPath], env: {}, pathOf: (path) => path };
  let starting: Promise<System> | undefined;
  afterAll(async () => {
    await (await starting)?.close?.();
    rmSync(root, { recursive: true, force: true, maxRetries: 10 });
  });

  return async (test: TestContext, files: Record<string, string | Uint8Array> = {}) => {
    if (inWine) {
      needs(test, "wine");
      const why = "WINDOWS_PROGRAMS does not name a folder with Node, Python and bash for Windows";
      if (!WINDOWS_PROGRAMS && process.env.CI === "true") throw new Error(why);
      test.skip(!WINDOWS_PROGRAMS, why);
    }
    starting ??= inWine ? startWine(root) : Promise.resolve(native);
    return place(await starting, files);
  };
}

async function place(system: System, files: Record<string, string | Uint8Array>) {
  const folder = mkdtempSync(join(system.folder, "小明 的电脑 "));
  const [home, workspace] = [join(folder, "管家 home"), join(folder, "我的 文档")];
  for (const each of [home, workspace]) mkdirSync(each);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(workspace, name), content);
  let script: Exclude<Script, unknown[]> = () => "Done.";
  const model = await startModel((body) => script(body));
  const env = { ...process.env, ...system.env, ...model.env, CLAWGRAPH_HOME: system.pathOf(home) };
  let started = 0;

  /** Starts Node. Its output goes to files, because in Wine it cannot write to a pipe of Linux. */
  function node(args: string[], more: NodeJS.ProcessEnv = {}) {
    const logs = ["out", "err"].map((name) => join(folder, `${started}.${name}`));
    started++;
    const outputs = logs.map((log) => openSync(log, "w"));
    const [program, ...words] = [...system.node, ...args];
    const child = spawn(program, words, { cwd: workspace, env: { ...env, ...more }, stdio: ["ignore", ...outputs] });
    for (const output of outputs) closeSync(output);
    const printed = () => ({ stdout: readFileSync(logs[0], "utf8"), stderr: readFileSync(logs[1], "utf8") });
    const ended = once(child, "exit").then(([exitCode]) => ({ exitCode, ...printed() }));
    async function kill() {
      child.kill("SIGKILL");
      await ended;
    }
    onTestFinished(kill);
    return { printed, ended, kill };
  }

  const start = (args: string[], more?: NodeJS.ProcessEnv) => node([system.pathOf(cliPath), ...args], more);

  /** Has the model make these calls, one a step, and then finish. A function is asked for its call when that is due. */
  function plan(...calls: (Call | (() => Promise<Call>))[]) {
    script = async () => {
      const next = calls.shift();
      return next ? { calls: [typeof next === "function" ? await next() : next] } : "Done.";
    };
  }

  /** What the tools last told the model. */
  const results = (): string[] =>
    model.requests
      .at(-1)
      .messages.flatMap(({ role, content }) => (role === "tool" ? content.replace(WINE_WARNING, "") : []));

  /** Runs the calls unasked in the thread `t`, and gives their results. */
  async function run(calls: Parameters<typeof plan>, { flag = "--yes", env: more = {} } = {}) {
    plan(...calls);
    const { exitCode, stderr } = await start(["run", "Go", "--thread", "t", flag], more).ended;
    expect(exitCode, stderr).toBe(0);
    return results();
  }

  const clawgraph = (...args: string[]) => start(args).ended;
  const read = (name: string) => readFileSync(join(workspace, name), "utf8");
  return { home, workspace, model, pathOf: system.pathOf, node, start, clawgraph, plan, run, results, read };
}
