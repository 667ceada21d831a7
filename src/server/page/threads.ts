import type { BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { Context } from "hono";
import { z } from "zod";
import { decisionsByIdSchema } from "../../approval/decision.js";
import type { Mode } from "../../approval/modes.js";
import { displayedCalls, resultOf } from "../../graph/conversation.js";
import { emptyResult, type Progress } from "../../service/runs.js";
import { approvalsOf } from "../../service/service.js";
import type { Approval, ListedThread, Usage } from "../../service/types.js";
import { type PlanItem, planOf } from "../../tools/plan.js";
import { count, route, sendEvents } from "../route.js";

export interface CallItem {
  type: "call";
  callId: string;
  name: string;
  args: Record<string, unknown>;
  /** The call in one line, to show after its name. */
  summary?: string;
  /** Its changes to files are worth showing at once. */
  showsDiff?: boolean;
  /** Absent until it has ended. */
  result?: {
    ok: boolean;
    text: string;
    ms?: number;
    images?: string[];
    details?: { plan?: PlanItem[]; cancelled?: boolean };
  };
}

export type Item =
  { type: "user"; text: string; images: string[] } | { type: "reply"; text: string; reasoning: string } | CallItem;

export interface ThreadView extends ListedThread {
  /** While a server runs the thread: only what came before that run, and its message. The rest are its events. */
  items: Item[];
  /** How many items before these were left out. */
  earlier: number;
  /** The latest checklist, which may be among those. */
  plan?: PlanItem[];
  /** The title of the thread that it was forked from. */
  parentTitle?: string;
  workspaceMissing: boolean;
  stopped?: Progress["stopped"];
  recovered?: boolean;
  approvals: Approval[];
  usage: Usage;
  mode: Mode;
  /** Messages that steer the turn, and that the model has not answered yet. */
  steering: { id: string; text: string }[];
  /** The run in progress. A thread that is `running` without one is being run by a terminal. */
  run?: string;
  /** Why its last run failed. */
  failure?: string;
  /** The caller can cure that failure in the settings. */
  curable?: boolean;
}

const messageSchema = z.strictObject({ message: z.string(), images: z.array(z.string()).default([]) });

/** The page marks its own requests, so that the audit can tell them from a program's. */
function viaOf(c: Context): string {
  return c.req.header("x-clawgraph-client") === "page" ? "web" : "api";
}

export const chatRoute = route({
  at: "POST /chat",
  summary: "Run one turn, and answer as `run --json` does",
  body: z.strictObject({
    message: z.string().regex(/\S/, "it is empty"),
    thread: z.string().optional(),
    multitask_strategy: z.enum(["enqueue", "reject"]).default("enqueue"),
  }),
  async handle({ body, c }, { threads, runs }) {
    const { id: thread } = await threads.open({ id: body.thread });
    const run = await runs.send(thread, { text: body.message }, { via: "api", whenBusy: body.multitask_strategy });
    return (await runs.result(run, c.req.raw.signal)) ?? emptyResult(thread, "cancelled");
  },
});

export const threadRoutes = [
  route({ at: "GET /api/threads", summary: "List threads", handle: (_request, { threads }) => threads.list() }),
  route({
    at: "POST /api/threads",
    summary: "Create an empty thread",
    handle: async (_request, { threads }) => ({ thread: (await threads.open()).id }),
  }),
  route({
    at: "GET /api/threads/:thread",
    summary: "Get a thread as the page shows it",
    // `last` leaves out all but that many items, though none from the index `from` on.
    query: z.object({ last: count.optional(), from: count.optional() }),
    async handle({ params, query }, { runs, approvals, overview, caller }): Promise<ThreadView> {
      const { status, ...about } = await overview.thread(params.thread);
      const progress = await runs.progress(params.thread);
      const { messages, pending: _pending, offers: _offers, ...rest } = progress;
      const items = itemsOf(messages);
      const earlier = Math.min(query.from ?? items.length, Math.max(0, items.length - (query.last ?? items.length)));
      return {
        ...about,
        ...rest,
        // A preview holds the thread as a run does, but its end is not announced.
        ...(rest.status === "running" && !rest.run && { status }),
        items: items.slice(earlier),
        earlier,
        plan: items.map((item) => item.type === "call" && item.result?.details?.plan).findLast(Array.isArray),
        approvals: approvalsOf(progress, caller),
        mode: await approvals.mode(params.thread),
      };
    },
  }),
  route({
    at: "POST /api/threads/:thread/title",
    summary: "Rename a thread",
    body: z.strictObject({ title: z.string() }),
    handle: ({ params, body }, { threads }) => threads.rename(params.thread, body.title),
  }),
  route({
    at: "POST /api/threads/:thread/workspace",
    summary: "Create a thread's workspace again, empty, if it is gone",
    handle: ({ params }, { overview }) => overview.recreateWorkspace(params.thread),
  }),
  route({
    at: "GET /api/threads/:thread/decisions/:request",
    summary: "Tell how a request was answered, if it was",
    handle: async ({ params }, { overview }) => ({ decision: await overview.decision(params.thread, params.request) }),
  }),
  route({
    at: "DELETE /api/threads/:thread",
    summary: "Delete a thread",
    handle: ({ params }, { threads }) => threads.delete(params.thread),
  }),
  route({
    at: "POST /api/threads/:thread/messages",
    summary: "Send a message, with images from the workspace",
    body: messageSchema,
    async handle({ params, body: { message: text, images }, c }, { runs }) {
      return { run: (await runs.send(params.thread, { text, images }, { via: viaOf(c) })).id };
    },
  }),
  route({
    at: "POST /api/threads/:thread/steer",
    summary: "Give the running turn a message. With none running, it starts a turn, and answers with its run",
    body: messageSchema,
    async handle({ params, body: { message: text, images }, c }, { runs }) {
      return { run: (await runs.steer(params.thread, { text, images }, { via: viaOf(c) }))?.id };
    },
  }),
  route({
    at: "POST /api/threads/:thread/decisions",
    summary: "Answer requests by id",
    body: z.strictObject({ decisions: decisionsByIdSchema }),
    async handle({ params, body, c }, { runs }) {
      return { run: (await runs.decide(params.thread, body.decisions, { via: viaOf(c) })).id };
    },
  }),
  route({
    at: "POST /api/threads/:thread/resume",
    summary: "Go on from the last checkpoint",
    async handle({ params, c }, { runs }) {
      return { run: (await runs.resume(params.thread, { via: viaOf(c), whenBusy: "reject" })).id };
    },
  }),
  route({
    at: "POST /api/threads/:thread/cancel",
    summary: "Cancel the thread's runs",
    async handle({ params }, { runs }) {
      await runs.cancel(params.thread);
    },
  }),
  route({
    at: "GET /api/threads/:thread/runs/:run/events",
    summary: "Stream a run's own events, from its start",
    async handle({ params, c }, service) {
      const run = await service.runs.get(params.thread, params.run);
      return sendEvents(c, service, run, (event) => (event.event.startsWith("custom") ? [event] : []));
    },
  }),
  route({
    at: "GET /api/approvals",
    summary: "List the requests that wait, on all threads",
    handle: (_request, { approvals }) => approvals.list(),
  }),
  route({
    at: "GET /api/threads/:thread/history",
    summary: "List checkpoints",
    handle: ({ params }, { threads }) => threads.history(params.thread),
  }),
  route({
    at: "GET /api/threads/:thread/calls/:call/diff",
    summary: "What one call did to files",
    handle: ({ params }, { threads }) => threads.callDiff(params.thread, params.call),
  }),
  route({
    at: "GET /api/threads/:thread/review",
    summary: "List the files that the last turn changed",
    handle: ({ params }, { threads }) => threads.review(params.thread),
  }),
  route({
    at: "GET /api/threads/:thread/review/diff",
    summary: "The last turn's diffs, or that of one path",
    query: z.object({ turn: z.string().optional(), path: z.string().optional() }),
    handle: ({ params, query }, { threads }) => threads.turnDiff(params.thread, query),
  }),
  route({
    at: "POST /api/threads/:thread/undo",
    summary: "Take back the last turn, or only some of its files",
    body: z.strictObject({
      turn: z.string().min(1),
      only: z.array(z.string()).optional(),
      dryRun: z.boolean().optional(),
      force: z.boolean().optional(),
      plan: z.string().optional(),
    }),
    handle: ({ params, body }, { threads }) => threads.undo(params.thread, body),
  }),
  route({
    at: "POST /api/threads/:thread/rewind",
    summary: "Take the conversation and the files to a checkpoint",
    body: z.strictObject({
      checkpoint: z.string(),
      dryRun: z.boolean().optional(),
      force: z.boolean().optional(),
      plan: z.string().optional(),
    }),
    handle: ({ params, body: { checkpoint, ...options } }, { threads }) =>
      threads.rewind(params.thread, checkpoint, options),
  }),
  route({
    at: "POST /api/threads/:thread/fork",
    summary: "Start a new thread from a checkpoint",
    body: z.strictObject({ checkpoint: z.string() }),
    handle: ({ params, body }, { threads }) => threads.fork(params.thread, body.checkpoint),
  }),
];

/** A conversation as the page shows it, with each result beside its call. */
function itemsOf(messages: BaseMessage[]): Item[] {
  const items: Item[] = [];
  const calls = new Map<string, CallItem>();
  for (const message of messages) {
    const { type, text, additional_kwargs: extra } = message;
    if (type === "human") items.push({ type: "user", text, images: (extra.images as string[] | undefined) ?? [] });
    const reasoning = String(extra.reasoning_content ?? "").trim();
    if (type === "ai" && (text || reasoning)) items.push({ type: "reply", text, reasoning });
    for (const { id, ...shown } of displayedCalls(message)) {
      const call: CallItem = { type: "call", callId: id, ...shown };
      calls.set(id, call);
      items.push(call);
    }
    const answered = type === "tool" && calls.get((message as ToolMessage).tool_call_id);
    if (answered) {
      const { failed, images, ms, details } = resultOf(message as ToolMessage);
      const plan = planOf(message);
      answered.result = { ok: !failed, text, images, ms, ...(plan && { details: { plan } }) };
      if ((details as { cancelled?: unknown } | undefined)?.cancelled === true)
        answered.result.details = { cancelled: true };
    }
  }
  return items;
}
