import { WSClient, type WsFrame } from "@wecom/aibot-node-sdk";
import type { ChannelSettings } from "../../config/channels.js";
import type { Port } from "../contract.js";
import { connectionError } from "./errors.js";
import { incomingOf } from "./incoming.js";

const LOGIN_MS = 15_000;
const ignore = (): void => {};

/** One connection, from its login to its end. The SDK sends the heartbeats, and hangs up when two go unanswered. */
export async function connect(
  { botId, secret, baseURL }: ChannelSettings<"wecom">,
  { say, receive }: Port,
  signal: AbortSignal,
  onOpen: (client: WSClient) => void,
): Promise<void> {
  if (signal.aborted) return;
  const client = new WSClient({
    botId,
    secret,
    wsUrl: baseURL,
    // Whoever calls `listen` reconnects.
    maxReconnectAttempts: 0,
    maxAuthFailureAttempts: 0,
    // The SDK would print every message.
    logger: { debug: ignore, info: ignore, warn: ignore, error: ignore },
  });

  let stored = Promise.resolve();
  let end: (error?: unknown) => void = ignore;
  const ended = new Promise<void>((resolve, reject) => {
    end = (error) => (error ? reject(error) : resolve());
  });
  const stop = (): void => end();
  const late = setTimeout(() => end(new Error(say("WeCom does not answer.", "企业微信没有响应。"))), LOGIN_MS);

  // One after another, so that a message does not overtake the file before it.
  function take({ body }: WsFrame): void {
    const message = incomingOf(body);
    stored = stored.then(async () => {
      const incoming = await message;
      if (incoming) await receive(incoming).catch(end);
    });
  }

  client.on("message", take).on("event.template_card_event", take).on("disconnected", stop);
  client.on("error", (error) => end(connectionError(error, say)));
  client.on("event.disconnected_event", () => {
    const english = "Another program connected as this WeCom bot, which allows one connection.";
    end(new Error(say(english, "另一个程序连上了这个企业微信机器人，而它只允许一个连接。")));
  });
  client.on("authenticated", () => {
    clearTimeout(late);
    onOpen(client);
  });
  signal.addEventListener("abort", stop);
  client.connect();
  try {
    await ended;
  } finally {
    clearTimeout(late);
    signal.removeEventListener("abort", stop);
    client.disconnect();
    await stored;
  }
}
