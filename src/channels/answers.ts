import type { Decision } from "../approval/decision.js";
import type { Incoming } from "../chat-apps/contract.js";
import type { ChannelContext, PairedMessage } from "./context.js";

/** Not "ok" or 好, which people say to anything. */
const TYPED =
  /^\/?(?:(approve|yes|批准|同意)|(sandbox|沙箱)|reject|no|拒绝|不同意)\s*(?:(all|全部)|#?(\d+)(?:[\s,:]+(.+))?)?[\s.!。]*$/is;

interface Answer {
  decision: Decision;
  /** One request by its code, or all of the chat's thread. With neither, it must be clear which is meant. */
  code?: number;
  all?: boolean;
}

/** Handles a button or a typed approval, and returns what to reply, if anything. `false`: it is neither. */
export async function answerRequests(
  { chats, say }: ChannelContext,
  { message, chat, owner, decider, run, receivedAt }: PairedMessage,
): Promise<string | undefined | false> {
  const answer = answerIn(message);
  if (!answer) return false;
  const open = await chats.shownRequests(chat, owner, receivedAt);
  // A bare "yes" may be meant for the conversation, so it never answers another thread's request, such as a schedule's.
  const meant = open.filter(({ code, thread }) => (answer.code ? code === answer.code : thread === chat.thread));
  const [first] = meant;
  // With no such request, "no 2 of them are wrong" is conversation, and must reach the model.
  if (!first && (answer.code === undefined || ("message" in answer.decision && answer.decision.message))) return false;
  if (!first) return say("That request is no longer waiting.", "这个请求已不在等待中。");
  if (meant.length > 1 && !answer.all) {
    const codes = meant.map(({ code }) => code).join(", ");
    return say(`Which one: ${codes}? Add its number, or "all".`, `要处理哪一个：${codes}？请加上编号，或“全部”。`);
  }
  const decisions = Object.fromEntries(meant.map(({ request }) => [request, answer.decision]));
  await chats.answer(meant, () => decider.runs.decide(first.thread, decisions, run));
  return undefined;
}

function answerIn({ press, text, attachments = [] }: Incoming): Answer | undefined {
  if (press) return { decision: { type: press.approve ? "approve" : "reject" }, code: Number(press.request) || -1 };
  const [whole, approve, sandbox, all, code, message] = TYPED.exec(text.normalize("NFKC").trim()) ?? [];
  // "yes 3 times" is conversation.
  if (!whole || attachments.length > 0 || ((approve || sandbox) && message)) return undefined;
  let decision: Decision = approve ? { type: "approve" } : { type: "reject", message };
  if (sandbox) decision = { type: "sandbox", use: "all", remember: "thread" };
  return { decision, all: !!all, code: code ? Number(code) || -1 : undefined };
}
