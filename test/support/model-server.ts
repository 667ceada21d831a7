// A scripted model on loopback. It speaks Chat Completions, or the format that it is given.
// Benchmarks use it too, so it has no Vitest.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { type RequestBody, refusal, textRefusal, type WireMessage } from "./model-rules.js";

export type { RequestBody };

export interface FullReply {
  text?: string;
  reasoning?: string;
  /** Arguments given as a string are sent as they are, valid or not. */
  calls?: [name: string, args: object | string][];
  /** Raw deltas, sent in place of `text`, `reasoning` and `calls`. */
  deltas?: object[];
  /** Raw events, sent in place of the whole reply, in a format other than Chat Completions. */
  events?: { type: string; [field: string]: unknown }[];
  /** The finish reason; `null` sends none. */
  finish?: string | null;
  usage?: object;
  /** Kimi puts usage beside the finish reason. */
  usageInChoice?: boolean;
  /** A wait before the first byte. */
  delayMs?: number;
  /** After the deltas: cut the connection, go silent, close without `[DONE]`, or send an error as an event. */
  end?: "drop" | "hang" | "close" | { error: object };
  /** An HTTP answer in place of a stream. */
  status?: number;
  body?: object | string;
  headers?: Record<string, string>;
}

export type Reply = string | FullReply;
export type Script = Reply[] | ((body: RequestBody) => Reply | Promise<Reply>);

/** A wire format other than Chat Completions. */
export interface Format {
  api: "responses" | "anthropic";
  path: string;
  /** Why the real service would refuse this request, if it would. */
  refusal(body: RequestBody, headers: IncomingHttpHeaders): string | undefined;
  events(reply: FullReply, body: RequestBody): Iterable<{ type: string }>;
}

const apiKey = "sk-scripted-0123456789";

/** With `record: false`, `requests` stays empty, so that a long run's memory is the agent's alone. */
export async function serveModel(
  script: Script,
  { record = true, format }: { record?: boolean; format?: Format } = {},
) {
  const requests: RequestBody[] = [];
  let replies = 0;

  async function replyTo(request: IncomingMessage): Promise<FullReply> {
    const raw = await readText(request);
    if (request.url !== (format?.path ?? "/v1/chat/completions")) return failure(404, `No route for ${request.url}`);
    if (request.headers.authorization !== `Bearer ${apiKey}`) return failure(401, "Incorrect API key provided.");
    const body: RequestBody = JSON.parse(raw);
    if (record) requests.push(body);
    const refused = format ? (textRefusal(body, raw) ?? format.refusal(body, request.headers)) : refusal(body, raw);
    if (refused) return failure(400, refused);
    if (!format) body.messages.forEach(separateNotes);
    const reply = Array.isArray(script) ? script[replies] : await script(body);
    replies++;
    if (reply === undefined) return failure(400, `The script ran out: it has no reply number ${replies}.`);
    const full = typeof reply === "string" ? { text: reply } : reply;
    return format && !full.status ? { events: [...(full.events ?? format.events(full, body))] } : full;
  }

  const server = createServer(async (request, response) => {
    const reply = await replyTo(request).catch((error) => failure(400, `The script threw: ${error}`));
    await send(reply, replies, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const baseURL = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return {
    settings: { name: "scripted", baseURL, apiKey, ...(format && { api: format.api }) },
    env: { MODEL_NAME: "scripted", OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: apiKey },
    requests,
    async close() {
      server.close();
      server.closeAllConnections();
      await once(server, "close");
    },
  };
}

/** Moves the agent's notes (the time, the workspace's files) from the end of a user's message to its `notes`. */
function separateNotes(message: WireMessage) {
  if (message.role !== "user" || typeof message.content !== "string") return;
  const [notes] = /\n\n\[Local time: [\d :-]+](\n\[.*])*$/.exec(message.content) ?? [];
  if (notes) Object.assign(message, { content: message.content.slice(0, -notes.length), notes });
}

function failure(status: number, message: string): FullReply {
  return { status, body: { error: { message, type: "invalid_request_error" } } };
}

async function send(reply: FullReply, number: number, response: ServerResponse) {
  if (reply.delayMs) await sleep(reply.delayMs, undefined, { ref: false });
  if (reply.status) {
    response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
    return response.end(typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body ?? {}));
  }
  if (reply.events) {
    response.writeHead(200, { "content-type": "text/event-stream" });
    return response.end(reply.events.map((data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`).join(""));
  }
  // Every completion has the same id, as with some real servers.
  const event = (data: object) =>
    `data: ${JSON.stringify({ id: "chatcmpl-1", object: "chat.completion.chunk", model: "scripted", ...data })}\n\n`;
  const choice = (delta: object, finish_reason: string | null = null) =>
    event({ choices: [{ index: 0, delta, finish_reason }] });

  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const delta of reply.deltas ?? deltasOf(reply, number)) response.write(choice(delta));
  if (reply.end === "hang") return response.flushHeaders();
  if (reply.end === "drop") return response.write(":\n\n", () => response.destroy());
  if (reply.end) return response.end(reply.end === "close" ? "" : event(reply.end));

  const { finish = reply.calls?.length ? "tool_calls" : "stop" } = reply;
  const { usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 } } = reply;
  if (finish && !reply.usageInChoice) response.write(choice({}, finish));
  const last = reply.usageInChoice
    ? { choices: [{ index: 0, delta: {}, finish_reason: finish, usage }] }
    : { choices: [], usage };
  response.end(`${event(last)}data: [DONE]\n\n`);
}

function* deltasOf({ text = "", reasoning = "", calls = [] }: FullReply, number: number) {
  yield { role: "assistant", content: "" };
  for (const piece of pieces(reasoning)) yield { reasoning_content: piece };
  for (const piece of pieces(text)) yield { content: piece };
  for (const [index, [name, args]] of calls.entries()) {
    const id = `call_${number}_${index}`;
    yield { tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] };
    for (const piece of pieces(typeof args === "string" ? args : JSON.stringify(args))) {
      yield { tool_calls: [{ index, function: { arguments: piece } }] };
    }
  }
}

/** Pieces of eight characters, or larger ones where that would make over 200. */
export function pieces(text: string) {
  return text.match(new RegExp(`.{1,${Math.max(8, Math.ceil(text.length / 200))}}`, "gsu")) ?? [];
}
