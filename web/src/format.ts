import { visible } from "../../src/base/text.js";
import { chinese, say } from "./say.js";

const locale = chinese ? "zh-CN" : "en";

/** Untrusted text on one line, with whatever could disguise it spelled out. */
export function inline(text: string): string {
  return visible(text).replaceAll("\n", "\\n");
}

export function count(value: number): string {
  return value.toLocaleString(locale);
}

export function duration(ms: number): string {
  if (ms < 1000) return `${ms} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  return `${Math.floor(ms / 60_000)} min ${Math.floor(ms / 1000) % 60} s`;
}

export function dateTime(iso: string): string {
  return new Date(iso).toLocaleString(locale, { dateStyle: "medium", timeStyle: "short" });
}

/** The time if it is today, or else the day. */
export function moment(iso: string): string {
  const [date, now] = [new Date(iso), new Date()];
  if (date.toDateString() === now.toDateString()) return date.toLocaleTimeString(locale, { timeStyle: "short" });
  const year = date.getFullYear() === now.getFullYear() ? undefined : "numeric";
  return date.toLocaleDateString(locale, { year, month: "short", day: "numeric" });
}

export function titleOf({ title }: { title: string }): string {
  return title || say("New thread", "新会话");
}
