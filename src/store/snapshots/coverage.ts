import { closeSync, realpathSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { type Contents, openToRead } from "./contents.js";
import { byPath, isWithin, onDisk, statOf } from "./disk.js";
import { filesToHold } from "./large-files.js";
import type { Gap } from "./types.js";
import { isFolder, isLarge, UNCOPIED, type Version } from "./version.js";
import { isDisposable, type WalkResult } from "./walk.js";

/** What an undo could not bring back of a walked folder. `recorded` are all the folders of the same call. */
export function gapsIn(folder: string, walked: WalkResult, recorded: Set<string>, contents: Contents): Gap[] {
  const held = new Set(filesToHold(folder, walked.special));

  function whyOf(path: string, version: Version): Gap["why"] | undefined {
    if (version.kind === "link") return isWithin(recorded, targetOf(path, version.target)) ? undefined : "link";
    if (version.kind !== UNCOPIED || isDisposable(path, version)) return undefined;
    if (version.cloud) return "cloud";
    if (isFolder(version) && version.reason === "left-out") return "left-out";
    if (!isLarge(version) || !isReadable(path)) return "unreadable";
    return held.has(path) && version.size < contents.room({ mayUseReserve: isOnSameDisk(path, contents) })
      ? "large"
      : "not-held";
  }

  const gaps = walked.passedOver.flatMap((path): Gap[] =>
    basename(path).startsWith(".") ? [{ path, why: "private" }] : [],
  );
  for (const [path, version] of walked.special) {
    const why = whyOf(path, version);
    if (why) gaps.push({ path, why });
  }
  for (const [path, { kind }] of walked.changed) {
    if (kind === "file" && !isReadable(path)) gaps.push({ path, why: "unreadable" });
  }
  return gaps.sort(byPath);
}

/** Storing a deleted file from the home's own disk takes no more room than its deletion gives back. */
export function isOnSameDisk(path: string, contents: Contents): boolean {
  return statOf(path)?.dev === statOf(dirname(contents.folder))?.dev;
}

function targetOf(link: string, target: string): string {
  try {
    return realpathSync.native(onDisk(link));
  } catch {
    // Writing through a link to nothing creates its target.
    return resolve(dirname(link), target);
  }
}

function isReadable(path: string): boolean {
  try {
    closeSync(openToRead(path));
    return true;
  } catch {
    return false;
  }
}
