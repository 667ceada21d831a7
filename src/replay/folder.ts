// The files of a replay on disk: laying them out, and comparing them at the end.
import { chmod, lstat, mkdir, readdir, readFile, rm, truncate, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { UsageError } from "../base/errors.js";
import { realPath } from "../tools/boundary.js";
import type { Content, Outcome, Replay } from "./file.js";
import type { Places } from "./places.js";
import { documentText, sha256 } from "./record-files.js";

export interface FileDifference {
  path: string;
  expected: string;
  actual: string;
}

/** Writes files, and removes those that are null. */
export async function putFiles(files: Record<string, Content | null>, places: Places): Promise<void> {
  for (const [key, content] of Object.entries(files)) {
    const path = places.pathOf(key);
    // A command may have made a link, which must not lead this write outside.
    if ((await realPath(path)) !== path) throw new UsageError(`${key} is behind a link, so the replay stops.`);
    if (content === null) await rm(path, { recursive: true, force: true });
    else if (typeof content !== "string" && "folder" in content) await mkdir(path, { recursive: true });
    else {
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, bytesOf(content, places));
      if (typeof content === "string") continue;
      if ("size" in content) await truncate(path, content.size);
      if ("script" in content) await chmod(path, 0o755);
    }
  }
}

function bytesOf(content: Content, places: Places): Buffer {
  if (typeof content === "string") return Buffer.from(places.withPaths(content));
  if ("script" in content) return bytesOf(content.script, places);
  return Buffer.from("base64" in content ? content.base64 : "", "base64");
}

/**
 * The first file that is not as the replay says. A `lenient` comparison is for another model's work: it ignores line
 * ends, space at a text's ends, empty folders, and the bytes of a file such as a picture.
 */
export async function firstDifference(
  { before, after }: Replay,
  places: Places,
  lenient: boolean,
): Promise<FileDifference | undefined> {
  const expected = new Map<string, Outcome>(Object.entries({ ...before, ...after }));
  for (const folder of places.folders) {
    for (const entry of await readdir(folder, { recursive: true, withFileTypes: true }).catch(() => [])) {
      const key = places.keyOf(join(entry.parentPath, entry.name)) ?? "";
      if (entry.isFile() && !expected.has(key) && !key.includes("/__pycache__/")) expected.set(key, null);
    }
  }
  const tidied = (text: string): string => (lenient ? text.replaceAll("\r\n", "\n").trim() : text);
  for (const [path, outcome] of expected) {
    const [wanted, actual] = await describe(outcome, places.pathOf(path), places);
    const isExcused =
      lenient &&
      (wanted === FOLDER || actual === FOLDER || (wanted.startsWith(DIGEST) && path in after && actual !== MISSING));
    if (tidied(wanted) !== tidied(actual) && !isExcused) return { path, expected: wanted, actual };
  }
  return undefined;
}

const MISSING = "(no such file)";
const FOLDER = "(a folder)";
const DIGEST = "(SHA-256 ";
const SHOWN_BYTES = 10e6;

/** What is expected and what is there, in the same terms. */
async function describe(outcome: Outcome, path: string, places: Places): Promise<[string, string]> {
  const stats = await lstat(path).catch(() => undefined);
  const sized = (size: number): string => `(${size} bytes)`;
  const digest = (hash: string): string => `${DIGEST}${hash})`;
  async function found(read: () => Promise<string>): Promise<string> {
    if (!stats) return MISSING;
    if (stats.isDirectory()) return FOLDER;
    if (!stats.isFile() || (await realPath(path)) !== path) return "(a link, or behind one)";
    return stats.size > SHOWN_BYTES ? sized(stats.size) : read();
  }
  const size = async (): Promise<string> => sized(stats?.size ?? 0);
  const text = async (): Promise<string> => places.withNames(await readFile(path, "utf8"));
  const hash = async (): Promise<string> => digest(sha256(await readFile(path)));

  if (outcome === null) return [MISSING, await found(size)];
  if (typeof outcome === "string") return [outcome, await found(text)];
  if ("script" in outcome) return [outcome.script, await found(text)];
  if ("folder" in outcome) return [FOLDER, await found(size)];
  if ("size" in outcome) return [sized(outcome.size), await found(size)];
  if ("document" in outcome) return [outcome.document, await found(async () => (await documentText(path)) ?? size())];
  return [
    digest("sha256" in outcome ? outcome.sha256 : sha256(Buffer.from(outcome.base64, "base64"))),
    await found(hash),
  ];
}
