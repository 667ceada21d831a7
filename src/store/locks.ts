import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { isFullDisk } from "../base/errors.js";
import type { Database } from "./database.js";

/** A lock on `["a"]` also covers `["a", "b"]`, as a folder covers what is in it. */
export type LockName = string[];

export type Release = () => Promise<void>;

interface Row {
  id: string;
  names: string;
  holder: string;
  process: string;
}

export interface WaitOptions {
  signal?: AbortSignal;
  /** Called with the holder that is being waited for, each time that changes. */
  onWait?(holder: string): void;
}

/** How often a waiter checks again when another process has the lock. A release in this process wakes it at once. */
const POLL_MS = 100;
const RETRY_MS = 1000;

/** Locks that hold across processes and die with their owner. Waiters are served in the order they came. */
export class Locks {
  private readonly released = new EventEmitter().setMaxListeners(0);
  /** Locks that this process has released, but whose rows could not be deleted (on a full disk, say). */
  private readonly abandoned = new Set<string>();

  constructor(private readonly db: Database) {}

  /** Takes the lock if it is free. */
  async tryLock(name: LockName): Promise<Release | undefined> {
    const id = await this.enqueue([name], "");
    if (!(await this.blocker([name], id))) return () => this.release(id);
    await this.release(id);
    return undefined;
  }

  /** Waits for all of `names` at once. `holder` describes us to those who wait for the lock meanwhile. */
  async lock(names: LockName[], holder: string, { signal, onWait }: WaitOptions = {}): Promise<Release> {
    const id = await this.enqueue(names, holder);
    try {
      let reported: string | undefined;
      for (let blocker = await this.blocker(names, id); blocker; blocker = await this.blocker(names, id)) {
        if (reported !== blocker.id) onWait?.(blocker.holder);
        reported = blocker.id;
        await this.pause(blocker);
        signal?.throwIfAborted();
      }
    } catch (error) {
      await this.release(id);
      throw error;
    }
    return () => this.release(id);
  }

  /** Waits for the lock and keeps it while `work` runs. The signal that `work` gets also aborts if the lock is lost. */
  holding<T>(name: LockName, signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return this.db.presence.within(async (lost) => {
      const either = AbortSignal.any([signal, lost]);
      const release = await this.lock([name], "", { signal: either });
      return work(either).finally(release);
    });
  }

  async isLocked(name: LockName): Promise<boolean> {
    return (await this.blocker([name])) !== undefined;
  }

  /** The `holder` of each lock that is held at or below `name`, oldest first. */
  async holders(name: LockName): Promise<string[]> {
    const holders: string[] = [];
    for (const row of await this.db.sql.selectFrom("locks").selectAll().orderBy("place").execute()) {
      if (overlap([name], JSON.parse(row.names)) && (await this.isHeld(row))) holders.push(row.holder);
    }
    return holders;
  }

  /** Waits until nobody holds the lock. It writes nothing, so it works on a full disk too. */
  async untilFree(name: LockName): Promise<void> {
    for (let blocker = await this.blocker([name]); blocker; blocker = await this.blocker([name])) {
      await this.pause(blocker);
    }
  }

  private async pause(blocker: Row): Promise<void> {
    // A timer of our own, as that of `AbortSignal.timeout` would not keep the process alive.
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), POLL_MS);
    await once(this.released, blocker.id, timeout).catch(() => {});
    clearTimeout(timer);
  }

  private async isHeld({ id, process }: Row): Promise<boolean> {
    return !this.abandoned.has(id) && this.db.presence.isAlive(process);
  }

  private async enqueue(names: LockName[], holder: string): Promise<string> {
    const row = { id: randomUUID(), names: JSON.stringify(names), holder, process: await this.db.presence.self() };
    await this.db.sql.insertInto("locks").values(row).execute();
    return row.id;
  }

  /** The nearest live holder or waiter ahead of `id` whose names overlap ours. */
  private async blocker(names: LockName[], id?: string): Promise<Row | undefined> {
    const queue = await this.db.sql.selectFrom("locks").selectAll().orderBy("place", "desc").execute();
    for (const row of queue.slice(queue.findIndex((row) => row.id === id) + 1)) {
      if (!overlap(names, JSON.parse(row.names))) continue;
      if (await this.isHeld(row)) return row;
      await this.release(row.id);
    }
    return undefined;
  }

  private async release(id: string, isRetry = false): Promise<void> {
    try {
      await this.db.sql.deleteFrom("locks").where("id", "=", id).execute();
      this.abandoned.delete(id);
    } catch (error) {
      // Other processes take it for held until its row is gone.
      if (isFullDisk(error) && (isRetry || !this.abandoned.has(id))) {
        setTimeout(() => this.release(id, true), RETRY_MS).unref();
      }
      this.abandoned.add(id);
    }
    this.released.emit(id);
  }
}

function overlap(ours: LockName[], theirs: LockName[]): boolean {
  return ours.some((a) => theirs.some((b) => a.every((part, index) => index >= b.length || part === b[index])));
}
