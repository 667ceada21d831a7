import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { type Address, Refused } from "../chat-apps/contract.js";
import { codeOf, messageOf } from "../config/errors.js";
import { pause, repeat } from "../runs/repeat.js";
import type { OutboxEntry } from "../store/chats.js";
import type { Desk } from "./desk.js";
import { split } from "./split.js";

const POLL_MS = 200;
const GIVE_UP_MS = 3 * 24 * 3_600_000;
/** More than this, and nobody reads a call on a phone. */
const MOST_REQUEST_BYTES = 12_000;

type Send = (to: Address) => Promise<void>;

/** Sends the outbox: each chat's messages in order, in parts that fit, at the platform's rate. */
export class Courier {
  /** By chat, the send in hand together with its record. */
  private readonly sending = new Map<string, Promise<unknown>>();

  constructor(private readonly desk: Desk) {}

  /** Runs until `signal` aborts. A chat that cannot be reached holds up no other. */
  async run(signal: AbortSignal): Promise<void> {
    const { store, name, report } = this.desk;
    const rounds = new Map<string, Promise<unknown>>();
    await repeat(signal, report, async () => {
      for (const chat of await store.outbox.chatsWithMessages(name)) {
        if (!rounds.has(chat))
          rounds.set(
            chat,
            this.round(chat, signal).finally(() => rounds.delete(chat)),
          );
      }
      await pause(POLL_MS, signal);
    });
    await Promise.all(rounds.values());
  }

  /** An answer can arrive before the platform has confirmed the request that it answers. */
  async settled(chat: string): Promise<void> {
    await Promise.allSettled([this.sending.get(chat)]);
  }

  private round(chat: string, signal: AbortSignal): Promise<void> {
    const { store, name, channel, report } = this.desk;
    const empty = new AbortController();
    return repeat(AbortSignal.any([signal, empty.signal]), report, async () => {
      const posted = await store.outbox.next(name, chat);
      if (!posted) return empty.abort();
      const sent = this.sendPart(chat, posted).catch((error) => this.giveUp(chat, posted, error));
      this.sending.set(chat, sent);
      await sent.finally(() => this.sending.delete(chat));
      await pause(channel.gapMs, signal);
    });
  }

  private async sendPart(chat: string, posted: OutboxEntry): Promise<void> {
    const { store, name } = this.desk;
    const { grouped, handle } = (await store.chats.get(name, chat)) ?? {};
    const sends = this.sendsOf(posted);
    await sends[posted.parts]?.({ chat, group: !!grouped, handle: handle ?? undefined, key: posted.id + posted.parts });
    const more = posted.parts + 1 < sends.length;
    await (more ? store.outbox.advance(posted.place, posted.parts + 1) : store.outbox.remove(posted.place));
  }

  /** Rethrows what is worth trying again. */
  private async giveUp(chat: string, { place, message, createdAt }: OutboxEntry, error: unknown): Promise<void> {
    const { store, name, say, report } = this.desk;
    if (!(error instanceof Refused || codeOf(error) === "ENOENT" || Date.now() - createdAt > GIVE_UP_MS)) throw error;
    report(say(`A message was not delivered: ${messageOf(error)}`, `有一条消息未能送达：${messageOf(error)}`));
    await store.outbox.remove(place);
    if (message.type !== "file") return;
    const file = basename(message.path);
    const text = say(`${file} could not be sent. ${messageOf(error)}`, `无法发送 ${file}。${messageOf(error)}`);
    await store.outbox.post({ channel: name, chat }, { type: "text", text });
  }

  private sendsOf({ message, place: code }: OutboxEntry): Send[] {
    const { channel, store, name, say } = this.desk;
    const plain = (text: string): Send[] =>
      split(text, channel.size)
        .filter((part) => part.trim())
        .map((part) => (to) => channel.sendText(to, part));
    if (message.type === "text") return plain(message.text);
    if (message.type === "file") return [(to) => this.sendFile(to, message.path)];

    const { thread, request } = message;
    if (Buffer.byteLength(message.text) > MOST_REQUEST_BYTES) {
      return plain(
        say(
          `A call in thread ${thread} needs approval, but is too long to show here. Answer it on the web page or in the terminal.`,
          `会话 ${thread} 中有一个调用需要批准，但它太长，无法在这里完整显示。请在网页或终端中处理。`,
        ),
      );
    }
    const how = say(`Reply "approve ${code}" or "reject ${code}".`, `回复“批准 ${code}”或“拒绝 ${code}”。`);
    const parts = split(`${message.text}\n\n${how}`, channel.size);
    const last = parts.pop() ?? "";
    async function finish(to: Address): Promise<void> {
      const shown_at = Date.now();
      await (channel.sendCard ? channel.sendCard(to, last, String(code)) : channel.sendText(to, last));
      await store.chats.show({ channel: name, chat: to.chat, code, thread, request, shown_at });
    }
    return [...parts.flatMap(plain), finish];
  }

  private async sendFile(to: Address, path: string): Promise<void> {
    const { channel, say } = this.desk;
    if (!channel.sendFile)
      throw new Refused(say("This app takes no files from bots.", "这个应用不接收机器人发来的文件。"));
    await channel.sendFile(to, { name: basename(path), bytes: await readFile(path) });
  }
}
