import { z } from "zod";
import { changesSchema } from "../../tools/schedules/fields.js";
import { route } from "../route.js";

export const scheduleRoutes = [
  route({
    at: "GET /api/schedules",
    summary: "List schedules, the soonest first",
    handle: async (_request, { schedules }) => (await schedules()).list(),
  }),
  route({
    at: "GET /api/schedules/runs",
    summary: "List the runs of all schedules or of one, the newest first, with their outcomes",
    query: z.object({ schedule: z.string().optional() }),
    handle: async ({ query }, { schedules }) => (await schedules()).runs(query.schedule),
  }),
  route({
    at: "PATCH /api/schedules/:id",
    summary: "Change, pause or resume a schedule",
    body: changesSchema.strict(),
    handle: async ({ params, body }, { schedules }) => (await schedules()).edit(params.id, body),
  }),
  route({
    at: "POST /api/schedules/:id/run",
    summary: "Run a schedule once, now",
    handle: async ({ params }, { schedules }) => (await schedules()).runNow(params.id),
  }),
  route({
    at: "DELETE /api/schedules/:id",
    summary: "Remove a schedule",
    handle: async ({ params }, { schedules }) => (await schedules()).remove(params.id),
  }),
];
