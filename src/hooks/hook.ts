import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import type { Prompt } from "../model/types.js";
import type { ThreadRow } from "../store/threads.js";
import type { BuiltinTool } from "../tools/builtin.js";
import type { Effect, Tool, ToolContext, ToolResult } from "../tools/tool.js";

export type Awaitable<T> = T | Promise<T>;

/** Each hook's state, by its name. */
export type HookStates = Record<string, Record<string, unknown>>;

/** The run that a hook is called in. */
export interface HookContext extends Omit<ToolContext, "callId"> {
  /** The agent's name. */
  agent: string;
  /** The whole stored conversation. */
  messages: readonly BaseMessage[];
}

/** What our own hooks know beyond the public context. */
export interface ThreadContext extends HookContext {
  row: ThreadRow;
  outputFolder: string;
  /** As the step found them. */
  hookStates: Readonly<HookStates>;
  /** Those on offer, once every hook has added its own. */
  tools: ReadonlyMap<string, BuiltinTool>;
}

export interface ModelRequest extends Prompt {
  context: HookContext;
  /** This hook's own small JSON. Change it in place: it is saved with the checkpoint and rewound with it. */
  state: Record<string, unknown>;
}

export interface HookedCall {
  readonly name: string;
  readonly args: Readonly<Record<string, unknown>>;
  readonly id: string;
  readonly effect: Effect;
  readonly context: ToolContext;
}

export interface CallResult extends ToolResult {
  failed?: boolean;
  /** It failed by running out of time. */
  timedOut?: boolean;
}

/** Adds to an agent, or wraps a stage of its runs. The first hook is outermost. No hook can get around approval. */
export interface Hook {
  name: string;
  /** More tools. A function is asked again at every step. */
  tools?: Tool[] | ((context: HookContext) => Awaitable<Tool[]>);
  /** Added to the system prompt. Keep it the same from step to step, or providers' prompt caches miss. */
  prompt?: string | ((context: HookContext) => Awaitable<string | undefined>);
  /** Before the first model call of a turn. */
  beforeRun?(context: HookContext): Awaitable<void>;
  /** May pass on a changed request, or return a reply of its own. */
  aroundModel?(request: ModelRequest, next: (request?: Prompt) => Promise<AIMessage>): Awaitable<AIMessage | string>;
  /** Wraps a call that is allowed to run. However often it is called, `next` runs a call with effects only once. */
  aroundTool?(
    call: HookedCall,
    next: (options?: { signal?: AbortSignal }) => Promise<CallResult>,
  ): Awaitable<CallResult | string>;
  /** After the turn's answer, which is the last of `context.messages`. */
  afterRun?(context: HookContext): Awaitable<void>;
}

/** Offers those of the tools that have an `offeredIn`, in the threads that it picks. */
export function threadTools(tools: BuiltinTool[]): Hook {
  return {
    name: "thread-tools",
    tools: (context) => tools.filter(({ offeredIn }) => offeredIn?.((context as ThreadContext).row)) as Tool[],
  };
}
