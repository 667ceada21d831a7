// A queued run's events. They are encoded once, as LangGraph's clients read them, whichever front end follows the run.
import { EventEmitter, once } from "node:events";
import { BaseMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { type InterruptValue, withPythonKeys } from "../../approval/request.js";
import type { StoredEvent } from "../../store/runs.js";
import type { RunResult } from "../types.js";

export type RunEvent = StoredEvent;

/** An event that has no id yet. */
type Encoded = [event: string, data: string];

/** The name of a run's last event, which holds its `RunResult`. */
export const RESULT = "result";

/** In characters. Past it the oldest events are dropped: whatever matters later is in the thread's state. */
const KEPT = 4_000_000;

/** A run's events, which any number of readers can join at any point, and which waits for none of them. */
export class EventLog {
  private readonly events = new Map<number, RunEvent>();
  private readonly changed = new EventEmitter().setMaxListeners(0);
  private first = 0;
  private next = 0;
  private size = 0;
  private ended = false;
  /** The id of the newest event. */
  last = -1;

  /** Ids grow, and may have gaps. */
  push(event: string, data: string, id = this.last + 1): void {
    this.last = id;
    this.events.set(this.next++, { id, event, data });
    this.size += data.length;
    while (this.size > KEPT && this.events.size > 1) {
      this.size -= this.events.get(this.first)?.data.length ?? 0;
      this.events.delete(this.first++);
    }
    this.changed.emit("change");
  }

  end(): void {
    this.ended = true;
    this.changed.emit("change");
  }

  /** The events after `last`, until the run ends or `signal` aborts. */
  async *after(last: number, signal: AbortSignal): AsyncGenerator<RunEvent> {
    for (let index = 0; !signal.aborted; ) {
      index = Math.max(index, this.first);
      const event = this.events.get(index);
      if (event) {
        index++;
        if (event.id > last) yield event;
      } else if (this.ended) return;
      else await once(this.changed, "change", { signal }).catch(() => {});
    }
  }
}

/** JSON in which a message is its fields and its type, and an interrupt has the keys that every client needs. */
export function toWire(value: unknown): string {
  return JSON.stringify(value, function (this: Record<string, unknown>, key, serialized) {
    const original = this[key];
    if (BaseMessage.isInstance(original)) return { ...original.toDict().data, type: original.type };
    if (key === "value" && "id" in this && isRequest(original)) return withPythonKeys(original);
    return original instanceof Error ? { error: original.name, message: original.message } : serialized;
  });
}

function isRequest(value: unknown): value is InterruptValue {
  const { reviewConfigs } = (value ?? {}) as Partial<InterruptValue>;
  return Array.isArray(reviewConfigs) && reviewConfigs.every((config) => config?.actionName);
}

export function checkpointOf(config: RunnableConfig | undefined): object | null {
  const { thread_id, checkpoint_id, checkpoint_ns = "", checkpoint_map } = config?.configurable ?? {};
  return checkpoint_id ? { thread_id, checkpoint_id, checkpoint_ns, checkpoint_map } : null;
}

/** Encodes what the graph streams. `namespace` is empty for the root graph. */
export function chunkEvent(namespace: string[], mode: string, chunk: unknown): Encoded {
  const name = [mode, ...namespace].join("|");
  if (mode !== "debug") return [name, toWire(mode === "checkpoints" ? withAddresses(chunk as Payload) : chunk)];
  const debug = chunk as { payload: Payload };
  return [name, toWire({ ...debug, payload: withAddresses(debug.payload) })];
}

/** The events that end a run's stream. */
export function lastEvents(result: RunResult): Encoded[] {
  const failure: Encoded = ["error", JSON.stringify({ error: "RunFailed", message: result.answer })];
  return [...(result.status === "failed" ? [failure] : []), [RESULT, JSON.stringify(result)]];
}

export async function resultIn(events: AsyncIterable<RunEvent>): Promise<RunResult | undefined> {
  for await (const { event, data } of events) if (event === RESULT) return JSON.parse(data);
  return undefined;
}

type Payload = { config?: RunnableConfig; parentConfig?: RunnableConfig };

/** Only a checkpoint's address is sent, as its config holds live objects. */
function withAddresses({ config, parentConfig, ...payload }: Payload): object {
  if (!config) return payload;
  const checkpoint = checkpointOf(config);
  return {
    ...payload,
    checkpoint,
    parent_checkpoint: checkpointOf(parentConfig),
    config: { configurable: checkpoint },
  };
}
