import type { Incoming } from "../chat-apps/contract.js";
import { messageOf } from "../config/errors.js";
import { pause, repeat } from "../runs/repeat.js";
import type { ChatRow, InboxEntry } from "../store/chats.js";
import { digest } from "../store/digest.js";
import { answerRequests } from "./answers.js";
import { commandIn, stop } from "./commands.js";
import type { Courier } from "./courier.js";
import type { Desk } from "./desk.js";
import { startTurn } from "./turn.js";

const POLL_MS = 200;
const PAIRING_CODE = /^(?:\/pair\s+)?([A-Z\d]{10})$/i;

/** Deals with the inbox until `signal` aborts: each chat's messages in order, and none twice. */
export async function receive(desk: Desk, courier: Courier, signal: AbortSignal): Promise<void> {
  const { store, name, report } = desk;
  const lanes = new Map<string, Promise<void>>();
  async function work(rows: InboxEntry[]): Promise<void> {
    for (const row of rows) if (!signal.aborted) await read(desk, courier, row, signal);
  }
  await repeat(signal, report, async () => {
    // A lane that ends during the query may have dealt with rows that the query still saw.
    const busy = new Set(lanes.keys());
    const waiting = new Map<string, InboxEntry[]>();
    for (const row of await store.inbox.unread(name)) {
      const { chat, text }: Incoming = JSON.parse(row.body);
      // A file that waits for the workspace must not keep `/stop` from the command that is using it.
      const lane = `${commandIn(text) === stop} ${chat}`;
      if (!busy.has(lane)) waiting.set(lane, [...(waiting.get(lane) ?? []), row]);
    }
    for (const [lane, rows] of waiting) {
      lanes.set(
        lane,
        work(rows)
          .catch((error) => void (signal.aborted || report(error)))
          .finally(() => lanes.delete(lane)),
      );
    }
    await pause(POLL_MS, signal);
  });
  await Promise.all(lanes.values());
}

async function read(desk: Desk, courier: Courier, row: InboxEntry, signal: AbortSignal): Promise<void> {
  const { store, name } = desk;
  const message: Incoming = JSON.parse(row.body);
  const known = await store.chats.get(name, message.chat);
  const chat = await store.chats.touch(name, message.chat, message.group, message.handle);
  const user = await store.users.ownerOf(name, message.sender);

  async function replyTo(): Promise<string | undefined> {
    if (user === undefined) return meetStranger(desk, message, known);
    const command = commandIn(message.text);
    // A command is marked first: after a crash, a second `/undo` would take back one turn too many.
    if (command) return store.inbox.markRead(row.place).then(() => command(desk, chat));
    const run = `${name}-${digest(message.id)}`;
    if (await store.runs.get(run)) return undefined;
    const owner = message.group ? `${name}:${message.chat}` : user;
    const visit = { message, chat, owner, run, receivedAt: row.receivedAt, signal };
    await courier.settled(chat.id);
    const reply = await answerRequests(desk, visit);
    return reply === false ? startTurn(desk, visit).then(() => undefined) : reply;
  }

  const text = await replyTo().catch((error) => (signal.aborted ? Promise.reject(error) : messageOf(error)));
  if (text) await store.outbox.post({ channel: name, chat: chat.id }, { type: "text", text });
  await store.inbox.markRead(row.place);
}

/** A stranger can pair, and is told so once. Nothing else that they send has any effect. */
async function meetStranger(
  { store, name, say }: Desk,
  message: Incoming,
  known?: ChatRow,
): Promise<string | undefined> {
  if (message.group) return undefined;
  const [, code] = PAIRING_CODE.exec(message.text.normalize("NFKC").trim()) ?? [];
  const outcome = code && (await store.users.pair(code.toUpperCase(), name, message.sender));
  if (outcome === "paired")
    return say("Paired. What can I do for you? /help lists commands.", "配对成功。需要我做什么？发送 /help 查看命令。");
  if (outcome === "taken") {
    return say(
      "That user has an account here already. Ask for a code of your own.",
      "这个用户已绑定了另一个账号。请索取你自己的配对码。",
    );
  }
  if (outcome) return say("That code is wrong, used or expired.", "配对码有误、已被使用或已过期。");
  return known
    ? undefined
    : say(
        "This bot is private. To use it, send a pairing code from its owner.",
        "这是私人机器人。请发送机器人主人给你的配对码。",
      );
}
