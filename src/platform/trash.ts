// The system's trash, where a person can get a file back without Clawgraph.
import { lstat, mkdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, parse, relative } from "node:path";
import { codeOf } from "../base/errors.js";
import { childEnvironment } from "./environment.js";
import { windowsProgram } from "./shell.js";

// Both read the paths as JSON from standard input, so that no name becomes code.
const MACOS = `
  const input = $.NSFileHandle.fileHandleWithStandardInput.readDataToEndOfFile;
  for (const path of JSON.parse($.NSString.alloc.initWithDataEncoding(input, $.NSUTF8StringEncoding).js)) {
    const url = $.NSURL.fileURLWithPath(path);
    if (!$.NSFileManager.defaultManager.trashItemAtURLResultingItemURLError(url, null, null)) {
      throw new Error("The Trash does not take " + path);
    }
  }`;
const WINDOWS = [
  "$ErrorActionPreference = 'Stop'",
  "Add-Type -AssemblyName Microsoft.VisualBasic",
  "$files = [Microsoft.VisualBasic.FileIO.FileSystem]",
  "foreach ($path in (ConvertFrom-Json ([Console]::In.ReadToEnd()))) { " +
    "if ([IO.Directory]::Exists($path)) { $files::DeleteDirectory($path, 'OnlyErrorDialogs', 'SendToRecycleBin') } " +
    "else { $files::DeleteFile($path, 'OnlyErrorDialogs', 'SendToRecycleBin') } }",
].join("; ");

/** Takes absolute paths, in order, and stops at the first that the trash does not take. */
export async function moveToTrash(paths: string[], secrets: string[], signal: AbortSignal): Promise<void> {
  if (process.platform !== "darwin" && process.platform !== "win32") {
    for (const path of paths) {
      signal.throwIfAborted();
      await moveToFreedesktopTrash(path);
    }
    return;
  }
  const [program, args] =
    process.platform === "darwin"
      ? ["/usr/bin/osascript", ["-l", "JavaScript", "-e", MACOS]]
      : [
          windowsProgram("WindowsPowerShell/v1.0/powershell.exe"),
          ["-NoProfile", "-NonInteractive", "-Command", WINDOWS],
        ];
  // ASCII survives every code page.
  const input = JSON.stringify(paths).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  const { execa } = await import("execa");
  const env = childEnvironment(secrets);
  const result = await execa(program, args, { input, env, extendEnv: false, cancelSignal: signal, reject: false });
  if (result.failed) throw new Error(result.stderr || result.shortMessage);
  for (const path of paths) {
    if (await lstat(path).catch(() => undefined)) throw new Error("The trash reported no error, but did not take it.");
  }
}

/** As the freedesktop.org Trash specification has it: the record is written first, and so claims the name. */
async function moveToFreedesktopTrash(path: string): Promise<void> {
  const { trash, original } = await trashFor(path);
  const now = new Date();
  const localTime = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
  const record = `[Trash Info]\nPath=${original.split("/").map(encodeURIComponent).join("/")}\nDeletionDate=${localTime}\n`;
  for (const folder of ["files", "info"]) await mkdir(join(trash, folder), { recursive: true, mode: 0o700 });
  // A name has at most 255 bytes, and the record's is longer than the file's.
  const { name: stem, ext } = parse(Buffer.byteLength(basename(path)) > 230 ? "file" : path);
  for (let copy = 1; ; copy++) {
    const name = copy === 1 ? stem + ext : `${stem}.${copy}${ext}`;
    const [file, info] = [join(trash, "files", name), join(trash, "info", `${name}.trashinfo`)];
    if (await lstat(file).catch(() => undefined)) continue;
    try {
      await writeFile(info, record, { flag: "wx" });
    } catch (error) {
      if (codeOf(error) === "EEXIST") continue;
      throw error;
    }
    return rename(path, file).catch(async (error) => {
      await rm(info);
      throw error;
    });
  }
}

/** The user's own trash, or for a file on another disk the one at that disk's top, which records relative paths. */
async function trashFor(path: string): Promise<{ trash: string; original: string }> {
  const { XDG_DATA_HOME: data = "" } = process.env;
  const own = join(isAbsolute(data) ? data : join(homedir(), ".local/share"), "Trash");
  await mkdir(own, { recursive: true, mode: 0o700 });
  let top = dirname(path);
  const { dev } = await stat(top);
  if ((await stat(own)).dev === dev) return { trash: own, original: path };
  while (dirname(top) !== top && (await stat(dirname(top))).dev === dev) top = dirname(top);
  const trash = join(top, `.Trash-${process.getuid?.()}`);
  await mkdir(trash, { recursive: true, mode: 0o700 });
  const found = await lstat(trash);
  if (!found.isDirectory() || found.uid !== process.getuid?.())
    throw new Error(`${trash} is not this user's own folder.`);
  return { trash, original: relative(top, path) };
}
