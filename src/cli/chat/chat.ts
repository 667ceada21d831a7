import { appendFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describeMode } from "../../approval/modes.js";
import { UsageError } from "../../base/errors.js";
import { absolutePath, existingFolder, readText } from "../../base/files.js";
import type { RunResult } from "../../service/types.js";
import { createCatalog } from "../../skills/catalog.js";
import { explain } from "../exit.js";
import type { Flags } from "../flags.js";
import { chatHint } from "../hint.js";
import { CTRL_C } from "../input/editor.js";
import { readLine } from "../input/line.js";
import { completeMention } from "../input/mentions.js";
import { SLASH_COMMAND } from "../input/steering.js";
import { describeUsage } from "../screen/describe.js";
import { oneLine, printable } from "../screen/printable.js";
import { type Session, withSession } from "../session.js";
import { ensureModel } from "../setup/ensure.js";
import { statusLine } from "../status.js";
import { showReview } from "../travel/review.js";
import { type Start, showTurn, workspaceOf } from "../turn.js";
import { isSkill, skillNames, slashCommands } from "./commands.js";
import { type Chat, switchThread } from "./thread.js";

export async function openChat(flags: Flags): Promise<void> {
  await Promise.all((flags.folder ?? []).map(existingFolder));
  const model = await ensureModel(flags);
  if (!model) return;
  await withSession(flags, async (session) => {
    const { screen, keyboard, say } = session;
    const { bold, dim, yellow } = screen.colors;
    const mode = describeMode(await session.service.approvals.mode(flags.thread), say);
    screen.print(
      `${bold("Clawgraph")} ${dim(printable(`· ${model} · ${absolutePath(flags.workspace ?? ".")} · ${mode}`))}`,
    );
    screen.print(
      dim(say("Say what you need. /help lists commands and keys.", "想做什么，直接说。输入 /help 查看命令和按键。")),
    );
    if (flags.yes)
      screen.print(
        yellow(say("--yes: commands and code run without asking.", "--yes：命令和代码将不经询问直接运行。")),
      );

    // What is typed between a prompt and a turn, or during a slow command, is for the next prompt.
    const stop = keyboard.listen((input) => {
      if (!input.pasted && input.text === CTRL_C) return session.interrupt();
      const entered = keyboard.draft.type(input);
      if (entered) keyboard.draft.queued.push(entered.text);
    });
    await converse(createChat(session)).finally(stop);
  });
}

function createChat(session: Session): Chat {
  // The session itself and not a copy, which would keep the old `service` after a change of model.
  const chat: Chat = Object.assign(session, {
    folders: [...(session.flags.folder ?? [])],
    commands: slashCommands(session.say),
    catalog: createCatalog(session.say),
    open: true,
    async turn(start: Start) {
      const result = await showTurn(session, chat.thread ?? session.service.threads.newId(), start);
      chat.thread = result.thread;
      reportOutcome(result, session);
      // A line and not a menu, so that whatever is typed next is a message.
      const kept = session.say(
        "Changes kept. /review shows the diffs or undoes some; /undo takes back all.",
        "改动已生效。/review 查看差异或撤销一部分；/undo 全部撤销。",
      );
      await showReview(session, result, [kept]);
      if (result.status === "done" && result.usage.input > 0) await reportUsage(result, session);
    },
  });
  return chat;
}

async function converse(chat: Chat): Promise<void> {
  const { screen, say, flags } = chat;
  const { dim, red } = screen.colors;
  const complain = (error: unknown): void => screen.print(red(explain(error, say, flags.verbose)));
  const history = await openHistory(chat.home);
  if (flags.thread) await switchThread(chat, flags.thread).catch(complain);

  while (chat.open) {
    screen.gap();
    const line = await nextLine(chat, history.entries);
    if (line === undefined) break;
    if (!line.trim()) continue;
    screen.print("");
    await history.add(line).catch(complain);
    await respond(chat, line.trim()).catch(complain);
  }
  if (chat.thread) {
    const again = printable(chatHint(chat.thread, flags));
    screen.print(dim(say(`To continue this thread: ${again}`, `继续这个会话：${again}`)));
  }
}

