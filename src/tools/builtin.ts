import type { BaseMessage } from "@langchain/core/messages";
import type { z } from "zod";
import type { SandboxUse } from "../config/rules.js";
import type { ThreadRow } from "../store/threads.js";
import type { Review, Tool, ToolContext, ToolResult } from "./tool.js";

/** What our own tools know beyond the public context. */
export interface BuiltinContext extends ToolContext {
  /** Whose thread it is: a user's name, a group chat's, or empty for the home's own user. */
  owner: string;
  /** The folder for the thread's long output and images, which goes when the thread does. */
  outputFolder: string;
  /**
   * Real paths of the folders that count as the workspace: the workspace itself first, then any added to the thread.
   */
  folders: string[];
  /** The `facts` that a person saw and approved for this call. Empty in a review, and when nobody was asked. */
  approvedFacts: string[];
  /** The whole stored conversation. */
  messages: readonly BaseMessage[];
  /** Files that the user's rules keep from a search, and from what an error shows. */
  hides?(path: string): boolean;
}

export interface BuiltinReview extends Review {
  /**
   * What the description showed beyond the arguments, such as a script's hash or a package to install. The call is
   * reviewed again just before it runs, and a fact that the person has not seen makes it ask again.
   */
  facts?: string[];
  /** The call changes nothing but `paths`, so the rest of the workspace need not be looked at. */
  onlyPaths?: boolean;
  /** It also does something that no rewind takes back. */
  lasting?: boolean;
  /** It waits for a person to do something, such as log in, so no rule or mode can answer for them. */
  needsPerson?: boolean;
  /** It spends the user's money, so a rule that allows its tool does not allow it. */
  pays?: boolean;
  /** It will run inside the sandbox, whoever allows it. */
  sandboxed?: boolean;
  /** The uses of the sandbox under which it could run unasked. */
  sandboxUses?: SandboxUse[];
  /** For the `read-only` use: runs the call so that it can change nothing. It has no result if it needed more. */
  look?(context: BuiltinContext): Promise<BuiltinResult | undefined>;
}

export interface BuiltinResult extends ToolResult {
  /** The call ran but did not succeed, as with a command that exits with 1. */
  failed?: boolean;
  /** We cannot tell whether it did its work, because it was cut off or would not stop. */
  outcomeUnknown?: boolean;
  /** The command printed nothing, so only its changes to files show what it did. */
  silent?: boolean;
  /** Its `secretArguments` proved to hold no secret, so the audit may keep them. */
  nothingSecret?: boolean;
  /** Tokens that a sub-agent spent on it. */
  charges?: object[];
  /** Stored with the result, so that a later write can tell whether the model knows what it replaces. */
  seen?: SeenFile[];
  /** The updates of the LangGraph `Command`s that it gave, as JSON. */
  updates?: Record<string, unknown>[];
}

/** A version of a file that a call read (`range`), changed (`from`), or wrote whole (neither). */
export interface SeenFile {
  path: string;
  version: string;
  /** The offsets where the read began and where the next would, unless it reached the end. */
  range?: { start: number; end?: number };
  /** How often the text that was read says "[redacted]" of itself. */
  marks?: number;
  /** The version before the change. */
  from?: string;
}

/** Every `Tool` is also one of these, so the graph knows only this shape. */
export interface BuiltinTool<Schema extends z.ZodType = z.ZodType> extends Omit<Tool<Schema>, "review" | "run"> {
  /** The tool checks its own arguments, and `schema` only describes them to the model. */
  parsesArguments?: boolean;
  /** The JSON Schema that it checks them against, where `schema` is a simpler one. */
  fullSchema?: object;
  /** One of ours, so an argument that it does not take stops the call. */
  builtin?: boolean;
  /** For a tool with an `action` argument: the other arguments that each action takes. */
  actions?: Record<string, string[]>;
  /** Optional arguments for which the empty string is a value. For the others it means "not set". */
  mayBeEmpty?: string[];
  /** Optional arguments that few calls need. A small local model is not shown them. */
  advanced?: string[];
  /** A call has exactly one of these arguments. The schema checks that; this tells a local model's grammar. */
  oneOf?: string[];
  /** Its result is followed by the names of the files that it changed, as the tool itself cannot know them. */
  reportsChanges?: boolean;
  /**
   * To allow all its calls is to allow anything, as with a tool that takes any command or any path. So an approval never
   * offers that rule. A person may still write it.
   */
  neverOfferedWhole?: boolean;
  /** A front end shows the diff of a call without being asked. */
  showsDiff?: boolean;
  /** It reaches nothing but its caller's own data in our home, so `sandbox.required` lets named users call it. */
  ownDataOnly?: boolean;
  /** The names of a call's arguments that may hold a secret, such as a password. The audit leaves their values out. */
  secretArguments?(args: z.output<Schema>): string[];
  /** For a tool that only some threads have. */
  offeredIn?(thread: ThreadRow): boolean;
  /** For a tool that is described differently in some threads. */
  variantFor?(thread: ThreadRow): Promise<{ description: string; schema: z.ZodType } | undefined>;
  /** It runs another agent. It takes no claim, lock or snapshot, because that agent's calls take their own. */
  delegates?: { home: string };
  review?(args: z.output<Schema>, context: BuiltinContext): BuiltinReview | Promise<BuiltinReview>;
  run(args: z.output<Schema>, context: BuiltinContext): string | BuiltinResult | Promise<string | BuiltinResult>;
}

export function defineBuiltin<Schema extends z.ZodType>(tool: BuiltinTool<Schema>): BuiltinTool<Schema> {
  return { ...tool, builtin: true };
}
