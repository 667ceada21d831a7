import { UsageError } from "../../config/errors.js";
import type { Say } from "../../config/language.js";
import { visible } from "../../config/visible.js";
import { type AddCommand, type Flags, withFlags } from "../flags.js";
import { hint } from "../hint.js";
import type { Session } from "../session.js";

export const run: AddCommand = (program, say) => {
  withFlags(program.command("run"), say, ["thread", "workspace", "folder", "image", "model", "yes", "sandbox", "json"])
    .description(say("do one task and print the answer", "完成一个任务并输出回答"))
    .argument("[task...]", say("what to do; piped input is added to it", "要做的事；管道输入会附在后面"))
    .action((words: string[], _, command) => runTask(words, command.optsWithGlobals(), say));
};

export async function runTask(words: string[], flags: Flags, say: Say): Promise<void> {
  const [{ singleTurn }, { readPiped }] = await Promise.all([import("../single-turn.js"), import("../input/piped.js")]);
  const waitForInput = words.at(-1) === "-";
  const task = (waitForInput ? words.slice(0, -1) : words).join(" ").trim();
  await singleTurn(flags, say, async (session) => {
    const piped = await readPiped(task !== "" && !waitForInput, say);
    const message = [task, piped].filter(Boolean).join("\n\n");
    if (!message) {
      const example = hint("run", say("list the files here", "列出这里的文件"));
      throw new UsageError(say(`Say what to do, as in: ${example}`, `请说明要做什么，例如：${example}`));
    }
    const { thread, workspace, folder: folders, image: images } = flags;
    if (thread && !workspace) await tellIfElsewhere(session, thread);
    return (options) => session.service.threads.run(message, { ...options, thread, workspace, folders, images });
  });
}

/** A thread keeps its workspace, which someone who says "this folder" from another one needs to know. */
async function tellIfElsewhere({ service, screen, say }: Session, thread: string): Promise<void> {
  const { workspace = service.workspace } = (await service.threads.find(thread)) ?? {};
  if (workspace === service.workspace) return;
  const english = `Thread ${thread} works in ${workspace}, not in the current folder.`;
  const text = say(english, `会话 ${thread} 的工作文件夹是 ${workspace}，不是当前文件夹。`);
  screen.print(screen.colors.yellow(visible(text)));
}
