import type { BaseMessage } from "@langchain/core/messages";
import { type CheckpointTuple, uuid6 } from "@langchain/langgraph-checkpoint";
import { UsageError } from "../base/errors.js";
import type { State } from "../graph/state.js";
import { rootConfig, withoutInput } from "../store/langgraph-internals.js";
import type { Runner } from "./runner.js";

/** What we add to the metadata of a checkpoint that we copied. */
export interface CopyMetadata {
  rewound_to?: string;
  /** The rewind left files alone that the user had changed too. */
  conflicts?: boolean;
  /** Only these files went back, and the conversation stayed. */
  taken_back?: string;
  forked_from?: string;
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

/** The root graph's checkpoints, newest first. To save memory, a whole state is kept only until its parent has been read. */
export async function deltasOf({ saver }: Runner, thread: string): Promise<CheckpointDelta[]> {
  const deltas: CheckpointDelta[] = [];
  const awaitingParent = new Map<string, { delta: CheckpointDelta; tuple: CheckpointTuple }[]>();
  for await (const tuple of saver.list(rootConfig(thread))) {
    const { id, ts: createdAt } = tuple.checkpoint;
    const parent: string | null = tuple.parentConfig?.configurable?.checkpoint_id ?? null;
    const delta: CheckpointDelta = {
      ...tuple.metadata,
      id,
      parent,
      createdAt,
      added: stateOf(tuple).messages,
      answered: [],
    };
    deltas.push(delta);
    for (const child of awaitingParent.get(id) ?? []) Object.assign(child.delta, difference(tuple, child.tuple));
    awaitingParent.delete(id);
    if (parent) awaitingParent.set(parent, [...(awaitingParent.get(parent) ?? []), { delta, tuple }]);
  }
  return deltas;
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

function difference(parent: CheckpointTuple, child: CheckpointTuple): Pick<CheckpointDelta, "added" | "answered"> {
  const [before, after] = [stateOf(parent), stateOf(child)];
  let shared = Math.min(before.messages.length, after.messages.length);
  while (shared > 0 && before.messages[shared - 1]?.id !== after.messages[shared - 1]?.id) shared--;
  const old = new Set(before.messages.slice(shared).map(({ id }) => id));
  const asked = child.metadata?.source === "loop" && !after.requests?.length ? (before.requests ?? []) : [];
  return {
    added: after.messages.slice(shared).filter(({ id }) => !old.has(id)),
    answered: asked.flatMap((request) => {
      const answer = after.answers?.[request.id];
      return answer ? { request, answer } : [];
    }),
  };
}
