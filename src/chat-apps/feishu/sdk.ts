// Feishu's SDK is 40 MB, so it is not a dependency: `setup feishu` installs it into the home.
import { createRequire } from "node:module";
import { join } from "node:path";
import type * as Lark from "@larksuiteoapi/node-sdk";
import type { Say } from "../../config/language.js";
import { packageRoot } from "../../config/package.js";
import { loadSettings } from "../../config/settings.js";
import { fetchPackages, packageFolder } from "../../platform/packages.js";
import { Refused } from "../contract.js";

export type Sdk = Pick<typeof Lark, "WSClient" | "EventDispatcher">;

const NAME = "@larksuiteoapi/node-sdk";
const VERSION = "1.74.0";
const PACKAGES = { id: `feishu-sdk-${VERSION}`, versions: { [NAME]: VERSION } };

function findSdk(home: string): string | undefined {
  try {
    // Version 0.1 installed it straight into `packages`.
    const paths = [packageFolder(home, PACKAGES), join(home, "packages"), packageRoot];
    // By file, because Node remembers a package.json that was missing, even once it is installed.
    return createRequire(import.meta.url).resolve(`${NAME}/lib/index.js`, { paths });
  } catch {
    return undefined;
  }
}

export function hasSdk(home: string): boolean {
  return findSdk(home) !== undefined;
}

export function loadSdk(home: string, say: Say): Sdk {
  const file = findSdk(home);
  if (file) return createRequire(import.meta.url)(file);
  throw new Refused(
    say(
      "The long connection needs Feishu's SDK. Run `clawgraph setup feishu` to install it.",
      "长连接需要飞书 SDK，请运行 `clawgraph setup feishu` 安装。",
    ),
  );
}

/** Installs the version that the tests use. */
export async function installSdk(home: string): Promise<void> {
  await fetchPackages(PACKAGES, { settings: await loadSettings(home) });
}
