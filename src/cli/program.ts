import { Command, CommanderError } from "commander";
import { packageVersion } from "../base/files.js";
import { type Say, sayFor, type Translations, translate } from "../base/text.js";
import type { AddCommand } from "./commands/command.js";
import { diff, fork, history, rewind, undo } from "./commands/history.js";
import { mcp } from "./commands/mcp.js";
import { audit, rules } from "./commands/rules.js";
import { approve, chat, reject, resume, run, steer } from "./commands/run.js";
import { schedules } from "./commands/schedules.js";
import { migrate, serve, worker } from "./commands/serve.js";
import { service } from "./commands/service.js";
import { demo, doctor, setup } from "./commands/setup.js";
import { skills } from "./commands/skills.js";
import { deleteThread, exportThread, replay, threads } from "./commands/threads.js";
import { pair, users } from "./commands/users.js";
import { EXIT, exitCodeOf, explain } from "./exit.js";
import { hint } from "./hint.js";

/** In the order that `--help` lists them. */
const COMMANDS: AddCommand[] = [
  chat,
  run,
  approve,
  reject,
  resume,
  steer,
  threads,
  history,
  diff,
  undo,
  rewind,
  fork,
  exportThread,
  replay,
  deleteThread,
  audit,
  rules,
  skills,
  mcp,
  schedules,
  serve,
  service,
  pair,
  users,
  worker,
  migrate,
  setup,
  doctor,
  demo,
];

/** Commander's own words, in Chinese. */
const CHINESE: Translations = [
  [/^Usage:/, "用法："],
  [/^Arguments:/, "参数："],
  [/^Options:/, "选项："],
  [/^Commands:/, "命令："],
  [/^error: unknown option/, "错误：没有这个选项"],
  [/^error: missing required argument/, "错误：缺少参数"],
  [/^error: option (.*) argument missing/, "错误：选项 $1 需要一个值"],
  [/^error: too many arguments.*/, "错误：参数太多"],
  [/\(Did you mean (.*)\?\)/, "（是不是 $1？）"],
];

/** Parses the command line, runs the command that it names, and sets the exit code. */
export async function runProgram(args: string[]): Promise<void> {
  const say = sayFor(process.env);
  const program = createProgram(say);
  try {
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode && EXIT.usage;
      return;
    }
    process.stderr.write(`${explain(error, say, args.includes("--verbose"))}\n`);
    process.exitCode = exitCodeOf(error);
  }
}

function createProgram(say: Say): Command {
  const translated = (text: string): string => translate(text, CHINESE, say);
  const program = new Command(hint())
    .version(packageVersion, "-V, --version", say("show the version", "显示版本"))
    .helpOption("-h, --help", say("show this help", "显示帮助"))
    .helpCommand("help [command]", say("show a command's help", "显示某个命令的帮助"))
    .configureHelp({ styleTitle: translated })
    .configureOutput({ outputError: (text, write) => write(translated(text)) })
    .showHelpAfterError(say(`For help: ${hint("--help")}`, `查看帮助：${hint("--help")}`))
    .enablePositionalOptions()
    .exitOverride();
  for (const add of COMMANDS) add(program, say);
  for (const command of [program, ...program.commands.flatMap((each) => [each, ...each.commands])]) {
    command.option("--verbose", say("log every step, and errors in full", "记录每一步，并显示完整的错误"));
  }
  return program;
}
