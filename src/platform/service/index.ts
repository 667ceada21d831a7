// Each system's way to keep a program running for one user, with no administrator's rights.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { childEnvironment } from "../environment.js";
import { windowsProgram } from "../shell.js";
import { LAUNCHD_LABEL, launchdPlist, type ServiceCommand, startupScript, systemdUnit } from "./files.js";

export interface ServiceManager {
  file: string;
  contents(command: ServiceCommand): string | Buffer;
  /** Starts what `file` says, now and at each login. */
  start(): Promise<unknown>;
  /** Has the system stop it, and not start it again. */
  stop(): Promise<unknown>;
}

const UNIT = "clawgraph.service";

export function serviceManager(platform: NodeJS.Platform = process.platform): ServiceManager {
  if (platform === "win32") return startupFolder();
  return platform === "darwin" ? launchd() : systemd();
}

function systemd(): ServiceManager {
  const systemctl = (...args: string[]): Promise<unknown> => run("systemctl", ["--user", ...args]);
  return {
    file: join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "systemd", "user", UNIT),
    contents: systemdUnit,
    async start() {
      await systemctl("daemon-reload");
      await systemctl("enable", "--now", UNIT);
    },
    stop: () => systemctl("disable", "--now", UNIT),
  };
}

function launchd(): ServiceManager {
  const file = join(homedir(), "Library", "LaunchAgents", `${LAUNCHD_LABEL}.plist`);
  const domain = `gui/${process.getuid?.()}`;
  return {
    file,
    contents: launchdPlist,
    start: () => run("launchctl", ["bootstrap", domain, file]),
    stop: () => run("launchctl", ["bootout", `${domain}/${LAUNCHD_LABEL}`]),
  };
}

function startupFolder(): ServiceManager {
  const roaming = process.env.APPDATA || join(homedir(), "AppData", "Roaming");
  const file = join(roaming, "Microsoft", "Windows", "Start Menu", "Programs", "Startup", "Clawgraph.vbs");
  return {
    file,
    contents: (command) => Buffer.from(`\ufeff${startupScript(command)}`, "utf16le"),
    async start() {
      // Without this terminal's keys, so that it runs now as it will after the next login.
      const options = { detached: true, stdio: "ignore", cwd: homedir(), env: childEnvironment() } as const;
      const child = spawn(windowsProgram("wscript.exe"), [file], options);
      await once(child, "spawn");
      child.unref();
    },
    // Nothing here watches over the script. It ends by itself once its program has stopped.
    stop: async () => {},
  };
}

function run(program: string, args: string[]): Promise<unknown> {
  return execa(program, args, { env: childEnvironment(), extendEnv: false, stdin: "ignore", timeout: 120_000 });
}
