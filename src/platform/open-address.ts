import { spawn } from "node:child_process";
import { childEnvironment } from "./environment.js";
import { windowsProgram } from "./shell.js";

/** Shows a web address in the user's own browser. There may be none, so the caller prints the address too. */
export function openAddress(url: string, secrets: string[]): void {
  // Not `cmd /c start`, which would read the address's `&` as its own.
  const [program, ...args]: [string, ...string[]] =
    process.platform === "win32"
      ? [windowsProgram("rundll32.exe"), "url.dll,FileProtocolHandler", url]
      : [process.platform === "darwin" ? "open" : "xdg-open", url];
  spawn(program, args, { env: childEnvironment(secrets), stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}
