import { type AddCommand, inSession, withFlags } from "../flags.js";
import { printJson } from "../screen/printable.js";

export const audit: AddCommand = (program, say) => {
  withFlags(program.command("audit"), say, ["json"])
    .description(say("list every call that had effects, and who allowed it", "列出所有产生过影响的调用，以及由谁允许"))
    .argument("[thread]")
    .action((thread: string | undefined, _, command) =>
      inSession(command, async ({ service, flags }) => {
        const entries = await service.audit(thread);
        if (flags.json) return printJson(entries);
        if (entries.length === 0) return console.error(say("No call has had effects yet.", "还没有产生过影响的调用。"));
        const { printTable } = await import("../screen/columns.js");
        const outcomes = { ok: say("ok", "成功"), failed: say("failed", "失败"), unknown: say("unknown", "未知") };
        const rows = entries.map(({ time, thread, allowedBy, via, outcome, rewound, call }) => {
          const fate = outcomes[outcome] + (rewound ? say(", rewound", "，已回退") : "");
          return [new Date(time).toLocaleString("sv"), thread, allowedBy, via, fate, call];
        });
        printTable(say("TIME THREAD BY VIA OUTCOME CALL", "时间 会话 允许者 来源 结果 调用"), rows);
      }),
    );
};
