// When a schedule fires, and how that is put to people.
import { Cron } from "croner";
import cronstrue from "cronstrue";
import "cronstrue/locales/zh_CN.js";
import { messageOf, UsageError } from "../base/errors.js";
import type { Say } from "../base/text.js";

/** Exactly one of `at`, `every_minutes` and `cron` is set. */
export interface Timing {
  at?: string;
  every_minutes?: number;
  cron?: string;
  time_zone: string;
}

const DAY_MS = 24 * 3_600_000;
/** No zone moves its clocks by more than this. */
const LONGEST_SHIFT_MS = 3 * 3_600_000;

/** Checks a timing, whose zone is this computer's by default. It comes back with its next three times. */
export function checkTiming(given: Partial<Timing>, say: Say): { timing: Timing; times: [number, ...number[]] } {
  const { at, every_minutes, cron, time_zone } = given;
  if ([at, every_minutes, cron].filter((each) => each !== undefined).length !== 1) {
    throw new UsageError(
      say("Give exactly one of at, every_minutes and cron.", "at、every_minutes 和 cron 须给出且只给出一个。"),
    );
  }
  const now = Date.now();
  try {
    const { timeZone } = new Intl.DateTimeFormat("en", { timeZone: time_zone }).resolvedOptions();
    const timing = { at, every_minutes, cron, time_zone: timeZone };
    const times: number[] = [];
    for (let time = nextTime(timing, now); time && times.length < 3; time = nextTime(timing, time)) times.push(time);
    const [first, ...later] = times;
    if (first) return { timing, times: [first, ...later] };
  } catch (error) {
    throw new UsageError(say("That time cannot be used: ", "无法使用这个时间：") + messageOf(error));
  }
  const time = new Date(now).toISOString();
  throw new UsageError(say(`That time never comes. It is ${time} now.`, `这个时间不会到来。现在是 ${time}。`));
}

/** The first time after `now` that it fires. An interval keeps in step with `last`, the time it was last due. */
export function nextTime({ at, every_minutes, cron, time_zone }: Timing, now: number, last = now): number | undefined {
  if (every_minutes !== undefined) {
    const interval = every_minutes * 60_000;
    return last + (Math.floor((now - last) / interval) + 1) * interval;
  }
  // Croner is only asked what the clock will show. Given the zone, it answers with past times in a repeated hour, and
  // loses all but the first time of a skipped one.
  const pattern = new Cron(at?.replace(" ", "T") ?? cron ?? "", { timezone: "UTC", mode: "5-part" });
  const start = now + Math.min(offsetAt(now, time_zone), offsetAt(now - LONGEST_SHIFT_MS, time_zone));
  for (let clock = pattern.nextRun(new Date(start)); clock; clock = pattern.nextRun(clock)) {
    const time = whenClockShows(clock.getTime(), time_zone);
    if (time > now) return time;
  }
  return undefined;
}

/** Of a time that is repeated, the first. One that is skipped moves forward with the clocks. */
function whenClockShows(clock: number, zone: string): number {
  const [before, after] = [clock - offsetAt(clock - DAY_MS, zone), clock - offsetAt(clock + DAY_MS, zone)];
  return [before, after].find((time) => time + offsetAt(time, zone) === clock) ?? before;
}

function offsetAt(time: number, timeZone: string): number {
  const clock = new Date(time).toLocaleString("sv", { timeZone }).replace(" ", "T");
  return Date.parse(`${clock}Z`) - Math.floor(time / 1000) * 1000;
}

export function describeTiming({ at, every_minutes, cron = "", time_zone }: Timing, say: Say): string {
  if (every_minutes !== undefined) return describeInterval(every_minutes, say);
  const time = at?.replace("T", " ");
  const words = time ? say(`once, at ${time}`, `仅一次，${time}`) : describeCron(cron, say);
  return say(`${words} (${time_zone})`, `${words}（${time_zone}）`);
}

function describeInterval(minutes: number, say: Say): string {
  const units = [
    [1440, "day", "天"],
    [60, "hour", "小时"],
  ] as const;
  const [size, english, chinese] = units.find(([size]) => minutes % size === 0) ?? [1, "minute", "分钟"];
  const count = minutes / size;
  return count === 1
    ? say(`every ${english}`, `每${chinese}`)
    : say(`every ${count} ${english}s`, `每 ${count} ${chinese}`);
}

function describeCron(cron: string, say: Say): string {
  // Only its long form says "every day", without which a daily time reads like a single one.
  const options = { use24HourTimeFormat: true, verbose: /^\S+\s+[\d,]+(\s+\*){3}$|^@(daily|midnight)$/.test(cron) };
  try {
    const english = cronstrue.toString(cron, options).replace(/^./, (first) => first.toLowerCase());
    const chinese = cronstrue.toString(cron, { ...options, locale: "zh_CN" });
    return say(
      english,
      chinese
        .replace(/^在\s*/, "")
        .replace(/,\s*/g, "，")
        .replace(/\s+/g, " "),
    );
  } catch {
    // Croner knows a few forms that have no wording.
    return `cron ${cron}`;
  }
}

export function localTime(time: number, { time_zone: timeZone }: Timing): string {
  return new Date(time).toLocaleString("sv", { timeZone, dateStyle: "short", timeStyle: "short" });
}
