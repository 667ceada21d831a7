// What the npm scripts share: installing and building whatever is missing or out of date. It needs only Node and npm.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseEnv } from "node:util";
import { say } from "./say.mjs";

export const root = fileURLToPath(new URL("..", import.meta.url));

const INSTALLED = "node_modules/.package-lock.json";
const changed = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
// Set-up talks on standard error, so that standard output holds only the answer.
const options = { cwd: root, stdio: ["ignore", 2, 2] };

export function run(script, ...args) {
  if (spawnSync(process.execPath, [script, ...args], options).status !== 0) process.exit(1);
}

/** Installs what building and running need. `devTools` adds the workspace of that name: what tests and checks need. */
export function install({ devTools }) {
  const hasTools = existsSync(join(root, "node_modules/clawgraph-dev-tools"));
  if (changed(INSTALLED) >= changed("package-lock.json") - 5_000 && (hasTools || !devTools)) return;
  console.error(say("Installing dependencies from the npm registry.", "正在从 npm 仓库安装依赖。"));
  const command = [
    "npm install --include=dev --no-save --ignore-scripts --no-audit --no-fund",
    // The npm that runs this script passes its own options on, as in `npm link` and `npm pack --dry-run`.
    "--global=false --dry-run=false",
    devTools || hasTools ? "" : "--workspaces=false",
  ];
  if (spawnSync(command.join(" "), { ...options, shell: true }).status !== 0) process.exit(1);
  utimesSync(join(root, INSTALLED), new Date(), new Date());
}

export function makeReady({ devTools }) {
  install({ devTools });
  // Each time, because the Node may be another than at the install.
  run("scripts/sqlite/compile.mjs");
  const sources = ["src", "web", "scripts/package"].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true }).map((file) => join(folder, file)),
  );
  const built = changed("dist/.built");
  if ([INSTALLED, "scripts/build.mjs", ...sources].some((path) => changed(path) > built)) run("scripts/build.mjs");
}

/** Makes the checkout ready, loads its .env, and returns its git-ignored workspace/ folder. */
export async function openCheckout({ devTools }) {
  makeReady({ devTools });
  const { readText } = await import("../dist/lib/base/files.js");
  for (const [name, value] of Object.entries(parseEnv(await readText(join(root, ".env"))))) process.env[name] ||= value;
  const workspace = join(root, "workspace");
  mkdirSync(workspace, { recursive: true });
  return workspace;
}
