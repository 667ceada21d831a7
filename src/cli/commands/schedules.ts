import type { Command } from "commander";
import type { ScheduleChanges } from "../../tools/schedules/fields.js";
import type { Session } from "../session.js";
import { type AddCommand, inSession, withFlags } from "./command.js";

type Actions = typeof import("../schedules.js");

function act(command: Command, work: (actions: Actions, session: Session) => Promise<void>): Promise<void> {
  return inSession(command, async (session) => work(await import("../schedules.js"), session));
}

export const schedules: AddCommand = (program, say) => {
  const parent = program
    .command("schedules")
    .description(say("list, run and change schedules", "查看、运行和修改定时任务"));
  const named = (name: string, description: string): Command =>
    parent.command(name).description(description).argument("<id>");
  const edit = (command: Command, id: string, changes: ScheduleChanges): Promise<void> =>
    act(command, (actions, session) => actions.edit(session, id, changes));

  withFlags(parent.command("list", { isDefault: true }), say, ["json"])
    .description(say("list schedules, the soonest first", "列出定时任务，最近的在前"))
    .action((_, command) => act(command, ({ list }, session) => list(session)));

  withFlags(named("show", say("show a schedule's folders and rules", "显示定时任务的文件夹和规则")), say, [
    "json",
  ]).action((id: string, _, command) => edit(command, id, {}));

  withFlags(parent.command("runs"), say, ["json"])
    .description(say("list how each run ended, the newest first", "列出每次运行的结果，最新的在前"))
    .argument("[id]")
    .action((id: string | undefined, _, command) => act(command, ({ listRuns }, session) => listRuns(session, id)));

  named("run", say("run a schedule once, now", "立即运行一次")).action((id: string, _, command) =>
    act(command, ({ run }, session) => run(session, id)),
  );

  named("pause", say("pause a schedule", "暂停一个定时任务")).action((id: string, _, command) =>
    edit(command, id, { paused: true }),
  );

  named("resume", say("let a paused schedule run again", "恢复已暂停的定时任务")).action((id: string, _, command) =>
    edit(command, id, { paused: false }),
  );

  withFlags(named("edit", say("change a schedule", "修改一个定时任务")), say, ["json"])
    .option("--task <text>", say("what to do", "任务内容"))
    .option("--at <time>", say("once, as in 2030-01-31T09:00", "仅一次，如 2030-01-31T09:00"))
    .option("--every-minutes <number>", say("at an interval", "每隔多少分钟"), Number)
    .option("--cron <line>", say('by a cron line, as in "0 9 * * 1-5"', '按 cron 表达式，如 "0 9 * * 1-5"'))
    .option("--time-zone <name>", say("as in Asia/Shanghai", "时区，如 Asia/Shanghai"))
    .option("--folder <dir...>", say("its folders, in place of those it has", "它的文件夹，将替换现有的"))
    .option("--no-folder", say("take its added folders away", "去掉添加的文件夹"))
    .action((id: string, { task, at, everyMinutes, cron, timeZone, folder }, command) => {
      const folders = folder === false ? [] : folder;
      return edit(command, id, { task, at, every_minutes: everyMinutes, cron, time_zone: timeZone, folders });
    });

  named("remove", say("remove a schedule", "删除一个定时任务")).action((id: string, _, command) =>
    inSession(command, async ({ service }) => {
      await (await service.schedules()).remove(id);
      console.log(say("Removed.", "已删除。"));
    }),
  );
};
