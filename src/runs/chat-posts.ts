// What chats are told of a thread's runs.
import type { Compilable } from "kysely";
import { isSteering } from "../hooks/turns.js";
import type { OutboxMessage } from "../store/chats.js";
import type { RunRow } from "../store/runs.js";
import type { ThreadRow } from "../store/threads.js";
import { headlineOf, lineOf, shortListOf } from "./change-summary.js";
import { interruptOf } from "./position.js";
import type { Runner } from "./runner.js";
import { closeShownRequests } from "./shown-requests.js";
import type { RunResult } from "./types.js";

/** The queries that tell chats how a run ended. `answered` holds the ids of the requests that the run decided. */
export async function chatPosts(runner: Runner, result: RunResult, answered: string[]): Promise<Compilable[]> {
  const { threads, outbox } = runner.store;
  const row = await threads.get(result.thread);
  // Such as those that a branch from an earlier checkpoint left behind.
  await closeShownRequests(runner, result.thread);
  // Where only some of a reply's requests were answered, the chat has been sent the others already.
  const replies = answered.map(interruptOf);
  const known = result.pending.length > 0 && result.pending.every(({ id }) => replies.includes(interruptOf(id)));
  if (!row || known) return [];
  const posts = row.chat ? outbox.posting(row, await chatMessagesFor(runner, row, result)) : [];
  return [...posts, ...(await postsToOperator(runner, row, result))];
}

/**
 * The queries that post a queued run's earlier answers. When a message comes as the model writes its answer, the run
 * goes on, and its result holds only the last.
 */
export async function earlierAnswerPosts(
  runner: Runner,
  { id, thread }: Pick<RunRow, "id" | "thread">,
): Promise<Compilable[]> {
  const { threads, runs, outbox } = runner.store;
  const row = await threads.get(thread);
  if (!row?.chat) return [];
  const after = (await runs.get(id))?.after;
  const { messages } = await runner.position(thread);
  const start = messages.findIndex((message) => message.id === after);
  const added = start < 0 ? [] : messages.slice(start + 1);
  const answers = added.filter((reply, index) => {
    const next = added[index + 1];
    return reply.type === "ai" && reply.text.trim() && next && isSteering(next);
  });
  return outbox.posting(
    row,
    answers.map(({ text }) => ({ type: "text", text })),
  );
}

/** What a chat is told when a run of its thread ends. A schedule's messages name its thread, as they come unasked. */
async function chatMessagesFor(runner: Runner, row: ThreadRow, result: RunResult): Promise<OutboxMessage[]> {
  const { store, say } = runner;
  const { thread, status, answer, pending } = result;
  const from = (await store.runs.isScheduled(thread)) ? `[${thread}]\n` : "";
  const outcome = {
    done: answer.trim() || say("Done.", "完成了。"),
    waiting: answer.trim(),
    cancelled: "",
    failed: say(`That failed: ${answer}`, `出错了：${answer}`),
  }[status];
  const text = [outcome, await chatSummary(runner, row, result)].filter(Boolean).join("\n\n");
  const messages: OutboxMessage[] = text ? [{ type: "text", text: from + text }] : [];
  for (const { id: request, description, sandbox } of status === "waiting" ? pending : []) {
    messages.push({
      type: "request",
      text: from + description,
      thread,
      request,
      offersSandbox: sandbox?.includes("all"),
    });
  }
  return messages;
}

/** Requests that only the operator can approve also go to the chat that the operator used last, if there is one. */
async function postsToOperator({ store }: Runner, row: ThreadRow, { pending }: RunResult): Promise<Compilable[]> {
  const requests = pending.filter(({ operatorOnly }) => operatorOnly);
  const chat = requests.length > 0 && (await store.threads.list("")).find(({ chat }) => chat);
  if (!chat) return [];
  const from = `[${row.id}]\n`;
  return store.outbox.posting(
    chat,
    requests.map(({ id, description }) => ({ type: "request", text: from + description, thread: row.id, request: id })),
  );
}

/** What a turn that has ended did to files, and how to take that back. */
async function chatSummary({ store, say }: Runner, row: ThreadRow, { status, changes }: RunResult): Promise<string> {
  if (status === "waiting" || changes.length === 0) return "";
  // A chat's commands act on its current thread, which a schedule's is not.
  const isCurrent = (await store.chats.get(row.channel ?? "", row.chat ?? ""))?.thread === row.id;
  const how = isCurrent
    ? say(
        "Changes kept. /diff shows the changes, /undo takes back all, and /undo --only PATH some.",
        "改动已生效。/diff 查看差异，/undo 全部撤销，/undo --only 路径 撤销一部分。",
      )
    : say(
        `Changes kept. To review or undo, open thread ${row.id} on the web page.`,
        `改动已生效。如需查看或撤销，请在网页中打开会话 ${row.id}。`,
      );
  const lines = shortListOf(changes, (change) => lineOf(change, row.workspace, say), say);
  return [headlineOf(changes, say), ...lines, how].join("\n");
}
