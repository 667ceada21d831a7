import type { Say } from "../../../config/language.js";
import { describeThread } from "../../screen/thread.js";
import { pick } from "../pick.js";
import { pickUp } from "../pick-up.js";
import type { SlashCommand } from "../types.js";

export function newThread(say: Say): SlashCommand {
  return {
    name: "new",
    summary: say("start a new thread", "开始新会话"),
    run(chat) {
      chat.thread = undefined;
      chat.folders = [...(chat.flags.folder ?? [])];
      chat.screen.print(chat.screen.colors.dim(say("New thread.", "已开始新会话。")));
    },
  };
}

export function pickThread(say: Say): SlashCommand {
  return {
    name: "threads",
    summary: say("pick up an earlier thread", "回到之前的会话"),
    async run(chat, id) {
      if (id) return pickUp(chat, id);
      const options = (await chat.service.threads.list()).map((each) => {
        const { title, status, updated } = describeThread(each, say);
        return { value: each.thread, label: `${updated}  ${title}${each.status === "idle" ? "" : ` [${status}]`}` };
      });
      if (options.length === 0) return chat.screen.print(say("There are no threads yet.", "还没有会话。"));
      const thread = await pick(chat, say("Which thread?", "回到哪个会话？"), options);
      if (thread) await pickUp(chat, thread);
    },
  };
}

export function resume(say: Say): SlashCommand {
  return {
    name: "resume",
    summary: say("go on with a waiting or paused thread", "继续等待中或已暂停的会话"),
    async run({ thread, service, screen, turn }) {
      if (thread && (await service.threads.get(thread)).status !== "idle")
        await turn((options) => service.threads.resume(thread, options));
      else screen.print(say("There is nothing to resume.", "没有可继续的内容。"));
    },
  };
}
