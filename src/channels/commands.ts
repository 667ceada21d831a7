import { relative } from "node:path";
import { onlyPathsIn, type Say } from "../base/text.js";
import { reportOf } from "../service/rewind-report.js";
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

function undoing(only?: string[]): Command {
  return async ({ threads, say }, { thread }) => {
    const found = thread && (await threads.find(thread));
    if (!found) return say("There is nothing to undo.", "没有可以撤销的内容。");
    return describeUndo(await threads.undo(found.id, { only }), found.workspace, say);
  };
}

const history: Command = async ({ threads, say }, { thread }) => {
  const entries = thread ? await threads.history(thread) : [];
  const steps = entries.filter(({ current, kind }) => current && !["start", "update"].includes(kind));
  if (steps.length === 0) return say("Nothing has happened yet.", "还没有任何记录。");
  const lines = steps.slice(0, SHOWN).map(({ kind, summary }) => `${kind === "message" ? "▶" : "·"} ${summary}`);
  return [say(`Thread ${thread}`, `会话 ${thread}`), ...lines.reverse()].join("\n");
};

const help: Command = async ({ say }) =>
  say(
    "/new starts a new thread\n/stop stops what is running\n/undo takes back your last message, files too\n/undo --only PATH takes back just that file\n/history shows the latest steps",
    "/new 或 /新建：开始新的会话\n/stop 或 /停止：停止正在运行的任务\n/undo 或 /撤销：撤销上一条消息，文件一并恢复\n/undo --only 路径：只撤销这个文件\n/history 或 /历史：查看最近的步骤",
  );

const COMMANDS = new Map(
  Object.entries({
    new: newThread,
    新建: newThread,
    stop,
    停止: stop,
    undo: undoing(),
    撤销: undoing(),
    history,
    历史: history,
    help,
    帮助: help,
  }),
);

export function commandIn(text: string): Command | undefined {
  const [, only] = /^\s*[/／](?:undo|撤销)\s+(--only\b.*)$/is.exec(text) ?? [];
  if (only) return undoing(onlyPathsIn(only));
  const typed = text.normalize("NFKC").trim().toLowerCase();
  return typed.startsWith("/") ? COMMANDS.get(typed.slice(1)) : undefined;
}

function describeUndo(result: RewindResult, workspace: string, say: Say): string {
  const name = (path: string): string => relative(workspace, path) || path;
  const { headline, sections } = reportOf(result, { say, name, limit: () => SHOWN });
  const back = `clawgraph rewind ${result.thread} ${result.left.slice(-8)}`;
  return [
    say("Undone. ", "已撤销。") + headline,
    ...sections.flatMap(({ title, lines }) => [title + say(":", "："), ...lines]),
    ...(result.restored.length > 0
      ? [say(`To take this back, on the computer: ${back}`, `如需撤回，请在电脑上运行：${back}`)]
      : []),
  ].join("\n");
}
