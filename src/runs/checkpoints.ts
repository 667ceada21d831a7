import type { BaseMessage } from "@langchain/core/messages";
import { type CheckpointTuple, uuid6 } from "@langchain/langgraph-checkpoint";
import { UsageError } from "../config/errors.js";
import type { State } from "../graph/state.js";
import { rootConfig, withoutInput } from "../store/langgraph-internals.js";
import type { Runner } from "./runner.js";

/** What we add to the metadata of a checkpoint that we copied. */
export interface CopyNote {
  rewound_to?: string;
  /** The rewind left files alone that the user had changed too. */
  conflicts?: boolean;
  forked_from?: string;
}

/** One checkpoint, told by how it differs from its parent. */
export interface Point extends CopyNote {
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

/** The root graph's checkpoints, newest first. A whole state is held only until its parent has come by. */
export async function pointsOf({ saver }: Runner, thread: string): Promise<Point[]> {
  const points: Point[] = [];
  const orphans = new Map<string, { point: Point; tuple: CheckpointTuple }[]>();
  for await (const tuple of saver.list(rootConfig(thread))) {
    const { id, ts: createdAt } = tuple.checkpoint;
    const parent: string | null = tuple.parentConfig?.configurable?.checkpoint_id ?? null;
    const point: Point = { ...tuple.metadata, id, parent, createdAt, added: stateOf(tuple).messages, answered: [] };
    points.push(point);
    for (const child of orphans.get(id) ?? []) Object.assign(child.point, difference(tuple, child.tuple));
    orphans.delete(id);
    if (parent) orphans.set(parent, [...(orphans.get(parent) ?? []), { point, tuple }]);
  }
  return points;
}

/** From the newest checkpoint back to the first. */
export function currentBranch(points: Point[]): Point[] {
  const byId = new Map<string | null, Point>(points.map((point) => [point.id, point]));
  const branch: Point[] = [];
  for (let point = points[0]; point; point = byId.get(point.parent)) branch.push(point);
  return branch;
}

/** A checkpoint by its id, or by the end of its id: the start is a time, which neighbours share. */
export async function findCheckpoint(runner: Runner, thread: string, name: string): Promise<CheckpointTuple> {
  const load = (id: string): Promise<CheckpointTuple | undefined> => runner.saver.getTuple(rootConfig(thread, id));
  let tuple = name ? await load(name) : undefined;
  if (!tuple && name.length >= 6) {
    const [match, ...others] = (await pointsOf(runner, thread)).filter(({ id }) => id.endsWith(name.toLowerCase()));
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
  note: CopyNote,
): Promise<void> {
  const copy = withoutInput(checkpoint);
  const step = (metadata?.step ?? 0) + 1;
  await saver.put(
    rootConfig(thread, note.rewound_to),
    { ...copy, id: uuid6(step), ts: new Date().toISOString() },
    { source: "fork", step, parents: {}, ...note },
    copy.channel_versions,
  );
}

function difference(parent: CheckpointTuple, child: CheckpointTuple): Pick<Point, "added" | "answered"> {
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
