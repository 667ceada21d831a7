import type { ReplayOptions, ReplayResult } from "./replay/types.js";

/** Runs a file from `clawgraph export --replay` in a temporary folder, and reports the first difference. */
export async function replay(file: string, options: ReplayOptions = {}): Promise<ReplayResult> {
  return (await import("./replay/index.js")).runReplay(file, options);
}
