// What a chat app has to provide. Pairing, commands, approvals, ordering and retries are shared, in src/channels.
import type { Agent } from "node:http";
import { z } from "zod";
import type { Say } from "../base/text.js";

/** Describes one chat app. Every start loads this, so its methods import the code that does the work on first use. */
export interface ChatApp<Settings = Record<string, unknown>> {
  /** Checks its section under `channels:` in config.yaml. */
  settings: z.ZodObject & z.ZodType<Settings>;
  /** The settings whose values are hidden from child processes, results and the screen. Of a map, all values are. */
  secrets: readonly (keyof Settings)[];
  guide(say: Say): Guide<Settings>;
  connect(settings: Settings, port: Port): Promise<Channel>;
}

/** What `clawgraph setup NAME` says and asks, in this order. */
export interface Guide<Settings = Record<string, unknown>> {
  title: string;
  /** What to do in the app's developer console first. */
  steps: string[];
  /** Questions other than a pasted field, such as a login. Returns settings to save. */
  ask?(prompts: Prompts, current: Settings | undefined, network: Network): Promise<Partial<Settings>>;
  fields: Field[];
  afterSaving?(prompts: Prompts, home: string): Promise<void>;
  /** A last step, which the console accepts only while the bot is connected. */
  whileServing?: string;
}

/** A setting that the person copies from the app's console. */
export interface Field {
  /** Its name in config.yaml. */
  key: string;
  /** Its name in the console. */
  label: string;
  /** What to say when the schema refuses the value. */
  mistake?: string;
}

/** How a guide talks to the person. A question rejects when they cancel it. */
export interface Prompts {
  select(message: string, options: { value: string; label: string }[], current: string): Promise<string>;
  /** `validate` returns what is wrong with an answer, if anything. */
  text(message: string, validate: (typed?: string) => string | undefined): Promise<string>;
  warn(message: string): void;
  showQrCode(content: string): void;
  /** Fetches npm packages, in exact versions, into the home if the person agrees. */
  offerInstall(question: string, packages: { id: string; versions: Record<string, string> }): Promise<void>;
}

/** A connected chat app. */
export interface Channel {
  /** The most UTF-8 bytes of text that fit one message or card, leaving room for any escaping that the app needs. */
  size: number;
  /** The least time between two sends to one chat. */
  gapMs: number;
  /** Connects, calls `onOpen`, and settles when the connection ends or `signal` aborts. The caller reconnects. */
  listen(signal: AbortSignal, onOpen: () => void): Promise<void>;
  /** Answers `POST /channels/<name>`. That route needs no token, so this must check the sender itself. */
  webhook?(request: Request): Promise<Response>;
  /** The text must stay text: the app must not turn any of it into a mention, link or button. */
  sendText(to: Address, text: string): Promise<void>;
  /**
   * Sends the whole text with buttons to approve and reject. A click comes back as a `press` with this `request`.
   * Returns whatever `removeButtons` needs to find the card, where the app has that.
   */
  sendCard?(to: Address, text: string, request: string): Promise<string | undefined>;
  removeButtons?(to: Address, card: string): Promise<void>;
  sendFile?(to: Address, file: { name: string; bytes: Buffer }): Promise<void>;
  /** Throws past `maxBytes`, without reading the rest. */
  download(attachment: Attachment, maxBytes: number): Promise<Buffer>;
}

/** How to reach an app through the user's proxy. A channel makes no connection in any other way. */
export interface Network {
  fetch(url: string | URL, init?: RequestInit): Promise<Response>;
  /** For a WebSocket. There is none where the connection is direct. */
  agentFor(url: string): Agent | undefined;
}

/** What Clawgraph gives a channel. */
export interface Port {
  home: string;
  say: Say;
  network: Network;
  /** Stores a message. Acknowledge it to the app only after this has resolved, and not at all if it rejects. */
  receive(message: Incoming): Promise<void>;
  /** One stored string for the channel's own use, such as a cursor. */
  state: { get(): Promise<string | undefined>; set(value: string): Promise<void> };
}

/** A message for the bot, or a press of one of its buttons. In a group, only messages that mention the bot count. */
export interface Incoming {
  /** Stays the same when the app delivers the message again. */
  id: string;
  /** Where replies go. */
  chat: string;
  group: boolean;
  sender: string;
  /** Without the mention of the bot. */
  text: string;
  attachments?: Attachment[];
  press?: { request: string; approve: boolean };
  /** A value that the app requires on replies. The chat's newest is stored, and comes back in `Address`. */
  handle?: string;
}

/** A file that came with a message. */
export interface Attachment {
  /** As the sender named it, so it is not safe to use as a path. */
  name: string;
  /** Whatever `download` needs to fetch it. It is stored with the message. */
  ref: string;
}

export interface Address {
  chat: string;
  group: boolean;
  handle?: string;
  /** An idempotency key: the same when a send is retried. At most 32 letters and digits. */
  key: string;
}

/** A permanent failure, such as a chat that is gone. Any other error is retried. */
export class Refused extends Error {}

/** The credentials are wrong or have expired. The channel stops, and its unsent messages wait for new ones. */
export class LoggedOut extends Refused {}

/** The app has said how long to wait before trying again. */
export class Throttled extends Error {
  constructor(
    message: string,
    readonly ms: number,
  ) {
    super(message);
  }
}

/** The schema of an id or a secret. YAML reads one that is made of digits as a number. */
export const credential = z.union([z.string().trim().min(1), z.number().int().transform(String)]);

/** The schema of `baseURL`. */
export function serviceUrl(usual: string, protocol = /^https?$/): z.ZodDefault<z.ZodURL> {
  return z.url({ protocol }).default(usual);
}

/** A response's body. Past `maxBytes` it throws, without reading the rest. */
export async function readAtMost(response: Response, maxBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > maxBytes) throw new Error(`The file is over ${Math.round(maxBytes / 1e6)} MB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
