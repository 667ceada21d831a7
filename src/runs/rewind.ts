import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { CheckpointTuple } from "@langchain/langgraph-checkpoint";
import { UsageError } from "../base/errors.js";
import { absolutePath } from "../base/files.js";
import { callsOf, goalOf, grantsIn } from "../graph/conversation.js";
import { withTakenBack } from "../hooks/taken-back.js";
import { startsTurn } from "../hooks/turns.js";
import { digest } from "../store/digest.js";
import type { FileReport, Goal, TakenBack } from "../store/snapshots/types.js";
import { withSpareRoom } from "../store/spare-room.js";
import { realPath } from "../tools/boundary.js";
import { nameIn } from "../tools/files/locate.js";
import { runningJobs } from "../tools/shell/jobs.js";
import {
  type CopyMetadata,
  copyCheckpoint,
  currentBranch,
  deltasOf,
  findCheckpoint,
  newestCheckpoint,
  stateOf,
} from "./checkpoints.js";
import { lastTurnId, requireLastTurn } from "./review.js";
import type { Runner } from "./runner.js";
import type { RewindOptions, RewindResult, UndoOptions } from "./types.js";

const NOTED_COPIES = 100;

/** Where a rewind leads. It is stored as JSON while the rewind runs, so that one which is killed can be finished. */
interface Destination {
  checkpoint: string;
  force?: boolean;
  /** For an undo of some paths, whose `checkpoint` is the newest. */
  takenBack?: TakenBack;
  /** The newest checkpoint when the rewind began, once it has. */
  left?: string;
}

type Options = RewindOptions & { signal?: AbortSignal };

export function rewind(runner: Runner, thread: string, name: string, options: RewindOptions): Promise<RewindResult> {
  return onThread(runner, thread, async (signal) => {
    const { id: checkpoint } = (await findCheckpoint(runner, thread, name)).checkpoint;
    return goTo(runner, thread, { checkpoint, force: options.force }, { ...options, signal });
  });
}

export function undo(runner: Runner, thread: string, { only, turn, ...given }: UndoOptions): Promise<RewindResult> {
  return onThread(runner, thread, async (signal) => {
    const options = { ...given, signal };
    const checkTurn = async (): Promise<void> => {
      if (turn !== undefined) requireLastTurn(turn, await runner.position(thread), runner.say);
    };
    await checkTurn();
    // Whoever repeats an undo that was killed means the same turn, and not the one before it.
    const killed = await unfinished(runner, thread);
    if (killed && !only) return goTo(runner, thread, { ...killed, force: killed.force || options.force }, options);
    if (killed && !options.dryRun) await finishRewind(runner, thread, options).then(checkTurn);

    const branch = currentBranch(await deltasOf(runner, thread));
    // Straight after an undo that met conflicts, forcing finishes that undo instead of going back one more turn.
    const conflicted = options.force && !only && !turn && branch[0]?.conflicts ? branch[0].rewound_to : undefined;
    const start = conflicted ?? branch.find(({ added }) => added.some(startsTurn))?.parent;
    if (!start) throw new UsageError(runner.say("There is nothing to undo.", "没有可以撤销的内容。"));
    const destination = only ? await partOfTurn(runner, thread, start, only) : { checkpoint: start };
    return goTo(runner, thread, { ...destination, force: options.force }, options);
  });
}

/** Finishes a rewind that was killed, if there is one. It goes before anything else on a thread, which must be locked. */
export async function finishRewind(
  runner: Runner,
  thread: string,
  { onEvent, signal }: Pick<Options, "onEvent" | "signal">,
): Promise<void> {
  const killed = await unfinished(runner, thread);
  if (!killed) return;
  const { skipped, kept } = await goTo(runner, thread, killed, { onEvent, signal });
  const { say } = runner;
  const lines = [say("An undo had been cut short. It is now finished.", "上次的撤销中途被打断，现已完成。")];
  if (skipped.length > 0) lines.push(say("Left as they are: ", "保持原样：") + someOf(skipped.map(({ path }) => path)));
  if (kept.length > 0) lines.push(say("Copies kept: ", "已另存副本：") + someOf(kept.map(({ copy }) => copy)));
  runner.notify({ onEvent }, lines.join("\n"));
}

export function someOf(names: string[]): string {
  return [...names.slice(0, 12), ...(names.length > 12 ? [`… (${names.length})`] : [])].join(", ");
}

/** Gives `work` an existing thread to itself, on a full disk too. */
export function onThread<T>(runner: Runner, thread: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  return withSpareRoom(runner.store.home, () =>
    runner.exclusively(thread, (signal) => runner.rowOf(thread).then(() => work(signal))),
  );
}

function unfinished({ store }: Runner, thread: string): Promise<Destination | undefined> {
  return store.threads.unfinishedRewind<Destination>(thread);
}

