import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import { type SSEStreamingApi, streamSSE } from "hono/streaming";
import { z } from "zod";
import { say } from "../base/language.js";
import type { Run, RunEvent, ServerService } from "../service/types.js";

const HEARTBEAT_MS = 15_000;
const REMOVAL_CHECK_MS = 2000;

/** The names after each colon of a path. */
type ParamNames<At> = At extends `${string}:${infer Rest}`
  ? Rest extends `${infer Name}/${infer Tail}`
    ? Name | ParamNames<Tail>
    : Rest
  : never;

interface Request<At, Body, Query> {
  /** A `:thread` is known to be the caller's, and to exist unless the route has `anyThread`. */
  params: Record<ParamNames<At>, string>;
  body: Body;
  query: Query;
  c: Context;
}

/** A route is plain data, so that the server, its OpenAPI document and the page's types come from one list. */
export interface Route<
  At extends string = string,
  Answer = unknown,
  Body extends z.ZodType = z.ZodType,
  Query extends z.ZodType = z.ZodType,
> {
  /** Such as `POST /threads/:thread/runs`. */
  at: At;
  summary: string;
  /** By default any person may call it, and no agent. */
  callers?: "operator" | "agents too";
  /** Its `:thread` need not exist yet. One that is someone else's is refused all the same. */
  anyThread?: boolean;
  body?: Body;
  query?: Query;
  /** Anything but a `Response` is sent as JSON. The service is the caller's own. */
  handle(request: Request<At, z.output<Body>, z.output<Query>>, service: ServerService): Answer;
}

type Field<Name extends string, Value> = [Value] extends [never] ? unknown : Record<Name, Value>;

/** For a typed client: by `at`, what each of these routes takes and what it answers. */
export type ApiOf<Routes extends Route> = {
  [Each in Routes as Each["at"]]: Each extends Route<infer At, infer Answer, infer Body, infer Query>
    ? {
        request: ([ParamNames<At>] extends [never] ? unknown : { params: Record<ParamNames<At>, string> }) &
          Field<"body", z.input<Body>> &
          Field<"query", z.input<Query>>;
        answer: Awaited<Answer>;
      }
    : never;
};

/** Types the handler from the path and the schemas. */
export function route<
  At extends string,
  Answer,
  Body extends z.ZodType = z.ZodNever,
  Query extends z.ZodType = z.ZodNever,
>(definition: Route<At, Answer, Body, Query>): NoInfer<Route<At, Answer, Body, Query>> {
  return definition;
}

/** A whole number in a query. */
export const count = z
  .string()
  .regex(/^\d{1,9}$/, "it is not a whole number")
  .transform(Number);

export function refusal(status: HTTPException["status"], message: string): HTTPException {
  return new HTTPException(status, { message });
}

export async function answer(
  { body, query, callers, anyThread, handle }: Route,
  c: Context,
  service: ServerService,
): Promise<Response> {
  if (callers !== "agents too") service.require(callers ?? "person");
  const params: Record<string, string> = c.req.param();
  if (params.thread && !(await service.threads.find(params.thread))) {
    if (!anyThread || (await service.graph.isTaken(params.thread)))
      throw refusal(404, say(`There is no thread ${params.thread}.`, `没有 ${params.thread} 这个会话。`));
  }
  const request = {
    params,
    body: body && checked(body, await jsonOf(c)),
    query: query && checked(query, c.req.query()),
    c,
  };
  const result = await handle(request, service);
  return result instanceof Response ? result : c.json(result ?? {});
}

/**
 * Answers with server-sent events, and a heartbeat, as proxies close a connection that is silent while a command runs.
 * The stream ends when its user is removed. `left` aborts then, or when the client goes.
 */
export function eventStream(
  c: Context,
  write: (stream: SSEStreamingApi, left: AbortSignal) => Promise<void>,
): Response {
  return streamSSE(c, async (stream) => {
    const heartbeat = setInterval(() => stream.write(": heartbeat\n\n"), HEARTBEAT_MS);
    const service: ServerService = c.get("service");
    const removal = setInterval(async () => {
      if (await service.isRemoved().catch(() => false)) stream.abort();
    }, REMOVAL_CHECK_MS);
    const left = new AbortController();
    stream.onAbort(() => left.abort());
    await write(stream, left.signal).finally(() => [heartbeat, removal].forEach(clearInterval));
  });
}

/** Sends a run's events from its start, or from `Last-Event-ID`. `translate` gives what to send for each. */
export function sendEvents(
  c: Context,
  { runs }: ServerService,
  run: Run,
  translate: (event: RunEvent) => Omit<RunEvent, "id">[],
  cancelOnDisconnect = false,
): Response {
  const last = Number.parseInt(c.req.header("last-event-id") ?? "", 10);
  return eventStream(c, async (stream, left) => {
    for await (const event of runs.events(run, Number.isNaN(last) ? -1 : last, left)) {
      for (const each of translate(event)) await stream.writeSSE({ ...each, id: String(event.id) });
    }
    if (left.aborted && cancelOnDisconnect) await runs.cancel(run.thread, run.id);
  });
}

export function openApi(routes: Route[], version: string): object {
  const schemaOf = (schema: z.ZodType): z.core.JSONSchema.BaseSchema =>
    z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  const paths: Record<string, Record<string, object>> = {};
  for (const { at, summary, body, query } of routes) {
    const [method = "", path = ""] = at.split(" ");
    const inPath = [...path.matchAll(/:(\w+)/g)].map(([, name]) => ({
      name,
      in: "path",
      required: true,
      schema: { type: "string" },
    }));
    const { properties = {}, required = [] } = query ? schemaOf(query) : {};
    const inQuery = Object.entries(properties).map(([name, schema]) => ({
      name,
      in: "query",
      required: required.includes(name),
      schema,
    }));
    const key = path.replace(/:(\w+)/g, "{$1}");
    paths[key] = {
      ...paths[key],
      [method.toLowerCase()]: {
        summary,
        parameters: [...inPath, ...inQuery],
        requestBody: body && { content: { "application/json": { schema: schemaOf(body) } } },
        responses: { 200: { description: summary }, "4XX": { description: "A refusal, as { message }" } },
      },
    };
  }
  const components = { securitySchemes: { token: { type: "http", scheme: "bearer" } } };
  return { openapi: "3.1.0", info: { title: "Clawgraph", version }, components, security: [{ token: [] }], paths };
}

async function jsonOf(c: Context): Promise<unknown> {
  const text = await c.req.text();
  try {
    return JSON.parse(text || "{}");
  } catch {
    throw refusal(400, "The body is not JSON.");
  }
}

export function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.slice(0, 10).map((issue) => {
    if (issue.code !== "unrecognized_keys") return `${issue.path.join(".") || "body"}: ${issue.message}`;
    return `${issue.keys.map((key) => [...issue.path, key].join(".")).join(", ")}: not supported`;
  });
  throw refusal(422, problems.join("; "));
}
