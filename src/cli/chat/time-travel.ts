import { onlyPathsIn, type Say } from "../../base/text.js";
import { isForceable } from "../../service/rewind-report.js";
import type { HistoryEntry, RewindOptions, RewindResult } from "../../service/types.js";
import { NO, YES } from "../input/keyboard.js";
import { oneLine } from "../screen/printable.js";
import { fitted, shortId, showDiff, showTree } from "../travel/history.js";
import { showReport } from "../travel/report.js";
import { showingNotices, viewOf } from "../travel/view.js";
import { type Chat, choose, pick, resumeIfWaiting, type SlashCommand, startedThread, switchThread } from "./thread.js";

/** Goes to one place, or previews that. */
type Travel = (options: RewindOptions) => Promise<RewindResult>;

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
    summary: say(
      "take back the last turn with its files, or with --only PATH just those",
      "撤销上一轮，文件一并恢复；加 --only 路径 则只撤销该文件",
    ),
    async run(chat, typed) {
      const { service, screen } = chat;
      const thread = await startedThread(chat);
      if (typed) {
        const only = onlyPathsIn(typed);
        const question = say("Take back only these, and keep the conversation?", "只撤销这些文件，对话保持不变？");
        return offer(chat, question, (options) => service.threads.undo(thread, { ...options, only }));
      }
      const last = await service.threads.undo(thread, { dryRun: true });
      const branch = (await service.threads.history(thread)).filter(({ current }) => current);
      const earlier = last.restored.length + last.skipped.length === 0 ? lastTurnWithFiles(branch) : undefined;
      const target = earlier?.checkpoint ?? last.checkpoint;
      const asked = branch.find(({ parent }) => parent === target);
      const quoted = `“${oneLine(asked?.summary ?? "", 60)}”`;
      if (target === last.checkpoint)
        return offer(chat, say(`Undo ${quoted}?`, `撤销${quoted}这一轮？`), rewindTo(chat, thread, target));

      screen.print(say("The last turn changed no files.", "上一轮没有改动文件。"));
      const question = say(`Undo ${quoted} and everything since?`, `撤销${quoted}及其之后的所有内容？`);
      await offer(chat, question, rewindTo(chat, thread, target), rewindTo(chat, thread, last.checkpoint));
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
      const id = shortId(checkpoint);
      await offer(
        chat,
        say(`Rewind to ${id}?`, `回退到 ${id}？`),
        rewindTo(chat, await startedThread(chat), checkpoint),
      );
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

function rewindTo({ service }: Chat, thread: string, checkpoint: string): Travel {
  return (options) => service.threads.rewind(thread, checkpoint, options);
}

/** Shows what a rewind would do, and does just that if the person agrees. `lastTurn` is a nearer target to offer too. */
export async function offer(chat: Chat, question: string, travel: Travel, lastTurn?: Travel): Promise<void> {
  const { service, screen, say } = chat;
  const { bold, dim, yellow } = screen.colors;
  const preview = await travel({ dryRun: true });
  const view = await viewOf(chat, preview.thread);
  const choices: { keys: readonly string[]; label: string; go?: Travel; force?: boolean; plan?: string }[] = [
    { keys: YES, label: say("yes", "确定"), go: travel, plan: preview.plan },
    { keys: NO, label: say("no", "取消") },
  ];
  if (preview.skipped.some(isForceable)) {
    const label = say("yes, mine too, keeping copies", "我改过的也恢复，并另存副本");
    const { plan } = await travel({ dryRun: true, force: true });
    choices.push({ keys: ["3", "f"], label, go: travel, force: true, plan });
  }
  if (lastTurn) {
    const { plan } = await lastTurn({ dryRun: true });
    choices.push({ keys: ["4", "l"], label: say("only the last turn", "只撤销上一轮"), go: lastTurn, plan });
  }
  screen.print(bold(question));
  showReport(preview, view, true);
  const choice = await choose(chat, choices);
  if (!choice?.go) return screen.print(dim(say("Nothing was changed.", "未作改动。")));

  screen.print(dim(`→ ${choice.label}`));
  const result = await choice.go({ force: choice.force, plan: choice.plan, ...showingNotices(chat) });
  screen.gap();
  if (result.outdated) {
    screen.print(
      yellow(say("Something changed after that preview, so nothing was done.", "预览之后情况有变，因此未作改动。")),
    );
    return offer(chat, question, travel, lastTurn);
  }
  showReport({ ...result, reachedOut: [] }, view);
  if (result.skipped.some(({ reason }) => reason === "locked")) {
    const again = `/rewind ${shortId(result.checkpoint)}`;
    if (result.left !== result.checkpoint) screen.print(say(`To try those again: ${again}`, `重试：${again}`));
  }
  const back = `/rewind ${shortId(result.left)}`;
  screen.print(
    dim(
      say(
        `${back} takes this back, with all that it removed or replaced.`,
        `${back} 可以撤回这次回退，被移除或替换的内容都会回来。`,
      ),
    ),
  );
  await resumeIfWaiting(chat, await service.threads.get(result.thread));
}
