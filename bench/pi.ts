// pi, the leanest agent in use, to compare with. It is fetched on demand, and is no dependency of ours.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";

const PACKAGE = "@earendil-works/pi-coding-agent";
const VERSION = "1.10.0";

/** Installs pi as its users do, in a folder that holds only its `node_modules` and is kept for the next run. */
export async function fetchPi(): Promise<{ folder: string; cli: string }> {
  const folder = fileURLToPath(new URL(`../node_modules/.cache/pi-${VERSION}`, import.meta.url));
  if (!existsSync(join(folder, "package-lock.json"))) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "package.json"), "{}");
    await execa("npm", ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", `${PACKAGE}@${VERSION}`]);
  }
  return { folder, cli: join(folder, "node_modules", PACKAGE, "dist/bundle/cli.js") };
}
