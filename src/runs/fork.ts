import { readdir } from "node:fs/promises";
import { ensureFolder } from "../base/disk.js";
import { codeOf, UsageError } from "../base/errors.js";
import { absolutePath, existingFolder } from "../base/files.js";
import { goalOf } from "../graph/conversation.js";
import { newThreadId } from "../store/threads.js";
import { copyCheckpoint, findCheckpoint, stateOf } from "./checkpoints.js";
import { configFor } from "./position.js";
import { finishRewind } from "./rewind.js";
import type { Runner } from "./runner.js";
import type { ForkResult } from "./types.js";

/** The new thread starts at the checkpoint: what came before stays the old thread's to undo. */
export async function fork(
  runner: Runner,
  source: string,
  checkpoint: string,
  options: { workspace?: string },
): Promise<ForkResult> {
  const { threads, snapshots } = runner.store;
  const row = await runner.rowOf(source);
  const target = await findCheckpoint(runner, source, checkpoint);
  const into = options.workspace === undefined ? undefined : await emptyFolder(runner, options.workspace);
  let skipped: ForkResult["skipped"] = [];
  if (into) {
    ({ skipped } = await runner.exclusively(source, async (signal) => {
      await finishRewind(runner, source, { signal });
      await runner.settle(source, { keep: () => false });
      return snapshots.layOut(source, goalOf(stateOf(target).messages), row.workspace, into, { signal });
    }));
  }

  const { id: thread, workspace } = await threads.touch({
    ...row,
    id: newThreadId(),
    channel: null,
    chat: null,
    workspace: into ?? row.workspace,
  });
  await threads.setFolders(thread, row.folders);
  await copyCheckpoint(runner, target, thread, { forked_from: source });
  // Stored requests describe the old workspace. Without them, `resume` works out each call afresh.
  if (into && stateOf(target).requests?.length)
    await runner.graph.updateState(configFor(thread), { requests: [] }, "model");
  const pending = await runner.reopenRequests(thread);
  await threads.relabel(thread, { parent: source });
  return { thread, workspace, skipped, pending };
}

async function emptyFolder({ say }: Runner, path: string): Promise<string> {
  await ensureFolder(absolutePath(path)).catch((error) => {
    if (codeOf(error) !== "EEXIST") throw error;
  });
  const folder = await existingFolder(path);
  if ((await readdir(folder)).length === 0) return folder;
  throw new UsageError(say(`${folder} is not empty. Name an empty or new folder.`, `${folder} 不是空目录，请换一个。`));
}
