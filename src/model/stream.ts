import { ReadableStream } from "node:stream/web";
import { OpenAIClient } from "@langchain/openai";
import type { Say } from "../base/text.js";
import type { HttpRequest } from "./apis/api.js";
import { encodeBody } from "./body.js";
import type { Fetch } from "./fetch.js";
import type { ResolvedModel } from "./resolve.js";

interface StreamOptions {
  model: ResolvedModel;
  /** Any object that the next request of this conversation will have too. */
  conversation?: object;
  fetch: Fetch;
  /** How long the server may send nothing at all. */
  silenceSeconds: number;
  signal?: AbortSignal;
  say: Say;
}

/** How long a server may send only signs of life. DeepSeek keeps a request in its queue for up to ten minutes. */
const KEEP_ALIVE_SECONDS = 11 * 60;
const keepAliveEvents: unknown[] = ["ping", "keepalive"];

/**
 * Posts a request and yields its server-sent events. OpenAI's client serves for every format, since all three stream
 * JSON and report a failure as `{ error }`.
 */
export async function* streamEvents(request: HttpRequest, options: StreamOptions): AsyncGenerator<object> {
  const { model, silenceSeconds, signal, say } = options;
  const controller = new AbortController();
  const cancel = (): void => controller.abort(signal?.reason);
  const giveUpAfter = (seconds: number, why: string): NodeJS.Timeout =>
    setTimeout(() => controller.abort(new Error(why)), seconds * 1000);
  const ceiling = Math.max(silenceSeconds, KEEP_ALIVE_SECONDS);
  const silence = giveUpAfter(silenceSeconds, say(`silent for ${silenceSeconds} s`, `${silenceSeconds} 秒没有响应`));
  const stall = giveUpAfter(ceiling, say(`kept waiting for ${ceiling} s`, `等待了 ${ceiling} 秒仍没有内容`));
  signal?.addEventListener("abort", cancel);
  try {
    signal?.throwIfAborted();
    const client = clientFor(model, async (url, init) => {
      const response = await options.fetch(url, init);
      return response.ok ? watched(response, () => silence.refresh()) : withReadableError(response);
    });
    const pieces = encodeBody(request.body, options.conversation);
    const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
    const events = await client.post<AsyncIterable<{ type?: unknown } | null>>(request.path, {
      // `fetch` copies any other kind of body.
      body: ReadableStream.from(pieces),
      headers: { "content-type": "application/json", "content-length": String(length), ...request.headers },
      stream: true,
      signal: controller.signal,
      // The client's own limit on the wait for a first byte must not come before ours.
      timeout: 2 * ceiling * 1000,
      // The conversation goes to the address that the user named and no further, so `fetch` need not keep a copy.
      // With credentials it would want to send a streamed body again after a 401, and fail in place of showing the reply.
      fetchOptions: { redirect: "error", window: null, credentials: "omit" },
    });
    for await (const event of events) {
      if (!event || keepAliveEvents.includes(event.type)) continue;
      stall.refresh();
      yield event;
    }
  } catch (error) {
    if (!controller.signal.aborted) throw error;
  } finally {
    clearTimeout(silence);
    clearTimeout(stall);
    signal?.removeEventListener("abort", cancel);
  }
  // The client ends an aborted stream as if it were complete.
  controller.signal.throwIfAborted();
}

function clientFor({ baseURL, apiKey, preset }: ResolvedModel, fetch: Fetch): OpenAIClient {
  return new OpenAIClient({
    baseURL,
    // For whatever is left out, the client reads OpenAI's key and account from the environment, whatever the host.
    apiKey: apiKey || "none",
    ...(preset?.id !== "openai" && { organization: null, project: null }),
    defaultHeaders: { "user-agent": "clawgraph" },
    fetch: (url, init) => fetch(String(url), init),
    logLevel: "off",
    maxRetries: 0,
  });
}

/** The client passes on only events, so the comments that keep a connection alive are noticed here. */
function watched(response: Response, onBytes: () => void): Response {
  const watcher = new TransformStream<Uint8Array, Uint8Array>({
    transform(bytes, output) {
      onBytes();
      output.enqueue(bytes);
    },
  });
  return new Response(response.body?.pipeThrough(watcher), { headers: [...response.headers] });
}

/** The client reads only `{ error }`, and calls the rest "no body": Gemini sends a list, and vLLM a bare error. */
async function withReadableError(response: Response): Promise<Response> {
  if (!response.headers.get("content-type")?.includes("json")) return response;
  const text = await response.text();
  const [body] = [await new Response(text).json().catch(() => text)].flat() as { error?: unknown }[];
  return Response.json({ error: body?.error ?? body }, { status: response.status, headers: [...response.headers] });
}
