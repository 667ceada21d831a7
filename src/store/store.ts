import { chmod, mkdir } from "node:fs/promises";
import type { BaseCheckpointSaver } from "@langchain/langgraph-checkpoint";
import { explainDisk } from "../base/disk-errors.js";
import { codeOf } from "../base/errors.js";
import type { PostgresSettings } from "../config/cluster.js";
import { Audit } from "./audit.js";
import { Chats, Inbox, Outbox } from "./chats.js";
import type { Database } from "./database.js";
import { Ledger } from "./ledger.js";
import { Locks } from "./locks.js";
import { MessageStore } from "./messages.js";
import { Notifications } from "./notifications.js";
import { RunRows } from "./runs.js";
import { LinearSaver } from "./saver.js";
import { ScheduleRows } from "./schedules.js";
import { type SnapshotOptions, Snapshots } from "./snapshots/index.js";
import { withSpareRoom } from "./spare-room.js";
import { openSqlite } from "./sqlite.js";
import { SteeringRows } from "./steering.js";
import { ThreadRows } from "./threads.js";
import { Users } from "./users.js";

export interface Store {
  home: string;
  db: Database;
  saver: BaseCheckpointSaver;
  threads: ThreadRows;
  messages: MessageStore;
  runs: RunRows;
  steering: SteeringRows;
  ledger: Ledger;
  audit: Audit;
  locks: Locks;
  snapshots: Snapshots;
  users: Users;
  chats: Chats;
  inbox: Inbox;
  outbox: Outbox;
  schedules: ScheduleRows;
  notifications: Notifications;
}

/** The database is the home's SQLite file, unless `postgres` says where else. Snapshots are in the home either way. */
export async function openStore(home: string, snapshots: SnapshotOptions, postgres?: PostgresSettings): Promise<Store> {
  await mkdir(home, { recursive: true });
  // It holds keys, conversations and copies of the user's files. On a read-only disk, the database says what is wrong.
  await chmod(home, 0o700).catch((error) => codeOf(error) === "EROFS" || Promise.reject(error));
  const db = postgres
    ? await (await import("./postgres/index.js")).openPostgres(postgres)
    : await withSpareRoom(home, () => openSqlite(home)).catch((error) => Promise.reject(explainDisk(error, home)));
  const messages = new MessageStore(db);
  const locks = new Locks(db);
  return {
    home,
    db,
    saver: new LinearSaver(db, messages),
    threads: new ThreadRows(db),
    messages,
    runs: new RunRows(db),
    steering: new SteeringRows(db),
    ledger: new Ledger(db, messages),
    audit: new Audit(db),
    locks,
    snapshots: new Snapshots(db, locks, home, snapshots),
    users: new Users(db),
    chats: new Chats(db),
    inbox: new Inbox(db),
    outbox: new Outbox(db),
    schedules: new ScheduleRows(db),
    notifications: new Notifications(db),
  };
}
