import { UsageError } from "../../base/errors.js";
import { hint } from "../hint.js";
import { printable, printJson } from "../screen/printable.js";
import { type AddCommand, inSession, withFlags } from "./command.js";

export const rules: AddCommand = (program, say) => {
  const parent = program
    .command("rules")
    .description(say("list, remove and explain approval rules", "查看、删除和解释批准规则"));

  withFlags(parent.command("list", { isDefault: true }), say, ["thread", "json"])
    .description(say("list the rules, with a thread's own if one is named", "列出规则；指定会话时，包括该会话的规则"))
    .action((_, command) =>
      inSession(command, async ({ service, flags }) => {
        const { rules, file, warnings } = await service.rules.list(flags.thread);
        for (const warning of warnings) console.error(printable(warning));
        const lists = Object.entries(rules).map(([list, each]) => [list, each.map(({ text }) => text)] as const);
        if (flags.json) return printJson(Object.fromEntries(lists));
        for (const [list, texts] of lists) for (const text of texts) console.log(printable(`${list.padEnd(6)}${text}`));
        console.error(say(`Rules are kept under "rules" in ${file}`, `规则保存在 ${file} 的 rules 下`));
      }),
    );

  withFlags(parent.command("remove"), say, ["thread"])
    .description(say("remove a rule", "删除一条规则"))
    .argument("<rule>")
    .action((rule: string, _, command) =>
      inSession(command, async ({ service, flags }) => {
        if (!(await service.rules.remove(rule.trim(), flags.thread))) {
          throw new UsageError(
            say(`There is no such rule. To list them: ${hint("rules")}`, `没有这条规则。查看规则：${hint("rules")}`),
          );
        }
        console.log(printable(say(`Removed ${rule}`, `已删除 ${rule}`)));
      }),
    );

  withFlags(parent.command("explain"), say, ["thread", "workspace", "json"])
    .description(say("say what the rules make of a shell command", "说明规则会如何处理某条命令"))
    .argument("<command>")
    .action((line: string, _, command) =>
      inSession(command, async ({ service, flags }) => {
        const explanation = await service.rules.explain(line, flags.thread);
        if (flags.json) printJson(explanation);
        else console.log(printable(explanation.reason));
      }),
    );
};

export const audit: AddCommand = (program, say) => {
  withFlags(program.command("audit"), say, ["json"])
    .description(say("list every call that had effects, and who allowed it", "列出所有产生过影响的调用，以及由谁允许"))
    .argument("[thread]")
    .option("--erase", say("erase what was kept of that deleted thread", "清除该已删除会话留下的审计记录"))
    .action((thread: string | undefined, { erase }: { erase?: boolean }, command) =>
      inSession(command, async ({ service, flags }) => {
        if (erase) {
          const erased = thread ? await service.eraseAudit(thread) : 0;
          if (erased > 0) return console.error(say(`Calls erased: ${erased}`, `已清除 ${erased} 条记录。`));
          throw new UsageError(
            say(
              `Name a deleted thread that is in the audit. See: ${hint("audit")}`,
              `请指定一个已删除、且仍有审计记录的会话。查看：${hint("audit")}`,
            ),
          );
        }
        const entries = await service.audit(thread);
        if (flags.json) return printJson(entries);
        if (entries.length === 0) return console.error(say("No call has had effects yet.", "还没有产生过影响的调用。"));
        const { printTable } = await import("../screen/columns.js");
        const outcomes = { ok: say("ok", "成功"), failed: say("failed", "失败"), unknown: say("unknown", "未知") };
        const rows = entries.map(({ time, thread, threadDeleted, allowedBy, user, via, outcome, rewound, call }) => {
          const fate = outcomes[outcome] + (rewound ? say(", rewound", "，已回退") : "");
          const where = thread + (threadDeleted ? say(" (deleted)", "（已删除）") : "");
          return [new Date(time).toLocaleString("sv"), where, allowedBy, user ?? "?", via, fate, call];
        });
        printTable(say("TIME THREAD BY USER VIA OUTCOME CALL", "时间 会话 允许者 用户 来源 结果 调用"), rows);
      }),
    );
};
