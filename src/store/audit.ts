// The audit is a view of the ledger. When a named user's thread is deleted, its part moves to a table of its own.
import type { Compilable, Selectable } from "kysely";
import type { Database } from "./database.js";
import type { Tables } from "./schema.js";

/** Stands for the home's own user. No named user can be called this. */
export const OPERATOR = "(operator)";

/** Where a run or a decision came from. */
export interface Origin {
  /** The front end. */
  via: string;
  /** A user's name, or `OPERATOR`. It is null for what version 0.1.0 stored. */
  user: string | null;
}

/** A call as the audit keeps it, without keys and passwords. */
export interface AuditedCall {
  tool: string;
  /** JSON. */
  args: string;
  /** The call, in one line. */
  summary: string;
}

/** Its origin is that of the approval or, where nobody was asked, of the run. */
export interface AuditEntry extends Origin {
  time: string;
  thread: string;
  /** In one line. */
  call: string;
  /** This and `args` are null for what version 0.1.0 stored. */
  tool: string | null;
  args: Record<string, unknown> | null;
  allowedBy: string;
  outcome: "ok" | "failed" | "unknown";
  rewound: boolean;
  threadDeleted: boolean;
}

const COLUMNS = [
  "thread",
  "claimed_at",
  "summary",
  "tool",
  "args",
  "grantor",
  "via",
  "user",
  "outcome",
  "rewound",
] as const;

type Row = Pick<Selectable<Tables["ledger"]>, (typeof COLUMNS)[number]>;

/** Every call that started and may have had effects. Rewound calls are included. */
export class Audit {
  constructor(private readonly db: Database) {}

  /** Of the thread that has this id now, or of all that exist. Oldest first. */
  async ofThreads(thread?: string): Promise<AuditEntry[]> {
    const all = auditedRows(this.db).orderBy("claimed_at");
    const rows = await (thread ? all.where("thread", "=", thread) : all).execute();
    return rows.map((row) => toEntry(row, false));
  }

  /** Of the deleted threads that had this id, or of all deleted ones. Oldest first. */
  async ofDeletedThreads(thread?: string): Promise<AuditEntry[]> {
    const all = this.db.sql.selectFrom("kept_audit").select(COLUMNS).orderBy("claimed_at");
    const rows = await (thread ? all.where("thread", "=", thread) : all).execute();
    return rows.map((row) => toEntry(row, true));
  }

  /** Erases what was kept of deleted threads with this id, and returns how many calls that was. */
  async erase(thread: string): Promise<number> {
    const erased = await this.db.durably(this.db.sql.deleteFrom("kept_audit").where("thread", "=", thread));
    await this.db.shrink();
    return erased;
  }
}

/** The query that keeps a thread's audit, unless the thread is the operator's. It is for the transaction that deletes it. */
export function keepingAudit(db: Database, thread: string): Compilable {
  const ofUser = db.sql.selectFrom("threads").select("id").where("id", "=", thread).where("owner", "!=", "");
  return db.sql
    .insertInto("kept_audit")
    .columns(COLUMNS)
    .expression(auditedRows(db).where("thread", "in", ofUser));
}

function auditedRows({ sql }: Database) {
  return sql.selectFrom("ledger").select(COLUMNS).where("task", "is not", null).where("reach", "!=", "none");
}

function toEntry(row: Row, threadDeleted: boolean): AuditEntry {
  return {
    time: new Date(row.claimed_at ?? 0).toISOString(),
    thread: row.thread,
    call: row.summary ?? "",
    tool: row.tool,
    args: JSON.parse(row.args ?? "null"),
    allowedBy: row.grantor,
    user: row.user,
    via: row.via,
    outcome: row.outcome ?? "unknown",
    rewound: row.rewound === 1,
    threadDeleted,
  };
}
