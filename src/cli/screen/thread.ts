import type { Say } from "../../config/language.js";
import type { ThreadSummary } from "../../service/types.js";
import { oneLine, printable } from "./printable.js";

/** A thread's fields as a person reads them. */
export function describeThread(
  { thread, title, status, updatedAt }: ThreadSummary,
  say: Say,
): Record<"id" | "title" | "status" | "updated", string> {
  const statuses = {
    idle: say("idle", "空闲"),
    running: say("running", "运行中"),
    waiting: say("waiting", "等待批准"),
    paused: say("paused", "已暂停"),
  };
  return { id: printable(thread), title: oneLine(title, 50), status: statuses[status], updated: localTime(updatedAt) };
}

export function localTime(iso: string): string {
  // Swedish happens to write local time as 2026-01-31 09:05.
  return new Date(iso).toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });
}
