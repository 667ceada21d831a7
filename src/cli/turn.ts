import type { ResumeOptions, RunResult } from "../service/types.js";
import { hasTerminal } from "./flags.js";
import { printable } from "./screen/printable.js";
import { type Layout, Progress, StreamingText } from "./screen/progress.js";
import type { Session } from "./session.js";

/** Starts a run through `threads`, with the options that let the terminal watch and cancel it. */
export type Start = (options: ResumeOptions) => Promise<RunResult>;

/**
 * Shows a turn as it happens and, on a terminal, asks about each request until the turn ends. With `holdAnswer` the
 * final answer is left for the caller to print.
 */
export function showTurn(session: Session, start: Start, holdAnswer = false): Promise<RunResult> {
  return session.cancellable(async (signal) => {
    let result = await watch(session, (options) => start({ ...options, signal }), holdAnswer);
    while (result.status === "waiting" && hasTerminal()) {
      const { askAbout } = await import("./approval/ask.js");
      const { thread, pending } = result;
      const decisions = await askAbout(pending, (await session.service.threads.get(thread)).offers, session, signal);
      if (!decisions) return { ...result, status: "cancelled" };
      const decide: Start = (options) => session.service.threads.decide(thread, decisions, { ...options, signal });
      result = await watch(session, decide, holdAnswer);
    }
    return result;
  });
}

/** Shows one run, and asks nothing. */
export async function watch({ screen, say, flags }: Session, start: Start, holdAnswer: boolean): Promise<RunResult> {
  const layout: Layout = screen.animated
    ? (await import("./screen/markdown.js")).markdownLayout(screen)
    : (source) => ({ settled: "", open: printable(source).trim(), rest: source });
  const answer = new StreamingText(layout, holdAnswer);
  const progress = new Progress(screen, say, answer, flags.verbose);
  let status: RunResult["status"] | undefined;
  try {
    const result = await start({ via: "terminal", onEvent: (event) => progress.show(event) });
    status = result.status;
    if (holdAnswer && status === "done") answer.finish();
    else if (status === "done" && !progress.answered) answer.add(result.answer);
    return result;
  } finally {
    progress.end();
  }
}
