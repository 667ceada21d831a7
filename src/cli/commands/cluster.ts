import { type Command, InvalidArgumentError } from "commander";
import type { AgentOptions } from "../../agent.js";
import type { Say } from "../../config/language.js";
import { agentOptionsOf } from "../agent-options.js";
import { onStopSignal, report } from "../daemon.js";
import { type AddCommand, type Flags, withFlags } from "../flags.js";

export const worker: AddCommand = (program, say) => {
  function parse(value: string): number {
    if (/^[1-9]\d{0,2}$/.test(value)) return Number(value);
    throw new InvalidArgumentError(say("Give a number from 1 to 999.", "请给出 1 到 999 之间的整数。"));
  }
  withFlags(program.command("worker"), say, ["model", "yes", "sandbox"])
    .description(say("run the threads of a cluster on PostgreSQL", "作为集群的 worker 运行会话（需要 PostgreSQL）"))
    .option("--concurrency <number>", say("how many threads at a time", "同时处理的会话数"), parse, 16)
    .action(async (_, command: Command) => {
      const { concurrency, ...flags } = command.optsWithGlobals<Flags & { concurrency: number }>();
      await workUntilStopped(concurrency, agentOptionsOf(flags), say);
    });
};

export const migrate: AddCommand = (program, say) => {
  program
    .command("migrate")
    .description(say("copy the home's SQLite database into PostgreSQL", "把主目录中的 SQLite 数据库复制到 PostgreSQL"))
    .action(async () => {
      const { path, threads, checkpoints } = await (await import("../../service/cluster.js")).copyHomeToPostgres();
      console.log(
        say(
          `Copied ${threads} threads with ${checkpoints} checkpoints. ${path} is unchanged.`,
          `已复制 ${threads} 个会话，共 ${checkpoints} 个检查点。${path} 保持不变。`,
        ),
      );
    });
};

/** Works until the process is asked to end. Then it finishes its runs, unless it is asked again. */
async function workUntilStopped(concurrency: number, options: AgentOptions, say: Say): Promise<void> {
  const { openWorker } = await import("../../service/cluster.js");
  const worker = await openWorker(options, { concurrency, onError: report });
  const stopped = new Promise(onStopSignal);
  console.log(
    say(`Working on up to ${concurrency} threads at a time.`, `已开始工作，最多同时处理 ${concurrency} 个会话。`),
  );
  await stopped;
  report(
    say(
      "Finishing the runs in hand. Stop again to hand them over.",
      "正在完成手头的任务。再次停止可将它们转交给其他 worker。",
    ),
  );
  onStopSignal(worker.abandon);
  await worker.drain();
}
