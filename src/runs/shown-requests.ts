// A chat that showed a request learns what became of it, wherever that happened.
import type { Decision } from "../approval/decision.js";
import { type Say, visible } from "../base/text.js";
import { OPERATOR } from "../store/audit.js";
import type { ShownRequest } from "../store/chats.js";
import type { Store } from "../store/store.js";
import type { Position } from "./position.js";

/** The part of a `Runner` that is needed here. */
interface Source {
  store: Store;
  say: Say;
  position(thread: string): Promise<Position>;
}

type StoredDecision = Pick<Decision, "type"> & { via?: string; user?: string | null };

/**
 * Tells chats of the thread's requests that no longer wait, once, and takes their buttons away. `cause` is what overtook
 * any that nobody answered. A chat gets one message for all, because WeChat allows few.
 */
export async function closeShownRequests(runner: Source, thread: string, cause?: "message"): Promise<void> {
  const { store, say } = runner;
  const shown = await store.chats.shownOf(thread);
  if (shown.length === 0) return;
  const { pending } = await runner.position(thread);
  const closed = shown.filter(({ request }) => !pending.some(({ id }) => id === request));
  const ids = closed.map(({ request }) => request);
  const decisions = (await store.threads.decisions(thread, ids)) as Map<string, StoredDecision>;

  const notices = new Map<string, { to: ShownRequest; lines: string[] }>();
  for (const each of closed) {
    const row = await forgetShown(store, each);
    if (!row || row.answered_here) continue;
    const key = `${row.channel} ${row.chat}`;
    const decision = decisions.get(row.request);
    const line = decision ? describeDecision(row.code, decision, say) : describeUnanswered(row.code, cause, say);
    notices.set(key, { to: row, lines: [...(notices.get(key)?.lines ?? []), line] });
  }
  for (const { to, lines } of notices.values()) await store.outbox.post(to, { type: "text", text: lines.join("\n") });
}

/** Ends a chat's chance to answer a request. Returns the row, unless another caller was first. */
export async function forgetShown({ chats, outbox }: Store, shown: ShownRequest): Promise<ShownRequest | undefined> {
  const row = await chats.forget(shown);
  if (row?.card) await outbox.post(row, { type: "removeButtons", card: row.card });
  return row;
}

function describeDecision(code: number, { type, via = "library", user }: StoredDecision, say: Say): string {
  const what = {
    approve: say("approved", "批准"),
    edit: say("edited and approved", "修改并批准"),
    reject: say("rejected", "拒绝"),
    sandbox: say("sent to the sandbox", "转入沙箱"),
  }[type];
  const who = user === OPERATOR ? say("the operator", "管理员") : visible(user ?? say("someone", "他人"));
  // A chat app's `via` goes on with the sender's id, which means nothing to a reader.
  const place = visible(via.replace(/:.*/s, ""));
  const places = new Map([
    ["terminal", say("in the terminal", "在终端")],
    ["web", say("on the web page", "在网页上")],
    ["library", say("through the library", "通过程序库")],
    ["api", say("through the API", "通过 API ")],
  ]);
  const where = places.get(place) ?? say(`through ${place}`, `通过 ${place} `);
  return say(`Request ${code} was ${what} by ${who} ${where}.`, `请求 ${code} 已由${who}${where}${what}。`);
}

function describeUnanswered(code: number, cause: "message" | undefined, say: Say): string {
  return cause
    ? say(`Request ${code} was not run: a newer message took its place.`, `请求 ${code} 未执行：已被新消息取代。`)
    : say(`Request ${code} no longer waits: its thread has moved on.`, `请求 ${code} 已不再等待：会话已经变化。`);
}
