// Our tables, beside those of LangGraph's saver. None has a foreign key to checkpoints, because another checkpointer
// may hold those. Times are milliseconds since 1970. An `owner` is a user's (see `users.owner`), a group chat's name,
// or empty for the home's own user.
import type { Generated } from "kysely";

/** `Value` is the column's type in queries. The database itself allows NULL in any column outside a key. */
interface Column<Value = unknown> {
  type: "text" | "integer" | "double precision" | "serial";
  default?: number;
  value?: Value;
}

export interface Table {
  columns: Record<string, Column>;
  /** The primary key, unless a `serial` column is. */
  key?: string[];
  indexes?: Record<string, { on: string[]; unique?: boolean; whereNotNull?: string }>;
}

const text: Column<string> = { type: "text" };
const optionalText: Column<string | null> = { type: "text" };
const json = text;
const integer: Column<number> = { type: "integer" };
const real: Column<number> = { type: "double precision" };
const time = real;
const optionalTime: Column<number | null> = { type: "double precision" };
const integerFromZero: Column<Generated<number>> = { type: "integer", default: 0 };
/** 0 or 1. */
const flag = integerFromZero;
/** The primary key. It counts up in order of insertion, and no number is used twice. */
const serial: Column<Generated<number>> = { type: "serial" };
const oneOf = <Value extends string | null>(): Column<Value> => ({ type: "text" });

