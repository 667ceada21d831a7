import { readdirSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { z } from "zod";
import { absolutePath, isInside } from "../../../config/paths.js";
import { asTyped } from "../../nearest.js";
import { locate } from "../locate.js";

export const MAX_MOVES = 1000;

const groupSchema = z
  .strictObject({
    files: z.array(z.string().min(1)).min(1),
    into: z.string().optional().describe("Destination folder"),
    rename: z
      .string()
      .refine((name) => !/^\.{0,2}$|[\\/]/.test(name), "Give a name alone, and its folder as into")
      .optional()
      .describe("New name, for a single file"),
  })
  .refine(({ into, rename }) => into || rename, "Give into, rename or both")
  .refine(({ files, rename }) => !rename || files.length === 1, "With rename, give exactly one file");

export const moveSchema = z.object({
  folder: z.string().describe("The other paths are relative to it"),
  moves: z
    .array(groupSchema)
    .min(1)
    .refine(
      (groups) => groups.flatMap(({ files }) => files).length <= MAX_MOVES,
      `Give at most ${MAX_MOVES} files, and the rest in another call`,
    ),
});

/** Real paths, but for their last part: a link is moved, not followed. */
export interface Move {
  from: string;
  to: string;
}

export interface Plan {
  folder: string;
  moves: Move[];
  /** What stands beside `path` under the same name, give or take letter case, width and the kind of space or quote. */
  namesakes(path: string): string[];
}

/** Turns the arguments into one move for each file. Whether they can be made is judged elsewhere. */
export async function planMoves(args: z.output<typeof moveSchema>, workspace: string): Promise<Plan> {
  const folder = await locate(args.folder, workspace);
  const namesakes = namesakeFinder();
  const moves: Move[] = [];
  for (const { files, into, rename } of args.moves) {
    const destination = into && (await locate(into, folder));
    for (const file of files) {
      const path = absolutePath(file, folder);
      const written = join(await locate(dirname(path), folder), basename(path));
      // Models retype names: the narrow space in that of a macOS screenshot comes back as a plain one.
      const [only, another] = namesakes(written);
      const from = only && !another ? only : written;
      moves.push({ from, to: join(destination || dirname(from), rename ?? basename(from)) });
    }
  }
  return { folder, moves, namesakes };
}

function namesakeFinder(): Plan["namesakes"] {
  const listings = new Map<string, Map<string, string[]>>();
  const keyOf = (name: string): string => folded(asTyped(name.normalize("NFKC")));
  function list(folder: string): Map<string, string[]> {
    const listing = new Map<string, string[]>();
    listings.set(folder, listing);
    try {
      for (const name of readdirSync(folder)) {
        listing.set(keyOf(name), [...(listing.get(keyOf(name)) ?? []), join(folder, name)]);
      }
    } catch {
      // The folder is yet to be made, or closed to us, which the checks report.
    }
    return listing;
  }
  return (path) => (listings.get(dirname(path)) ?? list(dirname(path))).get(keyOf(basename(path))) ?? [];
}

/** Equal for two paths that are the same one on Windows or macOS. Any system can mount such a disk. */
export function folded(path: string): string {
  return path.normalize().toUpperCase().toLowerCase();
}

export function isRespelling({ from, to }: Move): boolean {
  return folded(from) === folded(to);
}

/** A path for one cell of a table. It is quoted if it could pass for more than that. */
export function shown(path: string, folder: string): string {
  const short = (isInside(folder, path) && relative(folder, path)) || path;
  return /[\p{Cc}"→│]|^\s|\s\s|\s$/u.test(short) ? JSON.stringify(short) : short;
}
