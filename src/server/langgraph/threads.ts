import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { checkpointOf } from "../../service/runs.js";
import type { ServerService, ThreadInfo } from "../../service/types.js";
import { type Route, refusal, route } from "../route.js";
import { checkpointSchema, unsupported, updateSchema } from "./schemas.js";
import { threadState, wireResponse } from "./wire.js";

const metadata = z.record(z.string(), z.unknown()).nullish();
const limit = z.number().int().min(1).max(1000).default(10);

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
    body: z.strictObject({
      limit,
      offset: z.number().int().min(0).default(0),
      ids: z.array(z.string()).nullish(),
      metadata,
      status: z.enum(["idle", "busy", "interrupted", "error"]).nullish(),
      sort_by: z.enum(["updated_at", "created_at"]).nullish(),
      sort_order: z.enum(["asc", "desc"]).nullish(),
      /** Every field is always sent. */
      select: z.array(z.string()).nullish(),
      ...unsupported("values", "extract"),
    }),
    async handle({ body }, service) {
      const statuses = new Map((await service.threads.list()).map(({ thread, status }) => [thread, STATUS[status]]));
      const rows = (await service.threads.listInfo()).filter(
        (row) =>
          statuses.has(row.id) &&
          (body.ids?.includes(row.id) ?? true) &&
          (!body.status || statuses.get(row.id) === body.status) &&
          Object.entries(body.metadata ?? {}).every(([key, value]) => isDeepStrictEqual(metadataOf(row)[key], value)),
      );
      if (body.sort_by === "created_at") rows.sort((a, b) => b.createdAt - a.createdAt);
      const page = (body.sort_order === "asc" ? rows.reverse() : rows).slice(body.offset, body.offset + body.limit);
      return wireResponse(await Promise.all(page.map((row) => toThread(service, row))));
    },
  }),
  route({
    at: "GET /threads/:thread",
    summary: "Get a thread",
    handle: async ({ params: { thread } }, service) =>
      wireResponse(await toThread(service, await service.threads.open({ id: thread }))),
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
  route({
    at: "POST /threads/:thread/history",
    summary: "List states, newest first",
    body: z.strictObject({
      limit,
      before: z.object({ configurable: checkpointSchema, checkpoint_id: z.string().optional() }).nullish(),
      metadata,
      checkpoint: z.object(unsupported("checkpoint_ns", "checkpoint_id")).nullish(),
      ...unsupported("select"),
    }),
    async handle({ params, body }, { graph }) {
      const before = body.before?.configurable ?? body.before?.checkpoint_id;
      const options = { limit: body.limit, filter: body.metadata ?? undefined, before };
      return wireResponse((await graph.history(params.thread, options)).map(threadState));
    },
  }),
];

const STATUS = { idle: "idle", paused: "idle", running: "busy", waiting: "interrupted" };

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