/** The tables of format 1. They are released, so they never change: a change is a new entry in migrations.ts. */
export const FORMAT_1 = {
  // One row: how many migrations have run.
  format: { columns: { version: integer } },

  threads: {
    key: ["id"],
    columns: {
      id: text,
      owner: text,
      workspace: text,
      folders: json, // more folders that count as the workspace
      rules: json, // allow rules for this thread alone
      title: text,
      metadata: json, // labels from a client of the API
      channel: optionalText, // the chat app that results are sent to
      chat: optionalText, // and the chat in it
      created_at: time,
      updated_at: time,
    },
    indexes: { threads_of_owner: { on: ["owner"] } },
  },

  // The runs that servers have accepted.
  runs: {
    columns: {
      place: serial,
      id: text,
      thread: text,
      job: json, // the run's input, whose messages and decisions are removed when it ends
      status: oneOf<"pending" | "running" | "success" | "interrupted" | "error">(),
      error: optionalText,
      after: optionalText, // the id of the thread's last message when the run started
      cancelled: flag,
      process: text, // the process that accepted it or took it over
      created_at: time,
      updated_at: time,
    },
    indexes: {
      runs_by_id: { on: ["id"], unique: true },
      runs_of_thread: { on: ["thread", "place"] },
      runs_by_status: { on: ["status", "thread"] },
    },
  },

  // Batches of a run's events, on their way from a worker to the servers.
  events: {
    key: ["run", "last"],
    columns: {
      run: text,
      last: integer, // the id of the batch's last event
      body: json,
      created_at: time,
    },
  },

  // Each message of a thread, once.
  messages: {
    key: ["thread", "key"],
    columns: {
      thread: text,
      key: text, // the hash of `body`
      body: json,
    },
  },

  // A list of messages is a chain of links, from its last message back to its first.
  links: {
    key: ["thread", "key"],
    columns: {
      thread: text,
      key: text, // the hash of the three columns below
      parent: optionalText, // the link before this one
      message: text, // a key in `messages`
      id: optionalText, // the message's id, kept apart from its body because input gets one only later
    },
  },

  // Answers that wait until the other requests of the same reply are answered too.
  decisions: {
    key: ["thread", "request"],
    columns: {
      thread: text,
      request: text,
      decision: json,
    },
  },

  // Each permission to run one tool call, and what became of it.
  ledger: {
    key: ["key"],
    columns: {
      key: text,
      thread: text,
      call: text, // the tool call's id
      summary: optionalText, // the call in one line
      reach: oneOf<"none" | "files" | "beyond" | null>(), // what it may change; `beyond` is more than files
      via: text, // the front end that the permission came through
      outcome: oneOf<"ok" | "failed" | "unknown" | null>(),
      hash: text, // of the tool's name and arguments
      facts: json, // what the person saw besides the arguments
      grantor: text, // who or what allowed it
      granted_at: time,
      task: optionalText, // the graph task that claimed it, once one has
      namespace: optionalText, // the checkpoint namespace of a sub-agent's call
      claimed_at: optionalTime,
      snapshot: optionalText, // a token in `snapshots`, while the call runs
      result: optionalText, // the key in `links` of its result
      finished_at: optionalTime,
      rewound: flag, // whether time travel has taken it back
    },
    indexes: { ledger_calls: { on: ["thread", "call"] } },
  },

  // Those who hold a lock or wait for one, in order of arrival.
  locks: {
    columns: {
      place: serial,
      id: text,
      names: json, // what is locked
      holder: text, // shown to those who wait
      process: text,
    },
  },

  // Listings of folders. A series is one full listing and the later scans that are stored as differences from it.
  scans: {
    key: ["series", "id"],
    columns: {
      series: text,
      id: text,
      parent: text, // the row before it, or empty for the first of a series
      wear: real, // how stale the series is, from 0; at 1 a new one starts
      delta: json, // the entries that differ from the parent
    },
  },

  // A folder's latest scan, once for each thread that works there.
  scan_heads: {
    key: ["folder", "thread"],
    columns: {
      folder: text,
      thread: text,
      series: text,
      id: text,
    },
  },

  // The state of the files before a call, until its changes are recorded.
  snapshots: {
    key: ["token"],
    columns: {
      token: text,
      thread: text,
      body: json,
    },
  },

  // What each call did to files.
  changes: {
    key: ["thread", "key"],
    columns: {
      thread: text,
      key: text, // the call's key in `ledger`
      place: integer, // its position in the thread
      applied: text, // for each change, whether it is on the disk: y, n or ?
      wanted: text, // for each change, what the latest restore aimed for
      body: json,
    },
    indexes: { changes_places: { on: ["thread", "place"] } },
  },

  // The files that a thread's restores have moved or copied out of their way.
  set_aside: {
    key: ["thread"],
    columns: {
      thread: text,
      body: json,
    },
  },

  users: {
    key: ["name"],
    columns: {
      name: text,
      token: optionalText, // a hash
      workspace: text,
      agent: flag, // a program, which may send tasks and may not approve
    },
    indexes: { users_by_token: { on: ["token"] } },
  },

  // Unused codes for pairing a chat account with a user.
  pairings: {
    key: ["code"],
    columns: {
      code: text, // a hash
      owner: text,
      expires_at: time,
    },
  },

  // The chat accounts that are paired.
  senders: {
    key: ["channel", "sender"],
    columns: {
      channel: text,
      sender: text,
      owner: text,
    },
  },

  chats: {
    key: ["channel", "id"],
    columns: {
      channel: text,
      id: text,
      grouped: flag, // whether it is a group chat
      handle: optionalText, // a value that the app requires on replies
      thread: optionalText, // the thread that its next message goes to
    },
  },

  // One string for each channel's own use, such as a cursor.
  channel_states: {
    key: ["channel"],
    columns: {
      channel: text,
      value: text,
    },
  },

  // Messages from chat apps. A row stays a while after it is handled, to recognise a redelivery.
  inbox: {
    columns: {
      place: serial,
      channel: text,
      id: text, // the app's id for the message
      body: optionalText, // JSON, and NULL once it is handled
      received_at: time,
    },
    indexes: {
      inbox_by_id: { on: ["channel", "id"], unique: true },
      inbox_unread: { on: ["channel"], whereNotNull: "body" },
    },
  },

  // Messages that are still to be sent to chats, and notifications.
  outbox: {
    columns: {
      place: serial,
      id: text,
      channel: text,
      chat: text,
      body: json,
      parts: integerFromZero, // how many parts of a long message are sent
      created_at: time,
    },
  },

  // The approval requests that a chat has been shown in full, and so may answer.
  shown: {
    key: ["channel", "chat", "code"],
    columns: {
      channel: text,
      chat: text,
      code: integer, // the number that a person types to answer
      thread: text,
      request: text,
      shown_at: time,
    },
  },

  schedules: {
    key: ["id"],
    columns: {
      id: text,
      owner: text,
      workspace: text,
      channel: optionalText, // the chat app that results are sent to
      chat: optionalText, // and the chat in it
      task: text,
      timing: json, // when it runs, and in which time zone
      next_at: time,
    },
  },
} satisfies Record<string, Table>;

