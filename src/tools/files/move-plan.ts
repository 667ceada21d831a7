import { accessSync, constants, readdirSync } from "node:fs";
import { basename, dirname, extname, join, relative } from "node:path";
import { z } from "zod";
import { messageOf } from "../../base/errors.js";
import { absolutePath, isInside } from "../../base/files.js";
import { ancestors, statOf } from "../../store/snapshots/disk.js";
import type { Boundary } from "../boundary.js";
import { asTyped } from "../nearest.js";
import { locate } from "./locate.js";

export const MAX_MOVES = 1000;
const MAX_LISTED = 50;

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
function folded(path: string): string {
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

/** Checks every move before any is made. If some cannot be, it says which and why, for the model. */
export function refusal(plan: Plan, boundary: Boundary): string | undefined {
  const checker = new Checker(plan, boundary);
  const problems = plan.moves.flatMap((move) => {
    const problem = checker.problemWith(move);
    return problem ? `- ${shown(move.from, plan.folder)}: ${problem}` : [];
  });
  if (problems.length === 0) return undefined;
  const more = problems.length > MAX_LISTED ? [`and ${problems.length - MAX_LISTED} more.`] : [];
  const title = `Nothing was moved, because ${problems.length} of ${plan.moves.length} cannot be:`;
  return [title, ...problems.slice(0, MAX_LISTED), ...more].join("\n");
}

/** The nearest thing above `path` that exists. */
export function existingAncestor(path: string): string {
  return ancestors(path).find((above) => statOf(above)) ?? dirname(path);
}

class Checker {
  // By folded path, the first move that takes it away, that arrives at it, and the spelling of each folder to be made.
  private readonly sources: Map<string, Move>;
  private readonly targets: Map<string, Move>;
  private readonly made = new Map<string, string>();

  constructor(
    private readonly plan: Plan,
    private readonly boundary: Boundary,
  ) {
    this.sources = new Map(plan.moves.toReversed().map((move) => [folded(move.from), move]));
    this.targets = new Map(plan.moves.toReversed().map((move) => [folded(move.to), move]));
  }

  problemWith(move: Move): string | undefined {
    try {
      if (!statOf(move.from)) return "it does not exist. Copy its name from list_directory.";
      return this.withOthers(move) ?? this.withTarget(move) ?? this.withNewNames(move) ?? this.withDisk(move);
    } catch (error) {
      return messageOf(error);
    }
  }

  /** No move may depend on another, so that any of them can fail or be undone alone. */
  private withOthers(move: Move): string | undefined {
    const { from, to } = move;
    const { sources, targets } = this;
    const first = sources.get(folded(from));
    if (first && first !== move) return `${this.show(first.from)} is listed already. Give each name once a call.`;
    const clash = targets.get(folded(to));
    if (clash && clash !== move) return `${this.show(clash.from)} also goes to ${this.show(clash.to)}. Rename one.`;
    const leaving = sources.get(folded(to));
    if (leaving && leaving !== move) return `${this.show(to)} is still in use. Move that away in an earlier call.`;
    const moving = [from, to].flatMap(ancestors).find((path) => sources.has(folded(path)) || targets.has(folded(path)));
    if (moving === from) return "it cannot go into itself.";
    return moving && `its way leads through ${this.show(moving)}, which this call also moves. Use two calls.`;
  }

  private withTarget({ from, to }: Move): string | undefined {
    if (from === to) return "it is there already. Leave it out.";
    const taken = this.caseVariantsOf(to).find((path) => path !== from);
    if (taken) return `${this.show(taken)} exists and is never overwritten. Rename this one, or leave it out.`;
    const ancestor = existingAncestor(to);
    if (!statOf(ancestor)?.isDirectory()) return `${this.show(ancestor)} is not a folder. Choose another for into.`;
    const isFileName = extname(from) !== "" && extname(dirname(to)) === extname(from) && ancestor !== dirname(to);
    return isFileName ? "into looks like a file's name. Give the folder as into, and a new name as rename." : undefined;
  }

  private withNewNames({ from, to }: Move): string | undefined {
    const ancestor = existingAncestor(to);
    const folders = ancestors(to).filter((path) => path.length > ancestor.length);
    for (const path of folders) {
      const variant = this.caseVariantsOf(path)[0] ?? this.made.get(folded(path)) ?? path;
      if (variant !== path) return `${this.show(path)} is spelled ${this.show(variant)} elsewhere. Use that spelling.`;
      this.made.set(folded(path), path);
    }
    for (const name of [...folders, to].map((path) => basename(path)).filter((name) => name !== basename(from))) {
      if (/[\p{Cc}<>:"|?*]|[. ]$/u.test(name)) {
        return `${JSON.stringify(name)} would not work on Windows. Avoid <>:"|?* and a final dot or space.`;
      }
      // Only the disk knows how long a name may be, and this throws if it is longer.
      statOf(join(ancestor, name));
    }
    return undefined;
  }

  private withDisk({ from, to }: Move): string | undefined {
    const [source, ancestor] = [dirname(from), existingAncestor(to)];
    if (this.boundary.leavesOut(from, source) || this.boundary.leavesOut(to, ancestor)) {
      return "Clawgraph's own folder and hidden entries of the home folder are not moved or made. Leave it out.";
    }
    for (const folder of [source, ancestor]) accessSync(folder, constants.R_OK | constants.W_OK);
    if (statOf(source)?.dev === statOf(ancestor)?.dev) return undefined;
    return `${this.show(to)} is on another disk. Choose a folder on the same disk, or copy it with shell.`;
  }

  /** What stands at `path` on a disk that ignores letter case. */
  private caseVariantsOf(path: string): string[] {
    return this.plan.namesakes(path).filter((other) => folded(other) === folded(path));
  }

  private show(path: string): string {
    return shown(path, this.plan.folder);
  }
}
