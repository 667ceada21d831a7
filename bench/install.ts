// What an install for production takes on disk, beside pi's: the sum of the files' sizes in node_modules.
import { cpSync, existsSync, lstatSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { type Figure, inTempFolder } from "./measure.js";
import { fetchPi } from "./pi.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));

export async function install(): Promise<Figure[]> {
  const pi = installedIn((await fetchPi()).folder);
  const ours = await inTempFolder(async (folder) => {
    // Packing rebuilds dist/, which other benchmarks use, so it happens in a copy.
    const [copy, app] = [join(folder, "copy"), join(folder, "app")];
    const { stdout } = await execa({ cwd: ROOT })`git ls-files -z --cached --others --exclude-standard`;
    for (const file of stdout.split("\0").filter((name) => name && existsSync(join(ROOT, name)))) {
      cpSync(join(ROOT, file), join(copy, file));
    }
    mkdirSync(app);
    await execa({ cwd: copy })`npm pack --pack-destination ${app}`;
    const [tarball] = readdirSync(app);
    writeFileSync(join(app, "package.json"), "{}");
    await execa({ cwd: app })`npm install --no-audit ./${tarball}`;
    return installedIn(app);
  });
  return [
    { name: "Clawgraph, installed from its tarball", value: ours, unit: "MB" },
    { name: "pi, installed from the registry", value: pi, unit: "MB" },
    { name: "Installed size, of pi's", value: ours / pi, unit: "times", target: 0.95 },
  ];
}

/** Links are not followed, so that a command in `.bin` is counted once. */
function installedIn(folder: string): number {
  const modules = join(folder, "node_modules");
  const entries = readdirSync(modules, { recursive: true, encoding: "utf8" }).map((name) =>
    lstatSync(join(modules, name)),
  );
  return entries.reduce((sum, entry) => sum + (entry.isFile() ? entry.size : 0), 0) / 1e6;
}
