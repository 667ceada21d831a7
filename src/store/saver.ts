import type { BaseMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import {
  BaseCheckpointSaver,
  type ChannelVersions,
  type Checkpoint,
  type CheckpointListOptions,
  type CheckpointMetadata,
  type CheckpointPendingWrite,
  type CheckpointTuple,
  type PendingWrite,
} from "@langchain/langgraph-checkpoint";
import type { Database } from "./database.js";
import { isInputChannel, isRootGraph } from "./langgraph-internals.js";
import { tailReader } from "./message-tails.js";
import type { ChainReader, MessageStore } from "./messages.js";
import { asMessages, isStorable } from "./messages.js";

/** In a checkpoint, a list of messages is replaced by an object with this one key, whose value is the chain's head. */
const CHAIN = "$messages";

type Values = Record<string, unknown>;

/** For reading how a thread's checkpoints differ from their parents. */
export interface DeltaReader {
  /** The messages of its checkpoints may be references, which only `tails` can read. */
  checkpoints: Pick<BaseCheckpointSaver, "list" | "getTuple">;
  /** The messages of two checkpoints. A beginning that they share may be left out of both. */
  tails(first: CheckpointTuple | undefined, second: CheckpointTuple): Promise<BaseMessage[][]>;
}

/** A checkpointer of the user's own stores whole lists, so there is nothing to save by leaving a part out. */
export function deltaReader(saver: BaseCheckpointSaver, thread: string): DeltaReader {
  if (saver instanceof LinearSaver) return saver.deltaReader(thread);
  return { checkpoints: saver, tails: async (...tuples) => tuples.map(messagesIn) as BaseMessage[][] };
}

/** Wraps an official saver so that checkpoints and writes refer to stored messages instead of copying them. */
export class LinearSaver extends BaseCheckpointSaver {
  constructor(
    private readonly db: Database,
    private readonly messages: MessageStore,
  ) {
    super(db.saver.serde);
  }

  override async getTuple(config: RunnableConfig): Promise<CheckpointTuple | undefined> {
    const tuple = await this.db.saver.getTuple(config);
    return tuple && expandTuple(tuple, this.messages.reader(threadOf(tuple.config)));
  }

  override async *list(config: RunnableConfig, options?: CheckpointListOptions): AsyncGenerator<CheckpointTuple> {
    const readers = new Map<string, ChainReader>();
    for await (const tuple of this.db.saver.list(config, options)) {
      const thread = threadOf(tuple.config);
      const read = readers.get(thread) ?? this.messages.reader(thread);
      readers.set(thread, read);
      yield expandTuple(tuple, read);
    }
  }

  override async put(
    config: RunnableConfig,
    checkpoint: Checkpoint,
    metadata: CheckpointMetadata,
    newVersions: ChannelVersions,
  ): Promise<RunnableConfig> {
    const channel_values = await mapValues(checkpoint.channel_values, (value, channel) =>
      channel === "messages"
        ? // `updateState` may bring message objects that were edited in place.
          this.shrink(threadOf(config), value, metadata.source !== "update")
        : this.shrinkUpdate(config, channel, value),
    );
    return this.db.saver.put(config, { ...checkpoint, channel_values }, metadata, newVersions);
  }

  override async putWrites(
    config: RunnableConfig,
    writes: PendingWrite[],
    ...task: [id: string, path?: string]
  ): Promise<void> {
    const shrunk: PendingWrite[] = [];
    for (const [channel, value] of writes) shrunk.push([channel, await this.shrinkUpdate(config, channel, value)]);
    return this.db.saver.putWrites(config, shrunk, ...task);
  }

  override async deleteThread(thread: string): Promise<void> {
    const { sql, saver } = this.db;
    await saver.deleteThread(thread);
    await this.db.atomically([
      sql.deleteFrom("links").where("thread", "=", thread),
      sql.deleteFrom("messages").where("thread", "=", thread),
    ]);
  }

  override getNextVersion(current: number | undefined): number {
    return this.db.saver.getNextVersion(current);
  }

  deltaReader(thread: string): DeltaReader {
    const [readTails, readWhole] = [tailReader(this.db, thread), this.messages.reader(thread)];
    return {
      checkpoints: this.db.saver,
      async tails(...tuples) {
        const values = tuples.map(messagesIn);
        const [first, second] = values.map(headOf);
        if (first !== undefined && second !== undefined) return readTails(first, second);
        return (await Promise.all(values.map((value) => expand(value, readWhole)))) as BaseMessage[][];
      },
    };
  }

  private async shrinkUpdate(config: RunnableConfig, channel: string, value: unknown): Promise<unknown> {
    if (isInputChannel(channel) && holdsMessages(value)) {
      return { ...value, messages: await this.shrinkUpdate(config, "messages", value.messages) };
    }
    // A graph that a user's tool runs may mean something else by `messages`.
    const ours = channel === "messages" && isRootGraph(config);
    return this.shrink(threadOf(config), ours ? asMessages(value) : value, false);
  }

  private async shrink(thread: string, value: unknown, unchanged: boolean): Promise<unknown> {
    if (!Array.isArray(value) || value.length === 0 || !value.every(isStorable)) return value;
    return { [CHAIN]: await this.messages.put(thread, value, unchanged) };
  }
}

async function expandTuple(tuple: CheckpointTuple, read: ChainReader): Promise<CheckpointTuple> {
  const channel_values = await mapValues(tuple.checkpoint.channel_values, (value) => expand(value, read));
  const pendingWrites: CheckpointPendingWrite[] = [];
  for (const [task, channel, value] of tuple.pendingWrites ?? []) {
    pendingWrites.push([task, channel, await expand(value, read)]);
  }
  return { ...tuple, checkpoint: { ...tuple.checkpoint, channel_values }, pendingWrites };
}

async function expand(value: unknown, read: ChainReader): Promise<unknown> {
  if (holdsMessages(value)) return { ...value, messages: await expand(value.messages, read) };
  const head = (value as Values | null | undefined)?.[CHAIN];
  return typeof head === "string" ? read(head) : value;
}

function messagesIn(tuple: CheckpointTuple | undefined): unknown {
  return tuple?.checkpoint.channel_values.messages ?? [];
}

/** Null for an empty list, and undefined for a list that is stored whole, as one with a rare kind of message is. */
function headOf(value: unknown): string | null | undefined {
  return Array.isArray(value) && value.length === 0 ? null : (value as Record<string, string>)[CHAIN];
}

/** Whether a value is a graph's input, such as `{ messages: [...] }`. */
function holdsMessages(value: unknown): value is { messages: unknown } {
  return value instanceof Object && value.constructor === Object && "messages" in value;
}

async function mapValues(values: Values, map: (value: unknown, key: string) => Promise<unknown>): Promise<Values> {
  const mapped: Values = {};
  for (const [key, value] of Object.entries(values)) mapped[key] = await map(value, key);
  return mapped;
}

function threadOf(config: RunnableConfig): string {
  const thread = config.configurable?.thread_id;
  if (!thread) throw new Error('Name the thread: pass { configurable: { thread_id: "…" } }.');
  return String(thread);
}
