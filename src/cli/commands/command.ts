import type { Command, Option } from "commander";
import type { Say } from "../../base/text.js";
import type { Flags } from "../flags.js";
import type { Session } from "../session.js";

type Shared = Exclude<keyof Flags, "verbose">;

/** Adds one command to the program. Its file loads at every start, so it imports anything heavy inside its action. */
export type AddCommand = (program: Command, say: Say) => void;

export function withFlags(command: Command, say: Say, names: Shared[]): Command {
  const option = command.createOption.bind(command);
  const options: Record<Shared, Option> = {
    thread: option("-t, --thread <id>", say("the thread to continue or create", "要继续或新建的会话")),
    continue: option(
      "-c, --continue",
      say("continue this folder's last thread", "继续这个文件夹的上一个会话"),
    ).conflicts("thread"),
    workspace: option("-w, --workspace <dir>", say("where to work (default: here)", "工作文件夹（默认为当前文件夹）")),
    folder: option("--folder <dir>", say("also work there; may be repeated", "添加工作文件夹；可重复使用")).argParser(
      collect,
    ),
    image: option("--image <file>", say("attach an image; may be repeated", "附加图片；可重复使用")).argParser(collect),
    model: option("--model <name>", say("the model to use", "要使用的模型")),
    yes: option("-y, --yes", say("run commands and code without asking", "不经询问直接运行命令和代码")),
    sandbox: option(
      "--sandbox",
      say("run commands and code unasked, in a sandbox", "在沙箱中运行命令和代码，不再逐条询问"),
    ),
    json: option("--json", say("print JSON", "输出 JSON")),
  };
  for (const name of names) command.addOption(options[name]);
  return command;
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Opens the agent, which loads only now, with a command's flags. */
export async function inSession(command: Command, work: (session: Session) => Promise<void>): Promise<void> {
  await (await import("../session.js")).withSession(command.optsWithGlobals(), work);
}
