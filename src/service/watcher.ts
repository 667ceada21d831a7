import { EventEmitter, on } from "node:events";
import { pause } from "../platform/repeat.js";
import { configFor } from "../runs/position.js";
import type { Runner } from "../runs/runner.js";
import { isThreadOfSchedule, threadOfSchedule } from "../store/schedules.js";

/** What a client should load again. Without `thread`, it may concern any. */
export interface Change {
  topic: "threads" | "requests" | "schedules" | "files";
  thread?: string;
}

type Owned = Change & { owner: string };

/** By id, what is compared from one look to the next. */
type Marks = Map<string, { owner: string; mark: string }>;

interface Seen {
  /** The places of the thread updates that the last look found, and the place that the next begins after. */
  updates: Set<number>;
  after: number;
  /** The threads that run or have queued runs, marked by those runs, and by their newest checkpoints. */
  runs: Marks;
  steps: Marks;
  schedules: Marks;
}

const LOOK_MS = 250;
/** In PostgreSQL a row may become visible after one with a later place, so each look overlaps the one before. */
const OVERLAP = 20;

/**
 * Finds what any process has changed in the database. One watcher serves all of a server's clients, and only while it
 * has some. A look reads the latest updates, the busy threads and the schedules, and never an idle thread.
 */
export class Watcher {
  private readonly found = new EventEmitter().setMaxListeners(0);
  private watching = false;

  constructor(
    private readonly runner: Runner,
    private readonly closed: AbortSignal,
  ) {}

  /** The changes to one owner's things, or everyone's. The first list is empty, and nothing after it is missed. */
  async *changes(owner: string | undefined, left: AbortSignal): AsyncGenerator<Change[]> {
    const signal = AbortSignal.any([left, this.closed]);
    let ready = false;
    try {
      const looks = on(this.found, "look", { signal }) as AsyncIterable<[Owned[]]>;
      if (!this.watching) void this.watch();
      for await (const [all] of looks) {
        const own = all.filter((change) => owner === undefined || change.owner === owner);
        if (!ready) yield [];
        else if (own.length > 0) yield own.map(({ topic, thread }) => ({ topic, thread }));
        ready = true;
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }

  private async watch(): Promise<void> {
    this.watching = true;
    let seen: Seen | undefined;
    while (this.found.listenerCount("look") > 0) {
      // While the database is away, clients wait.
      const next = await this.look(seen).catch(() => undefined);
      if (next) this.found.emit("look", next.changes);
      seen = next?.seen ?? seen;
      await pause(LOOK_MS, this.closed);
    }
    this.watching = false;
  }

  private async look(before?: Seen): Promise<{ seen: Seen; changes: Owned[] }> {
    const { store } = this.runner;
    const updates = await store.threads.updatesAfter(before?.after ?? 0);
    const [runs, steps, schedules]: [Marks, Marks, Marks] = [new Map(), new Map(), new Map()];
    const unfinished = await store.runs.unfinished();
    for (const thread of await workingThreads(this.runner)) {
      const row = await store.threads.get(thread);
      if (!row) continue;
      const { owner } = row;
      runs.set(thread, { owner, mark: unfinished.flatMap((run) => (run.thread === thread ? run.id : [])).join() });
      steps.set(thread, { owner, mark: (await store.db.saver.get(configFor(thread)))?.id ?? "" });
    }
    for (const row of await store.schedules.list()) {
      schedules.set(threadOfSchedule(row.id), { owner: row.owner, mark: JSON.stringify(row) });
    }
    const after = (updates.at(-1)?.place ?? 0) - OVERLAP;
    const seen = { updates: new Set(updates.map(({ place }) => place)), after, runs, steps, schedules };
    if (!before) return { seen, changes: [] };

    const moved = [...updates.filter(({ place }) => !before.updates.has(place)), ...differing(before.runs, runs)];
    const scheduled = [
      ...differing(before.schedules, schedules),
      // A schedule that runs only once is gone before its run ends.
      ...moved.filter(({ thread }) => isThreadOfSchedule(thread)),
    ];
    const stepped = [...moved, ...differing(before.steps, steps)];
    const changes = [
      ...about("threads", stepped),
      ...about("files", stepped),
      ...about("requests", moved),
      ...about("schedules", scheduled),
    ];
    return { seen, changes };
  }
}

/** The threads that have a turn in progress or queued. Unlike `isBusy`, it leaves out one that is only being rewound. */
export async function workingThreads(runner: Runner): Promise<Set<string>> {
  return new Set([...(await runner.queuedThreads()), ...(await runner.drivenThreads())]);
}

type Subject = { thread: string; owner: string };

function differing(before: Marks, now: Marks): Subject[] {
  return [...before, ...now]
    .filter(([thread]) => before.get(thread)?.mark !== now.get(thread)?.mark)
    .map(([thread, { owner }]) => ({ thread, owner }));
}

function about(topic: Change["topic"], subjects: Subject[]): Owned[] {
  const distinct = new Map(subjects.map((subject) => [`${subject.owner} ${subject.thread}`, subject]));
  return [...distinct.values()].map(({ thread, owner }) => ({ topic, thread: thread || undefined, owner }));
}
