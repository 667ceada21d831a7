/** What the shared suite needs of a loopback stand-in. It speaks the platform's wire protocol and rejects what that does. */
export interface Platform {
  /** Goes under `channels.<name>` in config.yaml. */
  settings: Record<string, unknown>;
  /** The same with a wrong secret. */
  wrongSettings: Record<string, unknown>;
  can: { groups: boolean; buttons: boolean; sendFiles: boolean };
  /** Resolves when a client is connected, or polling. */
  connected(): Promise<void>;
  /** Delivers a message, waiting for a client if there is none, and resolves when it is acknowledged (or, with no acks, sent). */
  say(message: Said): Promise<void>;
  /** Presses a button of a card that was sent. Each press is a new event. */
  press(card: Sent, press: { sender: string; approve: boolean }): Promise<void>;
  /** What the platform accepted from the bot, in order. */
  sent: Sent[];
  /** Cuts every connection, with no goodbye. */
  drop(): void;
  close(): Promise<void>;
}

export interface Said {
  /** Digits. Giving one again is a redelivery. */
  id: string;
  sender: string;
  text?: string;
  /** Without it, the sender's direct chat. */
  group?: { id: string; mention: boolean };
  file?: { name: string; bytes: Buffer };
}

export interface Sent {
  /** The group's id or, in a direct chat, the sender's. */
  to: string;
  /** As a person reads it, with any escaping undone. */
  text: string;
  /** Whom the platform would notify because of markup in it. */
  mentions: string[];
  /** Whatever `press` needs, where it has buttons. */
  card?: unknown;
  buttonsRemoved?: boolean;
  file?: { name: string; bytes: Buffer };
}
