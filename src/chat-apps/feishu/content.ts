import { z } from "zod";
import type { Attachment } from "../contract.js";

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

/** The words and files of a message. Mentions stay as Feishu's placeholders, such as `@_user_1`. */
export function contentOf(message: string, type: string, json: string): { text: string; attachments: Attachment[] } {
  const content = READABLE.includes(type) ? parse(json) : undefined;
  if (!content) return { text: `[A message of type "${type}", which cannot be read here]`, attachments: [] };
  const paragraphs = content.content ?? [[content]];
  const lines = paragraphs.map((parts) => parts.map(wordsOf).join(""));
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

function wordsOf({ tag, text, href, user_id }: Part): string {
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
