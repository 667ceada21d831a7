// The built command's `serve` and `worker`, as processes of their own.
import { once } from "node:events";
import { execa } from "execa";
import { CLI } from "./process.js";

const TOKEN = "a-token-for-loopback-only";

export interface Daemon {
  pid: number;
  /** Its first output, which says that it is ready. */
  greeting: string;
  kill(signal: NodeJS.Signals): void;
  /** Resolves when it next writes to standard error, as it does on being asked to stop. */
  reported(): Promise<unknown>;
  ended: Promise<{ exitCode?: number; signal?: string; stderr: string }>;
}

export interface Served extends Daemon {
  url: string;
  token: string;
  /** A GET or, with a body, a POST. Any answer but a success throws. */
  call<T>(path: string, body?: object): Promise<T>;
}

export interface Place {
  cwd: string;
  env: Record<string, string>;
}

export async function startDaemon(args: string[], { cwd, env }: Place): Promise<Daemon> {
  const options = { cwd, env: { ...env, CLAWGRAPH_TOKEN: TOKEN }, forceKillAfterDelay: false } as const;
  const child = execa(process.execPath, [CLI, ...args], { ...options, stdin: "ignore", reject: false });
  const failed = child.then(({ stderr }) => Promise.reject(new Error(`${args[0]} did not start: ${stderr}`)));
  const [greeting] = await Promise.race([once(child.stdout, "data"), failed]);
  return {
    pid: Number(child.pid),
    greeting: String(greeting),
    kill: (signal) => child.kill(signal),
    reported: () => once(child.stderr, "data"),
    ended: child,
  };
}

export async function startServe(place: Place, flags: string[] = []): Promise<Served> {
  const daemon = await startDaemon(["serve", "--port", "0", ...flags], place);
  const [url = ""] = daemon.greeting.match(/http:\S+/) ?? [];
  async function call<T>(path: string, body?: object): Promise<T> {
    const sent = body && { method: "POST", body: JSON.stringify(body) };
    const response = await fetch(url + path, { ...sent, headers: { "x-api-key": TOKEN } });
    if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
    return response.json() as T;
  }
  return { ...daemon, url, token: TOKEN, call };
}

export async function killAll(daemons: Daemon[]): Promise<void> {
  for (const daemon of daemons) daemon.kill("SIGKILL");
  await Promise.all(daemons.map(({ ended }) => ended));
}
