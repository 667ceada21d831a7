// The released types, written out. Only the compiler reads this: a removal or a narrowing makes it fail.
import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import type { StructuredToolInterface } from "@langchain/core/tools";
import type { BaseCheckpointSaver } from "@langchain/langgraph";
import type * as now from "clawgraph";
import type { z } from "zod";

/** The paths of all keys, such as `model.name`, to a depth of four. */
type Paths<T, Depth extends unknown[] = []> = Depth["length"] extends 4
  ? never
  : T extends BaseMessage | BaseChatModel | StructuredToolInterface | BaseCheckpointSaver | z.ZodType
    ? never
    : T extends AbortSignal | RegExp | ((...args: never) => unknown)
      ? never
      : T extends readonly (infer Item)[]
        ? Paths<Item, Depth>
        : T extends object
          ? { [Key in keyof T & string]-?: Key | `${Key}.${Paths<T[Key], [...Depth, Key]>}` }[keyof T & string]
          : never;

/** What is wrong, or `true`. The loss of an optional key is no error to the compiler, so keys are compared too. */
type Holds<From, To, Released, Now> = [From] extends [To]
  ? [Exclude<Paths<Released>, Paths<Now>>] extends [never]
    ? true
    : { lost: Exclude<Paths<Released>, Paths<Now>> }
  : { expected: To; got: From };
/** Of what a program passes in. */
type Takes<Now, Released> = Holds<Released, Now, Released, Now>;
/** Of what a program gets back. */
type Gives<Now, Released> = Holds<Now, Released, Released, Now>;
type Check<_ extends true> = never;
type Result<F extends (...args: never) => unknown> = Awaited<ReturnType<F>>;

type Awaitable<T> = T | Promise<T>;
type Json = Record<string, unknown>;
type Effect = "read" | "write" | "execute";
type Approval = "ask" | "sandboxed" | "auto";
type Named = { name?: string };

type ToolResult = { text: string; details?: unknown; images?: string[] };
type CallResult = ToolResult & { failed?: boolean; timedOut?: boolean };
type Review = { ask: boolean; description: string; paths?: string[] };
type Context = {
  thread: string;
  workspace: string;
  signal: AbortSignal;
  emit: (event: string | { type: string; [field: string]: unknown }) => void;
  runContext: Json;
};
type ToolContext = Context & { callId: string };
type HookContext = Context & { agent: string; messages: readonly BaseMessage[] };
type Tool = {
  name: string;
  description: string;
  schema: z.ZodType;
  effect?: Effect;
  review?: (args: unknown, context: ToolContext) => Awaitable<Review>;
  run: (args: unknown, context: ToolContext) => Awaitable<string | ToolResult>;
};
type Tools = (Tool | StructuredToolInterface)[];
type Skill = { name: string; description: string; instructions: string; tools?: Tools };
type Prompt = {
  system: string;
  messages: BaseMessage[];
  tools: { name: string; description: string; parameters: Json }[];
};
type ModelRequest = Prompt & { context: HookContext; state: Json };
type HookedCall = { name: string; args: Readonly<Json>; id: string; effect: Effect; context: ToolContext };
type NextCall = (options?: { signal?: AbortSignal }) => Promise<CallResult>;
type NextModel = (request?: Prompt) => Promise<AIMessage>;
type Hook = {
  name: string;
  tools?: Tool[] | ((context: HookContext) => Awaitable<Tool[]>);
  prompt?: string | ((context: HookContext) => Awaitable<string | undefined>);
  beforeRun?: (context: HookContext) => Awaitable<void>;
  aroundModel?: (request: ModelRequest, next: NextModel) => Awaitable<AIMessage | string>;
  aroundTool?: (call: HookedCall, next: NextCall) => Awaitable<CallResult | string>;
  afterRun?: (context: HookContext) => Awaitable<void>;
};
type AroundModel = Parameters<NonNullable<now.Hook["aroundModel"]>>;
type AroundTool = Parameters<NonNullable<now.Hook["aroundTool"]>>;

