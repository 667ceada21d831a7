import { setImmediate } from "node:timers/promises";
import type { BaseMessage } from "@langchain/core/messages";
import { type CheckpointTuple, uuid6 } from "@langchain/langgraph-checkpoint";
import { UsageError } from "../base/errors.js";
import type { State } from "../graph/state.js";
import { rootConfig, withoutInput } from "../store/langgraph-internals.js";
import { deltaReader } from "../store/saver.js";
import type { FileReport } from "../store/snapshots/types.js";
import type { Runner } from "./runner.js";

const BATCH = 100;

/** What we add to the metadata of a checkpoint that we copied. */
export interface CopyMetadata {
  rewound_to?: string;
  /** The rewind left files alone that the user had changed too. */
  conflicts?: boolean;
  /** Only these files went back, and the conversation stayed. */
  taken_back?: string;
  forked_from?: string;
  /** How many copies the rewind kept, and where the first of them are. The others are in the same folder. */
  kept?: { count: number; copies: FileReport["kept"] };
}

/** One checkpoint, described by how it differs from its parent. */
export interface CheckpointDelta extends CopyMetadata {
  id: string;
  parent: string | null;
  createdAt: string;
  source?: string;
  added: BaseMessage[];
  /** What the person said, where this is the checkpoint after `approval`. */
  answered: { request: NonNullable<State["requests"]>[number]; answer: NonNullable<State["answers"]>[string] }[];
}

export function stateOf({ checkpoint }: CheckpointTuple): Partial<State> & Pick<State, "messages"> {
  return { messages: [], ...checkpoint.channel_values };
}

/** The root graph's checkpoints, newest first. */
export async function deltasOf(runner: Runner, thread: string): Promise<CheckpointDelta[]> {
  const deltas: CheckpointDelta[] = [];
  for await (const batch of deltaBatches(runner, thread)) deltas.push(...batch);
  return deltas;
}

/** The same, a batch at a time. A reader that stops early pays nothing for the rest of the thread. */
export async function* deltaBatches({ saver }: Runner, thread: string): AsyncGenerator<CheckpointDelta[]> {
  const { checkpoints, tails } = deltaReader(saver, thread);
  let before: CheckpointTuple["config"] | undefined;
  do {
    const tuples = new Map<string, CheckpointTuple>();
    for await (const tuple of checkpoints.list(rootConfig(thread), { before, limit: BATCH })) {
      tuples.set(tuple.checkpoint.id, tuple);
      before = tuple.config;
    }
    const deltas: CheckpointDelta[] = [];
    for (const [id, tuple] of tuples) {
      const parent: string | null = tuple.parentConfig?.configurable?.checkpoint_id ?? null;
      const from = parent
        ? (tuples.get(parent) ?? (await checkpoints.getTuple(rootConfig(thread, parent))))
        : undefined;
      const [earlier = [], later = []] = await tails(from, tuple);
      const difference = { added: addedTo(earlier, later), answered: from ? answeredBetween(from, tuple) : [] };
      deltas.push({ ...tuple.metadata, id, parent, createdAt: tuple.checkpoint.ts, ...difference });
    }
    yield deltas;
    if (tuples.size < BATCH) return;
    // SQLite answers without a pause, so a long thread would keep every other request waiting.
    await setImmediate();
  } while (before);
}

/** From the newest checkpoint back to the first. */
export function currentBranch(deltas: CheckpointDelta[]): CheckpointDelta[] {
  const byId = new Map<string | null, CheckpointDelta>(deltas.map((delta) => [delta.id, delta]));
  const branch: CheckpointDelta[] = [];
  for (let delta = deltas[0]; delta; delta = byId.get(delta.parent)) branch.push(delta);
  return branch;
}

export async function newestCheckpoint({ saver, say }: Runner, thread: string): Promise<CheckpointTuple> {
  const tuple = await saver.getTuple(rootConfig(thread));
  if (!tuple) throw new UsageError(say(`Thread ${thread} has no checkpoint yet.`, `会话 ${thread} 还没有检查点。`));
  return tuple;
}

/** A checkpoint by its id, or by the end of its id: the start is a time, which neighbours share. */
export async function findCheckpoint(runner: Runner, thread: string, name: string): Promise<CheckpointTuple> {
  const load = (id: string): Promise<CheckpointTuple | undefined> => runner.saver.getTuple(rootConfig(thread, id));
  let tuple = name ? await load(name) : undefined;
  if (!tuple && name.length >= 6) {
    const [match, ...others] = (await deltasOf(runner, thread)).filter(({ id }) => id.endsWith(name.toLowerCase()));
    if (match && others.length === 0) tuple = await load(match.id);
  }
  if (tuple) return tuple;
  const english = `"${name}" does not name one checkpoint of thread ${thread}. Its history lists them.`;
  throw new UsageError(runner.say(english, `会话 ${thread} 中找不到唯一的检查点“${name}”，请先查看它的历史。`));
}

/**
 * Makes a copy of a checkpoint the newest of `thread`. It has a new id and no pending writes, so its tasks are new and
 * no old answer is replayed. Input that was about to be read is left out: that is the message being taken back.
 */
export async function copyCheckpoint(
  { saver }: Runner,
  { checkpoint, metadata }: CheckpointTuple,
  thread: string,
  note: CopyMetadata,
): Promise<void> {
  const copy = note.taken_back === undefined ? withoutInput(checkpoint) : checkpoint;
  const step = (metadata?.step ?? 0) + 1;
  await saver.put(
    rootConfig(thread, note.rewound_to),
    { ...copy, id: uuid6(step), ts: new Date().toISOString() },
    { source: "fork", step, parents: {}, ...note },
    copy.channel_versions,
  );
}

function addedTo(before: BaseMessage[], after: BaseMessage[]): BaseMessage[] {
  let shared = Math.min(before.length, after.length);
  while (shared > 0 && before[shared - 1]?.id !== after[shared - 1]?.id) shared--;
  const old = new Set(before.slice(shared).map(({ id }) => id));
  return after.slice(shared).filter(({ id }) => !old.has(id));
}

function answeredBetween(parent: CheckpointTuple, child: CheckpointTuple): CheckpointDelta["answered"] {
  const [before, after] = [stateOf(parent), stateOf(child)];
  const asked = child.metadata?.source === "loop" && !after.requests?.length ? (before.requests ?? []) : [];
  return asked.flatMap((request) => {
    const answer = after.answers?.[request.id];
    return answer ? { request, answer } : [];
  });
}
