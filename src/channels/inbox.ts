import { join, relative } from "node:path";
import { messageOf } from "../base/errors.js";
import type { Attachment, Incoming } from "../chat-apps/contract.js";
import { IMAGES_PER_MESSAGE } from "../model/image-file.js";
import { createBeside, safeName } from "../platform/file-name.js";
import { pause, repeat } from "../platform/repeat.js";
import { UPLOAD_BYTES } from "../service/files.js";
import type { Chat, InboxEntry, ServerService, ThreadInfo } from "../service/types.js";
import { fitImage } from "../tools/documents/index.js";
import { answerRequests } from "./answers.js";
import { commandIn, stop } from "./commands.js";
import type { ChannelContext, PairedMessage } from "./context.js";
import type { OutboxSender } from "./outbox.js";

const POLL_MS = 200;
/** A link to a Telegram bot sends its code after `/start`. */
const PAIRING_CODE = /^(?:\/(?:pair|start)\s+)?([A-Z\d]{10})$/i;
/** A message that is to wait for the end of the turn, in place of steering it. */
const LATER = /^\s*[/／](?:later|稍后)\s+(\S.*)$/is;
/** Where attachments are saved, in the workspace. */
const FOLDER = "received";

/** Handles the inbox until `signal` aborts: each chat's messages in order, and none twice. */
export async function processInbox(
  context: ChannelContext,
  operator: ServerService,
  sender: OutboxSender,
  signal: AbortSignal,
): Promise<void> {
  const { name, chats, report } = context;

  /** Acts on a message, and returns what to reply at once, if anything. */
  async function respond(entry: InboxEntry, message: Incoming): Promise<string | undefined> {
    const known = await chats.get(message.chat);
    const chat = await chats.touch(message.chat, message.group, message.handle);
    const user = await chats.userOf(message.sender);
    if (user === undefined) return respondToStranger(context, message, known);

    const owner = message.group ? `${name}:${message.chat}` : user;
    const service = await operator.as({ role: "user", name: owner });
    const command = commandIn(message.text);
    // A command is marked first: after a crash, a second `/undo` would take back one turn too many.
    if (command) return chats.inbox.markRead(entry).then(() => command(service, chat, chats));

    const id = await chats.inbox.newRunId(message.id);
    if (!id) return undefined;
    const run = { id, via: `${name}:${message.sender}` };
    const paired = {
      message,
      chat,
      owner,
      service,
      decider: user === "" ? operator : service,
      run,
      receivedAt: entry.receivedAt,
    };
    await sender.settled(chat.id);
    const reply = await answerRequests(context, paired);
    return reply === false ? startTurn(context, paired, signal).then(() => undefined) : reply;
  }

  async function handleInOrder(entries: InboxEntry[]): Promise<void> {
    for (const entry of entries) {
      if (signal.aborted) return;
      const message: Incoming = JSON.parse(entry.body);
      const text = await respond(entry, message).catch((error) =>
        signal.aborted ? Promise.reject(error) : messageOf(error),
      );
      if (text) await chats.outbox.post(message.chat, text);
      await chats.inbox.markRead(entry);
    }
  }

  const queues = new Map<string, Promise<void>>();
  await repeat(signal, report, async () => {
    // Taken before the query: a queue that ends during it may have handled entries that the query still saw.
    const busy = new Set(queues.keys());
    const waiting = new Map<string, InboxEntry[]>();
    for (const entry of await chats.inbox.unread()) {
      const { chat, text }: Incoming = JSON.parse(entry.body);
      // `/stop` has a queue of its own, or it would wait behind an attachment that waits for the running command.
      const key = `${commandIn(text) === stop} ${chat}`;
      if (!busy.has(key)) waiting.set(key, [...(waiting.get(key) ?? []), entry]);
    }
    for (const [key, entries] of waiting) {
      const handled = handleInOrder(entries)
        .catch((error) => void (signal.aborted || report(error)))
        .finally(() => queues.delete(key));
      queues.set(key, handled);
    }
    await pause(POLL_MS, signal);
  });
  await Promise.all(queues.values());
}

/** Sends a message, with its files, to the chat's thread. */
async function startTurn(context: ChannelContext, paired: PairedMessage, signal: AbortSignal): Promise<void> {
  const { message, service, run } = paired;
  const { id: thread, workspace } = await threadOf(context, paired);

  /** Beside any file of the same name. */
  async function save(attachment: Attachment): Promise<string> {
    const bytes = await context.channel.download(attachment, UPLOAD_BYTES);
    return createBeside(safeName(attachment.name), (name) =>
      service.files.upload({ thread, path: join(FOLDER, name) }, [bytes], signal),
    );
  }

  const [, later] = LATER.exec(message.text) ?? [];
  const lines = [(later ?? message.text).trim()];
  const images: string[] = [];
  for (const attachment of message.attachments ?? []) {
    const path = await save(attachment);
    lines.push(`[Attached: ${relative(workspace, path)}]`);
    if (images.length < IMAGES_PER_MESSAGE && !("fault" in (await fitImage(path, context.say)))) images.push(path);
  }
  await service.runs[later ? "send" : "steer"](thread, { text: lines.join("\n").trim(), images }, run);
}

async function threadOf({ name, chats }: ChannelContext, { chat, service }: PairedMessage): Promise<ThreadInfo> {
  const current = chat.thread && (await service.threads.find(chat.thread));
  if (current) return current;
  const thread = await service.threads.open({ channel: name, chat: chat.id });
  await chats.setThread(chat, thread.id);
  return thread;
}

/** A stranger can pair, and is told so once. Nothing else that they send has any effect. */
async function respondToStranger(
  { chats, say }: ChannelContext,
  message: Incoming,
  known?: Chat,
): Promise<string | undefined> {
  if (message.group) return undefined;
  const [, code] = PAIRING_CODE.exec(message.text.normalize("NFKC").trim()) ?? [];
  const outcome = code && (await chats.pair(code.toUpperCase(), message.sender));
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
