import type { AIMessage, BaseMessage, ToolCall } from "@langchain/core/messages";

/** A tool as a model sees it. */
export interface ToolSpec {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: Record<string, unknown>;
  /** Optional arguments that few calls need. A small local model is not shown them. */
  advanced?: string[];
  /** For a tool with an `action` argument: the other arguments that each action takes. */
  actions?: Record<string, string[]>;
  /** A call has exactly one of these arguments. */
  oneOf?: string[];
}

export interface Prompt {
  system: string;
  /** Every call in here is followed by exactly one result. */
  messages: BaseMessage[];
  tools: ToolSpec[];
}

export interface Progress {
  type: "text" | "reasoning" | "notice";
  text: string;
}

export interface AskOptions {
  signal: AbortSignal;
  /** `false` reports the first failure at once. */
  retry?: boolean;
  onProgress(progress: Progress): void;
  /** Rewords the system prompt for a small local model. */
  simplify?(system: string): string;
  /** Puts a call into the form in which it will be stored, before it is streamed. */
  convert?(call: ToolCall): Promise<ToolCall>;
  /** More fields for this Chat Completions request, such as a local model's grammar. The user's `extraBody` wins. */
  body?: Record<string, unknown>;
  /** Makes, for each try, the function that the reply's text goes through as it arrives. */
  textFilter?(): (piece: string) => string;
}

/**
 * Streams one reply. The reply and each of its calls have ids of our own that are never used twice, and every call's
 * `args` is an object. A call that arrived cut off or unreadable is there too, with its reason in `faultOf`.
 */
export type Ask = (prompt: Prompt, options: AskOptions) => Promise<AIMessage>;

/** Whatever an agent talks to. */
export interface Model {
  ask: Ask;
  /** In tokens, where it is known. */
  contextWindow(): Promise<number | undefined>;
  /** The model that the next request goes to. */
  name(): string | undefined;
  /** Where the first model is served, if the settings tell. */
  account?(): Account | undefined;
  close(): Promise<void>;
}

/** A provider's address and the user's key for it. */
export interface Account {
  baseURL: string;
  apiKey: string;
  /** Where else the key may belong, should `baseURL` refuse it. */
  otherURL?: string;
}

/** Why a call must not run, in words for the model. */
export function faultOf(reply: AIMessage, callId: string): string | undefined {
  return (reply.response_metadata.faults as Record<string, string> | undefined)?.[callId];
}
