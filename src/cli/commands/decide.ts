import type { Command } from "commander";
import type { Decision } from "../../approval/decision.js";
import { ThreadBusyError, UsageError } from "../../config/errors.js";
import type { Say } from "../../config/language.js";
import { type AddCommand, type Flags, withFlags } from "../flags.js";
import { threadHint } from "../hint.js";

interface DecideFlags extends Flags {
  request?: string[];
  message?: string;
}

export const approve: AddCommand = (program, say) => {
  const command = decider(program.command("approve"), say, () => ({ type: "approve" }));
  command.description(say("approve what a thread is waiting for", "批准会话正在等待的请求"));
};

export const reject: AddCommand = (program, say) => {
  decider(program.command("reject"), say, ({ message }) => ({ type: "reject", message }))
    .description(say("reject what a thread is waiting for", "拒绝会话正在等待的请求"))
    .option("-m, --message <text>", say("tell the model why, or what to do instead", "告诉模型原因，或该怎么做"));
};

function decider(command: Command, say: Say, decisionOf: (flags: DecideFlags) => Decision): Command {
  return withFlags(command, say, ["model", "yes", "sandbox", "json"])
    .argument("<thread>")
    .option(
      "--request <id>",
      say("answer only this request; may be repeated", "只回应这个请求；可重复使用"),
      (id, ids: string[] = []) => [...ids, id],
    )
    .action((thread: string) => {
      const flags = command.optsWithGlobals<DecideFlags>();
      return decide(thread, decisionOf(flags), flags, say);
    });
}

async function decide(thread: string, decision: Decision, flags: DecideFlags, say: Say): Promise<void> {
  const { singleTurn } = await import("../single-turn.js");
  await singleTurn({ ...flags, thread }, say, async ({ service }) => {
    const { status, pending } = await service.threads.get(thread);
    if (status === "running") throw new ThreadBusyError(thread);
    if (status === "paused" && pending.length === 0) {
      const resume = threadHint("resume", thread, flags);
      throw new UsageError(
        say(`Thread ${thread} stopped in mid-turn. To go on: ${resume}`, `会话 ${thread} 中途停止了。继续：${resume}`),
      );
    }
    if (pending.length === 0) {
      throw new UsageError(
        say(
          `Thread ${thread} is not waiting for approval. Its requests may have been answered already.`,
          `会话 ${thread} 没有等待批准的请求，可能已经有人回应过了。`,
        ),
      );
    }
    const ids = flags.request ?? pending.map(({ id }) => id);
    return (options) => service.threads.decide(thread, Object.fromEntries(ids.map((id) => [id, decision])), options);
  });
}