export type Extensions = [
  Check<Takes<now.Tool, Tool>>,
  Check<Takes<Result<now.Tool["run"]>, string | ToolResult>>,
  Check<Takes<Result<NonNullable<now.Tool["review"]>>, Review>>,
  Check<Gives<now.ToolContext, ToolContext>>,
  Check<Takes<now.RunContext[string], unknown>>,
  Check<Takes<Parameters<typeof now.defineSkill>, [Skill]>>,
  Check<Takes<now.Hook, Hook>>,
  Check<Gives<AroundModel[0], ModelRequest>>,
  Check<Gives<AroundModel[1], NextModel>>,
  Check<Gives<AroundTool[0], HookedCall>>,
  Check<Gives<AroundTool[1], NextCall>>,
  Check<Gives<Result<AroundTool[1]>, CallResult>>,
  Check<Takes<Parameters<typeof now.callLimit>, [number]>>,
  Check<Takes<Parameters<typeof now.redact>, [(string | RegExp | undefined)[]]>>,
  Check<Takes<Parameters<typeof now.retry>, [number?, { delaySeconds?: number; tools?: string[] }?]>>,
  Check<Takes<Parameters<typeof now.timeout>, [number, { tools?: string[] }?]>>,
  Check<Takes<Parameters<typeof now.ruleParser>, [ParserRule[]]>>,
];

type ParserRule = {
  match: RegExp;
  calls: (match: RegExpExecArray, context: HookContext) => { name: string; args?: Json }[];
  answer?: (results: string[], match: RegExpExecArray) => string;
};
type ModelSettings = {
  name?: string;
  baseURL?: string;
  apiKey?: string;
  contextWindow?: number;
  temperature?: number;
  maxTokens?: number;
  extraBody?: Json;
  vision?: boolean;
};
type Placed = Named & { home?: string; workspace?: string; checkpointer?: BaseCheckpointSaver; approval?: Approval };
type AgentOptions = Placed & {
  systemPrompt?: string;
  model?: BaseChatModel | ModelSettings;
  tools?: Tools;
  builtinTools?: string[];
  skills?: (Skill | string)[];
  hooks?: Hook[];
  maxSteps?: number;
};
type Text<T> = (text: string) => Awaitable<T>;
type Until = (answer: string, round: number) => Awaitable<boolean>;

export type Agents = [
  Check<Takes<now.AgentOptions, AgentOptions>>,
  Check<Takes<Parameters<typeof now.createAgent>, [AgentOptions?]>>,
  Check<Takes<Parameters<typeof now.remoteAgent>, [Placed & { url: string; token?: string; timeout?: number }]>>,
  Check<Takes<Parameters<typeof now.sequence>[1], Named | undefined>>,
  Check<Takes<Parameters<typeof now.parallel>[1], (Named & { split?: Text<string[]> }) | undefined>>,
  Check<Text<string> | now.Agent extends Parameters<typeof now.route>[0] ? true : false>,
  Check<Takes<Parameters<typeof now.route>[2], Named | undefined>>,
  Check<Takes<Parameters<typeof now.loop>[1], Named & { until: Until; maxRounds?: number }>>,
  Check<Takes<Parameters<typeof now.agentTool>[1], Named & { description: string }>>,
  Check<Gives<Pick<now.Agent, "close" | "metrics">, { close: () => Promise<void>; metrics?: () => Promise<string> }>>,
  Check<Gives<now.ThreadBusyError, Pick<Error, "name" | "message"> & { thread: string }>>,
];

type Decision =
  | { type: "approve"; remember?: "thread" | "always"; via?: string }
  | { type: "edit"; editedAction: { name: string; args: Json }; via?: string }
  | { type: "reject"; message?: string };
