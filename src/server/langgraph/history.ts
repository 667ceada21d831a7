// Every state in a history holds the whole conversation so far, so an answer grows with the square of the thread.
import type { BaseMessage } from "@langchain/core/messages";
import type { StateSnapshot } from "@langchain/langgraph";
import type { Context } from "hono";
import { z } from "zod";
import { toWire } from "../../service/runs.js";
import type { ServerService } from "../../service/types.js";
import { type Route, refusal, route } from "../route.js";
import { checkpointSchema, fields, unsupported } from "./schemas.js";
import { listResponse, threadState } from "./wire.js";

/** Clients read an answer as one string, and JavaScript's longest is only twice this. */
const MOST_CHARACTERS = 250e6;

const limit = z.coerce.number().int().min(1).max(1000).default(10);

type Options = Parameters<ServerService["graph"]["history"]>[1] & { select?: string[] };

export const historyRoutes: Route[] = [
  route({
    at: "GET /threads/:thread/history",
    summary: "List states, newest first",
    query: z.strictObject({ limit, before: z.string().optional() }),
    handle: ({ params, query, c }, service) => sendHistory(c, service, params.thread, query),
  }),
  route({
    at: "POST /threads/:thread/history",
    summary: "List states, newest first",
    body: z.strictObject({
      limit,
      before: z
        .union([z.string(), z.object({ configurable: checkpointSchema, checkpoint_id: z.string().optional() })])
        .nullish(),
      metadata: fields.nullish(),
      checkpoint: z.object(unsupported("checkpoint_ns", "checkpoint_id")).nullish(),
      select: z.array(z.string()).nullish(),
    }),
    handle: ({ params, body: { limit, before, metadata, select }, c }, service) =>
      sendHistory(c, service, params.thread, {
        limit,
        before: typeof before === "string" ? before : (before?.configurable ?? before?.checkpoint_id),
        filter: metadata ?? undefined,
        select: select?.length ? select : undefined,
      }),
  }),
];

async function sendHistory(
  c: Context,
  { graph }: ServerService,
  thread: string,
  { select, ...options }: Options,
): Promise<Response> {
  const encode = stateEncoder(select);
  for await (const newest of graph.history(thread, { ...options, limit: 1 })) {
    // Steps are counted from -1.
    const count = Math.min(options.limit, (newest.metadata?.step ?? 0) + 2);
    const most = Math.max(1, Math.floor(MOST_CHARACTERS / encode(newest).length));
    if (count > most) {
      const size = `${count} states of this thread may come to over ${MOST_CHARACTERS / 1e6} million characters.`;
      throw refusal(413, `${size} Set limit to ${most} or less and go on with before, or leave values out of select.`);
    }
  }
  async function* states(): AsyncIterable<string> {
    for await (const state of graph.history(thread, options)) yield encode(state);
  }
  return listResponse(c, states());
}

/** Gives states as JSON, and encodes each message once, however many of them hold it. */
function stateEncoder(select?: string[]): (state: StateSnapshot) => string {
  const encoded = new WeakMap<BaseMessage, string>();
  const isSelected = (name: string): boolean => select?.some((path) => path.split(".")[0] === name) ?? true;

  function encodeMessage(message: BaseMessage): string {
    const json = encoded.get(message) ?? toWire(message);
    encoded.set(message, json);
    return json;
  }

  return (state) => {
    const others = Object.entries(threadState(state)).filter(([name]) => name !== "values" && isSelected(name));
    const json = toWire(Object.fromEntries(others));
    if (!isSelected("values")) return json;
    const { messages = [], ...values } = state.values;
    return withField(
      json,
      "values",
      withField(toWire(values), "messages", `[${messages.map(encodeMessage).join(",")}]`),
    );
  };
}

/** Adds a field to an object, where both are JSON already. */
function withField(object: string, name: string, value: string): string {
  return `{"${name}":${value}${object === "{}" ? "" : ","}${object.slice(1)}`;
}
