// All that a chat platform has to provide. Pairing, commands, approvals, order and retries are written once, beside it.
import type { Say } from "../config/language.js";

/** A file that came with a message. */
export interface Attachment {
  /** As the sender named it, so it is not safe to use as a path. */
  name: string;
  /** Whatever `download` needs. It is stored. */
  ref: string;
}

/** A message for the bot, or a press of one of its buttons. In a group, only a message that mentions it is one. */
export interface Incoming {
  /** The same when the platform delivers it again. */
  id: string;
  /** Where replies go. */
  chat: string;
  group: boolean;
  sender: string;
  /** Without the mention of the bot. */
  text: string;
  attachments?: Attachment[];
  press?: { request: string; approve: boolean };
  /** What the platform wants to see on a reply. The chat's newest is stored. */
  handle?: string;
}

export interface Address {
  chat: string;
  group: boolean;
  handle?: string;
  /** The same when a send is tried again, for platforms that drop repeats. At most 32 letters and digits. */
  key: string;
}

/** What a channel is given. */
export interface Port {
  home: string;
  say: Say;
  /** Stores it. Acknowledge it only when this has resolved, and not at all if it rejects. */
  receive(message: Incoming): Promise<void>;
  /** One stored text for the channel's own use, such as a cursor. */
  state: { get(): Promise<string | undefined>; set(value: string): Promise<void> };
}

export interface Channel {
  /** The most UTF-8 bytes of text that fit one message or card, whatever escaping the platform needs. */
  size: number;
  /** The least time between two sends to one chat. */
  gapMs: number;
  /** Connects, calls `onOpen`, and settles when the connection ends or `signal` aborts. It is then called again. */
  listen(signal: AbortSignal, onOpen: () => void): Promise<void>;
  /** Answers `POST /channels/<name>`, which needs no token: it must check the sender itself. */
  webhook?(request: Request): Promise<Response>;
  /** The text must stay text: no mention, link or button may come of it. */
  sendText(to: Address, text: string): Promise<void>;
  /** The text, whole, with buttons to approve and to reject that come back as a `press` with `request`. */
  sendCard?(to: Address, text: string, request: string): Promise<void>;
  sendFile?(to: Address, file: { name: string; bytes: Buffer }): Promise<void>;
  /** Throws past `most` bytes, without reading the rest. */
  download(attachment: Attachment, most: number): Promise<Buffer>;
}

/** The platform will never accept this: wrong credentials, a chat that is gone. Any other error is tried again. */
export class Refused extends Error {}