type Event<Type extends string> = now.AgentEvent & { type: Type };
type OfCall = { agent: string; callId: string };
type ResumeOptions = { context?: Json; signal?: AbortSignal; via?: string; onEvent?: (event: now.AgentEvent) => void };
type RunOptions = ResumeOptions & { thread?: string; workspace?: string; folders?: string[]; images?: string[] };
type RewindOptions = { force?: boolean; dryRun?: boolean };
type Pending = { id: string; name: string; args: Json; description: string }[];
type Usage = { input: number; cached: number; output: number; cost?: number };
type RunResult = {
  thread: string;
  status: "done" | "waiting" | "cancelled" | "failed";
  answer: string;
  pending: Pending;
  usage: Usage;
};
type Summary = {
  thread: string;
  title: string;
  workspace: string;
  folders: string[];
  status: "idle" | "running" | "waiting" | "paused";
  updatedAt: string;
};
type Details = Summary & { messages: BaseMessage[]; pending: Pending; offers: Record<string, string[]>; usage: Usage };
type Change = { path: string; change: "created" | "changed" | "deleted" | "moved"; from?: string };
// There may come to be more kinds of entry, and more reasons to skip a file.
type Kind = "start" | "message" | "reply" | "decision" | "result" | "rewind" | "update";
type Reason = "conflict" | "too-large" | "left-out" | "locked";
type Entry = {
  checkpoint: string;
  parent: string | null;
  kind: string;
  summary: string;
  files: Change[];
  current: boolean;
  createdAt: string;
};
type Travelled = { thread: string; pending: Pending; skipped: { path: string; reason: string; detail?: string }[] };
type Rewound = Travelled & {
  checkpoint: string;
  reachedOut: string[];
  restored: Change[];
  kept: { path: string; copy: string }[];
};
type Method<Name extends keyof now.Threads, Args, Returned> = [
  Takes<Parameters<now.Threads[Name]>, Args>,
  Gives<Result<now.Threads[Name]>, Returned>,
][number];

export type Threads = [
  Check<Takes<now.Decision, Decision>>,
  Check<Gives<now.RunResult, RunResult>>,
  Check<Takes<now.RunResult["status"], RunResult["status"]>>,
  Check<Takes<now.AgentEvent["type"], "text" | "reasoning" | "notice" | "call" | "output" | "result">>,
  Check<Gives<Event<"text" | "reasoning" | "notice">, { agent: string; text: string }>>,
  Check<Gives<Event<"call">, OfCall & { name: string; args: Json }>>,
  Check<Gives<Event<"output">, OfCall & { text: string }>>,
  Check<Gives<Event<"result">, OfCall & ToolResult & { name: string; ok: boolean; ms?: number }>>,
  Check<Method<"run", [string, RunOptions?], RunResult>>,
  Check<Method<"decide", [string, Record<string, Decision | "approve" | "reject">, ResumeOptions?], RunResult>>,
  Check<Method<"resume", [string, ResumeOptions?], RunResult>>,
  Check<Method<"cancel", [string], unknown>>,
  Check<Method<"list", [], Summary[]>>,
  Check<Method<"get", [string], Details>>,
  Check<Method<"addFolder", [string, string], unknown>>,
  Check<Method<"history", [string], Entry[]>>,
  Check<Method<"diff", [string, { from?: string; to?: string }?], (Change & { patch?: string })[]>>,
  Check<Method<"undo", [string, RewindOptions?], Rewound>>,
  Check<Method<"rewind", [string, string, RewindOptions?], Rewound>>,
  Check<Method<"fork", [string, string, { workspace?: string }?], Travelled & { workspace: string }>>,
  Check<Method<"export", [string, { format?: "markdown" | "json" }?], string>>,
  Check<Method<"delete", [string], unknown>>,
  Check<Takes<Result<now.Threads["get"]>["status"], Summary["status"]>>,
  Check<Takes<Result<now.Threads["history"]>[number]["kind"], Kind>>,
  Check<Takes<Result<now.Threads["undo"]>["skipped"][number]["reason"], Reason>>,
];
