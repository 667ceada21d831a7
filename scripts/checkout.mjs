// What the npm scripts share: a ready checkout, its .env, and its git-ignored workspace/ folder.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { root } from "./ready.mjs";

const { readText } = await import("../dist/lib/base/files.js");
for (const [name, value] of Object.entries(parseEnv(await readText(join(root, ".env"))))) process.env[name] ||= value;

export const workspace = join(root, "workspace");
mkdirSync(workspace, { recursive: true });
