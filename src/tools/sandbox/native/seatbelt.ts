import { existsSync, realpathSync } from "node:fs";
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Settings } from "../../../config/settings.js";
import { fetchPackages, type PackageSet } from "../../../platform/packages.js";
import type { RawPath } from "../engine.js";
import type { Confiner } from "./confiner.js";

/** The last version that runs on Node 20. */
const LIBRARY: PackageSet = { id: "sandbox-runtime-0.0.78", versions: { "@anthropic-ai/sandbox-runtime": "0.0.78" } };
/** Its public entry would also start proxies for the network, and keeps its settings in a global. */
const MODULE = "node_modules/@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";

/** What programs need of the system. Not all of /System, in which /System/Volumes/Data is the user's files again. */
const SYSTEM = [
  ...["/bin", "/sbin", "/usr", "/dev", "/opt/homebrew", "/opt/local", "/Applications/Xcode.app"],
  ...["Library", "Cryptexes", "Volumes/Preboot"].map((name) => `/System/${name}`),
  ...["Apple", "Developer", "Fonts", "Frameworks"].map((name) => `/Library/${name}`),
  ...["etc", "var/db/dyld", "var/db/timezone", "var/db/xcode_select_link", "var/select"].map(
    (name) => `/private/${name}`,
  ),
];
/** The links /etc and /var themselves. As patterns, so that the library does not follow them. */
const LINKS = ["/et[c]", "/va[r]"];
const DEVICES = ["null", "stdout", "stderr", "dtracehelper", "fd"].map((name) => `/dev/${name}`);
/** The library takes a path with one of these for a pattern. */
const WILDCARDS = /[*?[\]]/g;

type Wrap = (options: {
  command: string;
  binShell: string;
  needsNetworkRestriction: boolean;
  readConfig: { denyOnly: string[]; allowWithinDeny: string[] };
  writeConfig: { allowOnly: string[]; denyWithinAllow: string[] };
  /** Denied for reading, and taken literally. */
  degradeToDenyPaths: string[];
}) => string;

/** macOS's sandbox. It is tried first, as it differs between versions of the system. Throws why there is none. */
export async function openSeatbelt(settings: Settings): Promise<Confiner> {
  const seatbelt = await loadSeatbelt(settings);
  const command = 'echo > "$TMPDIR/a" && ! /bin/ls "$1" && ! (echo > "$TMPDIR.beside")';
  const launch = { argv: ["/bin/sh", "-c", command, "sh", homedir()], cwd: "/", env: { PATH: "/usr/bin:/bin" } };
  const view = { writable: [], readable: [], readOnly: [], hidden: [], large: [] };
  const { argv, env, cleanUp } = await seatbelt.confine(launch, view, true);
  const { execa } = await import("execa");
  const options = { cwd: "/", env, extendEnv: false, timeout: 15_000, reject: false };
  const { failed, stderr } = await execa(argv[0] ?? "", argv.slice(1), options).finally(cleanUp);
  if (!failed) return seatbelt;
  const why = stderr.split("\n")[0];
  throw new Error(settings.say(`Seatbelt does not work here: ${why}`, `Seatbelt 在这台机器上无法运行：${why}`));
}

export async function loadSeatbelt(settings: Settings): Promise<Confiner> {
  const folder = await fetchPackages(LIBRARY, { settings });
  const wrap: Wrap = (await import(pathToFileURL(join(folder, MODULE)).href)).wrapCommandWithSandboxMacOS;
  return {
    hasLeases: false,
    async confine(launch, { writable, readable, readOnly, hidden }, childProcesses) {
      const needed = readable.filter((path) => existsSync(path)).map((path) => realpathSync(path));
      const odd = [...writable, ...needed].find((path) => path.search(WILDCARDS) >= 0);
      if (odd) throw new Error(`Seatbelt cannot be given ${odd}, whose name has one of * ? [ ].`);
      const scratch = await realpath(await mkdtemp(join(tmpdir(), "clawgraph-sandbox-")));
      const closed = needed.filter((path) => !writable.some((folder) => folder.startsWith(`${path}/`)));
      const variables = ["TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"].map((name) => `${name}=${scratch}`);
      const limit = childProcesses ? "" : "ulimit -u 1; ";
      const wrapped = wrap({
        command: `${limit}exec ${["/usr/bin/env", ...variables, ...launch.argv].map(quoted).join(" ")}`,
        binShell: "/bin/bash",
        needsNetworkRestriction: true,
        readConfig: { denyOnly: ["/"], allowWithinDeny: [...SYSTEM, ...LINKS, ...needed, ...writable, scratch] },
        writeConfig: {
          allowOnly: [...writable, scratch, ...DEVICES],
          denyWithinAllow: [...readOnly, ...hidden, ...closed].map(asPattern),
        },
        degradeToDenyPaths: hidden.map(String),
      });
      return {
        ...launch,
        argv: ["/bin/sh", "-c", `exec ${wrapped}`],
        cwd: childProcesses ? launch.cwd : scratch,
        cleanUp: () => rm(scratch, { recursive: true, force: true }),
      };
    },
  };
}

/** A pattern that matches at least this path. */
function asPattern(path: RawPath): string {
  return path.toString().replace(WILDCARDS, "?");
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
