// A Windows in Chinese, as far as Wine makes one, with the Windows builds of Node, Python and bash.
import { mkdirSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { isInside } from "../../src/base/files.js";
import type { System } from "./system.js";

/** Where conda-forge's Windows packages are installed. `.ci/run` shows how. */
export const WINDOWS_PROGRAMS = process.env.WINDOWS_PROGRAMS;

export async function startWine(root: string): Promise<System> {
  const drive = join(root, "wine/drive_c");
  // Wine takes its code pages from the locale's name, so any UTF-8 locale will do under this one.
  mkdirSync(join(root, "locales"));
  symlinkSync("/usr/lib/locale/C.utf8", join(root, "locales/zh_CN.UTF-8"));
  const env = {
    WINEPREFIX: join(root, "wine"),
    WINEDEBUG: "-all",
    // No offer to download .NET or a browser, no menu entries, and no debugger that waits after a crash.
    WINEDLLOVERRIDES: "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
    WINEPATH: "C:\\Program Files\\conda",
    LOCPATH: join(root, "locales"),
    LC_CTYPE: "zh_CN.UTF-8",
    DISPLAY: undefined,
  };
  const run = execa({ env, stdio: "ignore" });
  mkdirSync(env.WINEPREFIX);
  // It would otherwise stop and start again between commands. It still ends by itself if the tests are killed.
  await run`wineserver --persistent=60`;
  await run`wine winecfg -v win10`;
  symlinkSync(WINDOWS_PROGRAMS, join(drive, "Program Files/conda"));
  // MSYS2's bash is the one that Git for Windows ships.
  symlinkSync(join(WINDOWS_PROGRAMS, "Library"), join(drive, "Program Files/Git"));

  const pathOf = (path: string) =>
    (isInside(drive, path) ? `C:/${relative(drive, path)}` : `Z:${path}`).replaceAll("/", "\\");
  const preload = pathOf(fileURLToPath(new URL("wine-preload.cjs", import.meta.url)));
  return {
    folder: drive,
    node: ["wine", "C:\\Program Files\\conda\\node.exe"],
    env: { ...env, NODE_OPTIONS: `--no-deprecation --require ${JSON.stringify(preload)}` },
    pathOf,
    async close() {
      await run({ reject: false })`wineserver --kill`;
      await run`wineserver --wait`;
    },
  };
}
