import { z } from "zod";
import type { Attachment, Incoming } from "../contract.js";

const MESSAGE = "im.message.receive_v1";
const PRESS = "card.action.trigger";
export const EVENTS = [MESSAGE, PRESS];

const person = z.object({ open_id: z.string().min(1) });
/** A button's value. It carries `group` because the event of a press does not say what kind of chat it is in. */
const buttonSchema = z.object({ request: z.string(), approve: z.boolean(), group: z.boolean() });
export type Button = z.infer<typeof buttonSchema>;

const eventSchema = z.discriminatedUnion("event_type", [
  z.object({
    event_type: z.literal(MESSAGE),
    sender: z.object({ sender_id: person, sender_type: z.literal("user") }),
    message: z.object({
      message_id: z.string().min(1),
      chat_id: z.string().min(1),
      chat_type: z.string(),
      message_type: z.string(),
      content: z.string(),
      mentions: z
        .array(
          z.object({ key: z.string(), name: z.string().nullish(), id: z.object({ open_id: z.string().nullish() }) }),
        )
        .nullish(),
    }),
  }),
  z.object({
    event_type: z.literal(PRESS),
    event_id: z.string().min(1),
    operator: person,
    action: z.object({ value: buttonSchema }),
    context: z.object({ open_chat_id: z.string().min(1) }),
  }),
]);

/** The message or button press in an event, if it is for the bot. `data` merges header and body, as the SDK does. */
export function parseIncoming(data: unknown, bot: string): Incoming | undefined {
  const { data: event } = eventSchema.safeParse(data);
  if (!event) return undefined;
  if (event.event_type === PRESS) {
    const { group, ...press } = event.action.value;
    const sender = event.operator.open_id;
    return { id: event.event_id, chat: event.context.open_chat_id, group, sender, text: "", press };
  }

  const { message } = event;
  const mentions = message.mentions ?? [];
  const group = message.chat_type !== "p2p";
  if (group && !mentions.some(({ id }) => id.open_id === bot)) return undefined;
  const names = new Map(mentions.map(({ key, id, name }) => [key, id.open_id === bot ? "" : `@${name ?? ""}`]));
  const { text, attachments } = contentOf(message.message_id, message.message_type, message.content);
  return {
    // Not the event's id, which may differ when a message is delivered again.
    id: message.message_id,
    chat: message.chat_id,
    group,
    sender: event.sender.sender_id.open_id,
    text: text.replace(/@_user_\d+/g, (key) => names.get(key) ?? key).trim(),
    attachments,
  };
}

const field = z.string().nullish();
const partSchema = z.object({
  tag: field,
  text: field,
  href: field,
  user_id: field,
  image_key: field,
  file_key: field,
  file_name: field,
});
type Part = z.infer<typeof partSchema>;
const contentSchema = partSchema.extend({ title: field, content: z.array(z.array(partSchema)).nullish() });

/** Stickers, forwarded chats and files inside cards cannot be downloaded. */
const READABLE = ["text", "post", "image", "file", "audio", "media"];

/** The text and files of a message. Mentions stay as Feishu's placeholders, such as `@_user_1`. */
function contentOf(message: string, type: string, json: string): { text: string; attachments: Attachment[] } {
  const content = READABLE.includes(type) ? parse(json) : undefined;
  if (!content) return { text: `[A message of type "${type}", which cannot be read here]`, attachments: [] };
  const paragraphs = content.content ?? [[content]];
  const lines = paragraphs.map((parts) => parts.map(textOf).join(""));
  return {
    text: (content.title ? [content.title, ...lines] : lines).join("\n"),
    attachments: paragraphs.flat().flatMap((part) => attachmentOf(message, type, part) ?? []),
  };
}

function parse(json: string): z.infer<typeof contentSchema> | undefined {
  try {
    return contentSchema.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

function textOf({ tag, text, href, user_id }: Part): string {
  if (tag === "at") return user_id ?? "";
  return href && href !== text ? `${text ?? ""} (${href})` : (text ?? "");
}

/** A video has an image too, which is only its cover. */
function attachmentOf(message: string, type: string, { file_key, file_name, image_key }: Part): Attachment | undefined {
  const ref = (key: string, kind: string): string =>
    `${encodeURIComponent(message)}/resources/${encodeURIComponent(key)}?type=${kind}`;
  if (file_key)
    return { name: file_name || (type === "audio" ? "voice.opus" : "video.mp4"), ref: ref(file_key, "file") };
  return image_key ? { name: "image.png", ref: ref(image_key, "image") } : undefined;
}
