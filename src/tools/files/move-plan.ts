import { accessSync, constants } from "node:fs";
import { basename, dirname, extname, join, parse } from "node:path";
import { z } from "zod";
import { isPortableName } from "../../platform/portable-name.js";
import { ancestors, statOf } from "../../store/snapshots/disk.js";
import type { Boundary } from "../boundary.js";
import { locate } from "./locate.js";
import { folded, MAX_NAMES, refusalOf, type Selected, type Selection, select, shown } from "./select.js";

const groupSchema = z
  .strictObject({
    files: z.array(z.string().min(1)).min(1).describe("Names, or patterns such as *.jpg"),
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
      (groups) => groups.flatMap(({ files }) => files).length <= MAX_NAMES,
      `Give at most ${MAX_NAMES} names, or use patterns`,
    ),
});

export interface Move extends Selected {
  to: string;
  /** Its own name was taken, so it gets one such as `a (2).txt`. */
  numbered?: boolean;
}

export interface Plan extends Omit<Selection, "groups"> {
  folder: string;
  moves: Move[];
}

/** Turns the arguments into one move for each file. Whether they can be made is judged elsewhere. */
export async function planMoves(args: z.output<typeof moveSchema>, workspace: string): Promise<Plan> {
  const folder = await locate(args.folder, workspace);
  const { groups, ...selection } = await select(
    args.moves.map(({ files }) => files),
    folder,
  );
  const moves: Move[] = [];
  for (const [index, { into, rename }] of args.moves.entries()) {
    const destination = into && (await locate(into, folder));
    for (const { from, pattern } of groups[index] ?? []) {
      const to = join(destination || dirname(from), rename ?? basename(from));
      // With a new name, several matches are a mistake, which the checks report as they would for named files.
      moves.push(rename ? { from, to } : { from, to, pattern });
    }
  }
  const needed = moves.filter(({ from, to, pattern }) => !pattern || from !== to);
  return { ...selection, folder, moves: withFreeNames(needed.length > 0 ? needed : moves, selection.namesakes) };
}

/** The model cannot foresee the clashes of a pattern's files, so those get a number instead of stopping the call. */
function withFreeNames(moves: Move[], namesakes: Plan["namesakes"]): Move[] {
  const wanted = new Set(moves.map(({ to }) => folded(to)));
  const claimed = new Set(moves.filter(({ pattern }) => !pattern).map(({ to }) => folded(to)));
  const isTaken = (path: string): boolean => claimed.has(folded(path)) || namesakes(path).length > 0;
  return moves.map((move) => {
    if (!move.pattern || move.from === move.to) return move;
    const { dir, name, ext } = parse(move.to);
    let { to } = move;
    for (let copy = 2; isTaken(to) || (to !== move.to && wanted.has(folded(to))); copy++) {
      to = join(dir, `${name} (${copy})${ext}`);
    }
    claimed.add(folded(to));
    return to === move.to ? move : { ...move, to, numbered: true };
  });
}

export function isRespelling({ from, to }: Move): boolean {
  return folded(from) === folded(to);
}

/** Checks every move before any is made. If some cannot be, it says which and why, for the model. */
export function refusal(plan: Plan, boundary: Boundary): string | undefined {
  const checker = new Checker(plan, boundary);
  return refusalOf(plan.moves, plan.folder, "moved", (move) => checker.problemWith(move));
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
    return this.withOthers(move) ?? this.withTarget(move) ?? this.withNewNames(move) ?? this.withDisk(move);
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

  private withNewNames({ from, to, numbered }: Move): string | undefined {
    const ancestor = existingAncestor(to);
    const folders = ancestors(to).filter((path) => path.length > ancestor.length);
    for (const path of folders) {
      const variant = this.caseVariantsOf(path)[0] ?? this.made.get(folded(path)) ?? path;
      if (variant !== path) return `${this.show(path)} is spelled ${this.show(variant)} elsewhere. Use that spelling.`;
      this.made.set(folded(path), path);
    }
    for (const name of [...folders, to].map((path) => basename(path)).filter((name) => name !== basename(from))) {
      // Only the disk knows how long a name may be, and this throws if it is longer.
      statOf(join(ancestor, name));
      const isChosen = !numbered || name !== basename(to);
      if (isChosen && !isPortableName(name)) {
        return `${JSON.stringify(name)} would not work on Windows. Avoid <>:"|?*, a final dot or space, and names such as NUL.`;
      }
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
