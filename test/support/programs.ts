import { spawnSync } from "node:child_process";
import type { TestContext } from "vitest";

const found = new Set<string>();

/** Skips the test, saying why, where a system program is missing. In CI it fails instead. */
export function needs(test: TestContext, program: string, args = ["--version"]) {
  const command = [program, ...args].join(" ");
  if (found.has(command) || spawnSync(program, args).status === 0) return void found.add(command);
  if (process.env.CI === "true") throw new Error(`${program} is not installed`);
  test.skip(`${program} is not installed`);
}
