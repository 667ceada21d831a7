import type { BaseMessage } from "@langchain/core/messages";
import type { Database } from "./database.js";
import { decode, encode } from "./messages.js";

/** Messages that were sent to a turn in progress. Each stays until a checkpoint holds it. */
export class SteeringRows {
  constructor(private readonly db: Database) {}

  /** A message whose id is waiting already is dropped. */
  async add(thread: string, message: BaseMessage): Promise<void> {
    const insert = this.db.sql.insertInto("steering").values({ thread, id: message.id ?? "", body: encode(message) });
    await this.db.durably(insert.onConflict((conflict) => conflict.columns(["thread", "id"]).doNothing()));
  }

  /** The thread's messages that are not among `stored`, oldest first. Those that are have arrived, and are removed. */
  async unread(thread: string, stored: readonly BaseMessage[]): Promise<BaseMessage[]> {
    const rows = this.db.sql.selectFrom("steering").select(["id", "body"]).where("thread", "=", thread);
    const unread: BaseMessage[] = [];
    for (const { id, body } of await rows.orderBy("place").execute()) {
      if (stored.some((message) => message.id === id)) await this.remove(thread, id);
      else unread.push(decode(body, id));
    }
    return unread;
  }

  /** Removes one message, or all of the thread's. Returns whether there was any. */
  async remove(thread: string, id?: string): Promise<boolean> {
    const all = this.db.sql.deleteFrom("steering").where("thread", "=", thread);
    return (await (id === undefined ? all : all.where("id", "=", id)).returning("id").execute()).length > 0;
  }
}