/** The destination that takes back what the turn after `start` did at the `named` paths, and nothing else. */
async function partOfTurn(runner: Runner, thread: string, start: string, named: string[]): Promise<Destination> {
  const { say } = runner;
  if (named.length === 0 || named.some((name) => !name.trim())) {
    throw new UsageError(say("Name the files to take back.", "请指定要撤销的文件。"));
  }
  await runner.settle(thread, { keep: (results) => grantsIn(results).length > 0 });
  const { workspace } = await runner.rowOf(thread);
  const newest = await newestCheckpoint(runner, thread);
  const earlier = new Set(grantsIn(stateOf(await findCheckpoint(runner, thread, start)).messages));
  const grants = grantsIn(stateOf(newest).messages).filter((grant) => !earlier.has(grant));
  // A link that is named is itself meant, and not what it leads to.
  const absolute = named.map((name) => absolutePath(name, workspace));
  const real = await Promise.all(absolute.map(async (path) => join(await realPath(dirname(path)), basename(path))));
  const { paths, unchanged } = await runner.store.snapshots.pathsToTakeBack(thread, grants, real);
  if (unchanged.length === 0) return { checkpoint: newest.checkpoint.id, takenBack: { grants, paths } };
  const english = `The last turn changed nothing at ${someOf(unchanged)}, so nothing was undone.`;
  throw new UsageError(say(english, `上一轮没有改动 ${someOf(unchanged)}，因此未作任何撤销。`));
}

/** Files move first and the checkpoint is written last, so a rewind that was cut short can simply be run again. */
async function goTo(runner: Runner, thread: string, destination: Destination, options: Options): Promise<RewindResult> {
  const { ledger, snapshots, threads } = runner.store;
  const { checkpoint, force, takenBack } = destination;
  const { dryRun, signal } = options;
  const target = await findCheckpoint(runner, thread, checkpoint);
  // A call that a crash cut short gets its checkpoint now, so that its changes can be brought back later.
  await runner.settle(thread, { keep: (results) => !dryRun && grantsIn(results).length > 0 });
  const newest = await newestCheckpoint(runner, thread);
  const { left = newest.checkpoint.id } = destination;

  const { messages } = stateOf(target);
  const goal = goalOf(messages);
  if (takenBack) goal.takenBack = [...(goal.takenBack ?? []), takenBack];
  if (!force && !destination.left) await checkWorkspace(runner, thread, goal);
  // A turn that came after the preview changes what is lost, even if it changed no file.
  const lastTurn = lastTurnId(stateOf(newest));
  const planOf = (files: string): string => digest(`${checkpoint} ${lastTurn} ${files}`);
  const {
    done,
    digest: filesDigest,
    ...files
  } = await snapshots.restore(thread, goal, {
    force,
    dryRun,
    signal,
    only: takenBack?.paths,
    onWait: runner.onWait(options),
    async confirm(files) {
      if (options.plan !== undefined && options.plan !== planOf(files)) return false;
      await threads.setUnfinishedRewind(thread, { ...destination, left });
      return true;
    },
  });
  const staying = new Set(messages.flatMap(callsOf).map(({ id }) => id));
  const result = {
    thread,
    checkpoint,
    ...files,
    reachedOut: takenBack ? [] : await ledger.reachedOut(thread, new Set(goal.grants)),
    running: (await runningJobs(runner.store.locks, thread)).flatMap(({ call, ...job }) =>
      staying.has(call) ? [] : job,
    ),
    left,
    plan: planOf(filesDigest),
  };
  if (!done) return { ...result, pending: [], ...(!dryRun && { outdated: true }) };

  if (takenBack) await recordPart(runner, thread, target, takenBack, files);
  else {
    // What was still on its way to the turn is taken back with it.
    await runner.store.steering.remove(thread);
    await ledger.rewindTo(thread, new Set(goal.grants));
    const conflicts = files.skipped.some(({ reason, cause }) => reason === "conflict" || cause === "last-copy");
    await copyCheckpoint(runner, target, thread, { rewound_to: checkpoint, conflicts, ...noteOfKept(files) });
  }
  await threads.setUnfinishedRewind(thread, undefined);
  return { ...result, pending: await runner.reopenRequests(thread) };
}

/** Adds a checkpoint with the same conversation, whose last message records what was taken back. */
async function recordPart(
  runner: Runner,
  thread: string,
  newest: CheckpointTuple,
  takenBack: TakenBack,
  files: FileReport,
): Promise<void> {
  const { workspace } = await runner.rowOf(thread);
  const names = someOf(files.restored.map(({ path }) => JSON.stringify(nameIn(workspace, path))));
  const { checkpoint } = newest;
  const messages = withTakenBack(stateOf(newest).messages, { ...takenBack, names });
  // Some savers store a channel's value only once for each version.
  const version = runner.saver.getNextVersion(checkpoint.channel_versions.messages as number);
  const copy = {
    ...checkpoint,
    channel_values: { ...checkpoint.channel_values, messages },
    channel_versions: { ...checkpoint.channel_versions, messages: version },
  };
  await copyCheckpoint(runner, { ...newest, checkpoint: copy }, thread, {
    rewound_to: checkpoint.id,
    taken_back: names,
    ...noteOfKept(files),
  });
}

/** A report is shown once, so the checkpoint remembers where the copies went. */
function noteOfKept({ kept }: FileReport): Pick<CopyMetadata, "kept"> {
  return kept.length > 0 ? { kept: { count: kept.length, copies: kept.slice(0, NOTED_COPIES) } } : {};
}

/** A workspace that the thread deleted is restored. One that the user moved would look like changes to every file. */
async function checkWorkspace(runner: Runner, thread: string, goal: Goal): Promise<void> {
  const { workspace } = await runner.rowOf(thread);
  if (existsSync(workspace)) return;
  const { skipped } = await runner.store.snapshots.restore(thread, goal, { dryRun: true });
  if (!skipped.some(({ reason }) => reason === "conflict")) return;
  const english = `${workspace} is gone. If you moved it, put it back; if you deleted it, use --force.`;
  throw new UsageError(
    runner.say(english, `${workspace} 已不存在。如果是移走了，请先放回原处；如果是删掉了，请加 --force。`),
  );
}
