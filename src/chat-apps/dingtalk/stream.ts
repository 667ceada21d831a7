// Stream mode. DingTalk's own SDK throws on a frame that is not JSON, and retries wrong credentials in silence.
import WebSocket from "ws";
import { z } from "zod";
import type { Say } from "../../base/text.js";
import type { Network } from "../contract.js";
import type { Api, DingtalkSettings } from "./api.js";

const MESSAGES = "/v1.0/im/bot/messages/get";
const HANDSHAKE_MS = 15_000;
const PING_MS = 15_000;
const MAX_BYTES = 1024 * 1024;

const ticketSchema = z.object({ endpoint: z.url({ protocol: /^wss?$/ }), ticket: z.string() });
const frameSchema = z.object({
  headers: z.object({ topic: z.string(), messageId: z.string().optional() }),
  data: z.string().default("{}"),
});

interface Stream {
  api: Api;
  settings: DingtalkSettings;
  say: Say;
  network: Network;
  /** The message is acknowledged when this resolves. */
  onEvent(message: unknown): Promise<void>;
}

/** Holds one connection until it ends or `signal` aborts. */
export async function stream(
  { api, settings: { clientId, clientSecret }, say, network, onEvent }: Stream,
  signal: AbortSignal,
  onOpen: () => void,
): Promise<void> {
  const wanted = { clientId, clientSecret, subscriptions: [{ type: "CALLBACK", topic: MESSAGES }] };
  const answer = await api.exchange("/v1.0/gateway/connections/open", wanted, { signal }).catch((error) => {
    if (!signal.aborted) throw error;
  });
  if (signal.aborted) return;
  const { endpoint, ticket } = ticketSchema.parse(answer);
  const url = new URL(endpoint);
  url.searchParams.set("ticket", ticket);

  const socket = new WebSocket(url, {
    agent: network.agentFor(endpoint),
    handshakeTimeout: HANDSHAKE_MS,
    maxPayload: MAX_BYTES,
  });
  const stop = (): void => socket.terminate();
  signal.addEventListener("abort", stop);
  socket.on("open", () => watch(socket)).on("open", onOpen);
  // A frame that makes no sense, or a message that was not stored, gets no answer.
  socket.on("message", (frame) => answerFrame(socket, String(frame), onEvent).catch(() => {}));
  const failure = await new Promise<Error | undefined>((resolve) => {
    socket.on("error", resolve).on("close", () => resolve(undefined));
  });
  signal.removeEventListener("abort", stop);
  stop();
  if (!failure || signal.aborted) return;
  throw new Error(
    say(`DingTalk's stream failed (${failure.message}).`, `钉钉 Stream 连接出错（${failure.message}）。`),
  );
}

/** After sleep or a change of network, a dead connection looks like a quiet one until it is pinged. */
function watch(socket: WebSocket): void {
  let heard = true;
  const hear = (): void => {
    heard = true;
  };
  const timer = setInterval(() => {
    if (!heard) return socket.terminate();
    heard = false;
    socket.ping();
  }, PING_MS);
  socket.on("pong", hear).on("message", hear);
  socket.on("close", () => clearInterval(timer));
}

async function answerFrame(socket: WebSocket, frame: string, onEvent: Stream["onEvent"]): Promise<void> {
  const { headers, data } = frameSchema.parse(JSON.parse(frame));
  const reply = (code: number, message: string, data: string): void => {
    const about = { messageId: headers.messageId, contentType: "application/json" };
    socket.send(JSON.stringify({ code, message, headers: about, data }));
  };
  // Nothing more comes on this connection, and DingTalk would take ten seconds to close it.
  if (headers.topic === "disconnect") return socket.terminate();
  if (headers.topic === "ping") return reply(200, "OK", data);
  if (headers.topic !== MESSAGES) return reply(404, "Unknown topic", "{}");
  await onEvent(JSON.parse(data));
  reply(200, "OK", '{"response":null}');
}
