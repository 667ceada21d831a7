import { cut } from "../../base/text.js";
import { printable } from "./printable.js";
import type { Screen } from "./screen.js";

const LONGEST_LINE = 300;

/** A patch as coloured, printable lines. With a `limit`, it is cut to that many, and each long line is cut too. */
export function patchLines(patch: string, { colors }: Screen, limit?: number): string[] {
  const paints: Record<string, typeof colors.red> = { "+": colors.green, "-": colors.red, "@": colors.cyan };
  const all = patch.replace(/\r?\n?$/, "").split(/\r?\n/);
  const lines = all.slice(0, limit).map((line) => {
    const shown = limit && line.length > LONGEST_LINE ? `${cut(line, 0, LONGEST_LINE)}…` : line;
    return (paints[line.charAt(0)] ?? String)(printable(shown));
  });
  return lines.length < all.length ? [...lines, colors.dim(`… +${all.length - lines.length}`)] : lines;
}
