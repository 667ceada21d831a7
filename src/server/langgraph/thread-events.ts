// A thread's events, run after run. Nothing is kept for a client: it may connect again, to any server, and gets the same ids.
import { RESULT, toWire } from "../../service/runs.js";
import type { Run, ServerService } from "../../service/types.js";
import { type ChannelEvent, Channels } from "./channels.js";

/** A sequence number is made of the run's place, the id of the run's event, and a count within what that became. */
const PER_EVENT = 2 ** 5;
const PER_RUN = 2 ** 28;
const ENDING = PER_RUN / PER_EVENT - 1;

export interface ThreadEvent {
  type: "event";
  event_id: string;
  seq: number;
  method: string;
  params: { namespace: string[]; timestamp: number; data: unknown };
}

interface Following {
  /** Only what comes after this sequence number. Without it, the newest run is told from its start. */
  since?: number;
  signal: AbortSignal;
  /** Resolves when there may be news. */
  pause(): Promise<unknown>;
}

/** Every event of the run comes after this number, and every event of earlier runs before it. */
export function seqBefore({ place }: Run): number {
  return place * PER_RUN;
}

/** It goes on until `signal` aborts, and waits for a thread that the caller does not have yet. */
export async function* threadEvents(
  service: ServerService,
  thread: string,
  following: Following,
): AsyncIterable<ThreadEvent> {
  const { since, signal, pause } = following;
  let place = since === undefined ? undefined : Math.floor(since / PER_RUN);
  const asked: string[] = [];
  while (!signal.aborted) {
    const run = (await service.threads.find(thread)) && (await service.runs.next(thread, place));
    if (!run) {
      place ??= 0;
      await pause();
      continue;
    }
    place = run.place + 1;
    for await (const event of runEvents(service, run, asked, following)) if (event.seq > (since ?? 0)) yield event;
  }
}

/** `asked` holds the interrupts that this client was last told of. */
async function* runEvents(
  service: ServerService,
  run: Run,
  asked: string[],
  { signal, pause }: Following,
): AsyncIterable<ThreadEvent> {
  const { runs, graph } = service;
  const channels = new Channels(graph.name);
  let begun = false;
  function* begin(): Iterable<ThreadEvent> {
    if (begun) return;
    begun = true;
    const interrupt_ids = asked.splice(0);
    const answered: ChannelEvent[] = interrupt_ids.length > 0 ? [["input.answered", { interrupt_ids }]] : [];
    yield* numbered(run, 0, [["lifecycle", { event: "running", graph_name: "agent" }], ...answered]);
  }

  let waiting: string[] | undefined;
  for await (const event of runs.events(run, -1, signal)) {
    yield* begin();
    if (event.event === RESULT) waiting = JSON.parse(event.data).pending.map(({ id }: { id: string }) => id);
    yield* numbered(run, event.id + 1, channels.translate(event));
  }
  // Another process on this home has the run, if it gave no events here and has not ended.
  let ended = await runs.get(run.thread, run.id);
  for (; !ended.finished && !signal.aborted; ended = await runs.get(run.thread, run.id)) await pause();
  if (signal.aborted) return;
  yield* begin();

  // Only what still waits is asked, so that a replay brings back no request that was answered.
  const { interrupts, pending } = await graph.interrupts(run.thread);
  const open = pending.map(({ id }) => id).filter((id) => waiting?.includes(id) ?? true);
  const { values, tasks } = await graph.state(run.thread);
  // A run from the web page or a chat app streams no values.
  if (!channels.hasSeenCheckpoint)
    yield* numbered(run, ENDING - 2, [["values", JSON.parse(toWire({ messages: values.messages ?? [] }))]]);
  const requests = tasks
    .flatMap((task) => task.interrupts)
    .filter(({ id = "" }) => interrupts[id]?.some((each) => open.includes(each)));
  asked.push(...requests.map(({ id = "" }) => id));
  const requested = requests.map((interrupt): ChannelEvent => {
    const { id, value } = JSON.parse(toWire(interrupt));
    return ["input.requested", { interrupt_id: id, payload: value }];
  });
  yield* numbered(run, ENDING - 1, requested);
  const stopped = ended.status === "interrupted" || (waiting ?? open).length > 0;
  const how =
    ended.error === null ? { event: stopped ? "interrupted" : "completed" } : { event: "failed", error: ended.error };
  yield* numbered(run, ENDING, [["lifecycle", { ...how, graph_name: "agent" }]]);
}

function numbered(run: Run, slot: number, events: ChannelEvent[]): ThreadEvent[] {
  return events.map(([method, data], index) => ({
    type: "event",
    // The SDK reads the run's id from an id of this form.
    event_id: `synth:${run.id}:${slot}:${index}`,
    seq: seqBefore(run) + slot * PER_EVENT + Math.min(index + 1, PER_EVENT - 1),
    method,
    params: { namespace: [], timestamp: Date.now(), data },
  }));
}
