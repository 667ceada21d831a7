import { rmSync, writeFileSync } from "node:fs";
import { renameSync } from "../../base/disk.js";
import { caseFolded, statOf } from "../../store/snapshots/disk.js";

/** Moves a file or folder within one disk. If something else has the name, it fails with `EEXIST`. */
export function renameWithoutReplacing(from: string, to: string): void {
  const [source, target] = [statOf(from), statOf(to)];
  // A disk that ignores case finds the file itself under its new spelling. A folder cannot replace a placeholder.
  if (target ? caseFolded(from) === caseFolded(to) && target.ino === source?.ino : source?.isDirectory()) {
    renameSync(from, to);
    return;
  }
  // A rename replaces whatever is there, so a placeholder takes the name first, which fails if anything else has it.
  writeFileSync(to, "", { flag: "wx" });
  try {
    renameSync(from, to);
  } catch (error) {
    rmSync(to);
    throw error;
  }
}
