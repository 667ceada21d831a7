import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { CompleterResult } from "node:readline";
import { absolutePath } from "../../base/files.js";
import { inline } from "../screen/printable.js";

const MOST_LISTED = 40;
/** An @ that is not part of an address. Chinese puts no space before it, and an input method may type it as ＠. */
const MENTION = /^.*(?<![\w./\\])([@＠](.*[/\\])?(.*))$/;

/** Completes the `@path` that ends at the cursor, whose names may hold spaces. Only one folder is read. */
export function completeMention(before: string, workspace: string): CompleterResult {
  const [, mention, folder = "", start = ""] = MENTION.exec(before) ?? [];
  if (!mention) return [[], before];
  const place = absolutePath(folder || ".", workspace);
  const names = namesStarting(start, place);
  // With the first and the last of a sorted list, what all have in common stays the same.
  const listed = names.length > MOST_LISTED ? [...names.slice(0, MOST_LISTED - 1), ...names.slice(-1)] : names;
  const paths = listed.map((name) => {
    const path = folder + name;
    if (isFolder(join(place, name))) return `@${path}/`;
    if (names.length > 1) return `@${path}`;
    return /\s/.test(path) ? `@"${path}" ` : `@${path} `;
  });
  return [paths, mention];
}

/** Letter case and Unicode form count only while some name matches exactly. */
function namesStarting(start: string, folder: string): string[] {
  const loose = (text: string): string => text.normalize().toLowerCase();
  const wanted = loose(start);
  const similar = namesIn(folder).filter((name) => (start ? loose(name).startsWith(wanted) : !name.startsWith(".")));
  // All must spell it alike, or what they have in common would be shorter than what was typed.
  const spelling = similar.some((name) => name.startsWith(start)) ? start : similar[0]?.slice(0, start.length);
  return similar.filter((name) => name.startsWith(spelling ?? "") && inline(name) === name).sort();
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
