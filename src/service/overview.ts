import { stat } from "node:fs/promises";
import type { Decision } from "../approval/decision.js";
import { ensureFolder } from "../base/disk.js";
import { codeOf } from "../base/errors.js";
import { isForeign, toSummary } from "../runs/threads.js";
import type { ThreadSummary } from "../runs/types.js";
import { holdsAll } from "../store/messages.js";
import type { ThreadRow } from "../store/threads.js";
import type { Access } from "./access.js";
import { queuedDecisions } from "./runs.js";
import { type Approval, approvalsOf } from "./service.js";
import { type Change, type Watcher, workingThreads } from "./watcher.js";

export interface ListedThread extends ThreadSummary {
  /** For the operator: the user or group chat that it belongs to. */
  owner?: string;
  /** Only a fork has it: the thread that it came from, or empty once that is deleted. */
  parent?: string;
  /** Where a search matched, unless the title did. */
  excerpt?: string;
}

/** What a client shows of all the caller's threads at once. It reads the checkpoints only of those that are unfinished. */
export interface OverviewService {
  /** Most recently used first. With `search`, those whose title or one of whose messages says all its words. */
  threads(limit: number, search: string): Promise<ListedThread[]>;
  thread(thread: string): Promise<ListedThread & { parentTitle?: string; workspaceMissing: boolean }>;
  /** Oldest first. One whose answer is accepted is gone at once, and the others of its reply stay. */
  requests(): Promise<(Approval & { owner?: string })[]>;
  decision(thread: string, request: string): Promise<Decision | undefined>;
  recreateWorkspace(thread: string): Promise<void>;
  /** Until `signal` aborts or the service closes. The first list is empty, and nothing after it is missed. */
  changes(signal: AbortSignal): AsyncIterable<Change[]>;
}

/** How many threads' messages one query searches. */
const SEARCH_BATCH = 200;
const EXCERPT = { before: 12, length: 100 };

export function overviewService(access: Access, watcher: Watcher): OverviewService {
  const { runner } = access;
  const { threads, messages, users } = runner.store;

  /** Undefined for a thread that another checkpointer has. */
  async function statusOf(row: ThreadRow, working: Set<string>): Promise<ThreadSummary["status"] | undefined> {
    if (working.has(row.id)) return "running";
    if (row.status && row.status !== "running") return row.status;
    const status = (await runner.storedStatus(row.id)) ?? (isForeign(row) ? undefined : "idle");
    // Threads of older versions have no status yet. Noting it only saves time, so a full disk is no error.
    if (status === "idle" && !(await runner.isRunning(row.id))) await threads.setIdleIfUnknown(row).catch(() => {});
    return status;
  }

  async function ownerOf({ owner }: ThreadRow): Promise<string | undefined> {
    return owner && access.owner === undefined ? ((await users.withOwner(owner))?.name ?? owner) : undefined;
  }

  async function listed(row: ThreadRow, status: ThreadSummary["status"]): Promise<ListedThread> {
    return { ...toSummary(row, status), owner: await ownerOf(row), parent: row.parent ?? undefined };
  }

  async function* matching(words: string[], limit: number): AsyncGenerator<[ThreadRow, excerpt?: string]> {
    if (words.length === 0) {
      // More are read only where some of these are not shown.
      for (const row of await threads.list(access.owner, limit)) yield [row];
      for (const row of (await threads.list(access.owner)).slice(limit)) yield [row];
      return;
    }
    const rows = await threads.list(access.owner);
    for (let start = 0; start < rows.length; start += SEARCH_BATCH) {
      const batch = rows.slice(start, start + SEARCH_BATCH);
      const said = await messages.saying(
        batch.map(({ id }) => id),
        words,
      );
      for (const row of batch) {
        const text = said.get(row.id);
        if (holdsAll(row.title, words)) yield [row];
        else if (text) yield [row, excerptOf(text, words[0] ?? "")];
      }
    }
  }

  return {
    async threads(limit, search) {
      access.require("person");
      const working = await workingThreads(runner);
      const found: ListedThread[] = [];
      for await (const [row, excerpt] of matching(search.toLowerCase().match(/\S+/g) ?? [], limit)) {
        const status = await statusOf(row, working);
        if (status) found.push({ ...(await listed(row, status)), excerpt });
        if (found.length >= limit) break;
      }
      return found.slice(0, limit);
    },

    async thread(thread) {
      const row = await access.thread(thread);
      return {
        ...(await listed(row, (await statusOf(row, await workingThreads(runner))) ?? "idle")),
        parentTitle: row.parent ? (await access.findThread(row.parent))?.title : undefined,
        workspaceMissing: await stat(row.workspace).then(
          () => false,
          (error) => codeOf(error) === "ENOENT",
        ),
      };
    },

    async requests() {
      access.require("person");
      const working = await workingThreads(runner);
      const requests = [];
      for (const row of (await threads.possiblyWaiting(access.owner)).reverse()) {
        const status = await statusOf(row, working);
        if (status !== "waiting" && status !== "running") continue;
        const queued = await queuedDecisions(runner, row.id);
        if (status === "running" && Object.keys(queued).length === 0) continue;
        const { pending, offers } = await runner.position(row.id);
        const waiting = { thread: row.id, title: row.title, offers, pending: pending.filter(({ id }) => !queued[id]) };
        const owner = await ownerOf(row);
        requests.push(...approvalsOf(waiting, access.caller).map((approval) => ({ ...approval, owner })));
      }
      return requests;
    },

    async decision(thread, request) {
      await access.thread(thread);
      const queued = await queuedDecisions(runner, thread);
      const stored = (await threads.decisions(thread, [request])).get(request) as Decision | undefined;
      return stored ?? (Object.hasOwn(queued, request) ? queued[request] : undefined);
    },

    async recreateWorkspace(thread) {
      await ensureFolder((await access.thread(thread)).workspace, 0o700);
      await threads.announce(thread);
    },

    changes(signal) {
      access.require("person");
      return watcher.changes(access.owner, signal);
    },
  };
}

function excerptOf(text: string, word: string): string {
  const start = Math.max(0, text.toLowerCase().indexOf(word) - EXCERPT.before);
  return (start > 0 ? "…" : "") + text.slice(start, start + EXCERPT.length).toWellFormed();
}
