import { createHash, randomBytes, randomInt } from "node:crypto";
import { sql as raw, type Selectable } from "kysely";
import type { Database } from "./database.js";
import type { Tables } from "./schema.js";

export interface User {
  name: string;
  /** What their threads, schedules and folders are kept under. It is their name, unless someone had that before. */
  owner: string;
  workspace: string;
  /** A program, not a person: it may send tasks, and may not approve. */
  agent: boolean;
}

export interface Sender {
  channel: string;
  sender: string;
  /** A user's `owner`, or empty for the home's own user. */
  owner: string;
}

export const PAIRING_MINUTES = 30;
/** Leaves out characters that look alike. A code of ten is 50 bits, too many to guess at a chat app's rate. */
const CODE_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789";

/** Who is let in: named users, by their tokens, and senders in chat apps, by pairing. Only hashes are stored. */
export class Users {
  constructor(private readonly db: Database) {}

  /** Creates or changes a user, and returns their new token. Any earlier one stops working. `owner` never changes. */
  async issue({ name, owner = name, workspace, agent }: Omit<User, "owner"> & Partial<User>): Promise<string> {
    const token = `cg_${randomBytes(24).toString("base64url")}`;
    const row = { name, workspace, agent: Number(agent), token: hashed(token) };
    const insert = this.db.sql.insertInto("users").values({ ...row, owner });
    await this.db.durably(insert.onConflict((conflict) => conflict.column("name").doUpdateSet(row)));
    return token;
  }

  async list(): Promise<User[]> {
    return (await this.db.sql.selectFrom("users").selectAll().orderBy("name").execute()).map(toUser);
  }

  named(name: string): Promise<User | undefined> {
    return this.find("name", name);
  }

  withToken(token: string): Promise<User | undefined> {
    return this.find("token", hashed(token));
  }

  async withOwner(owner: string): Promise<User | undefined> {
    const rows = this.db.sql.selectFrom("users").selectAll().where(raw`coalesce(owner, name)`, "=", owner);
    const row = await rows.executeTakeFirst();
    return row && toUser(row);
  }

  async isRemoved(owner: string): Promise<boolean> {
    const rows = this.db.sql.selectFrom("removed_owners").selectAll().where("owner", "=", owner);
    return (await rows.executeTakeFirst()) !== undefined;
  }

  /** Revokes the user's access and deletes their schedules. Their threads and files stay. */
  remove({ name, owner }: User): Promise<void> {
    const { sql } = this.db;
    const owned = (["senders", "pairings", "schedules"] as const).map((table) =>
      sql.deleteFrom(table).where("owner", "=", owner),
    );
    const retire = sql
      .insertInto("removed_owners")
      .values({ owner })
      .onConflict((conflict) => conflict.doNothing());
    return this.db.atomically([sql.deleteFrom("users").where("name", "=", name), retire, ...owned]);
  }

  /** A one-time code. The chat account that sends it is paired with `owner`. */
  async pairingCode(owner: string): Promise<string> {
    const code = Array.from({ length: 10 }, () => CODE_LETTERS[randomInt(CODE_LETTERS.length)]).join("");
    const row = { code: hashed(code), owner, expires_at: Date.now() + PAIRING_MINUTES * 60_000 };
    await this.db.sql.insertInto("pairings").values(row).execute();
    return code;
  }

  /** Redeems a code. An owner has one sender on a channel, so that no two people come to share a memory by mistake. */
  async pair(code: string, channel: string, sender: string): Promise<"paired" | "taken" | "unknown"> {
    const { sql } = this.db;
    const spend = sql.deleteFrom("pairings").where("code", "=", hashed(code)).where("expires_at", ">", Date.now());
    const spent = await spend.returning("owner").executeTakeFirst();
    if (!spent) return "unknown";
    if ((await this.senders()).some((each) => each.channel === channel && each.owner === spent.owner)) return "taken";
    await this.db.durably(sql.insertInto("senders").values({ channel, sender, owner: spent.owner }));
    return "paired";
  }

  async ownerOf(channel: string, sender: string): Promise<string | undefined> {
    const rows = this.db.sql.selectFrom("senders").where("channel", "=", channel).where("sender", "=", sender);
    return (await rows.select("owner").executeTakeFirst())?.owner;
  }

  senders(): Promise<Sender[]> {
    return this.db.sql.selectFrom("senders").selectAll().orderBy("channel").orderBy("owner").execute();
  }

  /**
   * Revokes the sender's access. Their direct chat is sent nothing more, and starts afresh if they are paired again.
   */
  unpair({ channel, sender, owner }: Sender): Promise<void> {
    const { sql } = this.db;
    const theirs = sql.selectFrom("threads").select("id").where("owner", "=", owner).where("channel", "=", channel);
    const detach = (["threads", "schedules"] as const).map((table) =>
      sql
        .updateTable(table)
        .set({ channel: null, chat: null })
        .where("owner", "=", owner)
        .where("channel", "=", channel),
    );
    return this.db.atomically([
      sql.deleteFrom("senders").where("channel", "=", channel).where("sender", "=", sender),
      sql.deleteFrom("shown").where("thread", "in", theirs),
      sql.updateTable("chats").set({ thread: null }).where("thread", "in", theirs),
      ...detach,
    ]);
  }

  private async find(column: "name" | "token", value: string): Promise<User | undefined> {
    const row = await this.db.sql.selectFrom("users").selectAll().where(column, "=", value).executeTakeFirst();
    return row && toUser(row);
  }
}

function toUser({ name, owner, workspace, agent }: Selectable<Tables["users"]>): User {
  return { name, owner: owner ?? name, workspace, agent: agent === 1 };
}

function hashed(secret: string): string {
  return createHash("sha256").update(secret).digest("hex");
}
