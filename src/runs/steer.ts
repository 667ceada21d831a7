import { setTimeout as sleep } from "node:timers/promises";
import type { BaseMessage } from "@langchain/core/messages";
import { UsageError } from "../base/errors.js";
import { asSteering } from "../hooks/turns.js";
import { hasNextStep } from "./position.js";
import type { Runner } from "./runner.js";
import { acceptMessage } from "./turn.js";

const POLL_MS = 50;
/** More than a person types during one step. */
const MOST_WAITING = 100;

/**
 * Stores a message for the thread's turn. Returns whether a run in progress, in any process, is sure to see it. If not,
 * it waits in the store, where the caller may leave it for a run to come.
 */
export async function offerToTurn(runner: Runner, thread: string, message: BaseMessage): Promise<boolean> {
  const { steering } = runner.store;
  if ((await steering.unread(thread, [])).length >= MOST_WAITING) {
    const english = `${MOST_WAITING} messages are waiting for this turn's next step. Wait for it, or cancel the turn.`;
    throw new UsageError(runner.say(english, `已有 ${MOST_WAITING} 条消息在等待本轮的下一步。请稍候，或取消本轮。`));
  }
  // An undo that is under way would take the message back with the turn, though it was sent afterwards.
  await untilDrivenOrFree(runner, thread);
  await steering.add(thread, asSteering(message));
  // A run looks for messages once more after its graph has stopped.
  if (await untilDrivenOrFree(runner, thread)) return true;
  return !(await steering.unread(thread, [])).some(({ id }) => id === message.id);
}

/** Waits out a run's start or end, or an undo. Returns whether the thread's graph is then running. */
async function untilDrivenOrFree(runner: Runner, thread: string): Promise<boolean> {
  while (!(await runner.store.locks.isLocked(["steering", thread]))) {
    if (!runner.isRunningHere(thread) && !(await runner.isRunning(thread))) return false;
    await sleep(POLL_MS);
  }
  return true;
}

/** Gives a message to a turn that is running, or that will go on: one that is waiting, paused or queued. */
export async function steer(runner: Runner, thread: string, text: string): Promise<void> {
  // A run that has only just begun may not have created its thread yet.
  while (!(await runner.store.threads.get(thread)) && runner.isRunningHere(thread)) await sleep(POLL_MS);
  for (const message of await acceptMessage(runner, await runner.rowOf(thread), { text })) {
    if (await offerToTurn(runner, thread, message)) continue;
    if ((await runner.isBusy(thread)) || (await hasNextStep(runner.saver, thread))) continue;
    if (!(await runner.store.steering.remove(thread, message.id))) continue;
    const english = `Thread ${thread} has no turn in progress, so nothing was sent. Send it as a new message.`;
    throw new UsageError(runner.say(english, `会话 ${thread} 没有进行中的一轮，消息未发送。请把它作为新消息发送。`));
  }
}
