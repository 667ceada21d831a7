// The sandbox that needs no system program: just-bash and its WebAssembly Python, in child processes of Node.
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { packageFolder } from "../../../base/files.js";
import type { Settings } from "../../../config/settings.js";
import { fetchPackages, type PackageSet } from "../../../platform/packages.js";
import type { Engine, SandboxExit, SandboxedCall } from "../engine.js";
import { Child } from "./child.js";

/** Before raising it, run `npm run test:system`: python.ts depends on how this version's Python was built. */
const VERSION = "3.6.0";
export const PORTABLE_PACKAGES: PackageSet = { id: `just-bash-${VERSION}`, versions: { "just-bash": VERSION } };

const WARM_CHILDREN = 2;

export function createPortableEngine(settings: Settings): Engine {
  const packages = packageFolder(settings.home, PORTABLE_PACKAGES);
  const children = new Set<Child>();
  const warm: Child[] = [];

  function take(memoryBytes: number): Child {
    for (let child = warm.pop(); child; child = warm.pop()) {
      if (child.running && child.memoryBytes === memoryBytes) return child;
      void child.stop();
    }
    const child = new Child(packages, memoryBytes);
    children.add(child);
    void child.ended.then(() => children.delete(child));
    return child;
  }

  async function run(call: SandboxedCall): Promise<SandboxExit> {
    const scratch = await mkdtemp(join(tmpdir(), "clawgraph-sandbox-"));
    try {
      if (call.signal.aborted) return { exitCode: null, signal: "SIGKILL" };
      const child = take(call.memoryBytes);
      const { timeZone = "UTC" } = Intl.DateTimeFormat().resolvedOptions();
      const exit = await child.run(call, { scratch, home: homedir(), timeZone });
      if (child.running && warm.length < WARM_CHILDREN) warm.push(child);
      else await child.stop();
      return exit;
    } finally {
      await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  return {
    name: "portable",
    differences: {
      shell: "Emulated bash: coreutils, awk, sed, jq, tar, python3; no git or other programs.",
      python: "Standard library only, unless you name packages, which asks; no subprocess.",
    },
    async prepare({ signal, notice }) {
      if (existsSync(packages)) return;
      notice(
        settings.say(
          `Downloading the sandbox, just-bash ${VERSION} (about 95 MB on disk), to ${packages}`,
          `正在下载沙箱 just-bash ${VERSION}（约占 95 MB 磁盘空间），保存到 ${packages}`,
        ),
      );
      await fetchPackages(PORTABLE_PACKAGES, { settings, signal, onProgress: ({ text }) => notice(text) });
    },
    run,
    async close() {
      await Promise.all([...children].map((child) => child.stop()));
    },
  };
}
