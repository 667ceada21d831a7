import { describeMode } from "../../approval/modes.js";
import { UsageError } from "../../base/errors.js";
import type { ThreadSummary } from "../../service/types.js";
import type { Catalog } from "../../skills/catalog.js";
import { menuOf, readChoice } from "../input/keyboard.js";
import { renderMarkdown } from "../screen/markdown.js";
import { oneLine, printable } from "../screen/printable.js";
import type { Session } from "../session.js";
import type { Start } from "../turn.js";

export interface Chat extends Session {
  /** Undefined until the first message makes one. */
  thread?: string;
  /** Folders that wait for a thread to be added to. */
  folders: string[];
  /** Set it to false to leave. */
  open: boolean;
  commands: SlashCommand[];
  catalog: Catalog;
  /** Shows a turn to its end, asking for approvals. Its thread becomes the chat's. */
  turn(start: Start): Promise<void>;
}

export interface SlashCommand {
  name: string;
  /** For `/help`. */
  summary: string;
  /** A thrown error is shown, and the chat goes on. */
  run(chat: Chat, argument: string): void | Promise<void>;
}

/** Moves the chat to a thread: shows its last exchange, and asks again about whatever it is waiting for. */
export async function switchThread(chat: Chat, thread: string): Promise<void> {
  const { service, screen, say } = chat;
  const { dim } = screen.colors;
  chat.thread = thread;
  if (!(await exists(chat, thread))) {
    return screen.print(dim(printable(say(`New thread ${thread}.`, `新会话 ${thread}。`))));
  }
  for (const folder of chat.folders.splice(0)) await service.threads.addFolder(thread, folder);
  const details = await service.threads.get(thread);
  const { messages } = details;
  const places = [details.workspace, ...details.folders].join(say(", ", "、"));
  const mode = describeMode(await service.approvals.mode(thread), say);
  const asked = messages.findLastIndex(({ type }) => type === "human");
  const reply = messages.slice(asked + 1).findLast(({ type, text }) => type === "ai" && text);
  screen.gap();
  screen.print(
    dim(printable(say(`Thread ${thread}, in ${places} · ${mode}`, `会话 ${thread}，位于 ${places} · ${mode}`))),
  );
  if (asked >= 0) screen.print(dim(`> ${oneLine(messages[asked]?.text ?? "", 200)}`));
  if (reply) screen.print(`\n${renderMarkdown(reply.text, screen)}`);
  await resumeIfWaiting(chat, details);
}

/** Asks about a waiting thread's requests, or says that the thread is running or paused. */
export async function resumeIfWaiting(chat: Chat, { thread, status }: ThreadSummary): Promise<void> {
  const { service, screen, say } = chat;
  const { yellow } = screen.colors;
  if (status === "waiting") await chat.turn((options) => service.threads.resume(thread, options));
  if (status === "running") screen.print(yellow(say("It is running somewhere else.", "它正在别处运行。")));
  if (status === "paused") {
    const paused = say(
      "It stopped in mid-turn. /resume goes on from there, or send a new message.",
      "这一轮还没结束。输入 /resume 继续，或直接发送新消息。",
    );
    screen.print(yellow(paused));
  }
}

/** A thread that `--thread` names comes to exist with its first message. */
export async function exists({ service }: Chat, thread: string): Promise<boolean> {
  return (await service.threads.list()).some((each) => each.thread === thread);
}

/** The chat's thread, for a command that needs one. */
export async function startedThread(chat: Chat): Promise<string> {
  const { thread, say } = chat;
  if (thread && (await exists(chat, thread))) return thread;
  throw new UsageError(
    say(
      "Nothing has happened here yet. /threads picks up an earlier thread.",
      "还没有任何记录。输入 /threads 回到之前的会话。",
    ),
  );
}

/** Lets the person choose by key. A sentence typed instead closes the menu, and is the next message. */
export function choose<Choice extends { keys: readonly string[]; label: string }>(
  { keyboard, screen, say, cancellable }: Session,
  choices: readonly Choice[],
): Promise<Choice | undefined> {
  const note = say(
    "Enter sends this instead of choosing · Ctrl-U clears it, so that keys count",
    "回车：不作选择，发送这条消息 · Ctrl-U：清空后可用按键选择",
  );
  const offer = (): void => screen.print(menuOf(choices, screen));
  return cancellable((signal) => readChoice(keyboard, choices, offer, signal, { note }));
}

/** Lets the person choose from a list with the arrow keys. It is undefined after Esc. Labels must be printable. */
export async function pick(
  { keyboard, say }: Session,
  question: string,
  options: { value: string; label: string }[],
): Promise<string | undefined> {
  const { select } = await import("@clack/prompts");
  const message = `${question} ${say("(↑ ↓ Enter, or Esc)", "（↑ ↓ 选择，回车确认，Esc 取消）")}`;
  const choice = await keyboard.lend(() =>
    select({ message, options, maxItems: 12, showInstructions: false, output: process.stderr }),
  );
  return typeof choice === "string" ? choice : undefined;
}
