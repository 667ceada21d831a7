import type { AgentOptions } from "../agent.js";
import type { AgentEvent } from "../graph/events.js";
import type { PendingRequest } from "../runs/types.js";

export interface ReplayOptions extends Pick<AgentOptions, "tools" | "hooks"> {
  /** Takes the recorded model's place, and is judged on the resulting files alone. */
  model?: AgentOptions["model"];
  /** The home whose model settings, modules and Python packages are used. The replay's own data goes elsewhere. */
  home?: string;
  /** Is asked about a call that cannot run in the sandbox. Without it, the answer is no. */
  approve?(request: PendingRequest): boolean | Promise<boolean>;
  onEvent?(event: AgentEvent): void;
  signal?: AbortSignal;
}

export interface ReplayDifference {
  kind: "call" | "result" | "file";
  /** Its place among the file's `steps`, from 1. Files are compared at the end, and have none. */
  step?: number;
  /** The tool, or the file. */
  subject: string;
  expected: string;
  actual: string;
}

export interface ReplayResult {
  same: boolean;
  /** The first one. */
  difference?: ReplayDifference;
}
