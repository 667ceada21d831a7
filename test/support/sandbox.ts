import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { packageFolder, packageRoot } from "../../src/base/files.js";
import { loadSettings } from "../../src/config/settings.js";
import { fetchPackages } from "../../src/platform/packages.js";
import { PORTABLE_PACKAGES } from "../../src/tools/sandbox/portable/index.js";

const SHARED_HOME = join(packageRoot, "node_modules/.cache/clawgraph");

/** Sets a home up for a sandbox engine. All homes share one copy of just-bash, which the first of them fetches. */
export async function homeWithSandbox(home: string, sandbox: { engine: string }, more = {}) {
  writeFileSync(join(home, "config.yaml"), JSON.stringify({ sandbox, ...more }));
  if (sandbox.engine !== "portable") return home;
  const fetched = await fetchPackages(PORTABLE_PACKAGES, { settings: await loadSettings(SHARED_HOME) });
  const link = packageFolder(home, PORTABLE_PACKAGES);
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(fetched, link, "junction");
  return home;
}
