import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { AgentOptions } from "../agent.js";
import { explainDisk } from "../base/disk-errors.js";
import { UsageError } from "../base/errors.js";
import type { Say } from "../base/text.js";
import { loadSettings } from "../config/settings.js";
import type { Service } from "../service/types.js";
import { agentOptionsOf, type Flags } from "./flags.js";
import { Keyboard } from "./input/keyboard.js";
import { Screen } from "./screen/screen.js";

/** What a command works with, from opening the agent to closing it. */
export interface Session {
  service: Service;
  home: string;
  flags: Flags;
  say: Say;
  screen: Screen;
  keyboard: Keyboard;
  /** Runs `work` with a signal that `interrupt` aborts. */
  cancellable<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T>;
  /** Ctrl-C: cancels the current work. With none, or with work that will not stop, it ends the process. */
  interrupt(): void;
  /** Replaces the agent, and so `service`, with one that asks another model. Background jobs end with the old one. */
  useModel(name: string): Promise<void>;
}

/** npm passes on a Ctrl-C that we got from the terminal too, so one press can arrive twice. */
const SAME_PRESS_MS = 1000;
const CLOSE_LIMIT_MS = 5000;

/** Opens the agent for `work`, and closes it however the process is asked to end, so that no job outlives it. */
export async function withSession<T>(
  flags: Flags,
  work: (session: Session) => Promise<T>,
  options: AgentOptions = {},
): Promise<T> {
  const { home, say } = await loadSettings(options.home);
  const { openService } = await import("../service/service.js");
  const open = (model?: string): ReturnType<typeof openService> =>
    openService({ ...agentOptionsOf({ ...flags, model }), ...options });
  let agent = await open(flags.model);
  let current: AbortController | undefined;
  let cancelledAt = 0;
  let ending: Promise<void> | undefined;

  function quit(signal: NodeJS.Signals): void {
    current?.abort();
    const exit = (): never => process.exit(128 + constants.signals[signal]);
    ending = Promise.race([ending ?? agent.close(), sleep(CLOSE_LIMIT_MS)]).then(exit, exit);
  }

  function interrupt(): void {
    if (current && !current.signal.aborted) {
      cancelledAt = Date.now();
      current.abort();
    } else if (Date.now() - cancelledAt > SAME_PRESS_MS) quit("SIGINT");
  }

  async function cancellable<R>(task: (signal: AbortSignal) => Promise<R>): Promise<R> {
    current = new AbortController();
    if (ending) current.abort();
    try {
      return await task(current.signal);
    } finally {
      current = undefined;
    }
  }

  async function useModel(name: string): Promise<void> {
    const old = agent;
    agent = await open(name);
    session.service = agent.service;
    flags.model = name;
    await old.close();
  }

  const screen = new Screen(process.stderr);
  const session: Session = {
    service: agent.service,
    home,
    flags,
    say,
    screen,
    keyboard: new Keyboard(process.stdin, screen),
    cancellable,
    interrupt,
    useModel,
  };
  process.on("SIGINT", interrupt).on("SIGTERM", quit).on("SIGHUP", quit);
  try {
    if (flags.continue) flags.thread = await latestThread(session);
    return await work(session);
  } catch (error) {
    throw explainDisk(error, home);
  } finally {
    ending ??= agent.close();
    await ending;
    process.off("SIGINT", interrupt).off("SIGTERM", quit).off("SIGHUP", quit);
  }
}

async function latestThread({ service: { threads, workspace }, say }: Session): Promise<string> {
  const thread = await threads.latest();
  if (thread) return thread;
  const english = `There is no thread to continue in ${workspace}. Leave out --continue to start one.`;
  throw new UsageError(say(english, `${workspace} 还没有可继续的会话。去掉 --continue 即可新建。`));
}
