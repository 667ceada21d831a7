// A run's events as the channels of LangGraph's thread protocol carry them.
import type { AgentEvent } from "../../graph/events.js";
import type { RunEvent } from "../../service/types.js";

/** An event of the protocol, before it is numbered. Its channel is the part of `method` before any dot. */
export type ChannelEvent = [method: string, data: unknown];

/** What a run must stream for every channel to be filled. Values come with each checkpoint. */
export const CHANNEL_MODES = ["checkpoints", "messages-tuple", "updates", "tasks", "custom"];

interface WireMessage {
  id: string;
  type: string;
  content: string | { text?: string }[];
  tool_calls?: { id: string; name: string; args: unknown }[];
}

interface WireCheckpoint {
  values: { messages?: WireMessage[] };
  metadata: { step: number; source: string };
  checkpoint: { checkpoint_id: string };
  parent_checkpoint: { checkpoint_id: string } | null;
}

/** Translates one run's events, in order. `agent` is the name of the root graph: sub-agents show only in `custom`. */
export class Channels {
  /** Until then, no reply is streamed: its beginning may have been dropped, or its end would never be told. */
  hasSeenCheckpoint = false;
  /** The id of the reply that is being streamed. */
  private reply?: string;

  constructor(private readonly agent: string) {}

  translate({ event, data }: RunEvent): ChannelEvent[] {
    switch (event) {
      case "checkpoints":
        return this.checkpoint(JSON.parse(data));
      case "messages":
        return this.piece(JSON.parse(data));
      case "custom":
        return this.custom(JSON.parse(data));
      case "tasks":
        return [["tasks", JSON.parse(data)]];
      case "updates":
        return Object.entries(JSON.parse(data))
          .filter(([node]) => node !== "__interrupt__")
          .map(([node, values]) => ["updates", { node, values }]);
      default:
        return [];
    }
  }

  private checkpoint({
    values,
    metadata: { step, source },
    checkpoint,
    parent_checkpoint,
  }: WireCheckpoint): ChannelEvent[] {
    const { messages = [] } = values;
    const reply = messages.findLast(({ id }) => id === this.reply);
    this.reply = undefined;
    this.hasSeenCheckpoint = true;
    const events = reply ? endOf(reply) : [];
    events.push([
      "checkpoints",
      { id: checkpoint.checkpoint_id, parent_id: parent_checkpoint?.checkpoint_id, step, source },
    ]);
    // The checkpoint that takes the input in does not show it yet.
    return source === "input" ? events : [...events, ["values", { messages }]];
  }

  private piece([message, metadata]: [WireMessage, { langgraph_checkpoint_ns?: string }]): ChannelEvent[] {
    const isNested = metadata.langgraph_checkpoint_ns?.includes("|");
    if (message.type !== "ai" || isNested || !this.hasSeenCheckpoint) return [];
    const events: object[] = [];
    if (message.id !== this.reply) {
      this.reply = message.id;
      events.push({ event: "message-start", role: "ai", id: message.id });
      events.push({ event: "content-block-start", index: 0, content: { type: "text", text: "" } });
    }
    const text = textOf(message);
    if (text) events.push({ event: "content-block-delta", index: 0, delta: { type: "text-delta", text } });
    return events.map((data) => ["messages", data]);
  }

  private custom(event: AgentEvent): ChannelEvent[] {
    const tool = event.agent === this.agent && toolEventOf(event);
    const custom: ChannelEvent = ["custom", { name: event.type, payload: event }];
    return tool ? [custom, ["tools", tool]] : [custom];
  }
}

/** A reply ends as it was stored, since a hook may have changed it, and clients keep what was streamed. */
function endOf(reply: WireMessage): ChannelEvent[] {
  const calls = (reply.tool_calls ?? []).flatMap(({ id, name, args }, at) => [
    { event: "content-block-start", index: at + 1, content: { type: "tool_call_chunk", id, name, args: "" } },
    { event: "content-block-finish", index: at + 1, content: { type: "tool_call", id, name, args } },
  ]);
  const text = { event: "content-block-finish", index: 0, content: { type: "text", text: textOf(reply) } };
  return [text, ...calls, { event: "message-finish" }].map((data) => ["messages", data]);
}

function textOf({ content }: WireMessage): string {
  return typeof content === "string" ? content : content.map(({ text = "" }) => text).join("");
}

function toolEventOf(event: AgentEvent): object | undefined {
  if (!("callId" in event)) return undefined;
  const tool_call_id = event.callId;
  if (event.type === "call") return { event: "tool-started", tool_call_id, tool_name: event.name, input: event.args };
  if (event.type === "output") return { event: "tool-output-delta", tool_call_id, delta: event.text };
  if (event.type !== "result") return undefined;
  return event.ok
    ? { event: "tool-finished", tool_call_id, output: event.text }
    : { event: "tool-error", tool_call_id, message: event.text };
}
