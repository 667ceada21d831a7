import type { z } from "zod";

/** What a call may do. Reads run side by side; the others run alone, at most once, with their file changes recorded. */
export type Effect = "read" | "write" | "execute";

/** What a run was started with. To type it: `declare module "clawgraph" { interface RunContext { user?: string } }`. */
export interface RunContext {
  [key: string]: unknown;
}

export interface ToolContext {
  thread: string;
  workspace: string;
  callId: string;
  /** Aborts when the run is cancelled. */
  signal: AbortSignal;
  /** Shows live output. A string is short for `{ type: "output", text }`. */
  emit(event: string | { type: string; [field: string]: unknown }): void;
  /** The `context` that the run was started with. It is never stored. */
  runContext: RunContext;
}

/** What a tool says about a call before it runs. Making one must have no effects. */
export interface Review {
  ask: boolean;
  /** All that a person needs in order to decide. */
  description: string;
  /** Files or folders that the call may change, beyond the workspace too. */
  paths?: string[];
}

/** What a call touches, for the user's rules to judge. Paths are relative to the workspace. */
export interface Touches {
  /** A line for the system's shell. Rules such as `shell(git status *)` judge it. */
  command?: string;
  /** Where the command runs. Defaults to the workspace. */
  cwd?: string;
  /** Rules such as `read_file(~/notes/**)` judge these files and folders. */
  reads?: string[];
  /** Rules such as `write_file(~/Desktop/**)` judge these. */
  writes?: string[];
  /** A URL that it contacts. Rules such as `web_fetch(*.example.com)` can refuse it, but not allow a call that asks. */
  address?: string;
  /** The call does more than is listed, so a rule with a pattern may refuse it, but cannot allow it. */
  incomplete?: boolean;
}

export interface ToolResult {
  /** For the model. */
  text: string;
  /** Small JSON for a front end. */
  details?: unknown;
  /** Paths of image files. */
  images?: string[];
}

export interface Tool<Schema extends z.ZodType = z.ZodType> {
  name: string;
  description: string;
  schema: Schema;
  /** Defaults to `"execute"`. */
  effect?: Effect;
  /** A call in one line, which front ends and the audit show after the tool's name. */
  summary?(args: z.output<Schema>, context: Pick<ToolContext, "thread">): string | Promise<string>;
  /** Without it, no rule with a pattern allows a call, and one that names this tool in order to refuse makes it ask. */
  touches?(args: z.output<Schema>, context: ToolContext): Touches | Promise<Touches>;
  /** Without it, only a tool whose effect is `"execute"` asks. */
  review?(args: z.output<Schema>, context: ToolContext): Review | Promise<Review>;
  /** A thrown error's message goes to the model as a failed result. */
  run(args: z.output<Schema>, context: ToolContext): string | ToolResult | Promise<string | ToolResult>;
}

/** Declares a tool, with its arguments typed by its schema. */
export function defineTool<Schema extends z.ZodType>(tool: Tool<Schema>): Tool<Schema> {
  return tool;
}
