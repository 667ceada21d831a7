import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import type { ResolvedModel } from "../resolve.js";
import type { ToolSpec } from "../types.js";
import type { Draft } from "./draft.js";

/** What a request is written from. */
export interface RequestInput {
  model: ResolvedModel;
  system: string;
  messages: BaseMessage[];
  tools: ToolSpec[];
  /** Whether this reply's reasoning goes back with it. Only the model that signed reasoning accepts it. */
  isOwn(reply: AIMessage): boolean;
  /** The keys of `Api.refusals` that this endpoint has answered with so far. */
  refused: ReadonlySet<string>;
}

export interface HttpRequest {
  /** Under the base URL. */
  path: string;
  headers?: Record<string, string>;
  body: object;
}

/** A wire format: how a request is written and its stream is read. Sending, waiting and failing are the same for all. */
export interface Api {
  request(input: RequestInput): HttpRequest;
  draft(): Draft;
  /** How a server refuses something that the request can do without, where the model's name does not foretell it. */
  refusals: Record<string, RegExp>;
}
