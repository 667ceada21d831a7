import { EventEmitter, once } from "node:events";
import type { StoredEvent } from "../../store/runs.js";

export type FeedEvent = StoredEvent;

/** In characters. Past it the oldest events are dropped: the thread's state has all that lasts. */
const KEPT = 4_000_000;

/** A run's events, which any number of readers can join at any point, and which waits for none of them. */
export class Feed {
  private readonly events = new Map<number, FeedEvent>();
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
  async *after(last: number, signal: AbortSignal): AsyncGenerator<FeedEvent> {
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
