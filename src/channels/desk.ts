import type { Channel, Incoming } from "../chat-apps/contract.js";
import type { Footing } from "../runs/agent.js";
import type { Queue } from "../runs/queue/queue.js";
import type { Runner } from "../runs/runner.js";
import type { Threads } from "../runs/types.js";
import type { ChatRow } from "../store/chats.js";

/** What one channel's shared behaviour works with. */
export interface Desk extends Footing {
  runner: Runner;
  threads: Threads;
  queue: Queue;
  name: string;
  channel: Channel;
  /** Tells the operator. */
  report(problem: unknown): void;
}

/** A stored message from a paired sender, while it is dealt with. */
export interface Visit {
  message: Incoming;
  chat: ChatRow;
  /** The sender's user or, in a group, the group. */
  owner: string;
  /** The id of the run that it starts, if any. It is the same when the message is dealt with again after a crash. */
  run: string;
  receivedAt: number;
  signal: AbortSignal;
}
