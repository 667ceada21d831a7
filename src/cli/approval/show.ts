import type { Say } from "../../base/text.js";
import type { PendingRequest, RunResult } from "../../service/types.js";
import type { Flags } from "../flags.js";
import { threadHint } from "../hint.js";
import { printable } from "../screen/printable.js";
import { type Screen, wrap } from "../screen/screen.js";

/** Prints a request whole. A row that continues a long line is marked, so that padding cannot fake a new line. */
export function showRequest(screen: Screen, title: string, description: string): void {
  const { bold, green, red, yellow } = screen.colors;
  const isDiff = /^@@ /m.test(description);
  const quotesCode = !isDiff && /^│/m.test(description);
  const rows = printable(description)
    .trimEnd()
    .split("\n")
    .flatMap((line) => {
      const paint = (isDiff && { "+": green, "-": red }[line.charAt(0)]) || String;
      // Around quoted code, the lines are sentences, and break between words.
      const parts =
        quotesCode && !line.startsWith("│") ? wrap(line, screen.width - 2).split("\n") : screen.cut(line, 2);
      return parts.map((row, index) => `${index ? yellow("↪") : " "} ${paint(row)}`);
    });
  screen.gap();
  screen.print([bold(yellow(printable(title))), ...rows].join("\n"));
}

export function showWaiting(screen: Screen, say: Say, pending: PendingRequest[]): void {
  for (const { name, description } of pending) {
    showRequest(screen, say(`Waiting for approval: ${name}`, `等待批准：${name}`), description);
  }
}

/** The command lines that answer exactly these requests. */
export function showAnswerHints(
  screen: Screen,
  say: Say,
  { thread, pending }: Pick<RunResult, "thread" | "pending">,
  flags: Flags,
): void {
  if (pending.length === 0) return;
  screen.gap();
  screen.print(say("To approve: ", "批准：") + printable(threadHint("approve", thread, flags, pending)));
  screen.print(say("To reject:  ", "拒绝：") + printable(threadHint("reject", thread, flags, pending)));
}
