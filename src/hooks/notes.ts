import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import { localNow } from "../base/text.js";
import { withText } from "../model/prompt.js";
import type { Hook, ModelRequest } from "./hook.js";
import type { Mask } from "./redact.js";

/** By message id: what is added to that message's text in every request. */
export type Notes = Record<string, string>;

/** Writes notes for the messages that the model has not seen yet. */
export type NoteWriter = (unseen: BaseMessage[], request: ModelRequest) => Notes | Promise<Notes>;

/**
 * Tells the model things beside a message, such as when it was written. A note is stored in the first reply that saw
 * it, so the messages stay as they were written, and every later request begins with the same text.
 */
export function messageNotes(writers: NoteWriter[], mask: Mask): Hook {
  return {
    name: "notes",
    async aroundModel(request, next) {
      const stored = request.context.messages;
      // A reply that a hook made has no notes.
      const unseen = stored.slice(stored.findLastIndex(isFromModel) + 1);
      const fresh: Notes = {};
      for (const write of writers) {
        for (const [id, note] of Object.entries(await write(unseen, request))) {
          fresh[id] = `${fresh[id] ?? ""}\n[${mask(note)}]`;
        }
      }
      const notes = new Map([...stored.map(notesIn).filter((some) => !!some), fresh].flatMap(Object.entries));
      const reply = await next({ ...request, messages: request.messages.map((message) => noted(message, notes)) });
      if (Object.keys(fresh).length > 0) reply.response_metadata.notes = fresh;
      return reply;
    },
  };
}

/** Gives each of the user's messages its time, which in the system prompt would spoil providers' caches. */
export const localTime: NoteWriter = (unseen) => {
  const now = localNow().slice(0, 16).replace("T", " ");
  return Object.fromEntries(unseen.filter(({ type }) => type === "human").map(({ id }) => [id, `Local time: ${now}`]));
};

function notesIn(message: BaseMessage): Notes | undefined {
  return (message as AIMessage).response_metadata.notes as Notes | undefined;
}

function isFromModel(message: BaseMessage): boolean {
  return message.type === "ai" && (!!notesIn(message) || "model_name" in message.response_metadata);
}

function noted(message: BaseMessage, notes: Map<string, string>): BaseMessage {
  const note = notes.get(message.id ?? "");
  if (!note) return message;
  const { content } = message;
  const text = message.type === "human" ? `\n${note}` : note;
  const copy = withText(message, typeof content === "string" ? content + text : [...content, { type: "text", text }]);
  // The local model's prompt moves the note to the front.
  return Object.assign(copy, { response_metadata: { ...message.response_metadata, note: text } });
}
