import type { Say } from "../../base/text.js";
import type { ThreadSummary, Usage } from "../../service/types.js";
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

/** Tokens, and their cost where prices are set, in one line. */
export function describeUsage(usage: Usage, say: Say): string {
  const [input, cached, output, cost] = usageFigures(usage);
  const tokens = say(
    `${input} tokens in (${cached} cached), ${output} out`,
    `输入 ${input} token（缓存 ${cached}），输出 ${output}`,
  );
  return usage.cost === undefined ? tokens : tokens + say(`, cost ${cost}`, `，费用 ${cost}`);
}

/** Input, cached, output and cost, as the cells of a table. */
export function usageFigures({ input, cached, output, cost }: Usage): string[] {
  const price = cost?.toLocaleString("en", cost < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 });
  // Every turn ends with these, and the first use of `Intl` takes 10 ms.
  const withCommas = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ",");
  return [...[input, cached, output].map(withCommas), price ?? "-"];
}
