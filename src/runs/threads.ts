import { rm } from "node:fs/promises";
import { isFullDisk, UsageError } from "../base/errors.js";
import { existingFolder, outputFolder } from "../base/files.js";
import { newThreadId, type ThreadRow } from "../store/threads.js";
import { chatPosts } from "./chat-posts.js";
import { fork } from "./fork.js";
import { diff, exportThread, history } from "./history.js";
import { statusAt } from "./position.js";
import { finishRewind, onThread, rewind, someOf, undo } from "./rewind.js";
import type { Runner } from "./runner.js";
import { closeShownRequests } from "./shown-requests.js";
import { steer } from "./steer.js";
import { acceptMessage, decide, resume, runTurn } from "./turn.js";
import type { RunResult, ThreadSummary, Threads } from "./types.js";
import { usageOf } from "./usage.js";

const TITLE_LIMIT = 200;

export function toSummary(row: ThreadRow, status: ThreadSummary["status"]): ThreadSummary {
  const { id: thread, title, workspace, folders } = row;
  return { thread, title, workspace, folders, status, updatedAt: new Date(row.updatedAt).toISOString() };
}

/** For a thread without a checkpoint: its title tells that another checkpointer has it, such as Studio's. */
export function isForeign({ title, status }: ThreadRow): boolean {
  return title !== "" && status !== "idle";
}

/** With `owner`, `list` shows only their threads. */
export function createThreads(runner: Runner, owner?: string): Threads {
  const { store, say, prices, workspace: defaultWorkspace } = runner.resources;

  async function summaryOf(row: ThreadRow, stored: ThreadSummary["status"]): Promise<ThreadSummary> {
    return toSummary(row, (await runner.isRunning(row.id)) ? "running" : stored);
  }

  async function workspaceFor(thread: string, named: string): Promise<string> {
    const folder = await existingFolder(named);
    const { workspace = folder } = (await store.threads.get(thread)) ?? {};
    if (workspace === folder) return folder;
    const english = `Thread ${thread} works in ${workspace}. Start a new thread to work in ${folder}.`;
    throw new UsageError(say(english, `会话 ${thread} 的工作文件夹是 ${workspace}。要在 ${folder} 工作，请新建会话。`));
  }

  async function addFolders(row: ThreadRow, added: string[]): Promise<void> {
    const fresh = added.filter((folder) => folder !== row.workspace);
    if (fresh.length > 0) await store.threads.setFolders(row.id, [...new Set([...row.folders, ...fresh])]);
  }

  /** The rest of a turn goes to the thread's chat, as it would have from the queue. */
  async function posted(result: RunResult, answered: string[] = []): Promise<RunResult> {
    // A cancelled turn has no rest, and closing the agent, which cancels it, also closes the store.
    if (result.status !== "cancelled") await store.db.atomically(await chatPosts(runner, result, answered));
    return result;
  }

  /** For what may end a thread's requests without answering them. */
  async function closingRequests<Result>(thread: string, work: Promise<Result>): Promise<Result> {
    const result = await work;
    await closeShownRequests(runner, thread);
    return result;
  }

  return {
    run: (text, { thread = newThreadId(), workspace: named, folders = [], images, ...options } = {}) =>
      runner.exclusively(thread, async (cancelled) => {
        const workspace = named === undefined ? defaultWorkspace : await workspaceFor(thread, named);
        const added = await Promise.all(folders.map(existingFolder));
        const messages = await acceptMessage(runner, { id: thread, workspace }, { text, images });
        await addFolders(await runner.rowOf(thread), added);
        return runTurn(runner, thread, messages, cancelled, options);
      }),

    decide: async (thread, decisions, options = {}) =>
      posted(await decide(runner, thread, decisions, options), Object.keys(decisions)),

    async resume(thread, options = {}) {
      // With nothing left to run, the result is one that the chat has had.
      const isOwed =
        (await store.threads.get(thread))?.chat && (await runner.position(thread)).resumeWith !== undefined;
      const result = await resume(runner, thread, options);
      return isOwed ? posted(result) : result;
    },

    steer: (thread, message) => steer(runner, thread, message),
    cancel: (thread) => runner.cancel(thread),

    async list() {
      const summaries: ThreadSummary[] = [];
      for (const row of await store.threads.list(owner)) {
        const status = await runner.storedStatus(row.id);
        if (!status && isForeign(row) && !(await runner.isRunning(row.id))) continue;
        summaries.push(await summaryOf(row, status ?? "idle"));
      }
      return summaries;
    },

    async get(thread) {
      const row = await runner.rowOf(thread);
      const position = await runner.position(thread);
      const { messages, pending, offers } = position;
      return {
        ...(await summaryOf(row, statusAt(position))),
        messages,
        pending,
        offers,
        usage: usageOf(messages, prices),
      };
    },

    async rename(thread, given) {
      const title = given
        .replace(/[\s\p{Cc}]+/gu, " ")
        .trim()
        .toWellFormed();
      if (!title || [...title].length > TITLE_LIMIT) {
        throw new UsageError(
          say(`A title has 1 to ${TITLE_LIMIT} characters.`, `标题须为 1 到 ${TITLE_LIMIT} 个字符。`),
        );
      }
      const row = await runner.rowOf(thread);
      // An empty thread must not pass for another checkpointer's once it has a title.
      if (!row.title) await store.threads.setIdleIfUnknown(row);
      await store.threads.relabel(thread, { title });
    },

    addFolder: async (thread, folder) => addFolders(await runner.rowOf(thread), [await existingFolder(folder)]),
    history: (thread) => history(runner, thread),
    diff: (thread, range = {}) => diff(runner, thread, range),
    undo: (thread, options = {}) => closingRequests(thread, undo(runner, thread, options)),
    rewind: (thread, checkpoint, options = {}) => closingRequests(thread, rewind(runner, thread, checkpoint, options)),
    fork: (thread, checkpoint, options = {}) => fork(runner, thread, checkpoint, options),
    export: (thread, { format = "markdown" } = {}) => exportThread(runner, thread, format),

    delete: (thread, options = {}) =>
      onThread(runner, thread, async (signal) => {
        // First, because a job writes its output into the folder that is removed below.
        await runner.resources.releaseThread(thread);
        await rm(outputFolder(store.home, thread), { recursive: true, force: true });
        // Without room to finish it, what it was bringing back is kept instead.
        await finishRewind(runner, thread, { ...options, signal }).catch(
          (error) => isFullDisk(error) || Promise.reject(error),
        );
        const kept = await store.snapshots.forget(thread, { signal, onWait: runner.onWait(options) });
        if (kept.length > 0) {
          const title = say(
            "An undo took these files away, and they may exist nowhere else, so they are kept: ",
            "以下文件曾被撤销移除，别处可能没有，因此予以保留：",
          );
          runner.notify(options, title + someOf(kept.map(({ copy }) => copy)));
        }
        for (const saver of new Set([runner.saver, store.saver])) await saver.deleteThread(thread);
        await closeShownRequests(runner, thread);
        // The row goes last, so that a deletion that was cut short can be run again.
        await store.threads.delete(thread);
        await store.db.shrink();
      }),
  };
}
