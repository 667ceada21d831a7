import type { Decision } from "../approval/decision.js";
import type { Incoming } from "../chat-apps/contract.js";
import type { ShownRequest } from "../store/chats.js";
import type { Desk, Visit } from "./desk.js";

/** Not "ok" or 好, which people say to anything. */
const TYPED =
  /^\/?(?:(approve|yes|批准|同意)|reject|no|拒绝|不同意)\s*(?:(all|全部)|#?(\d+)(?:[\s,:]+(.+))?)?[\s.!。]*$/is;

interface Answer {
  decision: Decision;
  /** One request by its code, or all of the chat's thread. With neither, it must be clear which is meant. */
  code?: number;
  all?: boolean;
}

/** Deals with a button or a typed approval, and returns what to reply, if anything. `false`: it is neither. */
export async function answerRequests(desk: Desk, visit: Visit): Promise<string | undefined | false> {
  const { queue, store, say, name } = desk;
  const answer = answerIn(visit.message);
  if (!answer) return false;
  const open = await openRequests(desk, visit);
  // A bare "yes" may be meant for the conversation, so it never answers another thread's request, such as a schedule's.
  const meant = open.filter(({ code, thread }) => (answer.code ? code === answer.code : thread === visit.chat.thread));
  const [first] = meant;
  if (!first) return answer.code !== undefined && say("That request is no longer waiting.", "这个请求已不在等待中。");
  if (meant.length > 1 && !answer.all) {
    const codes = meant.map(({ code }) => code).join(", ");
    return say(`Which one: ${codes}? Add its number, or "all".`, `要处理哪一个：${codes}？请加上编号，或“全部”。`);
  }
  const decisions = Object.fromEntries(meant.map(({ request }) => [request, answer.decision]));
  await queue.submit(first.thread, { decisions, via: `${name}:${visit.message.sender}` }, { id: visit.run });
  for (const shown of meant) await store.chats.forget(shown);
  return undefined;
}

function answerIn({ press, text, attachments = [] }: Incoming): Answer | undefined {
  if (press) return { decision: { type: press.approve ? "approve" : "reject" }, code: Number(press.request) || -1 };
  const [whole, approve, all, code, message] = TYPED.exec(text.normalize("NFKC").trim()) ?? [];
  // "yes 3 times" is conversation.
  if (!whole || attachments.length > 0 || (approve && message)) return undefined;
  const decision: Decision = approve ? { type: "approve" } : { type: "reject", message };
  return { decision, all: !!all, code: code ? Number(code) || -1 : undefined };
}

/** The requests that still wait, and that this chat had been shown when the message came. */
async function openRequests({ store, runner }: Desk, { chat, owner, receivedAt }: Visit): Promise<ShownRequest[]> {
  const open: ShownRequest[] = [];
  for (const shown of await store.chats.shown(chat)) {
    const { pending } = await runner.position(shown.thread);
    if (!pending.some(({ id }) => id === shown.request)) await store.chats.forget(shown);
    else if (shown.shown_at <= receivedAt && (await runner.rowOf(shown.thread)).owner === owner) open.push(shown);
  }
  return open;
}
