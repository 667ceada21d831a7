import type { ThreadSummary, Usage } from "../../service/types.js";
import type { Flags } from "../flags.js";
import { describeThread, usageFigures } from "../screen/describe.js";
import { printable, printJson } from "../screen/printable.js";
import { type AddCommand, inSession, withFlags } from "./command.js";

export const threads: AddCommand = (program, say) => {
  withFlags(program.command("threads"), say, ["json"])
    .description(say("list threads, the latest first", "列出会话，最近的在前"))
    .option("--usage", say("add each thread's tokens and cost", "同时显示每个会话的 token 用量和费用"))
    .action(async (flags: Flags & { usage?: boolean }) => {
      const { withSession } = await import("../session.js");
      const list = await withSession(flags, async ({ service }) => {
        const summaries: (ThreadSummary & { usage?: Usage })[] = await service.threads.list();
        // Only on request, as it reads every message of every thread.
        if (flags.usage) for (const each of summaries) each.usage = (await service.threads.get(each.thread)).usage;
        return summaries;
      });
      if (flags.json) return printJson(list);
      if (list.length === 0) return console.error(say("There are no threads yet.", "还没有会话。"));
      const { columns } = await import("../screen/columns.js");
      const spent = flags.usage ? say("INPUT CACHED OUTPUT COST ", "输入 缓存 输出 费用 ") : "";
      const header = say(`THREAD STATUS UPDATED ${spent}TITLE`, `会话 状态 更新时间 ${spent}标题`).split(" ");
      const rows = list.map((each) => {
        const { id, status, updated, title } = describeThread(each, say);
        return [id, status, updated, ...(each.usage ? usageFigures(each.usage) : []), title];
      });
      // Never wrapped: an id is there to be copied.
      console.log(columns([header, ...rows], Number.POSITIVE_INFINITY).join("\n"));
    });
};

export const exportThread: AddCommand = (program, say) => {
  withFlags(program.command("export"), say, ["json"])
    .description(say("print a thread as Markdown", "把会话导出为 Markdown"))
    .argument("<thread>")
    .option(
      "--replay <file>",
      say("write it to this file instead, as a test for replay", "改为写入这个文件，供 replay 当作测试运行"),
    )
    .action(async (thread: string, { replay: file }: { replay?: string }, command) => {
      if (file !== undefined) {
        const holds = await (await import("../../replay/index.js")).exportReplay(thread, file);
        if (command.optsWithGlobals().json) return printJson({ file, holds });
        return console.log(
          printable([say(`Wrote ${file}. It holds:`, `已写入 ${file}，其中包含：`), ...holds].join("\n  ")),
        );
      }
      await inSession(command, async ({ service, flags }) => {
        if (flags.json) return printJson(JSON.parse(await service.threads.export(thread, { format: "json" })));
        process.stdout.write(printable(await service.threads.export(thread)));
      });
    });
};

export const replay: AddCommand = (program, say) => {
  withFlags(program.command("replay"), say, ["model", "json"])
    .description(
      say("run an exported thread again, and report the first difference", "重新运行导出的会话，并报告第一处不同"),
    )
    .argument("<file>")
    .action(async (file: string, _, command) =>
      (await import("../replay.js")).replayFile(file, command.optsWithGlobals(), say),
    );
};

export const deleteThread: AddCommand = (program, say) => {
  program
    .command("delete")
    .description(say("delete a thread and its snapshots, for good", "永久删除会话及其快照"))
    .argument("<thread>")
    .action((thread: string, _, command) =>
      inSession(command, async (session) => {
        const { showingNotices } = await import("../travel/view.js");
        await session.service.threads.delete(thread, showingNotices(session));
        const done = say(
          `Deleted thread ${thread}. Your files are as they were.`,
          `已删除会话 ${thread}，你的文件保持不变。`,
        );
        console.log(printable(done));
      }),
    );
};
