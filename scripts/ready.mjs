// Makes a checkout ready to run: installs and builds whatever is missing or out of date. It needs only Node.
import { spawnSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

const changed = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
// Set-up talks on standard error, so that standard output holds only the answer.
const options = { cwd: root, stdio: ["ignore", 2, 2] };

const installed = "node_modules/.package-lock.json";
if (changed(installed) < changed("package-lock.json") - 5_000) {
  console.error("Installing dependencies.");
  if (spawnSync("npm install --include=dev", { ...options, shell: true }).status !== 0) process.exit(1);
}
if (spawnSync(process.execPath, ["scripts/sqlite/compile.mjs"], options).status !== 0) process.exit(1);

const built = "dist/.built";
const sources = ["src", "web"].flatMap((folder) =>
  readdirSync(join(root, folder), { recursive: true }).map((file) => join(folder, file)),
);
if ([installed, "scripts/build.mjs", ...sources].some((path) => changed(path) > changed(built))) {
  if (spawnSync(process.execPath, ["scripts/build.mjs"], options).status !== 0) process.exit(1);
}
