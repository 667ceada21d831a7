// A turn runs from a message of the user's to the answer. A message that steers it belongs to it, and starts none.
import { type BaseMessage, HumanMessage } from "@langchain/core/messages";

export function asSteering({ id, content, additional_kwargs }: BaseMessage): HumanMessage {
  return new HumanMessage({ id, content, additional_kwargs: { ...additional_kwargs, steering: true } });
}

export function isSteering(message: BaseMessage): boolean {
  return message.type === "human" && message.additional_kwargs.steering === true;
}

export function startsTurn(message: BaseMessage): boolean {
  return message.type === "human" && !isSteering(message);
}

/** Middleware removed it. It stays stored, for undo, but the model does not see it. */
export function isRemoved(message: BaseMessage): boolean {
  return "removed" in message.response_metadata;
}
