import {
  isForceable,
  isUnfinished,
  type ReportOptions,
  type ReportSection,
  reportOf,
  skippedSections,
} from "../../service/rewind-report.js";
import type { RewindResult, UndoOptions } from "../../service/types.js";
import { showAnswerHints, showWaiting } from "../approval/show.js";
import { EXIT } from "../exit.js";
import { chatHint, rewindHint, threadHint, undoHint } from "../hint.js";
import { inline, printJson } from "../screen/printable.js";
import type { Session } from "../session.js";
import { shortId } from "./history.js";
import { outputOf, pathText, type View } from "./view.js";

const SHOWN = 20;

/** How `undo` and `rewind` end: the report, what to type next, and the exit code. */
export async function reportRewind(
  session: Session,
  result: RewindResult,
  { dryRun, only }: UndoOptions,
): Promise<void> {
  const { thread, skipped } = result;
  const view = await outputOf(session, thread);
  const { screen, say } = view;
  const [id, place] = [shortId(result.checkpoint), inline(view.workspace)];
  if (session.flags.json) printJson(result);
  showReport(result, view, dryRun);
  if (dryRun) screen.print(say("This is a preview. Nothing was changed.", "以上仅为预览，未作改动。"));
  else if (only) screen.print(say(`The conversation stays, in ${place}`, `对话保持不变，位于 ${place}`));
  else screen.print(say(`Went back to ${id}, in ${place}`, `已回退到 ${id}，位于 ${place}`));

  const again = (...flags: string[]): string =>
    inline(only ? undoHint(thread, only, ...flags) : rewindHint(thread, id, ...flags));
  if (skipped.some(isUnfinished)) process.exitCode = EXIT.failed;
  if (skipped.some(isForceable)) {
    screen.print(
      say("To restore those too, keeping your versions: ", "一并恢复（你的版本会另存）：") + again("--force"),
    );
  } else if (skipped.some(({ reason }) => reason === "locked"))
    screen.print(say("To try those again: ", "重试：") + again());
  if (dryRun) return;
  const back = say(
    "To take this back, with all that it removed or replaced: ",
    "撤回这次回退，被移除或替换的内容都会回来：",
  );
  screen.print(back + inline(rewindHint(thread, shortId(result.left))));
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
  showSections(skippedSections(result.skipped, reportOptions(view)), view);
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

/** What a rewind did to the files or, as a `preview`, would do. */
export function showReport(result: RewindResult, view: View, preview = false): void {
  const { headline, sections } = reportOf(result, { ...reportOptions(view), preview });
  view.screen.print(headline);
  showSections(sections, view);
}

/** What the person may have to act on is never cut from its list. */
function reportOptions(view: View): ReportOptions {
  const limit = (warns: boolean): number => (warns || view.verbose ? Number.POSITIVE_INFINITY : SHOWN);
  return { say: view.say, name: (path) => pathText(path, view), limit };
}

function showSections(sections: ReportSection[], { screen, say }: View): void {
  for (const { title, lines, warns } of sections) {
    const heading = title + say(":", "：");
    screen.print([warns ? screen.colors.yellow(heading) : heading, ...lines.map(inline)].join("\n  "));
  }
}
