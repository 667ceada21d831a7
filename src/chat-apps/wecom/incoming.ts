import { z } from "zod";
import type { Attachment, Incoming, Network } from "../contract.js";
import { attachmentOf, mediaSchema } from "./media.js";

const words = z.object({ content: z.string() }).optional();
const media = mediaSchema.optional();
const partSchema = z.object({ text: words, voice: words, image: media, file: media, video: media });
const contentSchema = partSchema.extend({ mixed: z.object({ msg_item: z.array(partSchema) }).optional() });
const keySchema = z.object({ event_key: z.string().optional() });

const bodySchema = contentSchema.extend({
  msgid: z.string().min(1),
  chatid: z.string().optional(),
  chattype: z.string().optional(),
  from: z.object({ userid: z.string().min(1) }),
  quote: contentSchema.optional().catch(undefined),
  // The SDK's types put the key on the event; the service is reported to nest it.
  event: keySchema.extend({ template_card_event: keySchema.optional() }).optional(),
});

type Part = z.infer<typeof partSchema>;

/** The message or the press in a frame's body, if it holds one. */
export async function parseIncoming(data: unknown, network: Network): Promise<Incoming | undefined> {
  const body = bodySchema.safeParse(data).data;
  if (!body) return undefined;
  const sender = body.from.userid;
  const groupId = body.chattype === "single" ? undefined : body.chatid;
  const origin = { id: body.msgid, chat: groupId || sender, group: Boolean(groupId), sender };
  if (body.event) {
    const press = pressOf((body.event.template_card_event ?? body.event).event_key);
    return press && { ...origin, text: "", press };
  }
  const said = partsOf(body).flatMap(({ text, voice }) => (text ?? voice)?.content ?? []);
  // In a group, quoting a file is the only way to hand it to the bot.
  const parts = [...partsOf(body), ...partsOf(body.quote ?? {})];
  const attachments = await Promise.all(parts.flatMap((part) => attachmentsOf(part, network)));
  if (!said.length && !attachments.length) return undefined;
  const text = said.join("\n").trim();
  return { ...origin, text: origin.group ? withoutMention(text) : text, attachments };
}

function partsOf(content: z.infer<typeof contentSchema>): Part[] {
  return content.mixed?.msg_item ?? [content];
}

function attachmentsOf({ image, file, video }: Part, network: Network): Promise<Attachment>[] {
  if (image) return [attachmentOf(image, "image.jpg", network)];
  if (video) return [attachmentOf(video, "video.mp4", network)];
  return file ? [attachmentOf(file, "file", network)] : [];
}

/** WeCom passes on only what mentions the bot, and does not mark which mention that is. */
function withoutMention(text: string): string {
  return text.replace(/^@\S+\s*|\s+@\S+$/, "");
}

/** A button's key is `approve:REQUEST` or `reject:REQUEST`. */
function pressOf(key = ""): Incoming["press"] {
  const [, choice, request] = /^(approve|reject):(.+)$/s.exec(key) ?? [];
  return request ? { request, approve: choice === "approve" } : undefined;
}
