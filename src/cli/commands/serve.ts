import { type Command, InvalidArgumentError, Option } from "commander";
import { messageOf } from "../../base/errors.js";
import type { Say } from "../../base/text.js";
import type { ServerOptions } from "../../server/server.js";
import type { ServerAgentOptions } from "../../service/types.js";
import { agentOptionsOf, type Flags } from "../flags.js";
import { printable } from "../screen/printable.js";
import { type AddCommand, withFlags } from "./command.js";

export const serve: AddCommand = (program, say) => {
  withPort(withFlags(program.command("serve"), say, ["workspace", "model", "yes", "sandbox"]), say)
    .description(say("serve the web page and the HTTP API", "启动网页和 HTTP API"))
    .option("--host <address>", say("the address to listen on", "监听的地址"), "127.0.0.1")
    // What the files of `service install` pass.
    .addOption(new Option("--service").hideHelp())
    .action(async ({ service }, command: Command) => {
      const { port, host, ...flags } = command.optsWithGlobals<Flags & { port: number; host: string }>();
      const serveUntil = service ? serveAsService : serveUntilStopped;
      await serveUntil({ port, host }, agentOptionsOf(flags), say);
    });
};

export function withPort(command: Command, say: Say): Command {
  function parse(value: string): number {
    if (/^\d+$/.test(value) && Number(value) < 65536) return Number(value);
    throw new InvalidArgumentError(say("A port is a number from 0 to 65535.", "端口应是 0 到 65535 之间的整数。"));
  }
  return command.option(
    "--port <number>",
    say("the port; 0 takes any free one", "端口；0 表示任选空闲端口"),
    parse,
    4870,
  );
}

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
async function workUntilStopped(concurrency: number, options: ServerAgentOptions, say: Say): Promise<void> {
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

/** Serves until the process is asked to end. */
export async function serveUntilStopped(where: ServerOptions, options: ServerAgentOptions, say: Say): Promise<void> {
  const { startServer } = await import("../../server/server.js");
  const { url, link, close } = await startServer({ ...where, report }, options);
  console.log(
    say(
      `Clawgraph is at ${url}\nThis link logs in once: ${link}`,
      `Clawgraph 已在 ${url} 运行\n用这个链接登录（仅限一次）：${link}`,
    ),
  );
  if (!where.demo) {
    console.error(
      say(
        "The API's token is CLAWGRAPH_TOKEN, from the environment or the .env in Clawgraph's home.",
        "API 令牌是 CLAWGRAPH_TOKEN，来自环境变量或 Clawgraph 主目录下的 .env。",
      ),
    );
  }
  if (!/^(127\.|localhost$|::1$)/.test(where.host ?? "localhost")) {
    console.error(
      say(
        "Warning: whoever has the token can run commands here, and plain HTTP shows it to the network.",
        "注意：持有令牌的人可以在这台电脑上执行命令，而 HTTP 会把令牌明文发送到网络上。",
      ),
    );
  }
  await new Promise(onStopSignal);
  await close();
}

/** Nobody watches a service, so its output goes to a log, which must not hold a login link. */
async function serveAsService(where: ServerOptions, options: ServerAgentOptions, say: Say): Promise<void> {
  const { logOutput, announce } = await import("../background/process.js");
  await logOutput();
  const { url, close } = await (await import("../../server/server.js")).startServer({ ...where, report }, options);
  report(say(`Clawgraph is at ${url}`, `Clawgraph 已在 ${url} 运行`));
  const stop = new AbortController();
  onStopSignal(() => stop.abort());
  await announce(url, stop.signal, close);
  report(say("Stopped.", "已停止。"));
}

/** The listeners stay, because npm passes on a Ctrl-C that the terminal has sent us too. */
function onStopSignal(listener: (signal: NodeJS.Signals) => void): void {
  process.on("SIGINT", listener).on("SIGTERM", listener).on("SIGHUP", listener);
}

export function report(news: unknown): void {
  console.error(`${new Date().toLocaleString("sv")} ${printable(messageOf(news))}`);
}
