import { z } from "zod";
import { count, eventStream, route } from "../route.js";

export const overviewRoutes = [
  route({
    at: "GET /api/overview/threads",
    summary: "List the latest threads, or those in which the words were said",
    query: z.object({ limit: count.default(50), search: z.string().max(200).default("") }),
    handle: ({ query }, { overview }) => overview.threads(query.limit, query.search),
  }),
  route({
    at: "GET /api/overview/requests",
    summary: "List the requests that wait, oldest first, with their owners",
    handle: (_request, { overview }) => overview.requests(),
  }),
  route({
    at: "GET /api/changes",
    summary: "Stream what changes, in any process. The first event, which is empty, says that the stream is ready",
    handle: ({ c }, { overview }) =>
      eventStream(c, async (stream, left) => {
        for await (const changes of overview.changes(left)) await stream.writeSSE({ data: JSON.stringify(changes) });
      }),
  }),
];
