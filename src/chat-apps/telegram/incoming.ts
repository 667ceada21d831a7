import { z } from "zod";
import type { Attachment, Incoming } from "../contract.js";

export interface Bot {
  id: number;
  username: string;
}

const person = z.object({ id: z.number(), is_bot: z.boolean() });
const chatSchema = z.object({ id: z.number(), type: z.string() });
const fileSchema = z.object({ file_id: z.string(), file_name: z.string().optional() });
const file = fileSchema.optional();

const messageSchema = z.object({
  message_id: z.number(),
  // An anonymous administrator of a group also comes as a bot.
  from: person.refine(({ is_bot }) => !is_bot),
  chat: chatSchema,
  media_group_id: z.string().optional(),
  reply_to_message: z.object({ from: person.optional() }).optional(),
  text: z.string().optional(),
  caption: z.string().optional(),
  /** The same picture in several sizes, the largest last. */
  photo: z.array(fileSchema).optional(),
  document: file,
  audio: file,
  voice: file,
  video: file,
  video_note: file,
  sticker: z.unknown().optional(),
  location: z.unknown().optional(),
  contact: z.unknown().optional(),
  poll: z.unknown().optional(),
});
type Message = z.infer<typeof messageSchema>;

const pressSchema = z.object({
  id: z.string(),
  from: person,
  message: z.object({ chat: chatSchema }),
  data: z.string().regex(/^(approve|reject):./),
});

/** For each kind of file, its name when the sender gave none. */
const FILES = { document: "file", audio: "audio.mp3", voice: "voice.ogg", video: "video.mp4", video_note: "video.mp4" };
const UNREADABLE = ["sticker", "location", "contact", "poll"] as const;

/** The messages and presses that are for the bot, in order. An album, which has an update for each file, is one message. */
export function parseUpdates(updates: { message?: unknown; callback_query?: unknown }[], bot: Bot): Incoming[] {
  const messages = updates.map(({ message }) => messageSchema.safeParse(message).data);
  return updates.flatMap(({ callback_query }, index) => {
    const message = messages[index];
    if (!message) return pressOf(callback_query) ?? [];
    const isPart = (other?: Message): other is Message =>
      other?.chat.id === message.chat.id && other.media_group_id === message.media_group_id;
    const parts = message.media_group_id ? messages.filter(isPart) : [message];
    return (parts[0] === message && incomingOf(message, parts, bot)) || [];
  });
}

function incomingOf(first: Message, parts: Message[], bot: Bot): Incoming | undefined {
  const written = parts.flatMap(({ text, caption }) => text ?? caption ?? []).join("\n");
  const text = written
    .replace(new RegExp(`^(/\\w+)@${bot.username}\\b`, "i"), "$1")
    .replace(new RegExp(`(?<!\\w)@${bot.username}\\b ?`, "gi"), "");
  const origin = originOf(first.chat, first.from);
  if (origin.group && text === written && first.reply_to_message?.from?.id !== bot.id) return undefined;
  const attachments = parts.flatMap(attachmentsOf);
  const unreadable = UNREADABLE.find((type) => first[type]);
  // What is left is a notice, such as that a message was pinned.
  if (!written && attachments.length === 0 && !unreadable) return undefined;
  return {
    ...origin,
    // A message's number is unique only in its chat, and starts again with another bot.
    id: `${bot.id}:${first.chat.id}:${first.message_id}`,
    text: unreadable ? `[A message of type "${unreadable}", which cannot be read here]` : text.trim(),
    attachments,
  };
}

function attachmentsOf(message: Message): Attachment[] {
  const photo = message.photo?.at(-1);
  if (photo) return [{ name: "image.jpg", ref: photo.file_id }];
  return Object.entries(FILES).flatMap(([kind, unnamed]) => {
    const sent = message[kind as keyof typeof FILES];
    return sent ? [{ name: sent.file_name || unnamed, ref: sent.file_id }] : [];
  });
}

function pressOf(query: unknown): Incoming | undefined {
  const event = pressSchema.safeParse(query).data;
  if (!event) return undefined;
  const press = { request: event.data.replace(/^\w+:/, ""), approve: event.data.startsWith("approve") };
  return { ...originOf(event.message.chat, event.from), id: event.id, text: "", press };
}

function originOf(chat: Message["chat"], from: Message["from"]): Pick<Incoming, "chat" | "group" | "sender"> {
  return { chat: String(chat.id), group: chat.type !== "private", sender: String(from.id) };
}
