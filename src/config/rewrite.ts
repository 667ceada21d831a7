import { randomUUID } from "node:crypto";
import { realpath, rename, writeFile } from "node:fs/promises";
import { readText } from "./text.js";

/** Rewrites a file atomically, readable only by its owner. A link (to a dotfiles folder, say) is followed and kept. */
export async function rewrite(file: string, change: (text: string) => string): Promise<void> {
  const target = await realpath(file).catch(() => file);
  const draft = `${target}.${randomUUID()}.tmp`;
  await writeFile(draft, change(await readText(file, { exact: true })), { mode: 0o600 });
  await rename(draft, target);
}
