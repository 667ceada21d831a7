// The page's routes, and the types that its client is checked against. A refusal is `{ message }` with a 4xx status.
import type { loginRoute } from "../guard.js";
import type { ApiOf } from "../route.js";
import { fileRoutes } from "./files.js";
import { mcpRoutes } from "./mcp.js";
import { mcpLoginRoutes } from "./mcp-login.js";
import { modelRoutes } from "./model-settings.js";
import { notifyRoutes } from "./notify-settings.js";
import { overviewRoutes } from "./overview.js";
import { scheduleRoutes } from "./schedules.js";
import { settingsRoutes } from "./settings.js";
import { type SetupOptions, setupRoutes } from "./setup.js";
import { skillRoutes } from "./skills.js";
import { threadRoutes } from "./threads.js";
import { timelineRoute } from "./timeline.js";

export type { AgentEvent } from "../../graph/events.js";
export type { Change } from "../../service/types.js";

export type PageApi = ApiOf<ReturnType<typeof pageRoutes>[number] | ReturnType<typeof loginRoute>>;

/** Here and in the lists that it joins, the type is left to inference, because `PageApi` is made from it. */
export function pageRoutes(setup: SetupOptions) {
  return [
    ...threadRoutes,
    timelineRoute,
    ...overviewRoutes,
    ...fileRoutes,
    ...scheduleRoutes,
    ...skillRoutes(),
    ...setupRoutes(setup),
    ...modelRoutes(setup.model),
    ...settingsRoutes(setup),
    ...notifyRoutes,
    ...mcpRoutes,
    ...mcpLoginRoutes(),
  ];
}
