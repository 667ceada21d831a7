import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf, messageOf } from "../../config/errors.js";
import { pacer, statOf } from "../../store/snapshots/disk.js";
import { type BuiltinResult, type BuiltinTool, defineBuiltin } from "../builtin.js";
import { isRespelling, MAX_MOVES, type Move, moveSchema, type Plan, planMoves, shown } from "./move/plan.js";
import { refusal } from "./move/problems.js";
import { planFact, reviewMoves } from "./move/review.js";
import type { Reviewer } from "./review.js";

export function moveFilesTool(reviewer: Reviewer): BuiltinTool {
  return defineBuiltin({
    name: "move_files",
    description: `Move or rename up to ${MAX_MOVES} files or folders. Makes folders, never overwrites.`,
    schema: moveSchema,
    effect: "write",
    neverOfferedWhole: true,
    summary: ({ folder }) => folder,
    review: async (args, context) => reviewMoves(await planMoves(args, context.workspace), reviewer, context),
    async run(args, { workspace, approvedFacts, signal }) {
      const plan = await planMoves(args, workspace);
      if (approvedFacts.length > 0 && !approvedFacts.includes(planFact(plan))) {
        throw new Error("Nothing was moved: the paths lead elsewhere than when they were approved. Call again.");
      }
      const refused = refusal(plan, reviewer.boundary);
      if (refused) throw new Error(refused);
      return carryOut(plan, signal);
    },
  });
}

/** Stops at the first failure, so that one sentence can say exactly where everything is. */
async function carryOut({ folder, moves }: Plan, signal: AbortSignal): Promise<BuiltinResult> {
  const pace = pacer(signal);
  for (const [done, move] of moves.entries()) {
    try {
      await pace();
      moveOne(move);
    } catch (error) {
      const why = codeOf(error) === "EEXIST" ? `${shown(move.to, folder)} has appeared meanwhile` : messageOf(error);
      const moved = `Moved ${done} of ${moves.length}: those listed before ${shown(move.from, folder)}.`;
      return {
        text: `${moved} That one and the ${moves.length - done - 1} after it were not moved: ${why}`,
        failed: true,
      };
    }
  }
  return { text: `Moved all ${moves.length}. Nothing was overwritten.` };
}

function moveOne(move: Move): void {
  const { from, to } = move;
  mkdirSync(dirname(to), { recursive: true });
  const [source, target] = [statOf(from), statOf(to)];
  // A disk that ignores case finds the file itself under its new spelling. A folder cannot replace a placeholder.
  if (target ? isRespelling(move) && target.ino === source?.ino : source?.isDirectory()) {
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
