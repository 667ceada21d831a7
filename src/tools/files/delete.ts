import { accessSync, constants } from "node:fs";
import { rm } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { z } from "zod";
import { messageOf } from "../../base/errors.js";
import { isInside } from "../../base/files.js";
import { moveToTrash } from "../../platform/trash.js";
import { digest } from "../../store/digest.js";
import { ancestors, statOf } from "../../store/snapshots/disk.js";
import { realPath } from "../boundary.js";
import { type BuiltinContext, type BuiltinTool, defineBuiltin } from "../builtin.js";
import { locate, showPath } from "./locate.js";
import type { FileToolOptions } from "./review.js";
import { MAX_FILES, MAX_NAMES, refusalOf, rowsOf, type Selected, select, shown, unmatchedNote } from "./select.js";

const schema = z.object({
  folder: z.string().describe("The other paths are relative to it"),
  files: z.array(z.string().min(1)).min(1).max(MAX_NAMES).describe("Names, or patterns such as *.tmp"),
});

interface Options extends FileToolOptions {
  home: string;
  secrets: string[];
}

export function deleteFilesTool(options: Options): BuiltinTool {
  const { boundary, say, secrets } = options;
  return defineBuiltin({
    name: "delete_files",
    description: "Delete files or folders. They go to the trash.",
    schema,
    effect: "write",
    neverOfferedWhole: true,
    summary: ({ files }) => files.join(", "),

    async review(args, context) {
      const { folder, items, refused, fact } = await planDeletion(args, options, context);
      // A refusal tells which files exist. Where the model may not look, it is told only after a person approves.
      if (refused && items.every(({ from }) => boundary.mayRead(from, context))) throw new Error(refused);
      const [count, place] = [items.length, showPath(folder)];
      const rows = rowsOf(items, folder, say).flatMap(({ item, label, examples }) => {
        const note =
          !refused && statOf(item.from)?.isDirectory()
            ? say(" (a folder, with all in it)", "（文件夹及其全部内容）")
            : "";
        return [`│ ${label}${note}`, ...(examples ? [examples] : [])];
      });
      const title = usesTrash(context)
        ? say(`Move ${count} item(s) in ${place} to the trash:`, `将 ${place} 中的 ${count} 项移到回收站：`)
        : say(
            `Delete ${count} item(s) in ${place}, without a trash:`,
            `删除 ${place} 中的 ${count} 项（不经回收站）：`,
          );
      const warning = refused ? [say(`It cannot run as things stand:\n${refused}`, `目前无法执行：\n${refused}`)] : [];
      return {
        ask: true,
        description: [title, ...rows, ...warning].join("\n"),
        paths: [...new Set(items.slice(0, MAX_FILES).flatMap(recordedPath))],
        onlyPaths: true,
        facts: [fact],
      };
    },

    async run(args, context) {
      const { folder, items, refused, fact, unmatched } = await planDeletion(args, options, context);
      if (context.approvedFacts.length > 0 && !context.approvedFacts.includes(fact)) {
        throw new Error("Nothing was deleted: the files are not those that were approved. Call again.");
      }
      if (refused) throw new Error(refused);
      const paths = items.map(({ from }) => from);
      try {
        if (usesTrash(context)) await moveToTrash(paths, secrets, context.signal);
        else for (const path of paths) await rm(path, { recursive: true });
      } catch (error) {
        const left = paths.filter((path) => statOf(path));
        const stop = `Deleted ${paths.length - left.length} of ${paths.length}, and stopped at ${shown(left[0] ?? folder, folder)}`;
        return {
          text: `${stop}: ${messageOf(error)}\nTell the user, and ask before deleting it another way.`,
          failed: true,
        };
      }
      const done = usesTrash(context) ? `Moved all ${paths.length} to the trash.` : `Deleted all ${paths.length}.`;
      return done + unmatchedNote({ unmatched });
    },
  });
}

/** The trash belongs to whoever runs Clawgraph, and another user's files have no place in it. */
function usesTrash({ owner }: BuiltinContext): boolean {
  return owner === "";
}

async function planDeletion(args: z.output<typeof schema>, { boundary, home }: Options, { workspace }: BuiltinContext) {
  const folder = await locate(args.folder, workspace);
  const { groups, unmatched } = await select([args.files], folder);
  const named = new Map(groups.flat().map((item) => [item.from, item]));
  const items = [...named.values()].filter(({ from }) => !ancestors(from).some((above) => named.has(above)));
  const [ours, own] = [await realPath(home), await realPath(workspace)];
  const vital = [ours, own, await realPath(homedir())];
  const refused = refusalOf(items, folder, "deleted", ({ from }) => {
    if (vital.some((path) => isInside(from, path)))
      return "it holds the workspace, or a home folder. Name what is in it.";
    if (
      boundary.leavesOut(from, dirname(from)) ||
      (isInside(ours, from) && !(isInside(ours, own) && isInside(own, from)))
    ) {
      return "Clawgraph's own files and hidden entries of the home folder are not deleted. Leave it out.";
    }
    accessSync(dirname(from), constants.W_OK);
    return undefined;
  });
  // As a fact, a file that comes to match a pattern after approval makes the call ask again.
  return { folder, items, unmatched, refused, fact: `deletes ${digest(JSON.stringify(items))}` };
}

/** What undo must look at. A link or a folder is seen only from the folder above. */
function recordedPath({ from }: Selected): string[] {
  try {
    return [statOf(from)?.isFile() === false ? dirname(from) : from];
  } catch {
    // Out of reach, so the call is refused.
    return [];
  }
}
