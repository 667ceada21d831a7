import { execa } from "execa";
import { cut, visible } from "../base/text.js";
import { childEnvironment } from "./environment.js";
import { windowsProgram } from "./shell.js";

/** No desktop shows more. */
const LONGEST_TEXT = 400;
const TIMEOUT_MS = 15_000;

/** Windows shows a toast only in the name of a registered app, so it borrows PowerShell's. */
const TOAST = [
  "$ErrorActionPreference = 'Stop'",
  "$toasts = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]",
  "$xml = $toasts::GetTemplateContent('ToastText02')",
  "$lines = $xml.GetElementsByTagName('text')",
  "$null = $lines.Item(0).AppendChild($xml.CreateTextNode($env:CLAWGRAPH_TITLE))",
  "$null = $lines.Item(1).AppendChild($xml.CreateTextNode([string]$env:CLAWGRAPH_TEXT))",
  "$app = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\\WindowsPowerShell\\v1.0\\powershell.exe'",
  "$toasts::CreateToastNotifier($app).Show([Windows.UI.Notifications.ToastNotification]::new($xml))",
].join("; ");

interface DesktopCommand {
  program: string;
  args: string[];
  env?: Record<string, string>;
}

/** The words are never part of a script: they go in as arguments or variables. */
export function desktopCommand(platform: NodeJS.Platform, title: string, text: string): DesktopCommand {
  if (platform === "win32") {
    return {
      program: windowsProgram("WindowsPowerShell/v1.0/powershell.exe"),
      args: ["-NoProfile", "-NonInteractive", "-Command", TOAST],
      env: { CLAWGRAPH_TITLE: title, CLAWGRAPH_TEXT: text },
    };
  }
  if (platform === "darwin") {
    const script = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];
    return { program: "osascript", args: [...script.flatMap((line) => ["-e", line]), "--", title, text] };
  }
  // notify-send reads backslash escapes in the body, and the desktop then reads markup in it.
  const body = text.replaceAll("\\", "\\\\").replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return { program: "notify-send", args: ["--app-name=Clawgraph", "--", title, body] };
}

export async function showOnDesktop(title: string, text: string, secrets: string[]): Promise<void> {
  const body = text.length > LONGEST_TEXT ? `${cut(text, 0, LONGEST_TEXT)}…` : text;
  const { program, args, env } = desktopCommand(
    process.platform,
    visible(title),
    visible(body.replaceAll("\r\n", "\n")),
  );
  const options = { env: { ...childEnvironment(secrets), ...env }, extendEnv: false, timeout: TIMEOUT_MS };
  const { failed, code, stderr, exitCode } = await execa(program, args, { ...options, stdin: "ignore", reject: false });
  // Execa's own message would quote the notification, and so put a result into the log.
  if (failed) throw Object.assign(new Error(stderr || `${program}: ${code ?? exitCode}`), { code });
}
