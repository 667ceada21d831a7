// The shapes of LangChain's middleware. They are written out here, so that the `langchain` package is not needed.
import type { BaseMessage } from "@langchain/core/messages";
import type { InteropZodType } from "@langchain/core/utils/types";

/** Its arguments are typed by `createMiddleware`. */
export type MiddlewareHook =
  ((...args: never[]) => unknown) | { hook(...args: never[]): unknown; canJumpTo?: readonly string[] };

/** What `createMiddleware` in the `langchain` package makes. */
export interface Middleware {
  name: string;
  stateSchema?: unknown;
  contextSchema?: unknown;
  tools?: readonly object[];
  beforeAgent?: MiddlewareHook;
  beforeModel?: MiddlewareHook;
  wrapModelCall?: (...args: never[]) => unknown;
  afterModel?: MiddlewareHook;
  wrapToolCall?: (...args: never[]) => unknown;
  afterAgent?: MiddlewareHook;
}

export type Values = Record<string, unknown>;
export type StageName = "beforeAgent" | "beforeModel" | "afterModel" | "afterAgent";
export type Jump = "model" | "tools" | "end";

export type StageFunction = (
  state: Values & { messages: BaseMessage[] },
  runtime: object,
) => Promise<(Values & { jumpTo?: Jump }) | undefined>;

/** Middleware as we call it. */
export interface CheckedMiddleware
  extends Partial<Record<StageName, StageFunction | { hook: StageFunction; canJumpTo?: Jump[] }>> {
  name: string;
  stateSchema?: object;
  contextSchema?: InteropZodType;
  tools?: object[];
  streamTransformers?: unknown[];
  wrapModelCall?<Request>(request: Request, handler: (request: Request) => Promise<unknown>): unknown;
  wrapToolCall?<Request>(request: Request, handler: (request: Request) => Promise<unknown>): unknown;
}
