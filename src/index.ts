export { type AgentOptions, createAgent } from "./agent.js";
export type { Decision } from "./approval/decision.js";
export type { ApprovalMode } from "./approval/modes.js";
export type { RequestOptions } from "./approval/request.js";
export { type ErrorCode, type RunError, ThreadBusyError } from "./base/errors.js";
export { agentTool, loop, type NameOption, parallel, route, sequence } from "./compose.js";
export type { SandboxUse } from "./config/rules.js";
export type { ModelApi, ModelSettings } from "./config/settings.js";
export type { AgentEvent, EventFields } from "./graph/events.js";
export type { AgentGraph } from "./graph/graph.js";
export type { Choose, Split, Until } from "./graph/workflows.js";
export type { Awaitable, CallResult, Hook, HookContext, HookedCall, ModelRequest } from "./hooks/hook.js";
export type { RetryOptions } from "./hooks/limits.js";
export type { Middleware, MiddlewareHook } from "./hooks/middleware/types.js";
export type { ParsedCall, ParserRule } from "./hooks/rule-parser.js";
export * from "./kit.js";
export type { ChatModel } from "./model/ask.js";
export type { Prompt, ToolSpec } from "./model/types.js";
export { type RemoteOptions, remoteAgent } from "./remote.js";
export type { ReplayDifference, ReplayOptions, ReplayResult } from "./replay/types.js";
export { replay } from "./replay.js";
export type { Agent } from "./runs/agent.js";
export type {
  ForkResult,
  HistoryEntry,
  PendingRequest,
  ResumeOptions,
  RewindOptions,
  RewindResult,
  RunOptions,
  RunResult,
  ThreadDetails,
  ThreadSummary,
  Threads,
  UndoOptions,
  Usage,
} from "./runs/types.js";
export type { FileChange, FileDiff, FileReport, Skipped } from "./store/snapshots/types.js";
export type { SkillDefinition } from "./tools/skills/skill.js";
export type { Effect, Review, RunContext, Tool, ToolContext, ToolResult, Touches } from "./tools/tool.js";
