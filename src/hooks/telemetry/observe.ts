import { randomBytes } from "node:crypto";
import type { AIMessage } from "@langchain/core/messages";
import { isGraphBubbleUp } from "@langchain/langgraph";
import { cut } from "../../config/cut.js";
import { messageOf } from "../../config/errors.js";
import type { Charge } from "../../model/charge.js";
import type { CallResult, Hook } from "../hook.js";
import { type Mask, maskedJson } from "../redact.js";
import { chargesByModel, turnOf } from "../spending/charges.js";
import { currentPlace, spanOfCall } from "./place.js";

/** Of an error or a call's arguments. */
const LONGEST_TEXT = 500;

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
      const place = await currentPlace();
      const start = Date.now();
      // In the checkpoint, because a turn may end in another process.
      if (turnOf(context.messages).length === 0) state.start = start;
      const call = { event: "model", span: randomBytes(8).toString("hex"), parent: place.turn, start } as const;
      let reply: AIMessage;
      try {
        reply = await next();
      } catch (error) {
        const outcome = context.signal.aborted ? "cancelled" : "error";
        if (!isGraphBubbleUp(error)) record(place, { ...call, name: "unknown", outcome, error: messageOf(error) });
        throw error;
      }
      // A reply that a hook made up has neither.
      if (reply.id || reply.usage_metadata) {
        const name = reply.response_metadata.model_name ?? "unknown";
        record(place, { ...call, name, outcome: "success", tokens: chargesByModel([reply]) });
      }
      if (!reply.tool_calls?.length) {
        const turn = { span: place.turn, parent: place.caller, start: Number(state.start ?? start) };
        record(place, { ...turn, event: "turn", name: agent, outcome: "success" });
      }
      return reply;
    },

    async aroundTool({ id, name, args, context }, next) {
      const place = await currentPlace();
      const call = { event: "tool", name, span: spanOfCall(id), parent: place.turn, start: Date.now() } as const;
      const result = await next();
      const failure = timedOut(result) ? "timeout" : context.signal.aborted ? "cancelled" : "error";
      const ending = result.failed ? ({ outcome: failure, error: result.text } as const) : undefined;
      record(place, { ...call, callId: id, args: shorten(maskedJson(args, mask)), outcome: "success", ...ending });
      return result;
    },
  };
}

/** Shell and Python have time limits of their own, and report them in `details`. */
function timedOut(result: CallResult): boolean | undefined {
  return result.timedOut ?? (result.details as Pick<CallResult, "timedOut"> | undefined)?.timedOut;
}
