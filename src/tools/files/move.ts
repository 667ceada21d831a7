import { dirname, sep } from "node:path";
import stringWidth from "fast-string-width";
import { ensureFolderSync } from "../../base/disk.js";
import { codeOf, messageOf } from "../../base/errors.js";
import type { Say } from "../../base/text.js";
import { digest } from "../../store/digest.js";
import { pacer, statOf } from "../../store/snapshots/disk.js";
import {
  type BuiltinContext,
  type BuiltinResult,
  type BuiltinReview,
  type BuiltinTool,
  defineBuiltin,
} from "../builtin.js";
import { showPath } from "./locate.js";
import { existingAncestor, isRespelling, type Move, moveSchema, type Plan, planMoves, refusal } from "./move-plan.js";
import { renameWithoutReplacing } from "./rename.js";
import type { FileToolOptions } from "./review.js";
import { MAX_FILES, rowsOf, shown, unmatchedNote } from "./select.js";

/** A longer name pushes its own arrow to the right, and no other row's. */
const MAX_COLUMN = 36;

export function moveFilesTool(options: FileToolOptions): BuiltinTool {
  return defineBuiltin({
    name: "move_files",
    description: "Move or rename files or folders. Makes folders, never overwrites.",
    schema: moveSchema,
    effect: "write",
    neverOfferedWhole: true,
    summary: ({ folder }) => folder,
    review: async (args, context) => reviewMoves(await planMoves(args, context.workspace), options, context),
    async run(args, { workspace, approvedFacts, signal }) {
      const plan = await planMoves(args, workspace);
      if (approvedFacts.length > 0 && !approvedFacts.includes(planFact(plan))) {
        throw new Error("Nothing was moved: the files or their paths are not those that were approved. Call again.");
      }
      const refused = refusal(plan, options.boundary);
      if (refused) throw new Error(refused);
      return applyMoves(plan, signal);
    },
  });
}

/** Stops at the first failure, so that one sentence can say exactly where everything is. */
async function applyMoves(plan: Plan, signal: AbortSignal): Promise<BuiltinResult> {
  const { folder, moves } = plan;
  const pace = pacer(signal);
  for (const [done, move] of moves.entries()) {
    try {
      await pace();
      ensureFolderSync(dirname(move.to));
      renameWithoutReplacing(move.from, move.to);
    } catch (error) {
      const why = codeOf(error) === "EEXIST" ? `${shown(move.to, folder)} has appeared meanwhile` : messageOf(error);
      const moved = `Moved ${done} of ${moves.length}: those listed before ${shown(move.from, folder)}.`;
      return {
        text: `${moved} That one and the ${moves.length - done - 1} after it were not moved: ${why}`,
        failed: true,
      };
    }
  }
  return { text: `Moved all ${moves.length}. Nothing was overwritten.${countsOf(plan)}${unmatchedNote(plan)}` };
}

/** Where patterns chose the files, the model does not know how many went where. */
function countsOf({ folder, moves }: Plan): string {
  if (!moves.some(({ pattern }) => pattern)) return "";
  const counts = new Map<string, number>();
  for (const { to } of moves) counts.set(dirname(to), (counts.get(dirname(to)) ?? 0) + 1);
  const places = [...counts].map(([place, count]) => `${count} to ${shown(place, folder)}`).join(", ");
  const numbered = moves.filter((move) => move.numbered).map(({ to }) => shown(to, folder));
  return ` ${places}.${numbered[0] ? ` ${numbered.length} got a number, as the name was taken, such as ${numbered[0]}.` : ""}`;
}

function reviewMoves(plan: Plan, { boundary, say }: FileToolOptions, context: BuiltinContext): BuiltinReview {
  const { moves } = plan;
  const refused = refusal(plan, boundary);
  // A refusal tells which files exist. Where the model may not look, it is told only after a person approves.
  const isOpen = ({ from, to }: Move): boolean => boundary.mayRead(from, context) && boundary.mayRead(to, context);
  if (refused && moves.every(isOpen)) throw new Error(refused);

  const folder = showPath(plan.folder);
  const numbered = moves.filter((move) => move.numbered).length;
  const lines = [
    say(`Move ${moves.length} item(s) in ${folder}:`, `移动 ${folder} 中的 ${moves.length} 项：`),
    ...table(plan, say),
    ...(numbered > 0
      ? [
          say(
            `${numbered} will get a number, as in "a (2).txt", because the name is taken.`,
            `其中 ${numbered} 个因重名而加上编号，如“a (2).txt”。`,
          ),
        ]
      : []),
    refused
      ? say(
          `It cannot run as things stand. Approving only tells the model why:\n${refused}`,
          `目前无法执行，批准后只会把原因告诉模型：\n${refused}`,
        )
      : say("Nothing is overwritten or deleted.", "不会覆盖或删除任何文件。"),
  ];
  return {
    ask: true,
    description: lines.join("\n"),
    paths: [...new Set(moves.slice(0, MAX_FILES).flatMap(recordedPaths))],
    onlyPaths: true,
    facts: [planFact(plan)],
  };
}

/** As a fact, a plan asks again if, after approval, its paths lead elsewhere or its patterns match other files. */
function planFact({ moves }: Plan): string {
  return `moves ${digest(JSON.stringify(moves.map(({ from, to }) => ({ from, to }))))}`;
}

function table({ folder, moves }: Plan, say: Say): string[] {
  const rows = rowsOf(moves, folder, say).map(({ item: { to }, label, examples }) => ({
    from: label,
    to: `→ ${examples ? shown(dirname(to), folder) + sep : shown(to, folder)}`,
    below: examples ? [examples] : [],
  }));
  rows.unshift({ from: say("From", "原位置"), to: `  ${say("To", "新位置")}`, below: [] });
  const width = Math.max(...rows.map(({ from }) => stringWidth(from)).filter((each) => each <= MAX_COLUMN));
  return rows.flatMap(({ from, to, below }) => [
    `│ ${from}${" ".repeat(Math.max(0, width - stringWidth(from)))}  ${to}`,
    ...below,
  ]);
}

/**
 * What undo must look at. For a file that is its two paths, however large the folder around it. A link, a folder's
 * contents and a change of letter case are seen only from the folder above.
 */
function recordedPaths(move: Move): string[] {
  const { from, to } = move;
  try {
    const stats = statOf(from);
    return !stats || (stats.isFile() && !isRespelling(move)) ? [from, to] : [dirname(from), existingAncestor(to)];
  } catch {
    // Out of reach, so the call is refused.
    return [];
  }
}
