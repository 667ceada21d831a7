import { existsSync } from "node:fs";
import { mkdir, readdir } from "node:fs/promises";
import { HumanMessage } from "@langchain/core/messages";
import { codeOf, UsageError } from "../base/errors.js";
import { absolutePath, existingFolder } from "../base/files.js";
import { grantsIn } from "../graph/conversation.js";
import { newThreadId } from "../store/threads.js";
import { copyCheckpoint, currentBranch, deltasOf, findCheckpoint, stateOf } from "./checkpoints.js";
import { configFor } from "./position.js";
import type { Runner } from "./runner.js";
import type { ForkResult, RewindOptions, RewindResult } from "./types.js";

export function rewind(
  runner: Runner,
  thread: string,
  checkpoint: string,
  options: RewindOptions,
): Promise<RewindResult> {
  return runner.exclusively(thread, async () => {
    await runner.rowOf(thread);
    return goTo(runner, thread, checkpoint, options);
  });
}

export function undo(runner: Runner, thread: string, options: RewindOptions): Promise<RewindResult> {
  return runner.exclusively(thread, async () => {
    await runner.rowOf(thread);
    const branch = currentBranch(await deltasOf(runner, thread));
    // Straight after an undo that met conflicts, forcing finishes that undo instead of going back one more turn.
    const unfinished = options.force && branch[0]?.conflicts ? branch[0].rewound_to : undefined;
    const target = unfinished ?? branch.find(({ added }) => added.some(HumanMessage.isInstance))?.parent;
    if (!target) throw new UsageError(runner.say("There is nothing to undo.", "没有可以撤销的内容。"));
    return goTo(runner, thread, target, options);
  });
}

/** Files move first and the checkpoint is written last, so a rewind that was cut short can simply be run again. */
async function goTo(runner: Runner, thread: string, name: string, options: RewindOptions): Promise<RewindResult> {
  const { ledger, snapshots } = runner.store;
  const target = await findCheckpoint(runner, thread, name);
  const checkpoint = target.checkpoint.id;
  // A call that a crash cut short gets its checkpoint now, so that its changes can be brought back later.
  await runner.settle(thread, { keep: (results) => !options.dryRun && grantsIn(results).length > 0 });

  const wanted = grantsIn(stateOf(target).messages);
  if (!options.force) await checkWorkspace(runner, thread, wanted);
  const reachedOut = await ledger.reachedOut(thread, new Set(wanted));
  const result = { thread, checkpoint, ...(await snapshots.restore(thread, wanted, options)), reachedOut };
  if (options.dryRun) return { ...result, pending: [] };

  await ledger.rewindTo(thread, new Set(wanted));
  const conflicts = result.skipped.some(({ reason }) => reason === "conflict");
  await copyCheckpoint(runner, target, thread, { rewound_to: checkpoint, conflicts });
  return { ...result, pending: await runner.reopenRequests(thread) };
}

/** A workspace that the thread deleted is restored. One that the user moved would look like changes to every file. */
async function checkWorkspace(runner: Runner, thread: string, wanted: string[]): Promise<void> {
  const { workspace } = await runner.rowOf(thread);
  if (existsSync(workspace)) return;
  const { skipped } = await runner.store.snapshots.restore(thread, wanted, { dryRun: true });
  if (!skipped.some(({ reason }) => reason === "conflict")) return;
  const english = `${workspace} is gone. If you moved it, put it back; if you deleted it, use --force.`;
  throw new UsageError(
    runner.say(english, `${workspace} 已不存在。如果是移走了，请先放回原处；如果是删掉了，请加 --force。`),
  );
}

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
    ({ skipped } = await runner.exclusively(source, async () => {
      await runner.settle(source, { keep: () => false });
      return snapshots.layOut(source, grantsIn(stateOf(target).messages), row.workspace, into);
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
  return { thread, workspace, skipped, pending: await runner.reopenRequests(thread) };
}

async function emptyFolder({ say }: Runner, path: string): Promise<string> {
  await mkdir(absolutePath(path), { recursive: true }).catch((error) => {
    if (codeOf(error) !== "EEXIST") throw error;
  });
  const folder = await existingFolder(path);
  if ((await readdir(folder)).length === 0) return folder;
  throw new UsageError(say(`${folder} is not empty. Name an empty or new folder.`, `${folder} 不是空目录，请换一个。`));
}
