import type { Command } from "commander";
import { UsageError } from "../../base/errors.js";
import type { Say } from "../../base/text.js";
import type { RewindResult, Threads, UndoOptions } from "../../service/types.js";
import { printJson } from "../screen/printable.js";
import { type AddCommand, inSession, withFlags } from "./command.js";

export const history: AddCommand = (program, say) => {
  withFlags(program.command("history"), say, ["json"])
    .description(say("show a thread's checkpoints as a tree", "以树状图显示会话的检查点"))
    .argument("<thread>")
    .action((thread: string, _, command) =>
      inSession(command, async (session) => {
        const entries = await session.service.threads.history(thread);
        if (session.flags.json) return printJson(entries);
        const [{ showTree }, { outputOf }] = await Promise.all([
          import("../travel/history.js"),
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
    .option("--last-turn", say("only what the last turn did", "只显示上一轮的改动"))
    .action((thread: string, from: string | undefined, to: string | undefined, { lastTurn }, command) =>
      inSession(command, async (session) => {
        if (lastTurn && from)
          throw new UsageError(say("--last-turn takes no checkpoint.", "--last-turn 不能与检查点同时使用。"));
        const { threads } = session.service;
        const diffs = await (lastTurn ? threads.turnDiff(thread) : threads.diff(thread, { from, to }));
        if (session.flags.json) return printJson(diffs);
        const [{ showDiff }, { outputOf }] = await Promise.all([
          import("../travel/history.js"),
          import("../travel/view.js"),
        ]);
        showDiff(diffs, await outputOf(session, thread));
      }),
    );
};

export const undo: AddCommand = (program, say) => {
  rewinder(program.command("undo"), say)
    .description(say("take back the last turn, files included", "撤销上一轮，文件一并恢复"))
    .option(
      "--only <path>",
      say(
        "take back only this file or folder, and keep the conversation; may be repeated",
        "只撤销这个文件或文件夹，对话保持不变；可重复使用",
      ),
      (path: string, earlier: string[] = []) => [...earlier, path],
    )
    .action((thread: string, _, command) => goBack(command, (threads, options) => threads.undo(thread, options)));
};

export const rewind: AddCommand = (program, say) => {
  rewinder(program.command("rewind"), say)
    .description(say("take a thread and its files to a checkpoint", "把会话和文件回退到某个检查点"))
    .argument("<checkpoint>", checkpointHelp(say))
    .action((thread: string, checkpoint: string, _, command) =>
      goBack(command, (threads, options) => threads.rewind(thread, checkpoint, options)),
    );
};

export const fork: AddCommand = (program, say) => {
  withFlags(program.command("fork"), say, ["json"])
    .description(say("start a new thread from a checkpoint", "从某个检查点分出新会话"))
    .argument("<thread>")
    .argument("<checkpoint>", checkpointHelp(say))
    // Not the shared flag: this folder need not exist yet, so the agent cannot be opened in it.
    .option("-w, --workspace <dir>", say("an empty folder for that checkpoint's files", "把当时的文件放到这个空文件夹"))
    .action(async (thread: string, checkpoint: string, _, command) => {
      const { workspace, ...flags } = command.optsWithGlobals();
      const [{ withSession }, { forkThread }] = await Promise.all([
        import("../session.js"),
        import("../travel/report.js"),
      ]);
      await withSession(flags, (session) => forkThread(session, thread, checkpoint, workspace));
    });
};

function checkpointHelp(say: Say): string {
  return say("an id from history", "history 中显示的编号");
}

function rewinder(command: Command, say: Say): Command {
  return withFlags(command, say, ["json"])
    .argument("<thread>")
    .option("--dry-run", say("only show what would happen", "只预览，不作改动"))
    .option(
      "--force",
      say("also restore files that you changed, keeping a copy", "你改过的文件也恢复，并另存你的版本"),
    );
}

function goBack(
  command: Command,
  move: (threads: Threads, options: UndoOptions) => Promise<RewindResult>,
): Promise<void> {
  return inSession(command, async (session) => {
    const [{ reportRewind }, { showingNotices }] = await Promise.all([
      import("../travel/report.js"),
      import("../travel/view.js"),
    ]);
    const { dryRun, force, only } = command.opts();
    const options = { dryRun, force, only, ...showingNotices(session) };
    await reportRewind(session, await move(session.service.threads, options), options);
  });
}
