import { Cron } from "croner";
import type { Say } from "../base/text.js";

/** Exactly one of `at`, `every_minutes` and `cron` is set. */
export interface Timing {
  at?: string;
  every_minutes?: number;
  cron?: string;
  time_zone: string;
}

/** The first time after `now` that it fires. An interval keeps in step with `last`, the time it was last due. */
export function nextTime({ at, every_minutes, cron, time_zone }: Timing, now: number, last = now): number | undefined {
  if (every_minutes === undefined) {
    const pattern = new Cron(at?.replace(" ", "T") ?? cron ?? "", { timezone: time_zone, mode: "5-part" });
    return pattern.nextRun(new Date(now))?.getTime();
  }
  const interval = every_minutes * 60_000;
  return last + (Math.floor((now - last) / interval) + 1) * interval;
}

export function describeTiming({ at, every_minutes, cron, time_zone }: Timing, say: Say): string {
  if (every_minutes === 1) return say("every minute", "每分钟");
  if (every_minutes !== undefined) return say(`every ${every_minutes} minutes`, `每 ${every_minutes} 分钟`);
  return `${at ? say(`once, at ${at}`, `仅一次，${at}`) : `cron ${cron}`} (${time_zone})`;
}

export function localTime(time: number, { time_zone: timeZone }: Timing): string {
  return new Date(time).toLocaleString("sv", { timeZone, dateStyle: "short", timeStyle: "short" });
}
