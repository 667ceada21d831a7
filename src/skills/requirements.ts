import { z } from "zod";
import type { Say } from "../base/text.js";

const SYSTEMS = new Map([
  ["darwin", "macOS"],
  ["macos", "macOS"],
  ["linux", "Linux"],
  ["win32", "Windows"],
  ["windows", "Windows"],
]);

/** What cannot be understood requires nothing, so a skill is never hidden by a slip of its author's. */
const names = z.union([z.array(z.string()), z.string().transform((text) => text.match(/[^\s,]+/g) ?? [])]).catch([]);
const declared = z.object({
  os: names,
  always: z.boolean().catch(false),
  requires: z.object({ bins: names, anyBins: names }).catch({ bins: [], anyBins: [] }),
});
/** `clawdbot` is OpenClaw's earlier name. */
const metadataSchema = z.object({ openclaw: declared.optional(), clawdbot: declared.optional() });

/** What a skill says that it needs of the computer. */
export type Requirements = z.infer<typeof declared>;

export function requirementsIn(metadata: unknown): Requirements | undefined {
  const { data } = metadataSchema.safeParse(metadata);
  return data?.openclaw ?? data?.clawdbot;
}

/** Why this computer cannot use the skill, if it cannot. */
export function unmet(
  { os, always, requires: { bins, anyBins } }: Requirements,
  isInstalled: (program: string) => boolean,
  say: Say,
): string | undefined {
  const nameOf = (system: string): string => SYSTEMS.get(system.toLowerCase()) ?? system;
  const systems = os.map(nameOf);
  if (systems.length > 0 && !systems.includes(nameOf(process.platform))) {
    return say(`It is only for ${systems.join(" or ")}.`, `仅适用于 ${systems.join(" 或 ")}。`);
  }
  if (always) return undefined;
  const missing = bins.filter((program) => !isInstalled(program));
  if (anyBins.length > 0 && !anyBins.some(isInstalled)) missing.push(anyBins.join(say(" or ", " 或 ")));
  if (missing.length === 0) return undefined;
  return say(
    `It needs what is not on the PATH: ${missing.join(", ")}.`,
    `PATH 中缺少它需要的程序：${missing.join("、")}。`,
  );
}
