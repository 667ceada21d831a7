import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { describeOffer } from "../approval/modes.js";
import { codeOf, messageOf } from "../base/errors.js";
import { type Address, LoggedOut, Refused, Throttled } from "../chat-apps/contract.js";
import { pause, repeat } from "../platform/repeat.js";
import type { OutboxEntry } from "../service/types.js";
import type { ChannelContext } from "./context.js";

const POLL_MS = 200;
const GIVE_UP_MS = 3 * 24 * 3_600_000;
/** More than this, and nobody reads a call on a phone. */
const MOST_REQUEST_BYTES = 12_000;

type Send = (to: Address) => Promise<void>;

/** Sends the outbox: each chat's messages in order, in parts that fit, at the platform's rate. */
export class OutboxSender {
  /** By chat, the send that is under way, including the write that records it. */
  private readonly sending = new Map<string, Promise<unknown>>();

  constructor(
    private readonly context: ChannelContext,
    private readonly onLoggedOut: (error: LoggedOut) => Promise<void>,
  ) {}

  /** Runs until `signal` aborts. A chat that cannot be reached holds up no other. */
  async run(signal: AbortSignal): Promise<void> {
    const { chats, report } = this.context;
    const draining = new Map<string, Promise<unknown>>();
    await repeat(signal, report, async () => {
      for (const chat of await chats.outbox.chats()) {
        if (draining.has(chat)) continue;
        const drained = this.drain(chat, signal).finally(() => draining.delete(chat));
        draining.set(chat, drained);
      }
      await pause(POLL_MS, signal);
    });
    await Promise.all(draining.values());
  }

  /** Waits for the chat's send that is under way: an answer can arrive before the platform has confirmed its request. */
  async settled(chat: string): Promise<void> {
    await Promise.allSettled([this.sending.get(chat)]);
  }

  private drain(chat: string, signal: AbortSignal): Promise<void> {
    const { chats, channel, report } = this.context;
    const empty = new AbortController();
    return repeat(AbortSignal.any([signal, empty.signal]), report, async () => {
      const entry = await chats.outbox.next(chat);
      if (!entry) return empty.abort();
      const sent = this.sendPart(chat, entry).catch((error) => this.giveUp(chat, entry, error));
      this.sending.set(chat, sent);
      try {
        await sent.finally(() => this.sending.delete(chat));
      } catch (error) {
        if (error instanceof LoggedOut) await this.onLoggedOut(error);
        else if (error instanceof Throttled) await pause(error.ms, signal);
        else throw error;
      }
      await pause(channel.gapMs, signal);
    });
  }

  private async sendPart(chat: string, entry: OutboxEntry): Promise<void> {
    const { chats } = this.context;
    const { message } = entry;
    // It was answered elsewhere before its turn came, as when no server was running.
    if (message.type === "request" && entry.parts === 0 && !(await chats.isWaiting(message.thread, message.request)))
      return chats.outbox.remove(entry);
    const { grouped, handle } = (await chats.get(chat)) ?? {};
    const sends = this.sendsOf(entry);
    await sends[entry.parts]?.({ chat, group: !!grouped, handle: handle ?? undefined, key: entry.id + entry.parts });
    const more = entry.parts + 1 < sends.length;
    await (more ? chats.outbox.advance(entry) : chats.outbox.remove(entry));
  }

  /** Drops a message that can never be sent. Any other error is thrown again, so that the send is retried. */
  private async giveUp(chat: string, entry: OutboxEntry, error: unknown): Promise<void> {
    const { message, createdAt } = entry;
    const { chats, say, report } = this.context;
    if (error instanceof LoggedOut) throw error;
    if (!(error instanceof Refused || codeOf(error) === "ENOENT" || Date.now() - createdAt > GIVE_UP_MS)) throw error;
    report(say(`A message was not delivered: ${messageOf(error)}`, `有一条消息未能送达：${messageOf(error)}`));
    await chats.outbox.remove(entry);
    if (message.type !== "file") return;
    const file = basename(message.path);
    const text = say(`${file} could not be sent. ${messageOf(error)}`, `无法发送 ${file}。${messageOf(error)}`);
    await chats.outbox.post(chat, text);
  }

  private sendsOf({ message, place: code }: OutboxEntry): Send[] {
    const { channel, chats, say } = this.context;
    const plain = (text: string): Send[] =>
      split(text, channel.size)
        .filter((part) => part.trim())
        .map((part) => (to) => channel.sendText(to, part));
    if (message.type === "text") return plain(message.text);
    if (message.type === "file") return [(to) => this.sendFile(to, message.path)];
    if (message.type === "removeButtons") return [(to) => this.removeButtons(to, message.card)];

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
    const offer = say(`Or "sandbox ${code}". `, `或回复“沙箱 ${code}”。`) + describeOffer("all", say);
    const parts = split(`${message.text}\n\n${how}${message.offersSandbox ? `\n${offer}` : ""}`, channel.size);
    const last = parts.pop() ?? "";
    async function finish(to: Address): Promise<void> {
      const shown_at = Date.now();
      const card = await (channel.sendCard ? channel.sendCard(to, last, String(code)) : channel.sendText(to, last));
      await chats.markShown({ chat: to.chat, code, thread, request, shown_at, card: card ?? null });
    }
    return [...parts.flatMap(plain), finish];
  }

  /** A card that is too old or was deleted stays as it is, which does no harm: its buttons no longer do anything. */
  private async removeButtons(to: Address, card: string): Promise<void> {
    await this.context.channel.removeButtons?.(to, card).catch((error) => {
      if (!(error instanceof Refused)) throw error;
    });
  }

  private async sendFile(to: Address, path: string): Promise<void> {
    const { channel, say } = this.context;
    if (!channel.sendFile)
      throw new Refused(say("This app takes no files from bots.", "这个应用不接收机器人发来的文件。"));
    await channel.sendFile(to, { name: basename(path), bytes: await readFile(path) });
  }
}

/** Cuts text into parts of at most `size` UTF-8 bytes, at a line's end where one is near. Joined, they are the text. */
export function split(text: string, size: number): string[] {
  const parts: string[] = [];
  const [encoder, room] = [new TextEncoder(), new Uint8Array(size)];
  for (let start = 0; start < text.length; ) {
    const fitting = text.slice(start, start + encoder.encodeInto(text.slice(start, start + size + 1), room).read);
    const lineEnd = fitting.lastIndexOf("\n") + 1;
    const last = start + fitting.length === text.length;
    const part = !last && lineEnd > fitting.length / 2 ? fitting.slice(0, lineEnd) : fitting;
    parts.push(part);
    start += part.length;
  }
  return parts;
}
