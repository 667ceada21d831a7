import { randomBytes } from "node:crypto";
import type { Compilable } from "kysely";
import type { Settings } from "../config/settings.js";
import type { Database } from "./database.js";
import type { ChatAddress } from "./schedules.js";

/** The places that only the operator hears from. A chat gets its messages as it does for any other thread. */
export const DESTINATIONS = ["desktop", "webhook"] as const;
export type Destination = (typeof DESTINATIONS)[number];

/** This is also the JSON that a webhook gets. */
export interface Notification {
  /** The same on every try, so that a receiver can drop a repeat. */
  id: string;
  event: "done" | "waiting" | "failed" | "test";
  title: string;
  text: string;
  /** ISO 8601. */
  time: string;
  thread?: string;
  schedule?: string;
  task?: string;
}

/** Who hears of a schedule's runs. */
export interface Audience {
  chat?: ChatAddress;
  destinations: Destination[];
}

/** Their rows in the outbox have this in place of a chat app, and a destination in place of a chat. */
const CHANNEL = "notify";

export function newNotification(fields: Omit<Notification, "id" | "time">): Notification {
  return { id: randomBytes(12).toString("hex"), time: new Date().toISOString(), ...fields };
}

export function destinationsOf(owner: string, { notify }: Pick<Settings["config"], "notify">): Destination[] {
  return owner === "" ? DESTINATIONS.filter((destination) => notify[destination]) : [];
}

/** Who is to be notified, and the notifications that are still to be sent. */
export class Notifications {
  constructor(private readonly db: Database) {}

  /** The chat that a schedule was made in comes before the one in the settings. */
  async audienceOf(
    { owner, channel, chat }: { owner: string; channel: string | null; chat: string | null },
    config: Settings["config"],
  ): Promise<Audience> {
    const destinations = destinationsOf(owner, config);
    if (channel && chat) return { chat: { channel, chat }, destinations };
    const app = config.notify.chat;
    return { chat: app && config.channels[app] ? await this.directChat(owner, app) : undefined, destinations };
  }

  /** Most apps name a direct chat after its sender. In the others, it is known once the person has started a thread. */
  async directChat(owner: string, channel: string): Promise<ChatAddress | undefined> {
    const { sql } = this.db;
    const senders = sql
      .selectFrom("senders")
      .select("sender")
      .where("owner", "=", owner)
      .where("channel", "=", channel);
    const used = sql.selectFrom("threads").select("chat").where("owner", "=", owner).where("channel", "=", channel);
    return sql
      .selectFrom("chats")
      .select(["channel", "id as chat"])
      .where("channel", "=", channel)
      .where("grouped", "=", 0)
      .where((is) => is("id", "in", senders).or("id", "in", used))
      .executeTakeFirst();
  }

  /** The queries that add a notification, for the caller to run in its own transaction. */
  posting(destinations: Destination[], notification: Notification): Compilable[] {
    const row = { id: notification.id, channel: CHANNEL, body: JSON.stringify(notification), created_at: Date.now() };
    return destinations.map((chat) => this.db.sql.insertInto("outbox").values({ ...row, chat }));
  }

  /** The oldest that is still to be sent there. */
  async next(destination: Destination): Promise<Notification | undefined> {
    const rows = this.db.sql.selectFrom("outbox").select("body").where("channel", "=", CHANNEL);
    const row = await rows.where("chat", "=", destination).orderBy("place").limit(1).executeTakeFirst();
    return row && JSON.parse(row.body);
  }

  async remove(destination: Destination, { id }: Notification): Promise<void> {
    const rows = this.db.sql.deleteFrom("outbox").where("channel", "=", CHANNEL);
    await this.db.durably(rows.where("chat", "=", destination).where("id", "=", id));
  }
}
