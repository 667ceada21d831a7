import type { StreamMode } from "@langchain/langgraph";
import type { Context } from "hono";
import { z } from "zod";
import { type Decision, readAnswer } from "../../approval/decision.js";
import type { SubmitOptions } from "../../service/runs.js";
import type { Run, ServerService } from "../../service/types.js";
import { type Route, refusal, route, sendEvents } from "../route.js";
import { runSchema } from "./schemas.js";
import { partialMessages, wireResponse } from "./wire.js";

type Body = z.infer<typeof runSchema>;

export const runRoutes: Route[] = [
  route({
    at: "POST /threads/:thread/runs",
    summary: "Start a run in the background",
    body: runSchema,
    async handle({ params: { thread }, body }, service) {
      const run = await submit(service, thread, body);
      return wireResponse(toRun(run), locationOf(run));
    },
  }),
  route({
    at: "POST /threads/:thread/runs/stream",
    summary: "Start a run and stream it",
    body: runSchema,
    async handle({ params: { thread }, body, c }, service) {
      const run = await submit(service, thread, body);
      for (const [name, value] of Object.entries(locationOf(run))) c.header(name, value);
      return stream(c, service, run, body.on_disconnect === "cancel");
    },
  }),
  route({
    at: "POST /threads/:thread/runs/wait",
    summary: "Start a run and wait for the thread's values",
    body: runSchema,
    async handle({ params: { thread }, body, c }, service) {
      const run = await submit(service, thread, body);
      return wireResponse(await outcomeOf(c, service, run), locationOf(run));
    },
  }),
  route({
    at: "GET /threads/:thread/runs",
    summary: "List runs, newest first",
    query: z.strictObject({
      limit: z.coerce.number().int().min(1).max(1000).default(10),
      offset: z.coerce.number().int().min(0).default(0),
    }),
    handle: async ({ params, query }, { runs }) =>
      (await runs.list(params.thread, query.limit, query.offset)).map(toRun),
  }),
  route({
    at: "GET /threads/:thread/runs/:run",
    summary: "Get a run",
    handle: async ({ params }, { runs }) => toRun(await runs.get(params.thread, params.run)),
  }),
  route({
    at: "GET /threads/:thread/runs/:run/join",
    summary: "Wait for a run's end",
    handle: async ({ params, c }, service) =>
      wireResponse(await outcomeOf(c, service, await service.runs.get(params.thread, params.run))),
  }),
  route({
    at: "GET /threads/:thread/runs/:run/stream",
    summary: "Join a run's stream, from its start or from Last-Event-ID",
    async handle({ params, c }, service) {
      const run = await service.runs.get(params.thread, params.run);
      return stream(c, service, run, ["1", "true"].includes(c.req.query("cancel_on_disconnect") ?? ""));
    },
  }),
  route({
    at: "POST /threads/:thread/runs/:run/cancel",
    summary: "Cancel a run, and the processes that its call started",
    query: z.object({ action: z.literal("interrupt", { error: "only interrupt is supported" }).optional() }),
    async handle({ params: { thread, run }, c }, { runs }) {
      await runs.cancel(thread, run);
      if (!(await runs.get(thread, run)).finished) throw refusal(409, "The process that has this run did not stop it.");
      return c.body(null, 204);
    },
  }),
];

async function submit(service: ServerService, thread: string, body: Body): Promise<Run> {
  const { runs, threads } = service;
  const { input, command, stream_mode: asked, multitask_strategy: strategy } = body;
  if (input && command) throw refusal(422, "Send input or command, not both.");
  if (strategy === "rollback" && (await threads.isBusy(thread))) {
    throw refusal(422, "multitask_strategy: rollback is not supported");
  }
  const options: SubmitOptions = {
    via: "api",
    asked,
    modes: [...new Set(asked.map((mode): StreamMode => (mode === "messages-tuple" ? "messages" : mode)))],
    subgraphs: body.stream_subgraphs ?? undefined,
    checkpoint: body.checkpoint ?? body.checkpoint_id ?? undefined,
    whenBusy: strategy === "reject" || strategy === "interrupt" ? strategy : "enqueue",
    context: body.context ?? undefined,
  };
  if (command) return runs.decide(thread, await decisionsOf(service, thread, command.resume), options);
  return input ? runs.send(thread, input, options) : runs.resume(thread, options);
}

/** An answer is tied to the requests that wait now, so that in a queue it cannot come to approve later ones. */
async function decisionsOf(
  { graph }: ServerService,
  thread: string,
  resume: unknown,
): Promise<Record<string, Decision>> {
  const { interrupts, pending } = await graph.interrupts(thread);
  const byId =
    resume instanceof Object &&
    Object.keys(resume).length > 0 &&
    Object.keys(resume).every((key) => /^[\da-f]{32}$/.test(key));
  const ids = Object.keys(interrupts);
  if (!byId && ids.length > 1) throw refusal(422, "Several interrupts are waiting. Resume by interrupt id.");
  const decisions: Record<string, Decision> = {};
  for (const [id, given] of byId ? Object.entries(resume) : [[ids[0] ?? "", resume] as const]) {
    const requests = interrupts[id] ?? [];
    if (!pending.some((request) => requests.includes(request.id))) throw refusal(409, "No such interrupt is waiting.");
    for (const [index, decision] of readAnswer(given, requests.length).entries())
      decisions[requests[index] ?? ""] = decision;
  }
  return decisions;
}

function stream(c: Context, service: ServerService, run: Run, cancelOnDisconnect: boolean): Response {
  const asked = ["metadata", "error", ...(run.asked ?? ["custom"])];
  const partial = partialMessages();
  const translate: Parameters<typeof sendEvents>[3] = (event) => {
    const [mode = ""] = event.event.split("|");
    if (mode !== "messages") return asked.includes(mode) ? [event] : [];
    return [...(asked.includes("messages-tuple") ? [event] : []), ...(asked.includes(mode) ? partial(event.data) : [])];
  };
  return sendEvents(c, service, run, translate, cancelOnDisconnect);
}

async function outcomeOf(c: Context, { runs, graph }: ServerService, run: Run): Promise<object> {
  await runs.result(run, c.req.raw.signal);
  const { error } = await runs.get(run.thread, run.id);
  if (error !== null) return { __error__: { error: "RunFailed", message: error } };
  const { values, tasks } = await graph.state(run.thread);
  const interrupts = tasks.flatMap((task) => task.interrupts);
  return { messages: values.messages ?? [], ...(interrupts.length > 0 && { __interrupt__: interrupts }) };
}

function locationOf({ thread, id }: Run): Record<string, string> {
  const path = `/threads/${encodeURIComponent(thread)}/runs/${id}`;
  return { "content-location": path, location: `${path}/stream` };
}

function toRun({ id, thread, status, createdAt, updatedAt }: Run): object {
  const times = { created_at: new Date(createdAt), updated_at: new Date(updatedAt) };
  return { run_id: id, thread_id: thread, assistant_id: "agent", status, metadata: {}, ...times };
}
