import type { AgentEvent } from "../graph/events.js";
import { ownsKeyboard } from "../platform/terminal.js";
import type { ResumeOptions, RunResult } from "../service/types.js";
import { hasTerminal } from "./flags.js";
import { completeMention } from "./input/mentions.js";
import { SteeringLine } from "./input/steering.js";
import { oneLine, printable } from "./screen/printable.js";
import { type Layout, Progress, StreamingText } from "./screen/progress.js";
import type { Session } from "./session.js";
import { statusLine } from "./status.js";

/** Starts a run on `thread`, with the options that let the terminal watch and cancel it. */
export type Start = (options: ResumeOptions & { thread: string }) => Promise<RunResult>;

/** After this long, the person has probably turned to something else. */
const RING_AFTER_MS = 10_000;
const STATUS_EVERY_MS = 1000;

/**
 * Shows a turn as it happens and, on a terminal, takes messages for it and asks about each request until it ends. With
 * `holdAnswer` the final answer is left for the caller to print. What was typed and not sent stays in the draft.
 */
export function showTurn(session: Session, thread: string, start: Start, holdAnswer = false): Promise<RunResult> {
  const { service, screen, keyboard, say } = session;
  const { threads } = service;
  return session.cancellable(async (signal) => {
    if (!hasTerminal()) return watch(session, (options) => start({ ...options, thread, signal }), holdAnswer);
    const workspace = await workspaceOf(session, thread);
    keyboard.draft.completer = (before) => completeMention(before, workspace);
    const line = new SteeringLine(session, thread, ownsKeyboard());
    let statusAt = 0;

    function refreshStatus(): void {
      statusAt = Date.now();
      // If the model or the store is at fault, the run reports it.
      statusLine(session, thread).then(
        (status) => line.setStatus(status),
        () => {},
      );
    }

    function follow(event: AgentEvent): void {
      if (event.type === "steering") line.markRead(event.text);
      if ((event.type === "call" || event.type === "result") && Date.now() - statusAt > STATUS_EVERY_MS)
        refreshStatus();
    }

    async function step(run: Start): Promise<RunResult> {
      const began = Date.now();
      refreshStatus();
      line.show();
      const result = await watch(session, (options) => run({ ...options, thread, signal }), holdAnswer, follow);
      line.hide();
      if (result.status !== "cancelled" && Date.now() - began > RING_AFTER_MS) screen.ring();
      return result;
    }

    /** What goes on from a request: the person's decisions, or a message of theirs, which skips the waiting calls. */
    async function answer({ pending }: RunResult): Promise<Start | undefined> {
      await line.sent();
      if (line.unread.length === 0) {
        const { askAbout } = await import("./approval/ask.js");
        const { offers } = await threads.get(thread);
        const decisions = await askAbout(pending, offers, session, {
          signal,
          submit: (...typed) => line.submit(...typed),
        });
        if (decisions) return (options) => threads.decide(thread, decisions, options);
        await line.sent();
      }
      if (signal.aborted || line.unread.splice(0).length === 0) return undefined;
      return (options) => threads.resume(thread, options);
    }

    let result: RunResult | undefined;
    try {
      result = await step(start);
      while (result.status === "waiting") {
        const next = await answer(result);
        result = next ? await step(next) : { ...result, status: "cancelled" };
      }
      return result;
    } finally {
      await line.close();
      if (result?.status !== "done") {
        keyboard.draft.unqueue();
        const stored = say("The model reads this when the thread goes on: ", "会话继续时模型会读到：");
        for (const text of line.unread) screen.print(screen.colors.dim(stored + oneLine(text, 200)));
      }
    }
  });
}

/** A thread keeps its own workspace, which need not be the current folder. */
export async function workspaceOf({ service }: Session, thread?: string): Promise<string> {
  return (thread && (await service.threads.find(thread))?.workspace) || service.workspace;
}

/** Shows one run, and asks nothing. */
export async function watch(
  { screen, say, flags }: Session,
  start: (options: ResumeOptions) => Promise<RunResult>,
  holdAnswer: boolean,
  follow?: (event: AgentEvent) => void,
): Promise<RunResult> {
  const layout: Layout = screen.animated
    ? (await import("./screen/markdown.js")).markdownLayout(screen)
    : (source) => ({ settled: "", open: printable(source).trim(), rest: source });
  const answer = new StreamingText(layout, holdAnswer);
  const progress = new Progress(screen, say, answer, flags.verbose);
  function onEvent(event: AgentEvent): void {
    progress.show(event);
    follow?.(event);
  }
  try {
    const result = await start({ via: "terminal", onEvent });
    if (holdAnswer && result.status === "done") answer.finish();
    else if (result.status === "done" && !progress.answered) answer.add(result.answer);
    return result;
  } finally {
    progress.end();
  }
}
