import { runErrorOf } from "../base/errors.js";
import type { Say } from "../base/text.js";
import type { RunResult } from "../service/types.js";
import { showAnswerHints, showWaiting } from "./approval/show.js";
import { EXIT, explain } from "./exit.js";
import type { Flags } from "./flags.js";
import { turnDiffHint, undoHint } from "./hint.js";
import { SLASH_COMMAND } from "./input/steering.js";
import { describeUsage } from "./screen/describe.js";
import { inline, oneLine, printable, printJson } from "./screen/printable.js";
import { Screen } from "./screen/screen.js";
import { type Session, withSession } from "./session.js";
import { ensureModel } from "./setup/ensure.js";
import { showReview } from "./travel/review.js";
import { type Start, showTurn } from "./turn.js";

/** What `run`, `approve`, `reject` and `resume` share: progress to stderr, the answer to stdout, and the exit code. */
export async function singleTurn(flags: Flags, say: Say, prepare: (session: Session) => Promise<Start>): Promise<void> {
  try {
    if (!(await ensureModel(flags))) return;
    await withSession(flags, async (session) => {
      const start = await prepare(session);
      const thread = flags.thread ?? session.service.threads.newId();
      const result = await showTurns(session, thread, start).finally(() => reportUnsent(session));
      if (flags.json) printJson(result);
      process.exitCode = EXIT[result.status];
    });
  } catch (error) {
    const usage = { input: 0, cached: 0, output: 0 };
    const answer = explain(error, say);
    const failure = { status: "failed", answer, error: { ...runErrorOf(error), message: answer } };
    if (flags.json) printJson({ thread: flags.thread ?? "", ...failure, pending: [], usage, changes: [] });
    throw error;
  }
}

/** Shows the turn, and one more for each message that was queued meanwhile. Returns the last result. */
async function showTurns(session: Session, thread: string, start: Start): Promise<RunResult> {
  const { service, screen, keyboard, say, flags } = session;
  const result = await showTurn(session, thread, start, true);
  reportOutcome(result, session);
  if (!flags.json && result.status === "done") await printAnswer(result.answer);
  await showReview(session, result, reviewHints(thread, say));
  const { queued } = keyboard.draft;
  const index = queued.findIndex((text) => !SLASH_COMMAND.test(text));
  const [message] = index < 0 ? [] : queued.splice(index, 1);
  if (!message) return result;
  screen.print(`\n> ${oneLine(message, 1000)}`);
  return showTurns(session, thread, (options) => service.threads.run(message, options));
}

/** There is no prompt to keep it in, and slash commands belong to the chat. */
function reportUnsent({ screen, keyboard: { draft }, say }: Session): void {
  draft.unqueue();
  const text = draft.take().trim();
  if (text) screen.print(screen.colors.yellow(say("Typed, but not sent: ", "已输入但未发送：")) + printable(text));
}

function reviewHints(thread: string, say: Say): string[] {
  return [
    say("To see the diffs: ", "查看差异：") + turnDiffHint(thread),
    say("To undo all: ", "全部撤销：") + undoHint(thread, []),
    say("To undo some: ", "撤销一部分：") + undoHint(thread, ["PATH"]),
  ].map(inline);
}

async function printAnswer(answer: string): Promise<void> {
  const out = new Screen(process.stdout);
  if (!out.animated) return out.print(printable(answer).trimEnd());
  const { renderMarkdown } = await import("./screen/markdown.js");
  out.print(renderMarkdown(answer, out));
}

function reportOutcome({ thread, status, answer, pending, usage }: RunResult, { screen, say, flags }: Session): void {
  const { dim, red } = screen.colors;
  if (status === "failed") screen.print(red(printable(answer)));
  if (status === "cancelled") screen.print(say("Cancelled.", "已取消。"));
  if (status === "waiting") showWaiting(screen, say, pending);
  showAnswerHints(screen, say, { thread, pending }, flags);
  const tokens = describeUsage(usage, say);
  if (flags.verbose) screen.print(dim(`${printable(thread)} · ${status} · ${tokens}`));
  else if (status === "done" && usage.input > 0 && !flags.json) screen.print(dim(tokens));
}
