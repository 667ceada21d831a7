import { UsageError } from "../../base/errors.js";
import type { Say } from "../../base/text.js";
import { columns } from "../screen/columns.js";
import { inline } from "../screen/printable.js";
import type { SlashCommand } from "./thread.js";

export function jobs(say: Say): SlashCommand {
  const usage = say(
    "/jobs stop NUMBER stops one, and /jobs stop all every one.",
    "/jobs stop 编号 停止一个；/jobs stop all 全部停止。",
  );
  return {
    name: "jobs",
    summary: say("list background jobs, or stop one: /jobs stop NUMBER", "列出后台任务；停止：/jobs stop 编号"),
    async run({ thread, service: { threads }, screen }, argument) {
      const running = thread ? await threads.jobs(thread) : [];
      if (!thread || running.length === 0)
        return screen.print(say("This thread has no background jobs.", "本会话没有后台任务。"));
      if (!argument) {
        const rows = running.map(({ id, command }) => [id, inline(command)]);
        screen.print(columns([[say("Job", "编号"), say("Command", "命令")], ...rows], screen.width).join("\n"));
        return screen.print(screen.colors.dim(usage));
      }
      const [, which] = /^(?:stop|停止)\s*(\S+)$/.exec(argument.normalize("NFKC").toLowerCase()) ?? [];
      const chosen = running.filter(({ id }) => [id, "all", "全部"].includes(which ?? ""));
      if (chosen.length === 0) throw new UsageError(say("That names no job. ", "没有这个任务。") + usage);
      for (const { pid, command, host, stop } of chosen) {
        const outcome = (await threads.stopJob(thread, pid))
          ? say(`Stopped: ${command}`, `已停止：${command}`)
          : say(
              `If it still runs on ${host}, stop it there: ${stop}`,
              `如果它仍在 ${host} 上运行，请在那里停止：${stop}`,
            );
        screen.print(inline(outcome));
      }
    },
  };
}
