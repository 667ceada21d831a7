import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { BaseMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { END, type StateSnapshot } from "@langchain/langgraph";
import { UsageError } from "../base/errors.js";
import { outputFolder } from "../base/files.js";
import { openCalls, resultMessage } from "../graph/conversation.js";
import { imageTypeOf } from "../model/image-file.js";
import { findCheckpoint } from "../runs/checkpoints.js";
import { fork } from "../runs/fork.js";
import { configFor, type Position } from "../runs/position.js";
import { finishRewind } from "../runs/rewind.js";
import { closeShownRequests } from "../runs/shown-requests.js";
import { copyImages } from "../runs/turn.js";
import type { Access } from "./access.js";
import { requireIdle } from "./threads.js";

export { IMAGES_PER_MESSAGE } from "../model/image-file.js";

const LEFT_TO_ORIGINAL = {
  text: "Outcome unknown: this thread is a copy, and the call was left to the original, where it may have run. Check before you repeat it.",
  failed: true,
};

interface HistoryOptions {
  limit: number;
  /** Only checkpoints with this metadata. */
  filter?: Record<string, unknown>;
  /** Only checkpoints older than this one. */
  before?: string;
}

interface Update {
  messages?: BaseMessage[];
  checkpoint?: string;
  asNode?: string;
}

/** The graph and its state in LangGraph's own terms, for LangGraph's clients. No checkpoint means the newest. */
export interface GraphService {
  /** The `agent` of the graph's own events. */
  name: string;
  /** Its nodes and edges. */
  drawing(): Promise<object>;
  state(thread: string, checkpoint?: string): Promise<StateSnapshot>;
  /** Newest first. */
  history(thread: string, options: HistoryOptions): AsyncIterable<StateSnapshot>;
  interrupts(thread: string): Promise<Pick<Position, "interrupts" | "pending">>;
  /** Adds or replaces messages, and returns the new checkpoint. A call that is put in this way asks like any other. */
  update(thread: string, update: Update): Promise<RunnableConfig>;
  /** Whether someone else has a thread of this id. */
  isTaken(thread: string): Promise<boolean>;
  /** Ends the turn where it stands. Calls that wait are rejected, and the model is not asked again. */
  endTurn(thread: string): Promise<void>;
  /** Starts a thread from this one's newest state, and returns its id. Open calls stay the original's to run. */
  copy(thread: string): Promise<string>;
  /** Sets these keys of the thread's metadata, and keeps the others. */
  label(thread: string, metadata: Record<string, unknown>): Promise<void>;
  /** Stores a message's images with the thread, as attachments are, and returns their paths. */
  storeImages(thread: string, images: Buffer[]): Promise<string[]>;
}

export function graphService(access: Access): GraphService {
  const { runner } = access;
  const { graph, store, say } = runner;

  async function configAt(thread: string, checkpoint?: string): Promise<RunnableConfig> {
    await access.thread(thread);
    return checkpoint ? (await findCheckpoint(runner, thread, checkpoint)).config : configFor(thread);
  }

  async function dropNextStep(thread: string): Promise<void> {
    if ((await graph.getState(configFor(thread))).tasks.length > 0)
      await graph.updateState(configFor(thread), null, END);
  }

  return {
    name: graph.getName(),
    drawing: async () => (await graph.getGraphAsync()).toJSON(),
    state: async (thread, checkpoint) => graph.getState(await configAt(thread, checkpoint)),

    async *history(thread, { before, ...rest }) {
      const options = { ...rest, before: before ? await configAt(thread, before) : undefined };
      yield* graph.getStateHistory(await configAt(thread), options);
    },

    async interrupts(thread) {
      await access.thread(thread);
      const { interrupts, pending } = await runner.position(thread);
      return { interrupts, pending };
    },

    async update(thread, { messages, checkpoint, asNode = "model" }) {
      await requireIdle(access, thread);
      // Without the stored requests, the calls are reviewed again, and the person sees them as they now are.
      const values = { ...(messages && { messages }), requests: [] };
      return runner.exclusively(thread, async () =>
        graph.updateState(await configAt(thread, checkpoint), values, asNode),
      );
    },

    async isTaken(thread) {
      const row = await store.threads.get(thread);
      return !!row && !access.owns(row);
    },

    async endTurn(thread) {
      await requireIdle(access, thread);
      await runner.exclusively(thread, async (signal) => {
        await finishRewind(runner, thread, { signal });
        await runner.settle(thread, {});
        await dropNextStep(thread);
        await closeShownRequests(runner, thread);
      });
    },

    async copy(source) {
      const { metadata } = await access.thread(source);
      const newest = await runner.saver.get(configFor(source));
      if (!newest) return (await access.openThread({ metadata })).id;
      const { thread } = await fork(runner, source, newest.id, {});
      await runner.exclusively(thread, async () => {
        const open = openCalls((await runner.position(thread)).messages);
        const messages = open.map((call) => resultMessage(call, LEFT_TO_ORIGINAL));
        if (open.length > 0) await graph.updateState(configFor(thread), { messages, requests: [] }, "tools");
        await dropNextStep(thread);
      });
      return thread;
    },

    async label(thread, metadata) {
      await store.threads.setMetadata(thread, { ...(await access.thread(thread)).metadata, ...metadata });
    },

    async storeImages(thread, images) {
      await access.thread(thread);
      const folder = outputFolder(store.home, thread);
      await mkdir(folder, { recursive: true, mode: 0o700 });
      // Images are checked and scaled as files.
      const received = await mkdtemp(join(folder, "received-"));
      try {
        const paths: string[] = [];
        for (const [index, bytes] of images.entries()) {
          const type = imageTypeOf(bytes);
          if (!type) throw new UsageError(`Image ${index + 1} is not a PNG, JPEG, GIF or WebP image.`);
          const path = join(received, type.replace("/", `-${index + 1}.`));
          await writeFile(path, bytes);
          paths.push(path);
        }
        return await copyImages(paths, folder, say);
      } finally {
        await rm(received, { recursive: true, force: true });
      }
    },
  };
}
