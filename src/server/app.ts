import { Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { cors } from "hono/cors";
import { HTTPException } from "hono/http-exception";
import { codeOf, messageOf, ThreadBusyError, UsageError } from "../base/errors.js";
import { packageVersion } from "../base/files.js";
import { inLanguage, languageIn, say } from "../base/language.js";
import type { Channel } from "../chat-apps/contract.js";
import { ConflictError, ForbiddenError, NotFoundError, TooLargeError } from "../service/access.js";
import { QueueFullError } from "../service/runs.js";
import type { ServerService } from "../service/types.js";
import { ASSET_PATHS, sendAsset } from "./assets.js";
import { authenticate, checkHostAndOrigin, loginRoute } from "./guard.js";
import { assistantRoutes } from "./langgraph/assistants.js";
import { protocolRoutes } from "./langgraph/protocol.js";
import { runRoutes } from "./langgraph/runs.js";
import { threadRoutes } from "./langgraph/threads.js";
import { pageRoutes } from "./page/api.js";
import type { SetupOptions } from "./page/setup.js";
import { chatRoute } from "./page/threads.js";
import { answer, openApi, type Route, route } from "./route.js";

const BODY_BYTES = 10e6;

const metricsRoute = route({
  at: "GET /metrics",
  summary: "Prometheus metrics",
  callers: "operator",
  handle: async ({ c }, service) => c.text(await service.metrics()),
});

/** The A2A SDK loads with the first request. */
const a2aRoutes = [
  route({
    at: "GET /.well-known/agent-card.json",
    summary: "The A2A agent card",
    callers: "agents too",
    handle: async ({ c }, { graph }) => (await import("./a2a/wire.js")).cardJson(c, graph.name),
  }),
  route({
    at: "POST /a2a",
    summary: "A2A 1.0 over JSON-RPC",
    callers: "agents too",
    handle: async ({ c }, service) => (await import("./a2a/rpc.js")).answerRpc(c, service),
  }),
];

type Authenticated = { Variables: { service: ServerService } };

interface AppOptions {
  /** The operator's. */
  service: ServerService;
  channel(name: string): Channel | undefined;
  token: string;
  /** The code in the printed link. */
  code: string;
  setup: SetupOptions;
}

export function createApp({ service, channel, token, code, setup }: AppOptions): Hono<Authenticated> {
  const { server } = service.settings.config;
  const routes: Route[] = [
    chatRoute,
    ...assistantRoutes,
    ...threadRoutes,
    ...runRoutes,
    ...protocolRoutes(),
    ...pageRoutes(setup),
    ...(server.a2a ? a2aRoutes : []),
    metricsRoute,
  ];
  const login = loginRoute(code, token);

  const app = new Hono<Authenticated>();
  // A webhook proves its sender by a signature, and comes by whatever name the platform was given.
  app.post("/channels/:name", limited(1e6), (c) => channel(c.req.param("name"))?.webhook?.(c.req.raw) ?? c.notFound());
  app.use((c, next) => inLanguage(languageIn(c.req.header("accept-language")), next));
  app.use(checkHostAndOrigin(server), async (c, next) => {
    await next();
    c.header("x-content-type-options", "nosniff");
    c.header("referrer-policy", "no-referrer");
    // Chrome asks this before a public site, such as Studio, may call a local server.
    if (c.req.method === "OPTIONS") c.header("access-control-allow-private-network", "true");
  });
  app.use(cors({ origin: server.origins, exposeHeaders: ["content-location", "location"] }));
  app.get("/ok", (c) => c.json({ ok: true }));
  app.on("GET", ASSET_PATHS, sendAsset);
  app.post("/login", limited(1000), (c) => answer(login, c, service));

  app.use(async (c, next) => {
    c.set("service", await authenticate(c, service, token));
    await next();
  });
  // The only PUT is an upload, which is streamed to its file and has a larger limit of its own.
  app.on(["POST", "PATCH", "DELETE"], "*", limited(BODY_BYTES));
  app.get("/openapi.json", (c) => c.json(openApi(routes, packageVersion)));
  for (const each of routes) {
    const [method = "", path = ""] = each.at.split(" ");
    app.on(method, path, (c) => answer(each, c, c.get("service")));
  }
  app.notFound((c) => c.json({ message: `${c.req.method} ${c.req.path} is not supported.` }, 404));
  app.onError((error, c) => c.json({ message: wordingOf(error) }, statusOf(error)));
  return app;
}

function limited(maxSize: number): MiddlewareHandler {
  const limit = bodyLimit({
    maxSize,
    onError: (c) =>
      c.json({ message: say(`A body has at most ${maxSize} bytes.`, `请求体最多 ${maxSize} 字节。`) }, 413),
  });
  return (c, next) => {
    if (!c.req.header("content-length")) {
      // To count a body of unstated length, Hono copies the request, and the Node adapter's own kind cannot be copied.
      const { url, method, headers, body, signal } = c.req.raw;
      c.req.raw = new Request(url, { method, headers, body, signal, duplex: "half" });
    }
    return limit(c, next);
  };
}

function wordingOf(error: Error): string {
  if (!(error instanceof ThreadBusyError)) return messageOf(error);
  return say(error.message, `会话 ${error.thread} 正在运行。请等它结束，或先停止它。`);
}

function statusOf(error: Error): HTTPException["status"] {
  if (error instanceof HTTPException) return error.status;
  if (error instanceof ForbiddenError) return 403;
  if (error instanceof ThreadBusyError || error instanceof ConflictError) return 409;
  if (error instanceof QueueFullError) return 429;
  if (error instanceof TooLargeError) return 413;
  if (error instanceof NotFoundError || ["ENOENT", "ENOTDIR"].includes(codeOf(error) ?? "")) return 404;
  return error instanceof UsageError ? 400 : 500;
}
