import type { ToolMessage } from "@langchain/core/messages";
import type { Selectable } from "kysely";
import type { AuditedCall, Origin } from "./audit.js";
import type { Database } from "./database.js";
import { nestedInPattern } from "./langgraph-internals.js";
import type { MessageStore } from "./messages.js";
import type { Tables } from "./schema.js";

/** Permission to run one tool call, once. */
export interface Grant extends Origin {
  key: string;
  thread: string;
  call: string;
  /** A hash of the tool's name and arguments, so that editing the graph's state cannot change what was allowed. */
  hash: string;
  /** What the person saw beyond the arguments. */
  facts: string[];
  /** `person`, `--yes`, `sandbox`, `unasked`, or `rule` and the rules. */
  grantor: string;
}

/** A grant and what became of it. */
export interface Entry extends Grant {
  /** The graph task that claimed it. */
  task: string | null;
  summary: string | null;
  /** The token of the snapshot that was taken just before the call. */
  snapshot: string | null;
  result: string | null;
  /** JSON, as the audit has them. */
  args: string | null;
  finished: boolean;
  /** Whether time travel has taken the call back. */
  rewound: boolean;
}

export interface Claim extends AuditedCall {
  task: string;
  /** For a sub-agent's call: its checkpoint namespace, which names every task and call above it. */
  namespace: string | null;
  /** What it may change. `beyond` means more than a snapshot records, as any shell command may. */
  reach: "none" | "files" | "beyond";
  snapshot: string | null;
}

/** Which calls were allowed and which ran. It lies outside the graph's state, because time travel copies state. */
export class Ledger {
  constructor(
    private readonly db: Database,
    private readonly messages: MessageStore,
  ) {}

  /** Records a grant unless its key is taken, and returns whatever that key holds. */
  async grant(grant: Grant): Promise<Entry> {
    const row = await this.db.sql
      .insertInto("ledger")
      .values({ ...grant, facts: JSON.stringify(grant.facts), granted_at: Date.now() })
      .onConflict((conflict) => conflict.column("key").doUpdateSet({ key: grant.key }))
      .returningAll()
      .executeTakeFirstOrThrow();
    return toEntry(row);
  }

  /** A call's grants, oldest first. */
  async entries(thread: string, call: string): Promise<Entry[]> {
    const ofCall = this.db.sql.selectFrom("ledger").where("thread", "=", thread).where("call", "=", call);
    return (await ofCall.selectAll().orderBy("granted_at").execute()).map(toEntry);
  }

  /** The calls that sub-agents made on behalf of `ancestor`, a task or call id, unless rewound. Oldest first. */
  async within(thread: string, ancestor: string): Promise<Entry[]> {
    const nested = this.db.sql.selectFrom("ledger").where("thread", "=", thread).where("rewound", "=", 0);
    const rows = nested.where("namespace", "like", nestedInPattern(ancestor)).where("task", "is not", null);
    return (await rows.selectAll().orderBy("claimed_at").execute()).map(toEntry);
  }

  /** Marks a grant as used. Of all who try, exactly one gets `true`. */
  async claim(key: string, details: Claim): Promise<boolean> {
    const values = { ...details, claimed_at: Date.now() };
    const claim = this.db.sql.updateTable("ledger").set(values);
    return (await this.db.durably(claim.where("key", "=", key).where("task", "is", null))) === 1;
  }

  /** Replaces what the audit says of a claimed call. */
  async describe(key: string, call: AuditedCall): Promise<void> {
    await this.db.sql.updateTable("ledger").set(call).where("key", "=", key).execute();
  }

  /** Hands a grant back, for a tool that paused itself with `interrupt()` and so expects to be run again. */
  async unclaim(key: string): Promise<void> {
    await this.db.sql.updateTable("ledger").set({ task: null }).where("key", "=", key).execute();
  }

  async finish({ key, thread }: Grant, result: ToolMessage, known = true): Promise<void> {
    const outcome = !known ? "unknown" : result.status === "error" ? "failed" : "ok";
    const end = { result: await this.messages.put(thread, [result]), snapshot: null, finished_at: Date.now() };
    await this.db.sql
      .updateTable("ledger")
      .set({ ...end, outcome })
      .where("key", "=", key)
      .execute();
  }

  /**
   * Summaries of the calls that a rewind would take back (all but `kept`) and that may have done more than change
   * files.
   */
  async reachedOut(thread: string, kept: Set<string>): Promise<string[]> {
    const rows = await this.claimed(thread);
    return rows
      .filter((row) => row.reach === "beyond" && !row.rewound && !kept.has(row.key))
      .map((row) => row.summary ?? "");
  }

  /** Marks the thread's calls as rewound, except those in `kept`, which are marked as not rewound. */
  async rewindTo(thread: string, kept: Set<string>): Promise<void> {
    const changed = (await this.claimed(thread)).filter(({ key, rewound }) => Boolean(rewound) === kept.has(key));
    const ledger = this.db.sql.updateTable("ledger");
    await this.db.atomically(changed.map((row) => ledger.set({ rewound: 1 - row.rewound }).where("key", "=", row.key)));
  }

  async resultOf({ thread, result }: Entry): Promise<ToolMessage | undefined> {
    return result ? ((await this.messages.reader(thread)(result))[0] as ToolMessage) : undefined;
  }

  private claimed(
    thread: string,
  ): Promise<Pick<Selectable<Tables["ledger"]>, "key" | "reach" | "rewound" | "summary">[]> {
    const rows = this.db.sql.selectFrom("ledger").where("thread", "=", thread).where("task", "is not", null);
    return rows.select(["key", "reach", "rewound", "summary"]).orderBy("claimed_at").execute();
  }
}

function toEntry(row: Selectable<Tables["ledger"]>): Entry {
  return { ...row, facts: JSON.parse(row.facts), finished: row.finished_at !== null, rewound: row.rewound === 1 };
}
