import { z } from "zod";
import type { Incoming } from "../contract.js";
import { attachmentOf, mediaItemSchema } from "./media.js";

const words = z.object({ text: z.string().optional() }).optional();
const media = mediaItemSchema.optional();

const messageSchema = z.object({
  message_id: z.string().min(1),
  from_user_id: z.string().min(1),
  /** 2 is the bot's own. */
  message_type: z.literal(1).optional(),
  /** Only direct chats are served. */
  group_id: z.literal("").optional(),
  context_token: z.string().optional(),
  item_list: z.array(
    z.object({ text_item: words, voice_item: words, image_item: media, file_item: media, video_item: media }),
  ),
});

/** A person's message, if that is what an update holds. A voice message counts as its transcript. */
export function incomingOf(data: unknown): Incoming | undefined {
  const message = messageSchema.safeParse(data).data;
  if (!message) return undefined;
  const { message_id: id, from_user_id: sender, item_list: items } = message;
  const text = items.flatMap((item) => item.text_item?.text || item.voice_item?.text || []).join("\n");
  const attachments = items.flatMap((item) => [
    ...attachmentOf(item.image_item, "image.jpg"),
    ...attachmentOf(item.file_item, "file"),
    ...attachmentOf(item.video_item, "video.mp4"),
  ]);
  if (!text && !attachments.length) return undefined;
  return { id, chat: sender, group: false, sender, text, attachments, handle: message.context_token || undefined };
}
