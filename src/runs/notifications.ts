// What a person is told of work that they were not watching.
import type { Compilable } from "kysely";
import { cut, type Say } from "../base/text.js";
import { loadSettings } from "../config/settings.js";
import { type Notification, newNotification } from "../store/notifications.js";
import { oneLine } from "../tools/clip.js";
import { interruptOf } from "./position.js";
import { inputOf } from "./queue/queue.js";
import type { Runner } from "./runner.js";
import type { PendingRequest, RunResult } from "./types.js";

const LONGEST_TEXT = 20_000;
/** Whoever began a run is taken to have turned to something else after this long. */
const UNATTENDED_AFTER_MS = 60_000;

interface News extends Pick<Notification, "schedule" | "text"> {
  event: "done" | "waiting" | "failed";
  thread: string;
  task: string;
}

export function notificationOf({ text: whole, ...news }: News, say: Say): Notification {
  const heading = {
    done: say("Done: ", "已完成："),
    waiting: say("Needs your approval: ", "等待你批准："),
    failed: say("Failed: ", "运行失败："),
  }[news.event];
  const where = say(
    `Answer on the web page or in the terminal, in thread ${news.thread}.\n\n`,
    `请在网页或终端中处理，会话是 ${news.thread}。\n\n`,
  );
  const text = whole.length > LONGEST_TEXT ? `${cut(whole, 0, LONGEST_TEXT)}…` : whole;
  return newNotification({
    ...news,
    title: heading + oneLine(news.task, 60),
    text: news.event === "waiting" ? where + text : text,
  });
}

export function describeRequests(pending: PendingRequest[]): string {
  return pending.map(({ description }) => description).join("\n\n");
}

/**
 * The queries that notify of a queued run's end, if it took long, or if it is another agent's task and needs a person.
 * A chat hears of its own threads anyway, and the scheduler follows a schedule's.
 */
export async function unattendedPosts({ store, say }: Runner, id: string, result: RunResult): Promise<Compilable[]> {
  const { thread, status: event, answer, pending } = result;
  const run = await store.runs.get(id);
  if (!run || event === "cancelled") return [];
  const { via, decisions = {} } = inputOf(run);
  const isUnattended = Date.now() - run.created_at >= UNATTENDED_AFTER_MS || (via === "a2a" && event === "waiting");
  const answered = Object.keys(decisions).map(interruptOf);
  if (!isUnattended || pending.some((request) => answered.includes(interruptOf(request.id)))) return [];
  const row = await store.threads.get(thread);
  // A mistake that was made in the settings since the start must not keep the run from ending.
  const settings = await loadSettings(store.home).catch(() => undefined);
  if (!row || row.chat || !settings || (await store.runs.isScheduled(thread))) return [];
  const { chat, destinations } = await store.notifications.audienceOf(row, settings.config);
  const text = event === "waiting" ? describeRequests(pending) : answer;
  const notification = notificationOf({ event, thread, task: row.title, text }, say);
  const message = { type: "text", text: `${notification.title}\n${notification.text}` } as const;
  return [
    ...store.notifications.posting(destinations, notification),
    ...(chat ? store.outbox.posting(chat, [message]) : []),
  ];
}
