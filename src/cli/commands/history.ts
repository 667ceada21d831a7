import { type AddCommand, inSession, withFlags } from "../flags.js";
import { printJson } from "../screen/printable.js";

export const history: AddCommand = (program, say) => {
  withFlags(program.command("history"), say, ["json"])
    .description(say("show a thread's checkpoints as a tree", "以树状图显示会话的检查点"))
    .argument("<thread>")
    .action((thread: string, _, command) =>
      inSession(command, async (session) => {
        const entries = await session.service.threads.history(thread);
        if (session.flags.json) return printJson(entries);
        const [{ showTree }, { outputOf }] = await Promise.all([
          import("../travel/tree.js"),
          import("../travel/view.js"),
        ]);
        showTree(entries, await outputOf(session, thread));
      }),
    );
};

export const diff: AddCommand = (program, say) => {
  withFlags(program.command("diff"), say, ["json"])
    .description(say("show what a thread did to files", "显示会话对文件的改动"))
    .argument("<thread>")
    .argument("[from]", say("a checkpoint (default: the start)", "起始检查点（默认为会话开头）"))
    .argument("[to]", say("a later checkpoint (default: now)", "结束检查点（默认为当前）"))
    .action((thread: string, from: string | undefined, to: string | undefined, _, command) =>
      inSession(command, async (session) => {
        const diffs = await session.service.threads.diff(thread, { from, to });
        if (session.flags.json) return printJson(diffs);
        const [{ showDiff }, { outputOf }] = await Promise.all([
          import("../travel/diff.js"),
          import("../travel/view.js"),
        ]);
        showDiff(diffs, await outputOf(session, thread));
      }),
    );
};
