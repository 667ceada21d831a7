// An undo of some files keeps the conversation. It is recorded in the last message's metadata, so that time travel
// carries it along, and the model is told at its next step.
import type { BaseMessage } from "@langchain/core/messages";
import { withText } from "../model/prompt.js";
import type { TakenBack } from "../store/snapshots/types.js";
import type { NoteWriter } from "./notes.js";

/** It is stored as JSON, so the field names must stay. */
interface Recorded extends TakenBack {
  /** The files that went back, as a person would list them. Empty if none could. */
  names: string;
}

export function takenBackIn({ response_metadata }: BaseMessage): Recorded[] {
  return (response_metadata as { takenBack?: Recorded[] }).takenBack ?? [];
}

export function withTakenBack(messages: BaseMessage[], added: Recorded): BaseMessage[] {
  return messages.map((message, index) => {
    if (index < messages.length - 1) return message;
    const response_metadata = { ...message.response_metadata, takenBack: [...takenBackIn(message), added] };
    return Object.assign(withText(message, message.content), { response_metadata });
  });
}

export const filesTakenBack: NoteWriter = (unseen, { context }) => {
  const sinceLastReply = context.messages.slice(-unseen.length - 1);
  const names = sinceLastReply.flatMap(takenBackIn).flatMap((each) => each.names || []);
  const id = unseen.at(-1)?.id;
  if (names.length === 0 || !id) return {};
  return { [id]: `The user undid your changes to ${names.join(", ")}. Do not make them again unless asked` };
};
