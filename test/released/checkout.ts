import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const RELEASED_COMMIT = "f63ea4f";

/** Expectations come only from the released commit, unchanged. */
export function requireReleased(checkout: string) {
  const git = (...args: string[]) => execFileSync("git", ["-C", checkout, ...args], { encoding: "utf8" });
  assert(git("rev-parse", "HEAD").startsWith(RELEASED_COMMIT), `${checkout} is not at ${RELEASED_COMMIT}`);
  assert.equal(git("status", "--porcelain", "--untracked-files=no"), "", `${checkout} has changes`);
  return checkout;
}

/** With RECORD_FROM, the tests run that checkout's build, and write down what it offers. */
export const recordFrom = process.env.RECORD_FROM && requireReleased(resolve(process.env.RECORD_FROM));

export const distPath = join(recordFrom || fileURLToPath(new URL("../..", import.meta.url)), "dist");
export const mainPath = join(distPath, "cli/main.js");
