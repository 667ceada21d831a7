import { type Command, InvalidArgumentError } from "commander";
import { UsageError } from "../../base/errors.js";
import type { Say } from "../../base/text.js";
import type { Removal } from "../../service/users.js";
import { hint } from "../hint.js";
import { printable, printJson } from "../screen/printable.js";
import type { Session } from "../session.js";
import { type AddCommand, inSession, withFlags } from "./command.js";

export const users: AddCommand = (program, say) => {
  const parent = program.command("users").description(say("list, add and remove named users", "查看、添加和删除用户"));

  withFlags(parent.command("list", { isDefault: true }), say, ["json"])
    .description(say("list users, and the chat apps that they are paired in", "列出用户，以及他们已配对的聊天应用"))
    .action((_, command) =>
      inSession(command, async ({ service: { users }, flags }) => {
        const found = await Promise.all(
          (await users.list()).map(async (user) => ({ ...user, paired: await users.accounts(user.name) })),
        );
        if (flags.json) return printJson(found);
        const rows = found.map(({ name, agent, workspace, paired }) => [
          agent ? `${name} (agent)` : name,
          workspace,
          paired.join(" "),
        ]);
        const { printTable } = await import("../screen/columns.js");
        printTable(say("USER WORKSPACE PAIRED", "用户 工作文件夹 已配对"), [
          [say("(you)", "（你）"), "", (await users.accounts("")).join(" ")],
          ...rows,
        ]);
      }),
    );

  parent
    .command("add")
    .description(say("add a user, or replace their token, and print the token", "添加用户或更换其令牌，并显示令牌"))
    .argument("<name>", undefined, nameParser(say))
    .option("--workspace <dir>", say("where they work (default: a new folder)", "该用户的工作文件夹（默认新建一个）"))
    .option(
      "--agent",
      say(
        "for another agent: it can send tasks by A2A, and cannot approve",
        "供其他智能体使用：可以通过 A2A 发送任务，但不能批准",
      ),
    )
    .action((name: string, { workspace, agent }: { workspace?: string; agent?: boolean }, command: Command) =>
      inSession(command, async ({ service }) => {
        const { token, moved } = await service.users.add(name, { workspace, agent });
        console.log(token);
        console.error(say(`That is ${name}'s token. It is not shown again.`, `这是 ${name} 的令牌，只显示这一次。`));
        if (!moved) return;
        const news = say(
          `The name ${name} was used before, and nothing kept under it is handed on. They work in ${moved.workspace}, and their memory and rules go in ${moved.folder}`,
          `名字 ${name} 以前用过，原有数据不会交给新用户。新用户在 ${moved.workspace} 工作，记忆和规则保存在 ${moved.folder}`,
        );
        console.error(printable(news));
      }),
    );

  parent
    .command("remove")
    .description(
      say(
        "shut a user out and stop their runs; their threads and files stay",
        "停用一个用户并停止其任务；其会话和文件会保留",
      ),
    )
    .argument("<name>", undefined, nameParser(say))
    .action((name: string, _, command) =>
      inSession(command, async (session) => {
        await requireUser(session, name);
        const removal = await session.service.users.remove(name);
        console.log(say("Removed.", "已删除。"));
        for (const line of describeRemoval(removal, say)) console.error(printable(line));
      }),
    );
};

export const pair: AddCommand = (program, say) => {
  program
    .command("pair")
    .description(
      say(
        "print a code that lets you, or a named user, in from a chat app",
        "生成配对码，让你或某个用户能在聊天应用中使用",
      ),
    )
    .argument("[user]", undefined, nameParser(say))
    .option("--remove <channel>", say("shut that account out instead", "改为解除该应用中的配对"))
    .action((owner = "", { remove }: { remove?: string }, command: Command) =>
      inSession(command, async (session) => {
        const { users } = session.service;
        if (owner) await requireUser(session, owner);
        if (remove) {
          if (await users.unpair(owner, remove)) return console.log(say("Removed.", "已删除。"));
          throw new UsageError(
            say(`Nobody is paired so. See: ${hint("users")}`, `没有这个配对。查看：${hint("users")}`),
          );
        }
        const { code, minutes } = await users.pairingCode(owner);
        console.log(code);
        console.error(
          say(
            `Whoever sends this to the bot in a direct chat within ${minutes} minutes acts as ${owner || "you"}. It works once.`,
            `在 ${minutes} 分钟内私聊发给机器人，发送者即以${owner ? ` ${owner} ` : "你"}的身份使用。仅限一次。`,
          ),
        );
      }),
    );
};

function describeRemoval({ workspace, folder, threads, stillRunning }: Removal, say: Say): string[] {
  const latest = threads.slice(0, 5).join(", ") + (threads.length > 5 ? ", …" : "");
  const listed = threads.length > 0 ? ` (${latest})` : "";
  return [
    say("These stay, and a new user of that name gets none of them:", "以下内容会保留，同名的新用户不会得到它们："),
    say(`  Workspace: ${workspace}`, `  工作文件夹：${workspace}`),
    say(`  Memory, rules and browser profile: ${folder}`, `  记忆、规则和浏览器配置：${folder}`),
    say(
      `  Threads: ${threads.length}${listed}. See: ${hint("threads")}`,
      `  会话：${threads.length} 个${listed}。查看：${hint("threads")}`,
    ),
    ...stillRunning.map((thread) =>
      say(`Thread ${thread} was told to stop, and has not yet.`, `已通知会话 ${thread} 停止，但它还没有停下。`),
    ),
  ];
}

/** In lower case, because names are folders, and some disks do not tell `Li` from `li`. */
function nameParser(say: Say): (value: string) => string {
  return (value) => {
    if (/^[\p{L}\p{N}][\p{L}\p{N}_-]{0,23}$/u.test(value)) return value.normalize().toLowerCase();
    throw new InvalidArgumentError(
      say("A name is up to 24 letters, digits, - and _.", "名字最多 24 个字符，可用文字、数字、- 和 _。"),
    );
  };
}

async function requireUser({ service, say }: Session, name: string): Promise<void> {
  if ((await service.users.list()).some((user) => user.name === name)) return;
  throw new UsageError(
    say(
      `There is no user ${name}. To add one: ${hint("users", "add", name)}`,
      `没有用户 ${name}。添加：${hint("users", "add", name)}`,
    ),
  );
}
