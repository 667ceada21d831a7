import { z } from "zod";
import { AgentState, Conversation } from "../../graph/state.js";
import { type Route, refusal, route } from "../route.js";

const ASSISTANT = {
  assistant_id: "agent",
  graph_id: "agent",
  name: "Clawgraph",
  description: null,
  config: {},
  context: {},
  metadata: { created_by: "system" },
  version: 1,
  created_at: new Date(0),
  updated_at: new Date(0),
};

const filterSchema = z.object({ graph_id: z.string().nullish(), offset: z.number().nullish() });

/** There is one assistant, `agent`. Studio also looks into a store and lists crons, of which there are none. */
export const assistantRoutes: Route[] = [
  route({
    at: "GET /info",
    summary: "What this server offers",
    handle: () => ({ context: "js", flags: { assistants: true, crons: false, langsmith: false } }),
  }),
  route({
    at: "POST /assistants/search",
    summary: "List the one assistant",
    body: filterSchema,
    handle: ({ body }) => matching(body),
  }),
  route({
    at: "POST /assistants/count",
    summary: "Count assistants",
    body: filterSchema,
    handle: ({ body }) => matching(body).length,
  }),
  aboutAgent("", "Get the assistant", () => ASSISTANT),
  aboutAgent("/versions", "List its one version", () => [ASSISTANT], "POST"),
  aboutAgent("/graph", "Get its graph", (_request, { graph }) => graph.drawing()),
  aboutAgent("/subgraphs", "It has no fixed subgraphs", () => ({})),
  aboutAgent("/subgraphs/:namespace", "It has no fixed subgraphs", () => ({})),
  aboutAgent("/schemas", "Get its schemas", () => ({
    graph_id: "agent",
    input_schema: Conversation.getInputJsonSchema(),
    output_schema: Conversation.getJsonSchema(),
    state_schema: AgentState.getJsonSchema(),
    config_schema: {},
    context_schema: {},
  })),
  route({ at: "POST /store/namespaces", summary: "There is no store", handle: () => ({ namespaces: [] }) }),
  route({ at: "POST /store/items/search", summary: "There is no store", handle: () => ({ items: [] }) }),
  route({ at: "POST /runs/crons/search", summary: "There are no crons. Schedules are under /api", handle: () => [] }),
];

function matching({ graph_id, offset }: z.infer<typeof filterSchema>): object[] {
  return (graph_id ?? "agent") === "agent" && !offset ? [ASSISTANT] : [];
}

function aboutAgent(path: string, summary: string, handle: Route["handle"], method = "GET"): Route {
  return {
    at: `${method} /assistants/:assistant${path}`,
    summary,
    handle(request, service) {
      if (request.c.req.param("assistant") !== "agent") throw refusal(404, 'The only assistant is "agent".');
      return handle(request, service);
    },
  };
}
