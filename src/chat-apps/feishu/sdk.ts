// Feishu's SDK is 40 MB, so it is not a dependency: `setup feishu` installs it into the home.
import { createRequire } from "node:module";
import { join } from "node:path";
import type * as Lark from "@larksuiteoapi/node-sdk";
import { packageFolder, packageRoot } from "../../base/files.js";
import type { Say } from "../../base/text.js";
import { type Prompts, Refused } from "../contract.js";

export type Sdk = Pick<typeof Lark, "WSClient" | "EventDispatcher">;

const NAME = "@larksuiteoapi/node-sdk";
/** The version that the tests use. */
const VERSION = "1.74.0";
const PACKAGES = { id: `feishu-sdk-${VERSION}`, versions: { [NAME]: VERSION } };

function findSdk(home: string): string | undefined {
  try {
    // Version 0.1 installed it straight into `packages`.
    const paths = [packageFolder(home, PACKAGES), join(home, "packages"), packageRoot];
    // Resolved by file, because Node caches that a package.json was missing, even after it is installed.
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

export async function offerSdk(prompts: Prompts, home: string, say: Say): Promise<void> {
  if (hasSdk(home)) return;
  const question = say(
    "Feishu needs its SDK (about 40 MB). Install it with npm now?",
    "飞书需要官方 SDK（约 40 MB）。现在用 npm 安装吗？",
  );
  await prompts.offerInstall(question, PACKAGES);
}
