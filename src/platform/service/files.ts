// The text of the file that makes each system start a program at login, and again when it ends.

export interface ServiceCommand {
  /** An absolute path. */
  program: string;
  args: string[];
  env: Record<string, string>;
}

export const LAUNCHD_LABEL = "clawgraph";
const RESTART_SECONDS = 10;

export function systemdUnit({ program, args, env }: ServiceCommand): string {
  const quoted = (text: string): string =>
    `"${text.replace(/["\\]/g, "\\$&").replaceAll("%", "%%").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}"`;
  // systemd takes these characters in an argument, but not in the program's own path.
  const words = [...(/["'\\$]/.test(program) ? ["/usr/bin/env"] : []), program, ...args];
  return [
    "[Unit]",
    "Description=Clawgraph",
    "",
    "[Service]",
    `ExecStart=${words.map((word) => quoted(word).replaceAll("$", () => "$$")).join(" ")}`,
    ...Object.entries(env).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`),
    "Restart=always",
    `RestartSec=${RESTART_SECONDS}`,
    // Only the server is asked to stop, so that it ends its own commands and records them as cut short.
    "KillMode=mixed",
    "",
    "[Install]",
    "WantedBy=default.target",
    "",
  ].join("\n");
}

export function launchdPlist({ program, args, env }: ServiceCommand): string {
  const string = (text: string): string =>
    `<string>${text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")}</string>`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">',
    '<plist version="1.0">',
    "<dict>",
    `  <key>Label</key>${string(LAUNCHD_LABEL)}`,
    "  <key>ProgramArguments</key>",
    "  <array>",
    ...[program, ...args].map((word) => `    ${string(word)}`),
    "  </array>",
    "  <key>EnvironmentVariables</key>",
    "  <dict>",
    ...Object.entries(env).map(([name, value]) => `    <key>${name}</key>${string(value)}`),
    "  </dict>",
    "  <key>RunAtLoad</key><true/>",
    "  <key>KeepAlive</key><true/>",
    `  <key>ThrottleInterval</key><integer>${RESTART_SECONDS}</integer>`,
    "</dict>",
    "</plist>",
    "",
  ].join("\n");
}

/**
 * A VBScript, because that starts a program with no window. It starts it again after a failure, until the script is
 * removed or replaced. Windows reads it as Unicode only if it is saved as UTF-16 with a BOM.
 */
export function startupScript({ program, args, env }: ServiceCommand): string {
  const string = (text: string): string => `"${text.replaceAll('"', '""')}"`;
  // Backslashes before a quote, the closing one included, are doubled on a Windows command line.
  const argument = (word: string): string => `"${word.replace(/(\\*)"/g, '$1$1\\"').replace(/(\\+)$/, "$1$1")}"`;
  const variables = { ...env, CLAWGRAPH_SERVE: [program, ...args].map(argument).join(" ") };
  return [
    'Set shell = CreateObject("WScript.Shell")',
    'Set files = CreateObject("Scripting.FileSystemObject")',
    'Set env = shell.Environment("Process")',
    ...Object.entries(variables).map(([name, value]) => `env(${string(name)}) = ${string(value)}`),
    "written = files.GetFile(WScript.ScriptFullName).DateLastModified",
    // `Run` expands %NAME% once, and has no escape for it. From a variable, a path with % comes through whole.
    'Do While shell.Run("%CLAWGRAPH_SERVE%", 0, True) <> 0',
    `  WScript.Sleep ${RESTART_SECONDS * 1000}`,
    "  If Not files.FileExists(WScript.ScriptFullName) Then Exit Do",
    "  If files.GetFile(WScript.ScriptFullName).DateLastModified <> written Then Exit Do",
    "Loop",
    "",
  ].join("\r\n");
}
