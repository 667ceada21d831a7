import type { FileDiff } from "../store/snapshots/types.js";

/** An event without the name of its agent. */
export type EventFields =
  /** A `transient` notice, such as that of a retry, holds only until the agent's next event. */
  | { type: "text" | "reasoning" | "notice"; text: string; transient?: boolean }
  /** A message that was sent to the turn in progress is now going to the model. */
  | { type: "steering"; id: string; text: string }
  | {
      type: "call";
      callId: string;
      name: string;
      args: Record<string, unknown>;
      /** The call in one line, to show after its name. */
      summary?: string;
      /** Its changes to files are worth showing at once. */
      showsDiff?: boolean;
    }
  | { type: "output"; callId: string; text: string }
  | {
      type: "result";
      callId: string;
      name: string;
      text: string;
      ok: boolean;
      details?: unknown;
      images?: string[];
      ms?: number;
    }
  /** Follows the result of a call that `showsDiff`. Only `onEvent` gets it, so that no patch is ever stored. */
  | { type: "diff"; callId: string; files: FileDiff[] };

/** What happens during a run, as it happens. More types may come: ignore those that you do not know. */
export type AgentEvent = EventFields & { agent: string };

export type Emit = (event: EventFields) => void;