/** A line that was queued during the last turn, or else the prompt's. It is undefined when the person leaves. */
async function nextLine(chat: Chat, history: string[]): Promise<string | undefined> {
  const { screen, keyboard, say } = chat;
  const { bold, cyan, dim } = screen.colors;
  const prompt = bold(cyan("> "));
  const words = [...chat.commands.map(({ name }) => name), ...(await skillNames(chat))].map((name) => `/${name}`);
  const workspace = await workspaceOf(chat, chat.thread);
  const queued = keyboard.draft.queued.shift();
  if (queued) {
    screen.print(prompt + oneLine(queued, 1000));
    return queued;
  }
  let warned = false;
  return readLine(keyboard, {
    prompt,
    history,
    complete(before) {
      const commands = words.filter((word) => before && word.startsWith(before));
      return commands.length > 0 ? [commands, before] : completeMention(before, workspace);
    },
    onInterrupt() {
      if (warned) return false;
      screen.print(`\n${dim(say("Press Ctrl-C again to leave.", "再按一次 Ctrl-C 退出。"))}`);
      warned = true;
      return true;
    },
  });
}

async function respond(chat: Chat, line: string): Promise<void> {
  const [, word, argument = ""] = SLASH_COMMAND.exec(line) ?? [];
  const command = chat.commands.find(({ name }) => name === word?.toLowerCase());
  if (command) return command.run(chat, argument);
  if (word && !argument && !(await isSkill(chat, word))) {
    throw new UsageError(
      chat.say(`There is no /${word}. /help lists the commands.`, `没有 /${word}。输入 /help 查看命令。`),
    );
  }
  await chat.turn((options) => chat.service.threads.run(line, { ...options, folders: chat.folders }));
  chat.folders = [];
}

function reportOutcome({ status, answer, pending }: RunResult, { screen, say }: Session): void {
  const { dim, red } = screen.colors;
  if (status === "failed") screen.print(red(printable(answer)));
  if (status !== "cancelled") return;
  const waiting = say(
    "Left waiting. /resume asks again; a new message rejects it.",
    "请求仍在等待。输入 /resume 重新询问；发送新消息则视为拒绝。",
  );
  screen.print(dim(pending.length > 0 ? waiting : say("Cancelled.", "已取消。")));
}

async function reportUsage({ thread, usage }: RunResult, session: Session): Promise<void> {
  const { service, screen, say } = session;
  const total = (await service.threads.get(thread)).usage;
  const ofThread = total.input > usage.input ? say(" · thread: ", " · 本会话：") + describeUsage(total, say) : "";
  screen.print(screen.colors.dim(describeUsage(usage, say) + ofThread));
  screen.print(screen.colors.dim(await statusLine(session, thread)));
}

const KEPT = 500;
const LONGEST = 100_000;

/** What was typed in earlier chats, newest first. The file has a JSON string a line, so that two chats can append. */
async function openHistory(home: string): Promise<{ entries: string[]; add(line: string): Promise<void> }> {
  const file = join(home, "input-history.jsonl");
  const lines = (await readText(file)).split("\n").filter(Boolean);
  const recent = lines.slice(-KEPT);
  if (lines.length > 2 * KEPT) await writeFile(file, `${recent.join("\n")}\n`);
  const entries = recent.flatMap(parse).reverse();
  return {
    entries,
    async add(line) {
      if (line === entries[0] || line.length > LONGEST) return;
      entries.unshift(line);
      await appendFile(file, `${JSON.stringify(line)}\n`, { mode: 0o600 });
    },
  };
}

function parse(line: string): string[] {
  try {
    return [String(JSON.parse(line))];
  } catch {
    return [];
  }
}
