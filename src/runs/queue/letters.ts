import type { Say } from "../../config/language.js";
import type { OutboxMessage } from "../../store/chats.js";
import { isScheduled } from "../../store/schedules.js";
import type { RunResult } from "../types.js";

/** What a chat is told when a run of its thread ends. */
export function lettersFor({ thread, status, answer, pending }: RunResult, say: Say): OutboxMessage[] {
  const from = isScheduled(thread) ? `[${thread}]\n` : "";
  const requests = pending.map(({ id, description }): OutboxMessage => {
    return { type: "request", text: from + description, thread, request: id };
  });
  const text = {
    done: answer.trim() || say("Done.", "完成了。"),
    waiting: answer.trim(),
    cancelled: "",
    failed: say(`That failed: ${answer}`, `出错了：${answer}`),
  }[status];
  return [...(text ? [{ type: "text", text: from + text } as const] : []), ...(status === "waiting" ? requests : [])];
}
