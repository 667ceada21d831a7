import { randomBytes } from "node:crypto";
import type { Compilable, Insertable, Selectable } from "kysely";
import type { Database } from "./database.js";
import type { Tables } from "./schema.js";

export type ChatRow = Selectable<Tables["chats"]>;
export type ShownRequest = Selectable<Tables["shown"]>;
export type NewShownRequest = Insertable<Tables["shown"]>;

/** The chats in chat apps: how to reach each, its current thread, and the approval requests that it has been shown. */
export class Chats {
  constructor(private readonly db: Database) {}

  /** Creates or updates the row of a chat that sent something. Without a new handle, it keeps the old one. */
  touch(channel: string, id: string, group: boolean, handle: string | undefined): Promise<ChatRow> {
    const grouped = Number(group);
    return this.db.sql
      .insertInto("chats")
      .values({ channel, id, grouped, handle })
      .onConflict((conflict) => conflict.columns(["channel", "id"]).doUpdateSet({ id, handle }))
      .returningAll()
      .executeTakeFirstOrThrow();
  }

  get(channel: string, id: string): Promise<ChatRow | undefined> {
    const rows = this.db.sql.selectFrom("chats").selectAll();
    return rows.where("channel", "=", channel).where("id", "=", id).executeTakeFirst();
  }

  async setThread({ channel, id }: ChatRow, thread: string | null): Promise<void> {
    await this.db.sql
      .updateTable("chats")
      .set({ thread })
      .where("channel", "=", channel)
      .where("id", "=", id)
      .execute();
  }

  async show(shown: NewShownRequest): Promise<void> {
    const insert = this.db.sql.insertInto("shown").values(shown);
    await insert.onConflict((conflict) => conflict.doNothing()).execute();
  }

  shown({ channel, id }: ChatRow): Promise<ShownRequest[]> {
    const rows = this.db.sql.selectFrom("shown").selectAll().where("channel", "=", channel).where("chat", "=", id);
    return rows.orderBy("code").execute();
  }

  /** In whichever chats. */
  shownOf(thread: string): Promise<ShownRequest[]> {
    return this.db.sql.selectFrom("shown").selectAll().where("thread", "=", thread).orderBy("code").execute();
  }

  async setAnsweredHere({ channel, chat, code }: ShownRequest, answered: boolean): Promise<void> {
    const rows = this.db.sql.updateTable("shown").set({ answered_here: Number(answered) });
    await rows.where("channel", "=", channel).where("chat", "=", chat).where("code", "=", code).execute();
  }

  /** Of several callers, only the first gets the row. */
  forget({ channel, chat, code }: ShownRequest): Promise<ShownRequest | undefined> {
    const rows = this.db.sql.deleteFrom("shown").where("channel", "=", channel).where("chat", "=", chat);
    return rows.where("code", "=", code).returningAll().executeTakeFirst();
  }

  async state(channel: string): Promise<string | undefined> {
    const rows = this.db.sql.selectFrom("channel_states").select("value").where("channel", "=", channel);
    return (await rows.executeTakeFirst())?.value;
  }

  async setState(channel: string, value: string): Promise<void> {
    const insert = this.db.sql.insertInto("channel_states").values({ channel, value });
    await insert.onConflict((conflict) => conflict.column("channel").doUpdateSet({ value })).execute();
  }
}

/** How long a handled message's id is kept. It is longer than any chat app goes on redelivering. */
const REMEMBERED_MS = 7 * 24 * 3_600_000;

export interface InboxEntry {
  place: number;
  body: string;
  receivedAt: number;
}

/** Messages from chat apps. Each is stored before it is acknowledged, and only once. */
export class Inbox {
  constructor(private readonly db: Database) {}

  async add(channel: string, id: string, body: string): Promise<void> {
    const insert = this.db.sql.insertInto("inbox").values({ channel, id, body, received_at: Date.now() });
    await this.db.durably(insert.onConflict((conflict) => conflict.columns(["channel", "id"]).doNothing()));
  }

  /** Oldest first. */
  unread(channel: string): Promise<InboxEntry[]> {
    const rows = this.db.sql.selectFrom("inbox").where("channel", "=", channel).where("body", "is not", null);
    const selected = rows.select(["place", "body", "received_at as receivedAt"]).$narrowType<{ body: string }>();
    return selected.orderBy("place").execute();
  }

  async markRead(place: number): Promise<void> {
    await this.db.durably(this.db.sql.updateTable("inbox").set({ body: null }).where("place", "=", place));
  }

  async prune(): Promise<void> {
    const read = this.db.sql.deleteFrom("inbox").where("body", "is", null);
    await read.where("received_at", "<", Date.now() - REMEMBERED_MS).execute();
  }
}

/** Something to send to a chat, before it is put into any app's format. */
export type OutboxMessage =
  | { type: "text"; text: string }
  | { type: "request"; text: string; thread: string; request: string; offersSandbox?: boolean }
  | { type: "file"; path: string }
  | { type: "removeButtons"; card: string };

export interface OutboxEntry {
  place: number;
  /** Globally unique, whereas `place` is unique only in this database. */
  id: string;
  message: OutboxMessage;
  /** How many of its parts are sent. */
  parts: number;
  createdAt: number;
}

/** The chat to send to. Both are null for a thread or schedule that belongs to no chat, and then nothing is sent. */
interface Destination {
  channel: string | null;
  chat: string | null;
}

/** What is still to be sent to chats. A message stays until the app has accepted it. */
export class Outbox {
  constructor(private readonly db: Database) {}

  /** The queries that add these messages, for the caller to run in its own transaction. */
  posting({ channel, chat }: Destination, messages: OutboxMessage[]): Compilable[] {
    if (channel === null || chat === null) return [];
    return messages.map((message) => {
      const row = { id: randomBytes(12).toString("hex"), body: JSON.stringify(message), created_at: Date.now() };
      return this.db.sql.insertInto("outbox").values({ ...row, channel, chat });
    });
  }

  post(to: Destination, message: OutboxMessage): Promise<void> {
    return this.db.atomically(this.posting(to, [message]));
  }

  async chatsWithMessages(channel: string): Promise<string[]> {
    const rows = this.db.sql.selectFrom("outbox").select("chat").distinct().where("channel", "=", channel);
    return (await rows.execute()).map(({ chat }) => chat);
  }

  async next(channel: string, chat: string): Promise<OutboxEntry | undefined> {
    const rows = this.db.sql.selectFrom("outbox").selectAll().where("channel", "=", channel).where("chat", "=", chat);
    const row = await rows.orderBy("place").limit(1).executeTakeFirst();
    return row && { ...row, message: JSON.parse(row.body), createdAt: row.created_at };
  }

  async advance(place: number, parts: number): Promise<void> {
    await this.db.sql.updateTable("outbox").set({ parts }).where("place", "=", place).execute();
  }

  async remove(place: number): Promise<void> {
    await this.db.sql.deleteFrom("outbox").where("place", "=", place).execute();
  }
}
