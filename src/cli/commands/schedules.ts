import { oneLine, printJson } from "../screen/printable.js";
import { type AddCommand, inSession, withFlags } from "./command.js";

export const schedules: AddCommand = (program, say) => {
  const parent = program.command("schedules").description(say("list and remove schedules", "查看和删除定时任务"));

  withFlags(parent.command("list", { isDefault: true }), say, ["json"])
    .description(say("list schedules, the soonest first", "列出定时任务，最近的在前"))
    .action((_, command) =>
      inSession(command, async ({ service, flags }) => {
        const found = await service.schedules.list();
        if (flags.json) return printJson(found);
        if (found.length === 0)
          return console.error(say("No schedules. Ask the butler for one.", "还没有定时任务，可以直接让管家添加。"));
        const rows = found.map(({ id, when, next, task }) => [
          id,
          new Date(next).toLocaleString("sv"),
          when,
          oneLine(task, 200),
        ]);
        const { printTable } = await import("../screen/columns.js");
        printTable(say("ID NEXT WHEN TASK", "编号 下次 时间 内容"), rows);
      }),
    );

  parent
    .command("remove")
    .description(say("remove a schedule", "删除一个定时任务"))
    .argument("<id>")
    .action((id: string, _, command) =>
      inSession(command, async ({ service }) => {
        await service.schedules.remove(id);
        console.log(say("Removed.", "已删除。"));
      }),
    );
};
