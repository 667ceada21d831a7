import { AgentState, Conversation } from "../../graph/state.js";
import { type Route, refusal, route } from "../route.js";

const ASSISTANT = {
  assistant_id: "agent",
  graph_id: "agent",
  name: "Clawgraph",
  config: {},
  context: {},
  metadata: { created_by: "system" },
  version: 1,
  created_at: new Date(0),
  updated_at: new Date(0),
};

/** There is one assistant, `agent`. */
export const assistantRoutes: Route[] = [
  route({
    at: "GET /info",
    summary: "What this server offers",
    handle: () => ({ flags: { assistants: true, crons: false } }),
  }),
  route({ at: "POST /assistants/search", summary: "List the one assistant", handle: () => [ASSISTANT] }),
  aboutAgent("", "Get the assistant", () => ASSISTANT),
  aboutAgent("/graph", "Get its graph", (_request, { graph }) => graph.drawing()),
  aboutAgent("/subgraphs", "It has no fixed subgraphs", () => ({})),
  aboutAgent("/schemas", "Get its schemas", () => ({
    graph_id: "agent",
    input_schema: Conversation.getInputJsonSchema(),
    output_schema: Conversation.getJsonSchema(),
    state_schema: AgentState.getJsonSchema(),
    config_schema: {},
  })),
];

function aboutAgent(path: string, summary: string, handle: Route["handle"]): Route {
  return {
    at: `GET /assistants/:assistant${path}`,
    summary,
    handle(request, service) {
      if (request.c.req.param("assistant") !== "agent") throw refusal(404, 'The only assistant is "agent".');
      return handle(request, service);
    },
  };
}
