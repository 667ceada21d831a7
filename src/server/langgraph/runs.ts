import { randomUUID } from "node:crypto";
import type { Context } from "hono";
import { z } from "zod";
import { toWire } from "../../service/runs.js";
import type { Run, RunEvent, ServerService } from "../../service/types.js";
import { type Route, refusal, route, sendEvents } from "../route.js";
import { type RunRequest, runSchema } from "./schemas.js";
import { submit } from "./submit.js";
import { partialMessages, toolEvents, wireResponse } from "./wire.js";

const MOST_LISTED = 1000;

type Reply = (c: Context, service: ServerService, run: Run, request: RunRequest) => Promise<Response>;

export const runRoutes: Route[] = [
  ...starting("", "Start a run in the background", async (_c, _service, run) =>
    wireResponse(toRun(run), locationOf(run)),
  ),
  ...starting("/stream", "Start a run and stream it", async (c, service, run, { command, on_disconnect }) => {
    for (const [name, value] of Object.entries(locationOf(run))) c.header(name, value);
    // Ending a turn runs no node, so the graph streams nothing.
    const values = command?.goto?.length ? [{ event: "values", data: toWire(await valuesOf(service, run)) }] : [];
    return stream(c, service, run, on_disconnect === "cancel", values);
  }),
  ...starting("/wait", "Start a run and wait for the thread's values", async (c, service, run) =>
    wireResponse(await outcomeOf(c, service, run), locationOf(run)),
  ),
  route({
    at: "GET /threads/:thread/runs",
    summary: "List runs, newest first",
    query: z.strictObject({
      limit: z.coerce.number().int().min(1).max(MOST_LISTED).default(10),
      offset: z.coerce.number().int().min(0).default(0),
      status: z.enum(["pending", "running", "error", "success", "timeout", "interrupted"]).optional(),
      /** Every field is always sent. */
      select: z.string().optional(),
    }),
    async handle({ params: { thread }, query: { limit, offset, status } }, { runs }) {
      if (!status) return (await runs.list(thread, limit, offset)).map(toRun);
      const matching = (await runs.list(thread, MOST_LISTED)).filter((run) => run.status === status);
      return matching.slice(offset, offset + limit).map(toRun);
    },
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

/** A run that names no thread gets a new one, which is kept: a request may have to wait in it, and undo needs it. */
function starting(ending: string, summary: string, reply: Reply): Route[] {
  return [
    route({
      at: `POST /threads/:thread/runs${ending}`,
      summary,
      anyThread: true,
      body: runSchema,
      handle: async ({ body, c }, service) =>
        reply(c, service, await submit(service, c.req.param("thread") ?? "", body), body),
    }),
    route({
      at: `POST /runs${ending}`,
      summary: `${summary}, on a new thread`,
      body: runSchema,
      handle: async ({ body, c }, service) =>
        reply(c, service, await submit(service, randomUUID(), { ...body, if_not_exists: "create" }), body),
    }),
  ];
}

function stream(
  c: Context,
  service: ServerService,
  run: Run,
  cancelOnDisconnect: boolean,
  opening: Omit<RunEvent, "id">[] = [],
): Response {
  const asked = ["metadata", "error", ...(run.asked ?? ["custom"])];
  const partial = partialMessages();
  const translate: Parameters<typeof sendEvents>[3] = (event) => {
    const [mode = ""] = event.event.split("|");
    if (mode === "messages") {
      return [
        ...(asked.includes("messages-tuple") ? [event] : []),
        ...(asked.includes(mode) ? partial(event.data) : []),
      ];
    }
    return [
      ...(asked.includes(mode) ? [event] : []),
      ...(mode === "metadata" ? opening.filter((each) => asked.includes(each.event)) : []),
      ...(mode === "custom" && asked.includes("tools") ? toolEvents(event.data) : []),
    ];
  };
  return sendEvents(c, service, run, translate, cancelOnDisconnect);
}

async function outcomeOf(c: Context, service: ServerService, run: Run): Promise<object> {
  await service.runs.result(run, c.req.raw.signal);
  const { error } = await service.runs.get(run.thread, run.id);
  return error === null ? valuesOf(service, run) : { __error__: { error: "RunFailed", message: error } };
}

async function valuesOf({ graph }: ServerService, { thread }: Run): Promise<object> {
  const { values, tasks } = await graph.state(thread);
  const interrupts = tasks.flatMap((task) => task.interrupts);
  return { messages: values.messages ?? [], ...(interrupts.length > 0 && { __interrupt__: interrupts }) };
}

function locationOf({ thread, id }: Run): Record<string, string> {
  const path = `/threads/${encodeURIComponent(thread)}/runs/${id}`;
  return { "content-location": path, location: `${path}/stream` };
}

function toRun({ id, thread, status, createdAt, updatedAt }: Run): object {
  const times = { created_at: new Date(createdAt), updated_at: new Date(updatedAt) };
  return {
    run_id: id,
    thread_id: thread,
    assistant_id: "agent",
    status,
    metadata: {},
    kwargs: {},
    multitask_strategy: "enqueue",
    ...times,
  };
}
