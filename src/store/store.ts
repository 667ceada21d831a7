import { chmod, mkdir } from "node:fs/promises";
import type { BaseCheckpointSaver } from "@langchain/langgraph-checkpoint";
import { explainDisk } from "../base/errors.js";
import type { PostgresSettings } from "../config/cluster.js";
import { Chats, Inbox, Outbox } from "./chats.js";
import type { Database } from "./database.js";
import { Ledger } from "./ledger.js";
import { Locks } from "./locks.js";
import { MessageStore } from "./messages.js";
import { RunRows } from "./runs.js";
import { LinearSaver } from "./saver.js";
import { ScheduleRows } from "./schedules.js";
import { Snapshots } from "./snapshots/index.js";
import { openSqlite } from "./sqlite.js";
import { ThreadRows } from "./threads.js";
import { Users } from "./users.js";

export interface Store {
  home: string;
  db: Database;
  saver: BaseCheckpointSaver;
  threads: ThreadRows;
  messages: MessageStore;
  runs: RunRows;
  ledger: Ledger;
  locks: Locks;
  snapshots: Snapshots;
  users: Users;
  chats: Chats;
  inbox: Inbox;
  outbox: Outbox;
  schedules: ScheduleRows;
}

/** The database is the home's SQLite file, unless `postgres` says where else. Snapshots are in the home either way. */
export async function openStore(
  home: string,
  leavesOut: (path: string, folder: string) => boolean,
  postgres?: PostgresSettings,
): Promise<Store> {
  await mkdir(home, { recursive: true });
  // It holds keys, conversations and copies of the user's files.
  await chmod(home, 0o700);
  const db = postgres
    ? await (await import("./postgres/index.js")).openPostgres(postgres)
    : await openSqlite(home).catch((error) => Promise.reject(explainDisk(error, home)));
  const messages = new MessageStore(db);
  const locks = new Locks(db);
  return {
    home,
    db,
    saver: new LinearSaver(db, messages),
    threads: new ThreadRows(db),
    messages,
    runs: new RunRows(db),
    ledger: new Ledger(db, messages),
    locks,
    snapshots: new Snapshots(db, locks, { home, leavesOut }),
    users: new Users(db),
    chats: new Chats(db),
    inbox: new Inbox(db),
    outbox: new Outbox(db),
    schedules: new ScheduleRows(db),
  };
}
