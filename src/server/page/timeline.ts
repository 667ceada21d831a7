import { z } from "zod";
import { route } from "../route.js";

export const timelineRoute = route({
  at: "GET /api/threads/:thread/timeline",
  summary: "List the newest checkpoints, or those at which a file changed",
  query: z.object({
    limit: z
      .string()
      .regex(/^[1-9]\d*$/, "it is not a number above 0")
      .default("80"),
    file: z.string().optional(),
  }),
  handle: ({ params, query: { limit, file } }, { threads }) =>
    threads.timeline(params.thread, { limit: Number(limit), file }),
});
