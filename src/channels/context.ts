import type { Say } from "../base/text.js";
import type { Channel, Incoming } from "../chat-apps/contract.js";
import type { Chat, ChatService, ServerService } from "../service/types.js";

/** One connected chat app. */
export interface ChannelContext {
  name: string;
  channel: Channel;
  chats: ChatService;
  say: Say;
  /** Tells the operator. */
  report(problem: unknown): void;
}

/** A message from a paired sender. */
export interface PairedMessage {
  message: Incoming;
  chat: Chat;
  /** The sender's user or, in a group, the group. */
  owner: string;
  /** With the owner's rights. */
  service: ServerService;
  /** The same, unless the sender is the operator, who may approve what the owner cannot. */
  decider: ServerService;
  /** For the run that it starts, if any. The id is the same when the message is handled again after a crash. */
  run: { id: string; via: string };
  receivedAt: number;
}
