import type { HttpInstance, Logger } from "@larksuiteoapi/node-sdk";
import type { Say } from "../../base/text.js";
import type { Network } from "../contract.js";
import type { Api, FeishuSettings } from "./api.js";
import { EVENTS } from "./incoming.js";
import type { Sdk } from "./sdk.js";

const HANDSHAKE_MS = 15_000;
/** Must be less than the time between pings, which Feishu sets, as each ping starts the wait again. */
const PONG_S = 10;
const WATCH_MS = 250;

interface Connection {
  sdk: Sdk;
  api: Api;
  settings: FeishuSettings;
  say: Say;
  network: Network;
  /** The event is acknowledged when this resolves. */
  onEvent(event: unknown): Promise<void>;
}

/** Holds one long connection until it ends or `signal` aborts. */
export async function longConnection(
  { sdk, api, settings, say, network, onEvent }: Connection,
  signal: AbortSignal,
  onOpen: () => void,
): Promise<void> {
  if (signal.aborted) return;
  let end: (error?: unknown) => void = () => {};
  const ended = new Promise<void>((resolve, reject) => {
    end = (error) => (error && !signal.aborted ? reject(error) : resolve());
  });
  const stop = (): void => end();
  // The SDK would print messages, and the connection's address with its ticket.
  const logger: Logger = { error() {}, warn() {}, info() {}, debug() {}, trace() {} };
  // The SDK's one HTTP request, for the connection's address. We make it, because the SDK would hide why it failed.
  const request = ({ data }: { data: object }): Promise<unknown> =>
    api.exchange("/callback/ws/endpoint", data, { signal }).catch((error) => {
      end(error);
      throw error;
    });

  let watch: NodeJS.Timeout | undefined;
  const client = new sdk.WSClient({
    appId: settings.appId,
    appSecret: settings.appSecret,
    domain: settings.baseURL,
    httpInstance: { request } as HttpInstance,
    // The SDK wants this before it knows the socket's address, so the API's address decides.
    agent: network.agentFor(settings.baseURL),
    logger,
    autoReconnect: false,
    handshakeTimeoutMs: HANDSHAKE_MS,
    wsConfig: { pingTimeout: PONG_S },
    onError: () => end(new Error(say("Feishu's long connection did not open.", "未能建立飞书长连接。"))),
    onReady() {
      // When it is not to reconnect by itself, the SDK has no callback for a lost connection.
      watch = setInterval(() => client.getConnectionStatus().state === "connected" || end(), WATCH_MS);
      onOpen();
    },
  });
  const handlers = Object.fromEntries(EVENTS.map((type) => [type, onEvent]));
  signal.addEventListener("abort", stop);
  try {
    await Promise.all([
      ended,
      client.start({ eventDispatcher: new sdk.EventDispatcher({ logger }).register(handlers) }),
    ]);
  } finally {
    signal.removeEventListener("abort", stop);
    clearInterval(watch);
    client.close({ force: true });
  }
}
