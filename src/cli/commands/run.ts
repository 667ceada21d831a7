import type { Command } from "commander";
import type { Decision } from "../../approval/decision.js";
import { ThreadBusyError, UsageError } from "../../base/errors.js";
import { type Say, visible } from "../../base/text.js";
import { type Flags, hasTerminal } from "../flags.js";
import { hint, threadHint } from "../hint.js";
import { printable } from "../screen/printable.js";
import type { Session } from "../session.js";
import { type AddCommand, inSession, withFlags } from "./command.js";

/** The program itself, with no command named. */
export const chat: AddCommand = (program, say) => {
  withFlags(program, say, ["thread", "continue", "workspace", "folder", "model", "yes", "sandbox"])
    .description(
      say(
        "A computer butler that asks before it runs code. With no command, it opens the chat.",
        "运行代码前会先问你的电脑管家。不带命令时进入对话。",
      ),
    )
    .usage("[options] [command]")
    .argument("[unknown...]")
    .action(async (words: string[], flags: Flags) => {
      if (words.length > 0) {
        const [word, task, help] = [words[0], hint("run", words.join(" ")), hint("--help")];
        const message = say(
          `There is no command "${word}".\nTo run it as a task: ${task}\nFor help: ${help}`,
          `没有“${word}”这个命令。\n作为任务运行：${task}\n查看帮助：${help}`,
        );
        throw new UsageError(printable(message));
      }
      if (!hasTerminal()) return runTask([], flags, say);
      await (await import("../chat/chat.js")).openChat(flags);
    });
};

export const run: AddCommand = (program, say) => {
  withFlags(program.command("run"), say, [
    "thread",
    "continue",
    "workspace",
    "folder",
    "image",
    "model",
    "yes",
    "sandbox",
    "json",
  ])
    .description(say("do one task and print the answer", "完成一个任务并输出回答"))
    .argument("[task...]", say("what to do; piped input is added to it", "要做的事；管道输入会附在后面"))
    .action((words: string[], _, command) => runTask(words, command.optsWithGlobals(), say));
};

async function runTask(words: string[], flags: Flags, say: Say): Promise<void> {
  const [{ singleTurn }, { readPiped }] = await Promise.all([import("../single-turn.js"), import("../input/piped.js")]);
  const waitForInput = words.at(-1) === "-";
  const task = (waitForInput ? words.slice(0, -1) : words).join(" ").trim();
  await singleTurn(flags, say, async (session) => {
    const piped = await readPiped(task !== "" && !waitForInput, say);
    const message = [task, piped].filter(Boolean).join("\n\n");
    if (!message) {
      const example = hint("run", say("list the files here", "列出这里的文件"));
      throw new UsageError(say(`Say what to do, as in: ${example}`, `请说明要做什么，例如：${example}`));
    }
    const { thread, workspace, folder: folders, image: images } = flags;
    if (thread && !workspace) await tellIfElsewhere(session, thread);
    return (options) => session.service.threads.run(message, { ...options, workspace, folders, images });
  });
}

/** A thread keeps its workspace, which someone who says "this folder" from another one needs to know. */
async function tellIfElsewhere({ service, screen, say }: Session, thread: string): Promise<void> {
  const { workspace = service.workspace } = (await service.threads.find(thread)) ?? {};
  if (workspace === service.workspace) return;
  const english = `Thread ${thread} works in ${workspace}, not in the current folder.`;
  const text = say(english, `会话 ${thread} 的工作文件夹是 ${workspace}，不是当前文件夹。`);
  screen.print(screen.colors.yellow(visible(text)));
}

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

export const resume: AddCommand = (program, say) => {
  withFlags(program.command("resume"), say, ["model", "yes", "sandbox", "json"])
    .description(say("go on with a thread that stopped in mid-turn", "继续中途停止的会话"))
    .argument("<thread>")
    .action(async (thread: string, _, command) => {
      const flags: Flags = { ...command.optsWithGlobals(), thread };
      const { singleTurn } = await import("../single-turn.js");
      await singleTurn(flags, say, async (session) => (options) => session.service.threads.resume(thread, options));
    });
};

export const steer: AddCommand = (program, say) => {
  program
    .command("steer")
    .description(say("give a thread's turn a message while it runs", "在一轮进行中追加一条消息"))
    .argument("<thread>")
    .argument("<text...>")
    .action((thread: string, words: string[], _, command) =>
      inSession(command, async ({ service: { threads }, flags }) => {
        await threads.steer(thread, words.join(" "));
        const { status } = await threads.get(thread);
        const resume = printable(threadHint("resume", thread, flags));
        console.error(
          status === "waiting" || status === "paused"
            ? say(
                `Stored. The model reads it when the turn goes on: ${resume}`,
                `已保存。本轮继续时模型会读到：${resume}`,
              )
            : say("Sent. The model reads it at its next step.", "已发送，模型会在下一步读到。"),
        );
      }),
    );
};
