import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

export interface Shell {
  /** Tells the model and the user which language commands are written in. */
  name: "bash" | "sh" | "Git Bash" | "PowerShell" | "Windows PowerShell 5.1";
  /** The program and arguments that run a short command of our own. */
  argv(command: string): string[];
  /** The same for any command. One that a command line would not carry whole goes through standard input. */
  launch(command: string): { argv: string[]; input?: string };
}

/** Windows allows 8,191 characters on some command lines, and Linux 128 KB in one argument. */
const LONGEST_ARGUMENT = 7000;

/** The shell that commands run in. It is never the login shell: models write bash, not fish or zsh. */
export function findShell(env: NodeJS.ProcessEnv = process.env, platform: string = process.platform): Shell {
  if (platform !== "win32") {
    const [bash] = onPath("bash", env);
    return bash ? posixShell("bash", bash) : posixShell("sh", "/bin/sh");
  }
  const bash = findGitBash(env);
  if (bash) return gitBash(bash);
  const [pwsh] = onPath("pwsh.exe", env);
  return pwsh ? powerShell("PowerShell", pwsh) : powerShell("Windows PowerShell 5.1", windowsPowerShell(env));
}

/**
 * Found by way of Git, because the bash.exe on PATH is usually WSL's, which sees another file system. It is bash
 * itself, and not the launcher in Git's `bin`, so that its process id leads to all that it starts.
 */
export function findGitBash(env: NodeJS.ProcessEnv = process.env): string | undefined {
  // git.exe is in `cmd`, or for a program that was started from Git Bash in `mingw64/bin`.
  const byPath = onPath("git.exe", env).flatMap((git) => [join(git, "../.."), join(git, "../../..")]);
  const usual = [env.ProgramFiles, env.LOCALAPPDATA && join(env.LOCALAPPDATA, "Programs")];
  return [...byPath, ...usual.flatMap((folder) => (folder ? join(folder, "Git") : []))]
    .map((git) => join(git, "usr/bin/bash.exe"))
    .find(existsSync);
}

function onPath(program: string, env: NodeJS.ProcessEnv): string[] {
  const folders = (env.PATH ?? "").split(delimiter).filter(isAbsolute);
  return folders.map((folder) => join(folder, program)).filter(existsSync);
}

/** A program that comes with Windows. Asked for a bare name, Windows would look in the current folder first. */
export function windowsProgram(name: string, env: NodeJS.ProcessEnv = process.env): string {
  return join(env.SystemRoot ?? "C:\\Windows", "System32", name);
}

function windowsPowerShell(env: NodeJS.ProcessEnv): string {
  return windowsProgram("WindowsPowerShell/v1.0/powershell.exe", env);
}

function posixShell(name: Shell["name"], program: string): Shell {
  const argv = (command: string): string[] => [program, "-c", "--", command];
  function launch(command: string): ReturnType<Shell["launch"]> {
    if (command.length <= LONGEST_ARGUMENT) return { argv: argv(command) };
    // The whole command is read before any of it runs, and the end marker proves that it arrived complete.
    const end = randomUUID();
    const read = `set -- "$(command -p cat)"; exec </dev/null; case $1 in *${end}) ;; *) exit 126 ;; esac`;
    return { argv: argv(`${read}; eval "set --; \${1%${end}}"`), input: command + end };
  }
  return { name, argv, launch };
}

/** In an argument, Git Bash halves backslashes and cuts long text short. So every command goes through its input. */
function gitBash(program: string): Shell {
  // Without Git's own programs first, `find` and `sort` would be those of Windows.
  const path = "PATH=/mingw64/bin:/ucrt64/bin:/clangarm64/bin:/usr/bin:$PATH";
  const argv = (command: string): string[] => [program, "-c", "--", `${path}; ${command}`];
  function launch(command: string): ReturnType<Shell["launch"]> {
    // `read` starts no process, which is slow there, and fails unless every byte arrives.
    const read = `LC_ALL=C read -r -N ${Buffer.byteLength(command)} || exit 126; exec </dev/null`;
    return { argv: argv(`${read}; eval "unset REPLY; $REPLY"`), input: command };
  }
  return { name: "Git Bash", argv, launch };
}

function powerShell(name: Shell["name"], program: string): Shell {
  const setUp =
    "[Console]::OutputEncoding = $OutputEncoding = [Text.UTF8Encoding]::new($false); " +
    "$ProgressPreference = 'SilentlyContinue'; ";
  // Left alone, PowerShell turns every failing program's exit code into 1.
  const passExitCode = "\nif (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }";
  const options = ["-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-Command"];
  const argv = (command: string): string[] => [program, ...options, setUp + command + passExitCode];
  function launch(command: string): ReturnType<Shell["launch"]> {
    if (command.length <= LONGEST_ARGUMENT) return { argv: argv(command) };
    // Base64, because the console's code page decides how input is read.
    const input = Buffer.from(command + passExitCode).toString("base64");
    const read = `$_text = [Console]::In.ReadToEnd(); if ($_text.Length -ne ${input.length}) { exit 126 }`;
    const run = "Invoke-Expression ([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($_text)))";
    return { argv: argv(`${read}; ${run}`), input };
  }
  return { name, argv, launch };
}

/** Whether commands are written in a POSIX shell's language, and not PowerShell's. */
export function isPosixShell(): boolean {
  return !findShell().name.includes("PowerShell");
}
