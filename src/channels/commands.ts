import { cut, onlyPathsIn, type Say, visible } from "../base/text.js";
import { headlineOf, lineOf, reportOf, shortPath } from "../service/rewind-report.js";
import type { Chat, ChatService, RewindResult, ServerService } from "../service/types.js";

/** Returns the reply. The service has the rights of the chat's owner. */
type Command = (service: ServerService, chat: Chat, chats: ChatService) => Promise<string>;

const SHOWN = 15;
/** In characters. Each file has a limit too, so that one long diff does not hide the others. */
const DIFF_LIMIT = { file: 1000, all: 3500 };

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

const diff: Command = async ({ threads, say }, { thread }) => {
  const found = thread && (await threads.find(thread));
  const files = found ? await threads.turnDiff(found.id) : [];
  if (!found || files.length === 0) return say("The last turn changed no files.", "上一轮没有改动文件。");
  let text = headlineOf(files, say);
  let isCut = false;
  for (const { patch = "", ...file } of files) {
    const lines = visible(patch.replace(/\r$/gm, ""));
    const shown = lines.length > DIFF_LIMIT.file ? `${cut(lines, 0, DIFF_LIMIT.file)}…` : lines;
    const part = `\n${lineOf(file, found.workspace, say)}${shown && `\n${shown}\n`}`;
    const fits = text.length + part.length <= DIFF_LIMIT.all;
    isCut ||= !fits || shown !== lines;
    if (!fits) break;
    text += part;
  }
  const rest = say("This is cut short. The web page shows all of it.", "内容有删节，完整内容请在网页中查看。");
  return text.trimEnd() + (isCut ? `\n${rest}` : "");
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
    "/new starts a new thread\n/stop stops what is running\n/later TEXT waits for the end of the turn, where any other message steers it\n/diff shows what the last turn did to files\n/undo takes back your last message, files too\n/undo --only PATH takes back just that file\n/history shows the latest steps",
    "/new 或 /新建：开始新的会话\n/stop 或 /停止：停止正在运行的任务\n/later 或 /稍后 加内容：等本轮结束再处理（直接发消息则会立即调整本轮）\n/diff 或 /差异：查看上一轮对文件的改动\n/undo 或 /撤销：撤销上一条消息，文件一并恢复\n/undo --only 路径：只撤销这个文件\n/history 或 /历史：查看最近的步骤",
  );

const COMMANDS = new Map(
  Object.entries({
    new: newThread,
    新建: newThread,
    stop,
    停止: stop,
    undo: undoing(),
    撤销: undoing(),
    diff,
    差异: diff,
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
  // From someone who is paired already. The code that may follow is not for the model.
  if (/^\/(start|pair)(\s+\w+)?$/.test(typed)) return help;
  return typed.startsWith("/") ? COMMANDS.get(typed.slice(1)) : undefined;
}

function describeUndo(result: RewindResult, workspace: string, say: Say): string {
  const name = (path: string): string => shortPath(path, workspace);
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
