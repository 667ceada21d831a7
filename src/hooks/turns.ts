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
