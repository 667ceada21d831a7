import type { RewindResult } from "../../service/types.js";
import { showAnswerHints, showWaiting } from "../approval/show.js";
import { EXIT } from "../exit.js";
import { chatHint, rewindHint, threadHint } from "../hint.js";
import { printJson } from "../screen/printable.js";
import type { Session } from "../session.js";
import { inline, type View } from "./files.js";
import { isUnfinished, showReport, showSkipped } from "./report.js";
import { shortId } from "./tree.js";
import { outputOf } from "./view.js";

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
  await showWayOn(session, thread, view);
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
  await showWayOn(session, thread, view);
}

async function showWayOn({ service, flags }: Session, thread: string, { screen, say }: View): Promise<void> {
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
