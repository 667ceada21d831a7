import { execFileSync, spawn, spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { findGitBash, windowsProgram } from "./shell.js";

const windows = process.platform === "win32";
const GRACE_MS = 1000;
const HELPER_MS = 10_000;

/**
 * Spawn options for the root of a process tree. A session of its own identifies its descendants, and leaves them no
 * terminal to prompt on. On Windows, `detached` would open a console window instead.
 */
export const TREE_ROOT = { detached: !windows, windowsHide: true };

/** The live processes that `root` or any of `known` started, themselves included. Always empty on Windows. */
export function livingTree(root: number, known: number[] = []): number[] {
  if (windows) return [];
  const table = (process.platform === "linux" ? readProc() : readPs()).filter(({ state }) => !state.startsWith("Z"));
  const tree = new Set(table.filter(({ pid, leader }) => leader === root || known.includes(pid)).map(({ pid }) => pid));
  for (const member of tree) {
    for (const { pid, parent } of table) if (parent === member) tree.add(pid);
  }
  return [...tree];
}

/** The bytes of memory that these processes hold together. On Linux, files that they have mapped do not count. */
export function memoryOf(pids: number[]): number {
  const read = (pid: number): string[] => {
    try {
      return readFileSync(`/proc/${pid}/status`, "latin1").match(/(?<=^(RssAnon|RssShmem|VmSwap):\s+)\d+/gm) ?? [];
    } catch {
      return []; // It has just ended.
    }
  };
  const kilobytes =
    process.platform === "linux"
      ? pids.flatMap(read)
      : spawnSync("/bin/ps", ["-o", "rss=", "-p", pids.join()], { encoding: "utf8", env: {} }).stdout.split("\n");
  return kilobytes.reduce((sum, size) => sum + Number(size) * 1024, 0);
}

/** Asks every process of the tree to end, and kills those that have not after a second. */
export async function killTree(root: number): Promise<void> {
  if (windows) return killOnWindows(root);
  let tree = livingTree(root);
  signalAll(tree, "SIGTERM");
  const deadline = Date.now() + GRACE_MS;
  while (tree.length > 0 && Date.now() < deadline + GRACE_MS) {
    if (Date.now() > deadline) signalAll([-root, ...tree], "SIGKILL");
    await sleep(20);
    tree = livingTree(root, tree);
  }
}

/** What a person can type to end the tree. */
export function killCommand(root: number): string {
  return windows ? `taskkill /pid ${root} /t /f` : `kill -TERM -${root}`;
}

/** Kills the tree when this process ends. Returns a function that cancels that. */
export function killOnExit(root: number): () => void {
  if (windows) {
    const kill = (): void => killOnWindows(root);
    process.once("exit", kill);
    return () => process.off("exit", kill);
  }
  // The watcher's input closes however we end, by SIGKILL too, which no handler of ours would see.
  const watcher = spawn("/bin/sh", ["-c", `read _; kill -s KILL -- -${root}`], {
    stdio: ["pipe", "ignore", "ignore"],
    cwd: "/",
    env: {},
    detached: true,
  });
  watcher.on("error", () => {}).unref();
  return () => watcher.kill();
}

interface Row {
  pid: number;
  state: string;
  parent: number;
  /**
   * The leader of its process group or, on Linux, of its session, which also covers what `timeout` or job control
   * started.
   */
  leader: number;
}

/** Slim Linux images have no `ps`. */
function readProc(): Row[] {
  return readdirSync("/proc")
    .filter(Number)
    .flatMap((pid) => {
      try {
        const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
        const [state = "", parent, , session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
        return { pid: Number(pid), state, parent: Number(parent), leader: Number(session) };
      } catch {
        return []; // It has just ended.
      }
    });
}

function readPs(): Row[] {
  const columns = ["pid", "state", "ppid", "pgid"].flatMap((column) => ["-o", `${column}=`]);
  const lines = execFileSync("/bin/ps", ["-A", ...columns], { encoding: "utf8", env: {} }).split("\n");
  return lines.map((line) => {
    const [pid, state = "", parent, group] = line.trim().split(/\s+/);
    return { pid: Number(pid), state, parent: Number(parent), leader: Number(group) };
  });
}

function signalAll(pids: number[], signal: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has just ended, or runs as another user.
    }
  }
}

function killOnWindows(root: number): void {
  const pids = [root, ...gitBashSession(root)];
  const options = { stdio: "ignore", windowsHide: true, timeout: HELPER_MS } as const;
  spawnSync(windowsProgram("taskkill.exe"), [...pids.flatMap((pid) => ["/pid", String(pid)]), "/t", "/f"], options);
  // taskkill fails where the system's management service is off.
  signalAll(pids, "SIGKILL");
}

/**
 * What a Git Bash has started, as Windows process ids. taskkill follows parents, but Git's programs replace their
 * Windows process as they start, and so lose theirs. `npm run dev` would survive. Git's own /proc still knows them.
 */
function gitBashSession(root: number): number[] {
  const bash = findGitBash();
  if (!bash) return [];
  const script = "for p in /proc/[0-9]*; do read s <$p/sid && read w <$p/winpid && echo $p $s $w; done";
  const options = { encoding: "utf8", windowsHide: true, timeout: HELPER_MS, env: {} } as const;
  return sessionLedBy(root, spawnSync(bash, ["-c", script], options).stdout ?? "");
}

/** Each line of `table` has a process's folder in /proc, its session, and its id in Windows. */
export function sessionLedBy(root: number, table: string): number[] {
  const rows = table.split("\n").map((line) => line.replace("/proc/", "").split(" ").map(Number));
  const [leader] = rows.find(([, , windowsId]) => windowsId === root) ?? [];
  return rows.flatMap(([, session, windowsId]) =>
    windowsId && windowsId !== root && session === leader ? windowsId : [],
  );
}
