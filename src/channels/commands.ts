import { relative } from "node:path";
import type { Say } from "../base/text.js";
import type { Chat, ChatService, RewindResult, ServerService } from "../service/types.js";

/** Returns the reply. The service has the rights of the chat's owner. */
type Command = (service: ServerService, chat: Chat, chats: ChatService) => Promise<string>;

const SHOWN = 15;

export const stop: Command = async ({ runs, say }, { thread }) => {
  const stopped = thread ? await runs.cancel(thread) : 0;
  return stopped > 0 ? say("Stopped.", "已停止。") : say("Nothing is running.", "没有正在运行的任务。");
};

const newThread: Command = async ({ say }, chat, chats) => {
  await chats.setThread(chat, null);
  return say("The next message starts a new thread.", "下一条消息将开始新的会话。");
};

const undo: Command = async ({ threads, say }, { thread }) => {
  const found = thread && (await threads.find(thread));
  if (!found) return say("There is nothing to undo.", "没有可以撤销的内容。");
  return describeUndo(await threads.undo(found.id), found.workspace, say);
};

const history: Command = async ({ threads, say }, { thread }) => {
  const entries = thread ? await threads.history(thread) : [];
  const steps = entries.filter(({ current, kind }) => current && !["start", "update"].includes(kind));
  if (steps.length === 0) return say("Nothing has happened yet.", "还没有任何记录。");
  const lines = steps.slice(0, SHOWN).map(({ kind, summary }) => `${kind === "message" ? "▶" : "·"} ${summary}`);
  return [say(`Thread ${thread}`, `会话 ${thread}`), ...lines.reverse()].join("\n");
};

const help: Command = async ({ say }) =>
  say(
    "/new starts a new thread\n/stop stops what is running\n/undo takes back your last message, files too\n/history shows the latest steps",
    "/new 或 /新建：开始新的会话\n/stop 或 /停止：停止正在运行的任务\n/undo 或 /撤销：撤销上一条消息，文件一并恢复\n/history 或 /历史：查看最近的步骤",
  );

const COMMANDS = new Map(
  Object.entries({
    new: newThread,
    新建: newThread,
    stop,
    停止: stop,
    undo,
    撤销: undo,
    history,
    历史: history,
    help,
    帮助: help,
  }),
);

export function commandIn(text: string): Command | undefined {
  const typed = text.normalize("NFKC").trim().toLowerCase();
  return typed.startsWith("/") ? COMMANDS.get(typed.slice(1)) : undefined;
}

function describeUndo({ restored, skipped, kept, reachedOut }: RewindResult, workspace: string, say: Say): string {
  const names = (files: { path: string }[]): string[] => files.map(({ path }) => relative(workspace, path));
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [title, ...lines.slice(0, SHOWN), ...(lines.length > SHOWN ? [`… ${lines.length}`] : [])] : [];
  return [
    say("Undone.", "已撤销。"),
    ...section(say("Files restored:", "已恢复文件："), names(restored)),
    ...section(say("Not restored:", "未能恢复："), names(skipped)),
    ...section(
      say("Copies kept of what was replaced:", "被替换的版本已另存副本："),
      kept.map(({ path, copy }) => `${relative(workspace, path)} → ${copy}`),
    ),
    ...section(
      say("Whatever else these did, beyond the files, stays done:", "以下操作在文件之外的影响无法撤销："),
      reachedOut,
    ),
  ].join("\n");
}
