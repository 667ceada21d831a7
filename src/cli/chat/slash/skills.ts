import type { Say } from "../../../config/language.js";
import { absolutePath } from "../../../config/paths.js";
import { type Listed, named } from "../../../skills/catalog.js";
import { skillTable } from "../../skills/look.js";
import type { Chat, SlashCommand } from "../types.js";

export function skills(say: Say): SlashCommand {
  return {
    name: "skills",
    summary: say("list skills; /NAME TASK uses one", "列出技能；用 /名称 任务 调用"),
    async run(chat) {
      chat.screen.print(skillTable(await skillsOf(chat), chat.screen.width, say));
    },
  };
}

/** Whether `/name` means a skill. The agent itself acts on such a message. */
export async function isSkill(chat: Chat, name: string): Promise<boolean> {
  return named(await skillsOf(chat), name) !== undefined;
}

/** For Tab. It is asked before every prompt, so it does not look the thread up. */
export async function skillNames(chat: Chat): Promise<string[]> {
  const listed = await chat.catalog.list(absolutePath(chat.flags.workspace ?? "."));
  return listed.filter(({ name, status }) => status === "active" && !/[\s\p{C}]/u.test(name)).map(({ name }) => name);
}

/** Those of the thread's workspace, which need not be the folder that the chat was started in. */
async function skillsOf({ thread, service, flags, catalog }: Chat): Promise<Listed[]> {
  const started = (await service.threads.list()).find((each) => each.thread === thread);
  return catalog.list(started?.workspace ?? absolutePath(flags.workspace ?? "."));
}
