import { z } from "zod";
import type { Attachment, Incoming } from "../contract.js";

const field = z.string().nullish();
const partSchema = z.object({
  text: field,
  recognition: field,
  downloadCode: field,
  fileName: field,
  videoType: field,
});
type Part = z.infer<typeof partSchema>;

// `sessionWebhook` is left out: it expires, and replies must not go to an address that came in a message.
const messageSchema = z.object({
  msgId: z.string().min(1),
  msgtype: z.string(),
  conversationId: z.string().min(1),
  conversationType: z.coerce.string(),
  isInAtList: z.boolean().nullish(),
  senderId: z.string().min(1),
  senderStaffId: field,
  senderCorpId: field,
  chatbotCorpId: field,
  robotCode: field,
  text: z.object({ content: z.string() }).nullish(),
  content: partSchema
    .extend({ richText: z.array(partSchema).nullish() })
    .nullish()
    .catch(undefined),
});

/** The message in a robot callback, if it is for the bot. */
export function parseIncoming(data: unknown, clientId: string): Incoming | undefined {
  const { data: message } = messageSchema.safeParse(data);
  if (!message) return undefined;
  const { conversationId, senderCorpId, chatbotCorpId, msgtype, content } = message;
  const group = message.conversationType !== "1";
  // A user id is unique only within one organisation, so an outsider's could equal the owner's.
  const outsider = senderCorpId && chatbotCorpId && senderCorpId !== chatbotCorpId;
  const user = outsider ? undefined : message.senderStaffId;
  // A direct reply is addressed by user id.
  const chat = group ? conversationId : user;
  if (!chat || (group && message.isInAtList === false)) return undefined;

  const robotCode = message.robotCode || clientId;
  const parts = content?.richText ?? (content ? [content] : []);
  const text = message.text?.content ?? parts.map((part) => part.text ?? part.recognition ?? "").join("");
  const attachments = parts.flatMap((part) => attachmentOf(msgtype, part, robotCode) ?? []);
  const readable = message.text || text || attachments.length > 0;
  return {
    id: message.msgId,
    chat,
    group,
    sender: user || message.senderId,
    text: readable ? text.trim() : `[A message of type "${msgtype}", which cannot be read here]`,
    attachments,
    handle: robotCode,
  };
}

/** A voice message that DingTalk has transcribed counts as text, and has no attachment. */
function attachmentOf(type: string, part: Part, robotCode: string): Attachment | undefined {
  const { downloadCode, recognition, fileName, videoType } = part;
  if (!downloadCode || recognition) return undefined;
  const unnamed = { audio: "voice", video: `video.${videoType ?? "mp4"}` }[type] ?? "image.png";
  return { name: fileName || unnamed, ref: JSON.stringify({ downloadCode, robotCode }) };
}
