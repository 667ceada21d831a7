import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { TestContext } from "vitest";
import { findPython } from "../../src/platform/python.js";
import { tempFolder } from "./folders.js";
import { needs } from "./programs.js";

/** Gives a home a ready Python environment, which borrows the system's pip. Installing its own would take seconds. */
export async function homeWithPython(test: TestContext, home = tempFolder()) {
  needs(test, "python3");
  const marker = join(home, "python/made-from");
  if (existsSync(marker)) return home;
  const { path } = await findPython();
  execFileSync(path, ["-m", "venv", "--without-pip", "--system-site-packages", dirname(marker)]);
  writeFileSync(marker, path);
  return home;
}

/** The path of a package that pip can install with no network. Its one module holds `source`. */
export function wheelOf(name: string, source: string) {
  const info = `${name}-1.dist-info`;
  const cwd = tempFolder({
    [`${name}.py`]: source,
    [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1\n`,
    [`${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    [`${info}/RECORD`]: "",
  });
  const wheel = join(tempFolder(), `${name}-1-py3-none-any.whl`);
  execFileSync("python3", ["-m", "zipfile", "-c", wheel, `${name}.py`, info], { cwd });
  return wheel;
}
