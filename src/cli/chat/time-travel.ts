import type { Say } from "../../base/text.js";
import type { HistoryEntry, RewindResult } from "../../service/types.js";
import { menuOf, NO, readChoice, YES } from "../input/keyboard.js";
import { oneLine } from "../screen/printable.js";
import { fitted, shortId, showDiff, showTree } from "../travel/history.js";
import { isUnfinished, showReport } from "../travel/report.js";
import { viewOf } from "../travel/view.js";
import { type Chat, pick, resumeIfWaiting, type SlashCommand, startedThread, switchThread } from "./thread.js";

export function history(say: Say): SlashCommand {
  return {
    name: "history",
    summary: say("show this thread's checkpoints", "显示本会话的检查点"),
    async run(chat) {
      const thread = await startedThread(chat);
      showTree(await chat.service.threads.history(thread), await viewOf(chat, thread));
    },
  };
}

export function diff(say: Say): SlashCommand {
  return {
    name: "diff",
    summary: say("show what this thread did to files", "显示本会话对文件的改动"),
    async run(chat, range) {
      const thread = await startedThread(chat);
      const [from, to] = range.split(/\s+/);
      showDiff(await chat.service.threads.diff(thread, { from, to }), await viewOf(chat, thread));
    },
  };
}

export function undo(say: Say): SlashCommand {
  return {
    name: "undo",
    summary: say("take back the last turn, files included", "撤销上一轮，文件一并恢复"),
    async run(chat) {
      const { service, screen } = chat;
      const thread = await startedThread(chat);
      const last = await service.threads.undo(thread, { dryRun: true });
      const branch = (await service.threads.history(thread)).filter(({ current }) => current);
      const earlier = last.restored.length + last.skipped.length === 0 ? lastTurnWithFiles(branch) : undefined;
      const target = earlier?.checkpoint ?? last.checkpoint;
      const asked = branch.find(({ parent }) => parent === target);
      const quoted = `“${oneLine(asked?.summary ?? "", 60)}”`;
      if (target === last.checkpoint) return offer(chat, say(`Undo ${quoted}?`, `撤销${quoted}这一轮？`), last);

      screen.print(say("The last turn changed no files.", "上一轮没有改动文件。"));
      const question = say(`Undo ${quoted} and everything since?`, `撤销${quoted}及其之后的所有内容？`);
      await offer(chat, question, await service.threads.rewind(thread, target, { dryRun: true }), last.checkpoint);
    },
  };
}

export function rewind(say: Say): SlashCommand {
  return {
    name: "rewind",
    summary: say("take this thread and its files to a checkpoint", "把本会话和文件回退到某个检查点"),
    async run(chat, named) {
      const checkpoint = named || (await pickCheckpoint(chat, say("Rewind to where?", "回退到哪里？")));
      if (!checkpoint) return;
      const preview = await chat.service.threads.rewind(await startedThread(chat), checkpoint, { dryRun: true });
      const id = shortId(preview.checkpoint);
      await offer(chat, say(`Rewind to ${id}?`, `回退到 ${id}？`), preview);
    },
  };
}

export function fork(say: Say): SlashCommand {
  return {
    name: "fork",
    summary: say("start a new thread from a checkpoint", "从某个检查点分出新会话"),
    async run(chat, named) {
      const checkpoint = named || (await pickCheckpoint(chat, say("Fork from where?", "从哪里分出新会话？")));
      if (!checkpoint) return;
      const { thread } = await chat.service.threads.fork(await startedThread(chat), checkpoint);
      chat.screen.print(say("Forked. The files stay as they are.", "已分出新会话，文件保持不变。"));
      await switchThread(chat, thread);
    },
  };
}

/** The `start` of the newest turn that changed files, on a branch that is listed newest first. */
function lastTurnWithFiles(branch: HistoryEntry[]): HistoryEntry | undefined {
  const changed = branch.findIndex(({ files }) => files.length > 0);
  return changed < 0 ? undefined : branch.slice(changed).find(({ kind }) => kind === "start");
}

async function pickCheckpoint(chat: Chat, question: string): Promise<string | undefined> {
  const { say } = chat;
  const thread = await startedThread(chat);
  const [history, view] = [await chat.service.threads.history(thread), await viewOf(chat, thread)];
  const messages = new Map(history.filter(({ kind }) => kind === "message").map((each) => [each.parent, each.summary]));
  const options = history.map(({ checkpoint, kind, summary, current }) => {
    const next = messages.get(checkpoint);
    const text = kind === "start" && next ? say(`Before “${next}”`, `发送前：“${next}”`) : summary;
    const label = (current ? "" : say("[other branch] ", "[其他分支] ")) + (kind === "message" ? `> ${text}` : text);
    return { value: checkpoint, label: `${shortId(checkpoint)}  ${fitted(label, 26, view)}` };
  });
  return pick(chat, question, options);
}

/** Shows what a rewind would do, and does it if the person agrees. `lastTurn` is a nearer target to offer beside it. */
async function offer(chat: Chat, question: string, preview: RewindResult, lastTurn?: string): Promise<void> {
  const { service, screen, keyboard, say } = chat;
  const { bold, dim } = screen.colors;
  const { thread, checkpoint } = preview;
  const view = await viewOf(chat, thread);
  screen.print(bold(question));
  showReport(preview, view, true);

  const choices: { keys: readonly string[]; label: string; to?: string; force?: boolean }[] = [
    { keys: YES, label: say("yes", "确定"), to: checkpoint },
    { keys: NO, label: say("no", "取消") },
  ];
  if (preview.skipped.some(({ reason }) => reason === "conflict")) {
    const label = say("yes, mine too, keeping copies", "我改过的也恢复，并另存副本");
    choices.push({ keys: ["3", "f"], label, to: checkpoint, force: true });
  }
  if (lastTurn) choices.push({ keys: ["4", "l"], label: say("only the last turn", "只撤销上一轮"), to: lastTurn });
  const choice = await chat.cancellable((signal) =>
    readChoice(keyboard, choices, () => screen.print(menuOf(choices, screen)), signal),
  );
  if (!choice?.to) return screen.print(dim(say("Nothing was changed.", "未作改动。")));

  screen.print(dim(`→ ${choice.label}`));
  const result = await service.threads.rewind(thread, choice.to, { force: choice.force });
  const id = shortId(result.checkpoint);
  screen.gap();
  screen.print(bold(say(`Went back to ${id}. /rewind can take this back.`, `已回退到 ${id}。用 /rewind 可以再回来。`)));
  showReport({ ...result, reachedOut: [] }, view);
  if (result.skipped.some(isUnfinished)) screen.print(say(`To try those again: /rewind ${id}`, `重试：/rewind ${id}`));
  await resumeIfWaiting(chat, await service.threads.get(thread));
}
