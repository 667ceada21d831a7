import { existsSync, lstatSync, readdirSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { messageOf } from "../base/errors.js";
import type { Say } from "../base/text.js";
import { canFilter, systemCallFilter } from "./seccomp.js";

export const PROCESS_LIMIT = 512;
const SCRATCH_BYTES = String(512 * 2 ** 20);

const PROGRAM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];
/** What programs need of /etc. The rest may hold passwords and keys. */
const SETTINGS =
  /^(alternatives|ld[.-].*|passwd|group|hosts|nsswitch\.conf|localtime|timezone|locale\..*|os-release|mime\.types|magic|fonts|papersize|ghostscript|ImageMagick.*|java.*|perl|python.*|R|texmf)$/;

const APPARMOR_ERROR = /setting up uid map: Permission denied|Failed RTM_NEWADDR/;
const APPARMOR_CURE = [
  "sudo apt install apparmor-profiles",
  "sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/",
  "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict",
];

export type Mount =
  /** `empty` puts an empty, read-only folder in a folder's place, and `blocked` makes a file impossible to open. */
  | { as: "writable" | "read-only" | "empty" | "blocked"; path: string | Buffer }
  | { as: "link"; path: string; target: string };

/** What a program in the sandbox may see and do. */
export interface Confinement {
  mounts: Mount[];
  cwd: string;
  childProcesses: boolean;
}

/** A command line, and what it reads from file descriptors 3 and up. */
interface Confined {
  argv: string[];
  descriptors: Uint8Array[];
}

export function systemFolders(): string[] {
  const settings = readdirSync("/etc").filter((name) => SETTINGS.test(name));
  const data = ["/var/cache/fontconfig", "/var/lib/ghostscript", "/var/lib/texmf"];
  return [...PROGRAM_FOLDERS, ...settings.map((name) => join("/etc", name)), ...data].filter(existsSync);
}

export function nativeSandbox(): "seatbelt" | "bubblewrap" {
  return process.platform === "darwin" ? "seatbelt" : "bubblewrap";
}

/** Finds bubblewrap and tries it. Throws why there is no sandbox, for a person. */
export async function findBubblewrap(say: Say): Promise<string> {
  if (process.platform !== "linux" || !canFilter()) {
    throw new Error(
      say(
        "The native engine needs macOS, or Linux on x86-64 or ARM64.",
        "native 引擎仅支持 macOS，以及 x86-64 或 ARM64 上的 Linux。",
      ),
    );
  }
  // Only one that root installed: a folder on PATH may be part of a workspace.
  const bwrap = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "bwrap"))
    .find((path) => isAbsolute(path) && existsSync(path) && lstatSync(path).uid === 0);
  if (!bwrap) {
    const command = "sudo apt install bubblewrap";
    throw new Error(say(`Install bubblewrap, as with: ${command}`, `请安装 bubblewrap，例如运行 ${command}`));
  }
  const mounts = systemFolders().map((path): Mount => ({ as: "read-only", path }));
  const { argv, descriptors } = confine(bwrap, ["true"], { mounts, cwd: "/", childProcesses: true });
  const { execa } = await import("execa");
  const tried = await execa(bwrap, argv.slice(1), {
    stdio: ["ignore", "ignore", "pipe", ...descriptors],
    env: { PATH: "/usr/bin:/bin" },
    extendEnv: false,
    timeout: 15_000,
    reject: false,
  });
  if (!tried.failed) return bwrap;
  const why = String(tried.stderr || messageOf(tried)).split("\n")[0];
  const problem = say(`bubblewrap does not work here: ${why}`, `bubblewrap 在这台机器上无法运行：${why}`);
  const cause = say(
    "On Ubuntu 24.04, AppArmor causes this. To let bubblewrap alone use namespaces, run:",
    "在 Ubuntu 24.04 上，这是 AppArmor 的限制所致。运行以下命令，可以只为 bubblewrap 放行：",
  );
  throw new Error([problem, ...(APPARMOR_ERROR.test(why ?? "") ? [cause, ...APPARMOR_CURE] : [])].join("\n"));
}

/** Makes `argv` run inside bubblewrap, 0.8 or newer. */
export function confine(bwrap: string, argv: string[], { mounts, cwd, childProcesses }: Confinement): Confined {
  // Parents first. Of two mounts on one path, the later one holds.
  const ordered = mounts.toSorted((a, b) => Buffer.byteLength(a.path) - Buffer.byteLength(b.path));
  const emptied = ordered.filter(({ as }) => as === "empty").map(({ path }) => path);
  const options = [
    ...["--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"],
    ...["--new-session", "--die-with-parent", "--seccomp", "4"],
    ...["--proc", "/proc", "--dev", "/dev"],
    ...["/tmp", "/dev/shm"].flatMap((path) => ["--size", SCRATCH_BYTES, "--tmpfs", path]),
    ...ordered.flatMap(optionsFor),
    ...[...emptied, "/proc", "/dev", "/"].flatMap((path) => ["--remount-ro", path]),
    ...["--chdir", cwd],
    ...(childProcesses ? ["--as-pid-1"] : []),
  ];
  // With bubblewrap's own PID 1, it exits while children still run. With a shell as PID 1, it waits until all are dead.
  const first = childProcesses ? ["/bin/sh", "-c", '"$@"; exit $?', "sandbox"] : [];
  // Options go by descriptor, because a file's name need not be valid text.
  const bytes = Buffer.concat(options.flatMap((option) => [Buffer.from(option), Buffer.of(0)]));
  return {
    argv: [bwrap, "--args", "3", "--", ...first, "prlimit", `--nproc=${PROCESS_LIMIT}`, "--core=0", "--", ...argv],
    descriptors: [bytes, systemCallFilter(childProcesses)].map((data) => new Uint8Array(data)),
  };
}

function optionsFor(mount: Mount): (string | Buffer)[] {
  const { path } = mount;
  switch (mount.as) {
    case "writable":
      return ["--bind", path, path];
    case "read-only":
      return ["--ro-bind", path, path];
    case "empty":
      return ["--tmpfs", path];
    case "blocked":
      return ["--ro-bind", "/dev/null", path];
    case "link":
      return ["--symlink", mount.target, path];
  }
}
