import { z } from "zod";
import type { Incoming } from "../contract.js";
import { contentOf } from "./content.js";

const MESSAGE = "im.message.receive_v1";
const PRESS = "card.action.trigger";
export const EVENTS = [MESSAGE, PRESS];

const person = z.object({ open_id: z.string().min(1) });
/** A press does not say what kind of chat it is in, so the button does. */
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

/** What an event means to the bot, if anything. Its header and body are in one object, as the SDK gives them. */
export function incomingOf(data: unknown, bot: string): Incoming | undefined {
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
