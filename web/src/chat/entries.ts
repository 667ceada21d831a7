import type { AgentEvent, CallItem, Item, ThreadView } from "../api.js";

/** `output` is set once this page has seen the call start. */
export type Call = CallItem & { output?: string };

/** A stored item, or what a run's events have made so far. */
export type Entry = (Exclude<Item, CallItem> | Call | { type: "notice"; text: string; transient?: boolean }) & {
  agent?: string;
  id?: string;
};

export type LiveView = Omit<ThreadView, "items"> & { items: Entry[] };

export function withEvent(before: Entry[], event: AgentEvent): Entry[] {
  const { agent } = event;
  const latest = before.findLast((entry) => entry.agent === agent);
  const entries = latest?.type === "notice" && latest.transient ? before.filter((entry) => entry !== latest) : before;
  if (event.type === "notice") return [...entries, { ...event, type: "notice" }];
  if (event.type === "steering")
    return [...entries, { type: "user", text: event.text, images: [], agent, id: event.id }];
  if (event.type === "text" || event.type === "reasoning") {
    // Sub-agents write at the same time, each into its own reply.
    const index = entries.findLastIndex((entry) => entry.agent === agent);
    const last = entries[index];
    if (last?.type === "reply") return entries.with(index, { ...last, [event.type]: last[event.type] + event.text });
    return [...entries, { type: "reply", text: "", reasoning: "", [event.type]: event.text, agent }];
  }
  if (!("callId" in event)) return entries;
  const index = entries.findLastIndex((entry) => entry.type === "call" && entry.callId === event.callId);
  const call = entries[index];
  if (event.type === "call") {
    const started = { ...event, output: "" };
    return call ? entries.with(index, started) : [...entries, started];
  }
  if (call?.type !== "call") return entries;
  if (event.type === "output") return entries.with(index, { ...call, output: (call.output ?? "") + event.text });
  return event.type === "result" ? entries.with(index, { ...call, result: event as Call["result"] }) : entries;
}
