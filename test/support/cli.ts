import { fileURLToPath } from "node:url";
import { execa, type Options } from "execa";
import { onTestFinished } from "vitest";
import { tempFolder } from "./folders.js";
import { type Place, startHost } from "./host.js";
import { type Script, startModel } from "./model.js";

/** The built command. `npm test` builds it; after a change, a bare `vitest` needs `npm run build` first. */
export const cliPath = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** Loading is most of what a command costs, so processes that have loaded it wait here for any test of this worker. */
const idleHosts: ReturnType<typeof startHost>[] = [];

/** The built command in a temporary home and workspace, with a scripted model or, without `script`, none. */
export async function testCli(script?: Script, { home = tempFolder(), workspace = tempFolder(), env: more = {} } = {}) {
  const model = await startModel(script ?? []);
  const env: Record<string, string> = { CLAWGRAPH_HOME: home, ...(script && model.env), ...more };

  /** Runs a command to its end, with no input. Its output loses its last newline, as with `spawn`. */
  async function clawgraph(args: string[], place: Partial<Place> = {}) {
    const host = idleHosts.pop() ?? startHost(cliPath);
    const running = host.run(args, { cwd: workspace, ...place, env: { ...env, ...place.env } });
    let ended = false;
    onTestFinished(() => (ended ? undefined : host.close()));
    const { stdout, stderr, exitCode } = await running;
    ended = true;
    if (host.isAlive()) idleHosts.push(host);
    return { stdout: stdout.replace(/\n$/, ""), stderr: stderr.replace(/\n$/, ""), exitCode };
  }

  /**
   * Starts a command in a new process, for a test about its input, its signals or its exit, or for a server.
   * Returns execa's process, which never rejects. Its stdin is closed unless `options` say otherwise.
   */
  function spawn(args: string[], options: Options = {}) {
    const child = execa(process.execPath, [cliPath, ...args], {
      cwd: workspace,
      reject: false,
      ...(options.input === undefined && { stdin: "ignore" }),
      ...options,
      env: { ...env, ...options.env },
    });
    onTestFinished(async () => {
      child.kill();
      await child;
    });
    return child;
  }

  /** Runs a command with `--json`, and parses what it prints. */
  async function json(...args: string[]) {
    const { stdout, stderr, exitCode } = await clawgraph([...args, "--json"]);
    return { ...JSON.parse(stdout), stderr, exitCode };
  }

  return { clawgraph, spawn, json, model, home, workspace, env };
}
