import { createHash, randomBytes } from "node:crypto";
import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import { getConfig, getCurrentTaskInput, isGraphBubbleUp } from "@langchain/langgraph";
import { messageOf } from "../../base/errors.js";
import { cut } from "../../base/text.js";
import type { Settings } from "../../config/settings.js";
import type { Charge } from "../../model/charge.js";
import { ancestors, rootCheckpoint } from "../../store/langgraph-internals.js";
import { chargesByModel, turnOf } from "../charges.js";
import type { CallResult, Hook } from "../hook.js";
import { type Mask, maskedJson, maskOf } from "../redact.js";
import { startsTurn } from "../turns.js";

/** Of an error or a call's arguments. */
const LONGEST_TEXT = 500;

export interface Telemetry {
  /** The hooks of the agent of that name, inside the one that watches them. */
  around(agent: string): Hook[];
  /** In Prometheus's text format, where metrics are on. */
  metrics?(): Promise<string>;
  /** Sends what is buffered. */
  flush(): Promise<unknown>;
  close(): Promise<unknown>;
}

/** Each kind of telemetry is loaded only when it is switched on. */
export async function openTelemetry(settings: Settings, hooks: Hook[], alwaysMetrics = false): Promise<Telemetry> {
  const { logs, metrics, traces, headers } = settings.config.telemetry;
  const counting = metrics || alwaysMetrics ? (await import("./metrics.js")).metricSink() : undefined;
  const sinks: Sink[] = counting ? [counting] : [];
  if (logs) sinks.push((await import("./logs.js")).logSink(logs, settings));
  if (traces) sinks.push((await import("./traces.js")).traceSink(traces, headers, settings.say));
  return {
    around: (agent) => (sinks.length > 0 ? [observe(agent, sinks, maskOf(hooks)), ...hooks] : hooks),
    metrics: counting?.read,
    flush: () => Promise.all(sinks.map((sink) => sink.flush?.())),
    close: () => Promise.all(sinks.map((sink) => sink.close?.())),
  };
}

/** Something that has ended: a turn, a model call or a tool call. Its texts are already redacted. */
export interface Observation {
  event: "turn" | "model" | "tool";
  /** Of the agent, the model or the tool. */
  name: string;
  outcome: "success" | "error" | "timeout" | "cancelled";
  agent: string;
  thread: string;
  trace: string;
  span: string;
  parent?: string;
  /** Milliseconds since 1970. */
  start: number;
  end: number;
  callId?: string;
  args?: string;
  error?: string;
  tokens?: Charge[];
}

export interface Sink {
  record(observation: Observation): void;
  flush?(): Promise<void>;
  close?(): Promise<void>;
}

type Own = Omit<Observation, "agent" | "thread" | "trace" | "end">;

/** The outermost hook, which tells the sinks how each part of a run ended. */
export function observe(agent: string, sinks: Sink[], mask: Mask): Hook {
  const shorten = (text: string | undefined): string | undefined => text && cut(text, 0, LONGEST_TEXT).toWellFormed();
  function record({ thread, trace }: { thread: string; trace: string }, own: Own): void {
    const observation = { ...own, agent, thread, trace, end: Date.now(), error: shorten(own.error && mask(own.error)) };
    for (const sink of sinks) sink.record(observation);
  }

  return {
    name: "telemetry",

    async aroundModel({ context, state }, next) {
      const where = await currentTraceContext();
      const start = Date.now();
      // In the checkpoint, because a turn may end in another process.
      if (turnOf(context.messages).length === 0) state.start = start;
      const call = { event: "model", span: randomBytes(8).toString("hex"), parent: where.turn, start } as const;
      let reply: AIMessage;
      try {
        reply = await next();
      } catch (error) {
        const outcome = context.signal.aborted ? "cancelled" : "error";
        if (!isGraphBubbleUp(error)) record(where, { ...call, name: "unknown", outcome, error: messageOf(error) });
        throw error;
      }
      // A reply that a hook made up has neither.
      if (reply.id || reply.usage_metadata) {
        const name = reply.response_metadata.model_name ?? "unknown";
        record(where, { ...call, name, outcome: "success", tokens: chargesByModel([reply]) });
      }
      if (!reply.tool_calls?.length) {
        const turn = { span: where.turn, parent: where.caller, start: Number(state.start ?? start) };
        record(where, { ...turn, event: "turn", name: agent, outcome: "success" });
      }
      return reply;
    },

    async aroundTool({ id, name, args, context }, next) {
      const where = await currentTraceContext();
      const call = { event: "tool", name, span: spanOfCall(id), parent: where.turn, start: Date.now() } as const;
      const result = await next();
      const failure = timedOut(result) ? "timeout" : context.signal.aborted ? "cancelled" : "error";
      const ending = result.failed ? ({ outcome: failure, error: result.text } as const) : undefined;
      record(where, { ...call, callId: id, args: shorten(maskedJson(args, mask)), outcome: "success", ...ending });
      return result;
    },
  };
}

/** Shell and Python have time limits of their own, and report them in `details`. */
function timedOut(result: CallResult): boolean | undefined {
  return result.timedOut ?? (result.details as Pick<CallResult, "timedOut"> | undefined)?.timedOut;
}

/** Where in a trace the running node is. All of it is derived from stored ids, so it holds across a restart. */
export interface TraceContext {
  thread: string;
  trace: string;
  /** The span of this agent's turn. */
  turn: string;
  /** The span of the call that this agent works for, if it is a sub-agent. */
  caller?: string;
}

type State = { messages?: unknown } | undefined;

async function currentTraceContext(): Promise<TraceContext> {
  const thread = String(getConfig().configurable?.thread_id);
  const above = ancestors();
  const request = requestIn(getCurrentTaskInput<State>());

  // A sub-agent or a workflow's step has a request of its own. The user's is in the root graph's checkpoint.
  const root = above.length > 0 ? await rootCheckpoint() : undefined;
  const call = above.findLast(({ id }) => id.startsWith("call_"))?.id;
  return {
    thread,
    trace: digest(32, thread, requestIn(root?.channel_values) ?? request),
    turn: digest(16, thread, request, ...above.map(({ part }) => part)),
    caller: call && spanOfCall(call),
  };
}

function spanOfCall(callId: string): string {
  return digest(16, callId);
}

function requestIn(state: State): string | undefined {
  const messages: BaseMessage[] = Array.isArray(state?.messages) ? state.messages : [];
  return messages.findLast(startsTurn)?.id;
}

function digest(length: number, ...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, length);
}