/** What format 2 adds to the ledger, for the audit. */
const AUDITED = {
  tool: optionalText,
  args: optionalText, // JSON, without keys and passwords
  user: optionalText, // who approved it or, where nobody was asked, started the run
};

export const FORMAT_2_TABLES = {
  // The threads that changed last, from which a server learns what other processes did.
  thread_updates: {
    columns: {
      place: serial,
      thread: text, // empty for one that was deleted, or for a change that may concern any
      owner: text,
    },
  },

  // Messages that were sent to a turn in progress, until a checkpoint holds them.
  steering: {
    columns: {
      place: serial,
      thread: text,
      id: text, // the message's
      body: json,
    },
    indexes: { steering_by_id: { on: ["thread", "id"], unique: true } },
  },

  // How each run of a schedule stands.
  schedule_runs: {
    columns: {
      place: serial,
      run: text,
      schedule: text,
      owner: text,
      task: text,
      started_at: time,
      outcome: oneOf<"running" | "waiting" | "done" | "failed" | "cancelled">(),
      error: optionalText,
      waits_at: optionalText, // the last interrupt that was notified
      seen: optionalText, // marks the state of the thread that the outcome was read from
    },
    indexes: {
      schedule_runs_by_run: { on: ["run"], unique: true },
      schedule_runs_of_schedule: { on: ["schedule", "place"] },
      schedule_runs_by_outcome: { on: ["outcome"] },
    },
  },

  // The audit of named users' deleted threads. The columns are the ledger's.
  kept_audit: {
    columns: {
      place: serial,
      thread: text,
      claimed_at: optionalTime,
      summary: optionalText,
      grantor: text,
      via: text,
      outcome: FORMAT_1.ledger.columns.outcome,
      rewound: flag,
      ...AUDITED,
    },
    indexes: { kept_audit_of_thread: { on: ["thread"] } },
  },

  // The owners whose users were removed. None is given to a user again.
  removed_owners: {
    key: ["owner"],
    columns: {
      owner: text,
    },
  },

  // The rest of a call's changes, where they are too many for its row in `changes`.
  more_changes: {
    key: ["thread", "key", "start"],
    columns: {
      thread: text,
      key: text,
      start: integer, // the position of its first change
      body: json,
    },
  },

  // What a large file holds, known from storing it or from writing it back.
  large_contents: {
    key: ["thread", "identity"],
    columns: {
      thread: text,
      identity: text, // its inode, size and date
      path: text,
      hash: text,
      noted_at: time,
    },
  },
} satisfies Record<string, Table>;

/** Columns that format 2 adds to the tables of format 1. */
export const FORMAT_2_COLUMNS = {
  ledger: { columns: AUDITED },
  schedules: {
    columns: {
      folders: optionalText, // JSON: the added folders that its thread starts with
      rules: optionalText, // JSON: and the allow rules
      paused: flag,
      asked_at: optionalTime, // when someone asked for an extra run that has not started yet
    },
  },
  users: {
    columns: {
      owner: optionalText, // what their data is kept under; NULL stands for their name
    },
  },
  threads: {
    columns: {
      rewinding: optionalText, // where a rewind that has begun and not ended leads, as JSON
      parent: optionalText, // the thread that it was forked from
      // How its last run left it, so that a list need not read checkpoints. With NULL or `running`, only they can tell.
      status: oneOf<"idle" | "running" | "waiting" | "paused" | null>(),
    },
  },
  shown: {
    columns: {
      card: optionalText, // what the chat app needs to remove the request's buttons
      answered_here: flag, // the chat gave the answer itself, and so need not be told of it
    },
  },
  changes: {
    columns: {
      recorded_at: { ...time, default: 0 },
      expired: flag,
    },
  },
} satisfies Record<string, Table>;

type RowOf<Columns> = { [Name in keyof Columns]: Columns[Name] extends Column<infer Value> ? Value : never };
type RowsOf<Format extends Record<string, Table>> = { [Name in keyof Format]: RowOf<Format[Name]["columns"]> };

/** The row types for queries. */
export type Tables = RowsOf<typeof FORMAT_1> & RowsOf<typeof FORMAT_2_TABLES> & RowsOf<typeof FORMAT_2_COLUMNS>;
