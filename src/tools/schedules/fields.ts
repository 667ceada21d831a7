// What can be set of a schedule, and the words for it. The tools, the command and the routes share both.
import { z } from "zod";
import type { Say } from "../../base/text.js";
import type { Audience } from "../../store/notifications.js";
import type { ScheduleRow } from "../../store/schedules.js";
import type { Timing } from "../../store/timing.js";

export const scheduleSchema = z.object({
  task: z.string().trim().min(1).max(4000),
  at: z
    .string()
    .regex(/^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?$/, "write it like 2030-01-31T09:00, with no offset")
    .optional(),
  every_minutes: z.number().int().min(1).max(527_040).optional(),
  cron: z.string().trim().max(200).optional(),
  time_zone: z.string().optional(),
  folders: z.array(z.string().min(1)).max(20).optional(),
});

/** What is left out stays as it is. */
export const changesSchema = scheduleSchema.partial().extend({ paused: z.boolean().optional() });

export type ScheduleChanges = z.infer<typeof changesSchema>;

/** The columns that these changes set. `folders` must be real paths by now. */
export async function changedColumns(
  row: ScheduleRow,
  { task, folders, paused, time_zone, ...when }: ScheduleChanges,
  say: Say,
): Promise<Partial<ScheduleRow>> {
  const { checkTiming, nextTime } = await import("../../store/timing.js");
  const old: Timing = JSON.parse(row.timing);
  const columns = {
    ...(task !== undefined && { task }),
    ...(folders && { folders: JSON.stringify(folders) }),
    ...(paused !== undefined && { paused: Number(paused) }),
  };
  const isRetimed = [when.at, when.every_minutes, when.cron].some((each) => each !== undefined);
  if (isRetimed || time_zone !== undefined) {
    const { timing, times } = checkTiming({ ...(isRetimed ? when : old), time_zone: time_zone ?? old.time_zone }, say);
    return { ...columns, timing: JSON.stringify(timing), next_at: times[0] };
  }
  // The times that passed during a pause are not caught up, unless no other will come.
  const hasMissed = row.paused && paused === false && row.next_at <= Date.now();
  return hasMissed ? { ...columns, next_at: nextTime(old, Date.now(), row.next_at) ?? row.next_at } : columns;
}

/** Each place that results go to, by its name in the settings. */
export function placesOf({ chat, destinations }: Audience): string[] {
  return [...(chat ? [chat.channel] : []), ...destinations];
}

export function describePlaces(places: string[], say: Say): string {
  const names = places.map((place) => (place === "desktop" ? say("the desktop", "桌面通知") : place));
  if (names.length > 0) return say(`Results go to: ${names.join(", ")}`, `结果发送到：${names.join("、")}`);
  return say(
    "Nobody will be told of its results, which stay in its thread. To change that: clawgraph setup notify",
    "运行结果只保存在它的会话里，不会通知任何人。如需通知：clawgraph setup notify",
  );
}

export function nothingRunsSchedules(say: Say): string {
  return say(
    "Nothing runs schedules at the moment. To keep Clawgraph running in the background: clawgraph service install",
    "目前没有程序在执行定时任务。让 Clawgraph 常驻后台：clawgraph service install",
  );
}
