import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { checkpointOf, toWire } from "../../service/runs.js";
import type { ServerService, ThreadInfo } from "../../service/types.js";
import { type Route, refusal, route } from "../route.js";
import { historyRoutes } from "./history.js";
import { checkpointSchema, fields, unsupported, updateSchema } from "./schemas.js";
import { listResponse, threadState, wireResponse } from "./wire.js";

const metadata = fields.nullish();

const filterSchema = z.strictObject({
  ids: z.array(z.string()).nullish(),
  metadata,
  values: fields.nullish(),
  status: z.enum(["idle", "busy", "interrupted", "error"]).nullish(),
});

export const threadRoutes: Route[] = [
  route({
    at: "POST /threads",
    summary: "Create a thread",
    body: z.strictObject({
      thread_id: z.string().nullish(),
      metadata,
      if_exists: z.enum(["raise", "do_nothing"]).nullish(),
      ...unsupported("supersteps", "ttl"),
    }),
    async handle({ body }, service) {
      const id = body.thread_id ?? randomUUID();
      const old = await service.threads.find(id);
      if (old && body.if_exists !== "do_nothing") throw refusal(409, `Thread ${id} exists already.`);
      return wireResponse(await toThread(service, await service.threads.open({ id, metadata: body.metadata ?? {} })));
    },
  }),
  route({
    at: "POST /threads/search",
    summary: "List threads, the latest first",
    body: filterSchema.extend({
      limit: z.number().int().min(1).max(1000).default(10),
      offset: z.number().int().min(0).default(0),
      sort_by: z.enum(["updated_at", "state_updated_at", "created_at", "thread_id", "status"]).nullish(),
      sort_order: z.enum(["asc", "desc"]).nullish(),
      /** Every field is always sent. */
      select: z.array(z.string()).nullish(),
      ...unsupported("extract"),
    }),
    async handle({ body, c }, service) {
      const rows = await matching(service, body);
      if (body.sort_by === "created_at") rows.sort((a, b) => b.createdAt - a.createdAt);
      if (body.sort_by === "thread_id") rows.sort((a, b) => b.id.localeCompare(a.id));
      if (body.sort_by === "status") rows.sort((a, b) => b.status.localeCompare(a.status));
      const page = (body.sort_order === "asc" ? rows.reverse() : rows).slice(body.offset, body.offset + body.limit);
      async function* threads(): AsyncIterable<string> {
        // One may be deleted while the list is sent.
        for (const row of page) if (await service.threads.find(row.id)) yield toWire(await toThread(service, row));
      }
      return listResponse(c, threads());
    },
  }),
  route({
    at: "POST /threads/count",
    summary: "Count threads",
    body: filterSchema,
    handle: async ({ body }, service) => (await matching(service, body)).length,
  }),
  route({
    at: "PATCH /threads/:thread",
    summary: "Set keys of a thread's metadata",
    body: z.strictObject({ metadata, ...unsupported("ttl") }),
    async handle({ params: { thread }, body }, service) {
      await service.graph.label(thread, body.metadata ?? {});
      return threadResponse(service, thread);
    },
  }),
  route({
    at: "POST /threads/:thread/copy",
    summary: "Start a thread from this one's newest state. Open calls stay the original's",
    handle: async ({ params }, service) => threadResponse(service, await service.graph.copy(params.thread)),
  }),
  route({
    at: "GET /threads/:thread",
    summary: "Get a thread",
    handle: ({ params }, service) => threadResponse(service, params.thread),
  }),
  route({
    at: "DELETE /threads/:thread",
    summary: "Delete a thread",
    handle: ({ params: { thread }, c }, { threads }) => threads.delete(thread).then(() => c.body(null, 204)),
  }),
  route({
    at: "GET /threads/:thread/state",
    summary: "Get the newest state",
    handle: ({ params: { thread } }, service) => stateAt(service, thread),
  }),
  route({
    at: "GET /threads/:thread/state/:checkpoint",
    summary: "Get the state at a checkpoint",
    handle: ({ params }, service) => stateAt(service, params.thread, params.checkpoint),
  }),
  route({
    at: "POST /threads/:thread/state/checkpoint",
    summary: "Get the state at a checkpoint",
    body: z.object({ checkpoint: checkpointSchema }),
    handle: ({ params: { thread }, body }, service) => stateAt(service, thread, body.checkpoint),
  }),
  route({
    at: "POST /threads/:thread/state",
    summary: "Add or replace messages. A call that is put in this way asks like any other",
    body: updateSchema,
    async handle({ params, body }, { graph }) {
      const from = body.checkpoint ?? body.checkpoint_id ?? undefined;
      const update = { ...body.values, checkpoint: from, asNode: body.as_node ?? undefined };
      const checkpoint = checkpointOf(await graph.update(params.thread, update));
      return { checkpoint, configurable: checkpoint };
    },
  }),
  ...historyRoutes,
];

const STATUS = { idle: "idle", paused: "idle", running: "busy", waiting: "interrupted" };

/** The caller's threads that pass the filter, the latest first. */
async function matching(
  { threads, graph }: ServerService,
  { ids, status: wanted, metadata, values }: z.infer<typeof filterSchema>,
): Promise<(ThreadInfo & { status: string })[]> {
  const statuses = new Map((await threads.list()).map(({ thread, status }) => [thread, STATUS[status]]));
  const found = [];
  for (const row of await threads.listInfo()) {
    const status = statuses.get(row.id);
    if (!status || (wanted && status !== wanted) || (ids && !ids.includes(row.id))) continue;
    if (!holds(metadataOf(row), metadata ?? {})) continue;
    if (values && !holds(JSON.parse(toWire((await graph.state(row.id)).values)), values)) continue;
    found.push({ ...row, status });
  }
  return found;
}

function holds(object: Record<string, unknown>, part: Record<string, unknown>): boolean {
  return Object.entries(part).every(([key, value]) => isDeepStrictEqual(object[key], value));
}

async function threadResponse(service: ServerService, thread: string): Promise<Response> {
  return wireResponse(await toThread(service, await service.threads.open({ id: thread })));
}

async function stateAt({ graph }: ServerService, thread: string, checkpoint?: string | null): Promise<Response> {
  return wireResponse(threadState(await graph.state(thread, checkpoint ?? undefined)));
}

function metadataOf(row: ThreadInfo): Record<string, unknown> {
  return { graph_id: "agent", assistant_id: "agent", ...row.metadata };
}

async function toThread({ graph, threads }: ServerService, row: ThreadInfo): Promise<object> {
  const { values, tasks } = await graph.state(row.id);
  const waiting = tasks.filter(({ interrupts }) => interrupts.length > 0);
  const busy = await threads.isBusy(row.id);
  return {
    thread_id: row.id,
    created_at: new Date(row.createdAt),
    updated_at: new Date(row.updatedAt),
    metadata: metadataOf(row),
    status: busy ? "busy" : waiting.length > 0 ? "interrupted" : "idle",
    values,
    interrupts: Object.fromEntries(waiting.map(({ id, interrupts }) => [id, interrupts])),
  };
}
