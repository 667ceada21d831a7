import type { RewindResult, Skipped } from "../../service/types.js";
import { showAnswerHints, showWaiting } from "../approval/show.js";
import { EXIT } from "../exit.js";
import { chatHint, rewindHint, threadHint } from "../hint.js";
import { inline, printJson } from "../screen/printable.js";
import type { Session } from "../session.js";
import { fitted, shortId } from "./history.js";
import { changeLine, outputOf, pathText, shortList, type View } from "./view.js";

/** How `undo` and `rewind` end: the report, what to type next, and the exit code. */
export async function reportRewind(session: Session, result: RewindResult, dryRun = false): Promise<void> {
  const { thread, skipped } = result;
  const view = await outputOf(session, thread);
  const { screen, say } = view;
  const [id, place] = [shortId(result.checkpoint), inline(view.workspace)];
  if (session.flags.json) printJson(result);
  screen.print(
    dryRun
      ? say(
          `Nothing was changed. This would go back to ${id}, in ${place}`,
          `仅预览，未作改动。将回退到 ${id}，位于 ${place}`,
        )
      : say(`Went back to ${id}, in ${place}`, `已回退到 ${id}，位于 ${place}`),
  );
  showReport(result, view, dryRun);
  if (skipped.some(isUnfinished)) {
    process.exitCode = EXIT.failed;
    const force = inline(rewindHint(thread, id, "--force"));
    screen.print(say(`To restore those too, keeping your versions: ${force}`, `一并恢复（你的版本会另存）：${force}`));
  }
  if (dryRun) return;
  const history = await session.service.threads.history(thread);
  const left = history[history.findIndex(({ kind }) => kind === "rewind") + 1];
  if (left)
    screen.print(say("To take this back: ", "撤回这次回退：") + inline(rewindHint(thread, shortId(left.checkpoint))));
  await showNextSteps(session, thread, view);
}

export async function forkThread(session: Session, source: string, checkpoint: string, into?: string): Promise<void> {
  const result = await session.service.threads.fork(source, checkpoint, { workspace: into });
  const { thread } = result;
  const view = await outputOf(session, thread);
  const { screen, say } = view;
  const place = inline(result.workspace);
  if (session.flags.json) printJson(result);
  screen.print(
    into === undefined
      ? say(
          `New thread ${thread}. The files in ${place} stay as they are.`,
          `新会话 ${thread}。${place} 中的文件保持不变。`,
        )
      : say(
          `New thread ${thread}, with that checkpoint's files in ${place}`,
          `新会话 ${thread}，当时的文件已放到 ${place}`,
        ),
  );
  showSkipped(result.skipped, view);
  if (result.skipped.some(isUnfinished)) process.exitCode = EXIT.failed;
  screen.print(say("To chat in it: ", "进入对话：") + chatHint(thread, session.flags));
  await showNextSteps(session, thread, view);
}

async function showNextSteps({ service, flags }: Session, thread: string, { screen, say }: View): Promise<void> {
  const { status, pending } = await service.threads.get(thread);
  showWaiting(screen, say, pending);
  showAnswerHints(screen, say, { thread, pending }, flags);
  if (status !== "paused") return;
  const resume = inline(threadHint("resume", thread, flags));
  screen.print(
    say(
      `This is in mid-turn. Send a new message, or go on: ${resume}`,
      `这一轮还没结束。可以发送新消息，或继续：${resume}`,
    ),
  );
}

const SHOWN = 20;

/** Whether running the rewind again, with force, could still restore the file. */
export function isUnfinished({ reason }: Skipped): boolean {
  return reason === "conflict" || reason === "locked";
}

/** What a rewind did to the files or, as a `preview`, would do. */
export function showReport({ restored, skipped, kept, reachedOut }: RewindResult, view: View, preview = false): void {
  const { screen, say } = view;
  section(
    preview ? say("To restore the files, these would be:", "恢复文件时将会：") : say("Files restored:", "已恢复文件："),
    shortList(restored, SHOWN, (change) => changeLine(change, view), view),
    view,
  );
  if (restored.length + skipped.length === 0) screen.print(say("No files to restore.", "没有需要恢复的文件。"));
  showSkipped(skipped, view);
  section(
    preview
      ? say("Copies would be kept of:", "被替换的版本将另存副本：")
      : say("Copies kept of what was replaced:", "被替换的版本已另存副本："),
    shortList(kept, SHOWN, ({ path, copy }) => pathText(path, view) + (preview ? "" : ` → ${inline(copy)}`), view),
    view,
  );
  section(
    say("Whatever else these did, beyond the files, stays done:", "以下操作在文件之外的影响无法撤销："),
    shortList(reachedOut, SHOWN, (call) => fitted(call, 4, view), view),
    view,
  );
}

/** What cannot be restored, and why. A file that the person can still do something about is never cut from the list. */
function showSkipped(skipped: Skipped[], view: View): void {
  const { say, screen } = view;
  const titles: Record<Skipped["reason"], string> = {
    conflict: say("Left alone, because you changed them too:", "以下文件你也改过，保持原样："),
    locked: say("Could not be written:", "以下文件无法写入："),
    "too-large": say("Too large to bring back:", "以下内容太大，无法恢复："),
    "left-out": say("Not recorded, so not restored:", "以下内容不在记录范围内，无法恢复："),
  };
  const line = ({ path, detail }: Skipped): string => pathText(path, view) + (detail ? ` (${inline(detail)})` : "");
  for (const [reason, title] of Object.entries(titles)) {
    const files = skipped.filter((file) => file.reason === reason);
    const lines = files.some(isUnfinished) ? files.map(line) : shortList(files, SHOWN, line, view);
    section(screen.colors.yellow(title), lines, view);
  }
}

function section(title: string, lines: string[], { screen }: View): void {
  if (lines.length > 0) screen.print([title, ...lines].join("\n  "));
}
