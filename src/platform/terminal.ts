import { spawnSync } from "node:child_process";
import { fstatSync, readFileSync } from "node:fs";

/** One argument, as a person would type it into this system's shells. */
export function quoteArgument(word: string, platform = process.platform): string {
  // PowerShell keeps a bare `--` from the scripts through which npm installs commands.
  if (/^[\p{L}\p{N}_./:-]+$/u.test(word) && !(word === "--" && platform === "win32")) return word;
  // Double quotes are the only kind that cmd, PowerShell and Git Bash all read.
  return platform === "win32" ? `"${word.replaceAll('"', '""')}"` : `'${word.replaceAll("'", "'\\''")}'`;
}

/** To PowerShell, `npm` is a script, which loses the `--` and may not be allowed to run. Every shell there runs npm.cmd. */
export function typedCommand(command: string, platform = process.platform): string {
  return platform === "win32" ? command.replace(/^npm /, "npm.cmd ") : command;
}

/** The command line that opens the person's editor. */
export function editorCommand(): string {
  return process.env.VISUAL || process.env.EDITOR || (process.platform === "win32" ? "notepad" : "vi");
}

/**
 * Whether this process may read the terminal unasked. The system would suspend a background job that tried, and the
 * next program of a pipeline, such as a pager, may want the keys for itself.
 */
export function ownsKeyboard(): boolean {
  if (fstatSync(1).isFIFO()) return false;
  if (process.platform === "win32") return true;
  const [own, foreground] = processGroups();
  return own === foreground;
}

/** This process's group, and the one that has the terminal. */
function processGroups(): (string | undefined)[] {
  if (process.platform === "linux") {
    const stat = readFileSync("/proc/self/stat", "latin1");
    const [, , own, , , foreground] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return [own, foreground];
  }
  const args = ["-o", "pgid=", "-o", "tpgid=", "-p", String(process.pid)];
  return spawnSync("/bin/ps", args, { encoding: "utf8", env: {} }).stdout.trim().split(/\s+/);
}
