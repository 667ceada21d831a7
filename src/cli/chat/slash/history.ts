import type { Say } from "../../../config/language.js";
import { showDiff } from "../../travel/diff.js";
import { showTree } from "../../travel/tree.js";
import { viewOf } from "../../travel/view.js";
import { startedThread } from "../pick-up.js";
import type { SlashCommand } from "../types.js";

export function history(say: Say): SlashCommand {
  return {
    name: "history",
    summary: say("show this thread's checkpoints", "显示本会话的检查点"),
    async run(chat) {
      const thread = await startedThread(chat);
      showTree(await chat.service.threads.history(thread), await viewOf(chat, thread));
    },
  };
}

export function diff(say: Say): SlashCommand {
  return {
    name: "diff",
    summary: say("show what this thread did to files", "显示本会话对文件的改动"),
    async run(chat, range) {
      const thread = await startedThread(chat);
      const [from, to] = range.split(/\s+/);
      showDiff(await chat.service.threads.diff(thread, { from, to }), await viewOf(chat, thread));
    },
  };
}
