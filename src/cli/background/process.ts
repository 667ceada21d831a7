// The server's side of the service: its log, and the file by which `service` finds it and asks it to stop.
import { appendFileSync, existsSync, mkdirSync, renameSync, statSync, watchFile } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { inspect } from "node:util";
import { readText, rewrite } from "../../base/files.js";
import { defaultHome, loadSettings } from "../../config/settings.js";
import { maskOfSettings } from "../../hooks/redact.js";
import { pause } from "../../platform/repeat.js";

const LOG_BYTES = 1_000_000;
const LONGEST_ENTRY = 20_000;
const CHECK_MS = 1000;

export function logFile(home: string): string {
  return join(home, "logs", "service.log");
}

function stateFile(home: string): string {
  return join(home, "service.json");
}

/** From now on, all that this process prints goes to the log, without keys. A full log replaces the one before it. */
export async function logOutput(): Promise<void> {
  const file = logFile(defaultHome());
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  let mask = (text: string): string => text;
  function write(chunk: string | Uint8Array, ...rest: unknown[]): boolean {
    try {
      const text = mask(Buffer.from(chunk).toString());
      appendFileSync(file, text.length > LONGEST_ENTRY ? `${text.slice(0, LONGEST_ENTRY)}…\n` : text, { mode: 0o600 });
      if (statSync(file).size > LOG_BYTES) renameSync(file, `${file}.1`);
    } catch {
      // A full disk must not stop the server, and there is nowhere else to report it.
    }
    const done = rest.at(-1);
    if (typeof done === "function") process.nextTick(done);
    return true;
  }
  process.stdout.write = process.stderr.write = write;
  process.on("uncaughtException", (error) => {
    write(`${inspect(error)}\n`);
    process.exit(1);
  });
  /** The earlier keys stay masked, as they may still be in use. */
  async function maskCurrentKeys(): Promise<void> {
    const [current, earlier] = [maskOfSettings(await loadSettings()), mask];
    mask = (text) => current(earlier(text));
  }
  // The settings screen saves new keys, and the first start a new token.
  for (const name of [".env", "config.yaml"]) {
    watchFile(join(defaultHome(), name), { persistent: false, interval: CHECK_MS }, () =>
      maskCurrentKeys().catch(() => {}),
    );
  }
  // Only now, so that a mistake in the settings is logged too.
  await maskCurrentKeys();
}

/** Makes this process known as the service, and calls `close` when `signal` aborts or `askToStop` is called. */
export async function announce(url: string, signal: AbortSignal, close: () => Promise<void>): Promise<void> {
  const file = stateFile(defaultHome());
  try {
    await rewrite(file, () => JSON.stringify({ pid: process.pid, url }));
    while (!signal.aborted && existsSync(file)) await pause(CHECK_MS, signal);
  } finally {
    await close();
  }
  await rm(file, { force: true });
}

export interface Running {
  pid: number;
  url: string;
}

/** The file outlives a crash, and its process id may then be reused, so the server must answer too. */
export async function runningService(home: string): Promise<Running | undefined> {
  try {
    const running: Running = JSON.parse(await readText(stateFile(home)));
    const { ok } = await fetch(`${running.url}/ok`, { signal: AbortSignal.timeout(5000) });
    return ok && isAlive(running.pid) ? running : undefined;
  } catch {
    return undefined;
  }
}

/** Windows has no signal that lets a process close what it holds, so the service is asked through its file. */
export function askToStop(home: string): Promise<void> {
  return rm(stateFile(home), { force: true });
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
