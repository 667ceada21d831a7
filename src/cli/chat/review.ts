import { dirname, sep } from "node:path";
import { isInside } from "../../base/files.js";
import type { Say } from "../../base/text.js";
import { deletionsFirst, headlineOf, lineOf, shortPath } from "../../service/rewind-report.js";
import type { TurnReview } from "../../service/types.js";
import { showDiff } from "../travel/history.js";
import { showChanges } from "../travel/review.js";
import { viewOf } from "../travel/view.js";
import { type Chat, choose, type SlashCommand, startedThread } from "./thread.js";
import { offer } from "./time-travel.js";

export function review(say: Say): SlashCommand {
  const choices = [
    { keys: ["1", "k"], label: say("keep", "保留"), action: "keep" },
    { keys: ["2", "d"], label: say("show diffs", "查看差异"), action: "diff" },
    { keys: ["3", "u"], label: say("undo all", "全部撤销"), action: "all" },
    { keys: ["4", "s"], label: say("undo some", "撤销一部分"), action: "some" },
  ] as const;
  return {
    name: "review",
    summary: say("see the last turn's changes, and undo all or some", "查看上一轮的改动，可全部或部分撤销"),
    async run(chat) {
      const { screen } = chat;
      const { threads } = chat.service;
      const thread = await startedThread(chat);
      const [shown, view] = [await threads.review(thread), await viewOf(chat, thread)];
      const { turn, changes } = shown;
      if (changes.length === 0) return screen.print(say("The last turn changed no files.", "上一轮没有改动文件。"));
      showChanges(changes, view);
      for (;;) {
        const choice = await choose(chat, choices);
        if (!choice || choice.action === "keep")
          return screen.print(screen.colors.dim(say("Changes kept.", "改动已生效。")));
        screen.print(screen.colors.dim(`→ ${choice.label}`));
        if (choice.action === "diff") {
          showDiff(await threads.turnDiff(thread, { turn }), view);
          continue;
        }
        const only = choice.action === "some" ? await pickPaths(chat, shown) : undefined;
        if (only?.length === 0) continue;
        const question = only
          ? say("Take back only these, and keep the conversation?", "只撤销这些文件，对话保持不变？")
          : say("Undo the whole turn?", "撤销整轮？");
        return offer(chat, question, (options) => threads.undo(thread, { ...options, only, turn }));
      }
    },
  };
}

/** Lets the person tick files in a list that typing narrows. It is empty after Esc. */
async function pickPaths({ keyboard, say }: Chat, shown: TurnReview): Promise<string[]> {
  const { autocompleteMultiselect } = await import("@clack/prompts");
  const { changes, workspace } = shown;
  const files = deletionsFirst(changes).map((each) => ({ value: each.path, label: lineOf(each, workspace, say) }));
  const picked = await keyboard.lend(() =>
    autocompleteMultiselect({
      message: say(
        "Which? (type to search, Tab ticks, Enter, or Esc)",
        "撤销哪些？（输入可搜索，Tab 勾选，回车确认，Esc 取消）",
      ),
      options: [...files, ...folderOptions(shown, say)],
      filter: (search, { label = "" }) => label.toLowerCase().includes(search.toLowerCase()),
      maxItems: 12,
      output: process.stderr,
    }),
  );
  return Array.isArray(picked) ? picked : [];
}

/** One tick for all that changed in a folder, for each folder of the workspace that holds several changes. */
function folderOptions({ changes, workspace }: TurnReview, say: Say): { value: string; label: string }[] {
  const folders = new Map<string, TurnReview["changes"]>();
  for (const change of changes) {
    for (let at = dirname(change.path); at !== workspace && isInside(workspace, at); at = dirname(at)) {
      if (!folders.get(at)?.push(change)) folders.set(at, [change]);
    }
  }
  return [...folders]
    .filter(([, inside]) => inside.length > 1)
    .map(([value, inside]) => {
      const [name, what] = [shortPath(value, workspace) + sep, headlineOf(inside, say)];
      return { value, label: say(`all in ${name} (${what})`, `${name} 中的全部（${what}）`) };
    });
}
